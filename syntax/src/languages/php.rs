//! PHP, also amid HTML.

use super::Parsed;
use crate::definition::Kind::*;
use crate::grammar::{Found, Grammar, Scope, Site, rule};

const GRAMMAR: Grammar = Grammar {
    language: tree_sitter_php::LANGUAGE_PHP,
    rules: &[
        rule("namespace_definition", Module).with(namespace),
        rule("class_declaration", Class),
        rule("interface_declaration", Type),
        rule("trait_declaration", Type),
        rule("enum_declaration", Type),
        rule("function_definition", Function),
        rule("method_declaration", Method),
        rule("const_element", Constant).with(|site| Some(site.named(site.text(site.node.named_child(0)?)))),
    ],
    wrappers: &["const_declaration"],
    attributes: &["attribute_list"],
};

pub fn parse(text: &str) -> Parsed {
    GRAMMAR.definitions(text)
}

fn namespace<'a>(site: &Site<'a>) -> Option<Found<'a>> {
    let found = site.named_by_path(site.text(site.field("name")?), "\\")?;
    Some(if found.body.is_some() { found } else { found.scope(Scope::Following) })
}
