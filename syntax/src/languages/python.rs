//! Python. It has no constants, so names in upper case stand for them.

use super::{Input, Parsed, is_upper_case, without_arguments};
use crate::definition::{Kind::*, Role, Visibility};
use crate::grammar::{Found, Grammar, Rule, Simplified, Site, better_of, grammar, rule};
use crate::limits::Exceeded;

const GRAMMAR: Grammar = Grammar {
    wrappers: &["decorated_definition"],
    attributes: &["decorator"],
    visibility: |_, name| Visibility::private_if(name.starts_with('_') && !name.ends_with("__")),
    ..grammar(tree_sitter_python::LANGUAGE, RULES)
};

const RULES: &[Rule] = &[
    rule("function_definition", Function).with(function),
    rule("class_definition", Class),
    rule("type_alias_statement", Type).with(type_alias),
    rule("assignment", Constant).with(|site| site.named_by("left").filter(|found| is_upper_case(&found.name))),
];

pub fn parse(input: Input) -> Parsed {
    Ok(better_of(GRAMMAR.read(input)?, || GRAMMAR.read_through(&with_lines_joined(input.text)?, input)))
}

/// Inside brackets indentation means nothing, but the grammar may end a block at a line that has too little.
/// So this copy has no line breaks or comments there.
fn with_lines_joined(text: &str) -> Result<Simplified, Exceeded> {
    let mut copy = Simplified::new(text)?;
    let (bytes, mut index, mut depth) = (text.as_bytes(), 0, 0_usize);
    while let Some(&byte) = bytes.get(index) {
        let rest = &bytes[index..];
        let length = match byte {
            b'"' | b'\'' => string_length(rest),
            b'#' => rest.iter().take_while(|&&byte| byte != b'\n').count(),
            _ => 1,
        };
        match byte {
            b'(' | b'[' | b'{' => depth += 1,
            b')' | b']' | b'}' => depth = depth.saturating_sub(1),
            b'#' | b'\\' | b'\r' | b'\n' if depth > 0 => copy.bytes[index..index + length].fill(b' '),
            _ => {}
        }
        index += length;
    }
    Ok(copy)
}

fn string_length(bytes: &[u8]) -> usize {
    let quotes = &bytes[..if bytes.starts_with(&[bytes[0]; 3]) { 3 } else { 1 }];
    let mut index = quotes.len();
    while index < bytes.len() && !bytes[index..].starts_with(quotes) {
        index += if bytes[index] == b'\\' { 2 } else { 1 };
    }
    index + quotes.len()
}

/// The grammar also takes `type(a).b = c` for one.
fn type_alias<'a>(site: &Site<'a>) -> Option<Found<'a>> {
    let name = without_arguments(site.text(site.field("left")?));
    (!name.starts_with('(')).then(|| site.named(name))
}

/// Overloads, protocols and stub files have `...` in place of a body.
fn function<'a>(site: &Site<'a>) -> Option<Found<'a>> {
    let is_stub = site.field("body").is_some_and(|body| site.text(body) == "...");
    Some(site.named_by("name")?.role(if is_stub { Role::Declaration } else { Role::Definition }))
}

#[cfg(test)]
mod tests {
    use crate::languages::check;

    #[test]
    fn finds_definitions() {
        let text = "\
#!/usr/bin/env python3
LIMIT = 10  # Not about the class.
class Invoice(Base):
    # The sum.
    @cached
    @check(
        strict=True)
    async def total(self,
                    tax: int = 0,  # per cent
                    ) -> int:
        LOCAL = 1
        def round(x): return x
        return 1

    # Parted from it.

    @overload
    def add(self, x: int): ...
";
        let outline = "\
2-2 constant LIMIT: LIMIT = 10
3-18 class Invoice: class Invoice(Base)
  4-13 method Invoice.total: async def total(self, tax: int = 0) -> int
    12-12 function Invoice.total.round: def round(x)
  17-18 method Invoice.add (declaration): def add(self, x: int)
";
        check("a.py", text, outline);
    }

    #[test]
    fn survives_a_syntax_error() {
        let text = "\
def before():
    pass

x = = 1 $

def after():
    pass
";
        let outline = "\
1-2 function before: def before()
6-7 function after: def after()
4-4 in doubt: SyntaxError
";
        check("a.py", text, outline);
    }

    #[test]
    fn a_line_in_brackets_may_have_any_indentation() {
        let text = "\
class A:
    def f(self):
        x = (a +  # )
  b, ')', c.
d)
        return x

    def g(self):
        pass
";
        check("a.py", text, "1-9 class A: class A\n  2-6 method A.f: def f(self)\n  8-9 method A.g: def g(self)\n");
    }

    #[test]
    fn a_call_of_type_is_no_alias() {
        check("a.py", "type(a).b = 1\ntype Pair[T] = list[T]\n", "2-2 type Pair: type Pair[T] = list[T]\n");
    }
}
