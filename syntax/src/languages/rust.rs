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
}
