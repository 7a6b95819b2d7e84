//! Python. It has no constants, so names in upper case stand for them.

use super::{Parsed, is_upper_case, without_arguments};
use crate::definition::{Kind::*, Role};
use crate::grammar::{Found, Grammar, Site, rule};

const GRAMMAR: Grammar = Grammar {
    language: tree_sitter_python::LANGUAGE,
    rules: &[
        rule("function_definition", Function).with(function),
        rule("class_definition", Class),
        rule("type_alias_statement", Type)
            .with(|site| Some(site.named(without_arguments(site.text(site.field("left")?))))),
        rule("assignment", Constant).with(|site| site.named_by("left").filter(|found| is_upper_case(&found.name))),
    ],
    wrappers: &["decorated_definition"],
    attributes: &["decorator"],
};

pub fn parse(text: &str) -> Parsed {
    GRAMMAR.definitions(text)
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
";
        check("a.py", text, outline);
    }
}
