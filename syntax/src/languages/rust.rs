//! Rust. The grammar leaves a macro's arguments as tokens, so those that look like items are parsed again.

use tree_sitter::{Node, Range};

use super::{Input, Parsed};
use crate::definition::{Kind::*, Role, Visibility};
use crate::grammar::{Embedded, Found, Grammar, Rule, Simplified, Site, better_of, grammar, may_define, rule};
use crate::limits::Exceeded;

const GRAMMAR: Grammar = Grammar {
    attributes: &["attribute_item"],
    embedding: Some(("macro_invocation", macro_call)),
    visibility,
    ..grammar(tree_sitter_rust::LANGUAGE, RULES)
};

const RULES: &[Rule] = &[
    rule("function_item", Function),
    rule("function_signature_item", Function),
    rule("struct_item", Type),
    rule("enum_item", Type),
    rule("union_item", Type),
    rule("trait_item", Type),
    rule("type_item", Type),
    rule("impl_item", Type).with(implementation),
    rule("mod_item", Module).with(module),
    rule("const_item", Constant).with(|site| site.named_by("name").filter(|found| found.name != "_")),
    rule("static_item", Constant),
    rule("macro_definition", Macro),
];

pub fn parse(input: Input) -> Parsed {
    Ok(better_of(GRAMMAR.read(input)?, || GRAMMAR.read_through(&with_shorthand_spelled_out(input.text)?, input)))
}

/// Macros such as `bitflags!` take `struct Flags: u8 { const A = 1; }`. That has the shape of a trait, once each
/// constant is given a type.
fn with_shorthand_spelled_out(text: &str) -> Result<Simplified, Exceeded> {
    let mut copy = Simplified::new(text)?;
    for keyword in ["struct ", "const ", "static "] {
        for (start, _) in text.match_indices(keyword) {
            let name = &text[start + keyword.len()..];
            let rest = name.trim_start_matches(|character: char| character.is_alphanumeric() || character == '_');
            let value = rest.trim_start_matches(' ');
            if keyword == "struct " && rest.starts_with(": ") {
                copy.bytes[start..][..keyword.len()].copy_from_slice(b"trait  ");
            } else if keyword != "struct "
                && rest.starts_with(' ')
                && value.starts_with('=')
                && value.get(1..2).is_some_and(|next| next.trim().is_empty())
            {
                copy.bytes[text.len() - value.len() - 1..][..3].copy_from_slice(b":a=");
            }
        }
    }
    // The grammar takes no macro that is named like a built-in type, as `str![..]` is.
    for name in ["str!", "char!", "bool!"] {
        text.match_indices(name).for_each(|(start, _)| copy.bytes[start].make_ascii_uppercase());
    }
    Ok(copy)
}

/// Named after the type alone: `Vec` for `impl<T> Trait for &mut std::vec::Vec<T>`.
fn implementation<'a>(site: &Site<'a>) -> Option<Found<'a>> {
    let mut target = site.field("type")?;
    while let Some(inner) = ["type", "name", "trait"].iter().find_map(|field| target.child_by_field_name(field)) {
        target = inner;
    }
    Some(site.named(site.text(target)).role(Role::Extension))
}

fn module<'a>(site: &Site<'a>) -> Option<Found<'a>> {
    let found = site.named_by("name")?;
    Some(if found.body.is_some() { found } else { found.role(Role::Declaration) })
}

fn macro_call(site: &Site) -> Option<Embedded> {
    let (name, arguments) = (site.text(site.field("macro")?), site.child(&["token_tree"])?);
    // These hold a pattern for code elsewhere.
    if name.contains("quote") || name.ends_with("stringify") {
        return None;
    }
    let is_brace = |node: &Node| site.text(*node).starts_with('{');
    let tokens = || arguments.children(&mut arguments.walk()).collect::<Vec<_>>();
    let is_keyword = |node: &Node| {
        let words = ["fn", "struct", "enum", "union", "trait", "type", "impl", "mod", "const", "static", "macro_rules"];
        words.contains(&node.kind()) || words.contains(&site.text(*node))
    };
    let is_among_items = !site.container.is_some_and(|outer| outer.is_code() || outer == Constant);
    let text = site.text(arguments);
    if may_define(text) || ["const ", "static ", "mod ", "macro_rules"].iter().any(|word| text.contains(word)) {
        let tokens = tokens();
        let starts_item = |pair: &[Node]| is_keyword(&pair[0]) && !site.text(pair[1]).starts_with(['(', ',', ')']);
        let calls_macro = |pair: &[Node]| site.text(pair[0]) == "!" && is_brace(&pair[1]);
        let is_branches = tokens.get(1).is_some_and(|first| site.text(*first) == "if");
        if !is_branches && tokens.windows(2).any(|pair| starts_item(pair) || calls_macro(pair)) {
            return Some(Embedded::Code(inside(arguments).into_iter().collect()));
        }
        // The items may be one level down, as in the branches of `cfg_if!`.
        let blocks = tokens.into_iter().skip(1).filter(|token| is_brace(token) && token.child_count() > 0);
        let has_items = |block: &Node| block.children(&mut block.walk()).any(|token| is_keyword(&token) || is_branches);
        let parts = Vec::from_iter(blocks.filter(has_items).filter_map(inside));
        if !parts.is_empty() {
            return Some(Embedded::Code(parts));
        }
    }
    is_among_items.then_some(Embedded::Unknown)
}

