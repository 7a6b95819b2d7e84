//! Swift. A computed property counts as a method.

use super::{Input, Parsed, without_arguments};
use crate::definition::{Kind::*, Role};
use crate::grammar::{Found, Grammar, Rule, Site, grammar, rule};

const GRAMMAR: Grammar = Grammar { attributes: &["attribute"], ..grammar(tree_sitter_swift::LANGUAGE, RULES) };

const RULES: &[Rule] = &[
    rule("class_declaration", Type).with(type_or_extension),
    rule("protocol_declaration", Type),
    rule("typealias_declaration", Type),
    rule("function_declaration", Function).with(function),
    rule("protocol_function_declaration", Method).with(function),
    rule("init_declaration", Method),
    rule("deinit_declaration", Method).with(|site| Some(site.named("deinit"))),
    rule("subscript_declaration", Method)
        .with(|site| Some(site.named("subscript").body(site.child(&["computed_property"])))),
    rule("property_declaration", Constant).with(property),
    rule("macro_declaration", Macro).with(|site| Some(site.named(site.text(site.child(&["simple_identifier"])?)))),
];

pub fn parse(input: Input) -> Parsed {
    GRAMMAR.read(input)
}

/// The grammar has one kind of node for classes, actors, structs, enums and extensions.
fn type_or_extension<'a>(site: &Site<'a>) -> Option<Found<'a>> {
    let name = site.text(site.field("name")?);
    let name = if name.starts_with('[') { name } else { without_arguments(name) };
    let found = site.named_by_path(name, ".")?;
    Some(match site.field("declaration_kind")?.kind() {
        "class" | "actor" => found.kind(Class),
        "extension" => found.role(Role::Extension),
        _ => found,
    })
}

fn function<'a>(site: &Site<'a>) -> Option<Found<'a>> {
    Some(site.named(site.text(site.field("name")?).trim_matches('`')))
}

/// Of the stored properties, `static let` and top-level `let` count.
fn property<'a>(site: &Site<'a>) -> Option<Found<'a>> {
    let found = function(site)?;
    if let Some(body) = site.field("computed_value") {
        return Some(found.kind(Function).body(Some(body)));
    }
    let is_static =
        site.child(&["modifiers"]).is_some_and(|all| site.text(all).split_whitespace().any(|word| word == "static"));
    let is_let = site.text(site.child(&["value_binding_pattern"])?) == "let";
    (is_let && (is_static || site.ancestor_is(1, &["source_file"]))).then_some(found)
}

#[cfg(test)]
mod tests {
    use crate::languages::check;

    #[test]
    fn finds_definitions() {
        let text = "\
/// A bill.
@MainActor
final class Invoice {
  static let limit = 10
  var count = 0
  var isEmpty: Bool { count == 0 }
  init(count: Int) {}
}

protocol Priced {
  func price() -> Int
}

extension Shop.Invoice: Priced {
  @inlinable
  func price() -> Int {
    1
  }
}
";
        let outline = "\
1-8 class Invoice: final class Invoice
  4-4 constant Invoice.limit: static let limit = 10
  6-6 method Invoice.isEmpty: var isEmpty: Bool
  7-7 method Invoice.init: init(count: Int)
10-12 type Priced: protocol Priced
  11-11 method Priced.price (declaration): func price() -> Int
14-19 type Shop.Invoice (extension): extension Shop.Invoice: Priced
  15-18 method Shop.Invoice.price: func price() -> Int
";
        check("a.swift", text, outline);
    }
}
