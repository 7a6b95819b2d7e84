//! Rust. What a macro's arguments define is not seen, since they are only tokens.

use super::Parsed;
use crate::definition::{Kind::*, Role};
use crate::grammar::{Found, Grammar, Site, rule};

const GRAMMAR: Grammar = Grammar {
    language: tree_sitter_rust::LANGUAGE,
    rules: &[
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
    ],
    wrappers: &[],
    attributes: &["attribute_item"],
};

pub fn parse(text: &str) -> Parsed {
    GRAMMAR.definitions(text)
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