/// What stands between a pair of brackets.
fn inside(brackets: Node) -> Option<Range> {
    let (open, close) = (brackets.child(0)?, brackets.children(&mut brackets.walk()).last()?);
    let (start_byte, end_byte) = (open.end_byte(), close.start_byte());
    (start_byte < end_byte).then(|| Range {
        start_byte,
        end_byte,
        start_point: open.end_position(),
        end_point: close.start_position(),
    })
}

fn visibility(site: &Site, _: &str) -> Visibility {
    let mut above = site.text_above().lines().rev().map(str::trim).take_while(|line| line.starts_with(['#', '/']));
    if above.any(|line| line.starts_with("#[cfg(test") || line.starts_with("#[cfg(all(test") || line.ends_with("test]"))
    {
        return Visibility::Test;
    }
    // These have no modifier of their own. A private module's items are often made public elsewhere.
    let is_of_trait = |outer: Node| outer.kind() == "trait_item" || outer.child_by_field_name("trait").is_some();
    let is_open = matches!(site.node.kind(), "impl_item" | "macro_definition" | "mod_item")
        || site.ancestor(2).is_some_and(is_of_trait);
    let is_public = site.child(&["visibility_modifier"]).is_some_and(|modifier| site.text(modifier) == "pub");
    Visibility::private_if(!is_open && !is_public)
}

#[cfg(test)]
mod tests {
    use crate::languages::check;

    #[test]
    fn finds_definitions() {
        let text = "\
//! About the module.
mod other;
/// A point.
#[derive(Clone)]

pub struct Point<T> {
    x: T,
}
impl<T> fmt::Display for &geometry::Point<T> {
    const ZERO: u8 = 0;
    /// Writes it.
    fn fmt(
        &self,
        out: &mut Formatter,
    ) -> Result {
        const LOCAL: u8 = 1;
    }
}
trait Shape {
    fn area(&self) -> f64;
}
macro_rules! twice {
    ($x:expr) => {};
}
";
        let outline = "\
2-2 module other (declaration): mod other
3-8 type Point: pub struct Point<T>
9-18 type Point (extension): impl<T> fmt::Display for &geometry::Point<T>
  10-10 constant Point.ZERO: const ZERO: u8 = 0
  11-17 method Point.fmt: fn fmt(&self, out: &mut Formatter) -> Result
19-21 type Shape: trait Shape
  20-20 method Shape.area (declaration): fn area(&self) -> f64
22-24 macro twice: macro_rules! twice
";
        check("a.rs", text, outline);
    }

    #[test]
    fn finds_items_in_macros() {
        let text = "\
cfg_rt! {
    /// Starts it.
    pub fn spawn() {}
    cfg_net! { struct Socket; }
}
impl Listener {
    any::other! {
        pub fn bind() {
            quote! { fn template() {} }
        }
    }
}
cfg_if! {
    if #[cfg(unix)] { fn native() {} } else { type Handle = u8; }
}
thread_local!(static DEPTH: u8 = 0);
make_getter!(width);
";
        let outline = "\
2-3 function spawn: pub fn spawn()
4-4 type Socket: struct Socket
6-12 type Listener (extension): impl Listener
  8-10 method Listener.bind: pub fn bind()
14-14 function native: fn native()
14-14 type Handle: type Handle = u8
16-16 constant DEPTH: static DEPTH: u8 = 0
17-17 in doubt: Macro
";
        check("a.rs", text, outline);
    }

    #[test]
    fn finds_constants_that_a_macro_gives_a_type() {
        let text = "\
bitflags! {
    pub struct Flags: u8 {
        const A   = 1;
        const B =
            Self::A.bits();
    }
}
";
        let outline = "\
2-6 type Flags: pub struct Flags: u8
  3-3 constant Flags.A: const A = 1
  4-5 constant Flags.B: const B
";
        check("a.rs", text, outline);
    }

    #[test]
    fn a_doc_comment_belongs_to_the_next_item_even_past_a_blank_line() {
        check(
            "a.rs",
            "/// Runs.\n\nfn a() {}\n// Plain.\n\nfn b() {}\n",
            "1-3 function a: fn a()\n6-6 function b: fn b()\n",
        );
    }

    #[test]
    fn an_error_in_a_body_does_not_move_a_plain_end() {
        let text = "fn a() {\n    b(str![[1]]);\n    c(= =);\n}\n#[test(\n    slow\n)]\nfn d() {}\n";
        check("a.rs", text, "1-4 function a: fn a()\n5-8 function d: fn d()\n");
    }
}
