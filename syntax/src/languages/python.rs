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
