//! Swift. A computed property counts as a method.

use super::{Parsed, without_arguments};
use crate::definition::{Kind::*, Role};
use crate::grammar::{Found, Grammar, Site, rule};

const GRAMMAR: Grammar = Grammar {
    language: tree_sitter_swift::LANGUAGE,
    rules: &[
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
    ],
    wrappers: &[],
    attributes: &["attribute"],
};

pub fn parse(text: &str) -> Parsed {
    GRAMMAR.definitions(text)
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
