//! JavaScript and TypeScript, with JSX. The second's grammar extends the first's, so they share rules.

use tree_sitter::Node;

use super::Parsed;
use crate::definition::Kind::*;
use crate::grammar::{Found, Grammar, Site, child_of_kind, rule};

const JAVASCRIPT: Grammar = Grammar {
    language: tree_sitter_javascript::LANGUAGE,
    rules: &[
        rule("function_declaration", Function),
        rule("generator_function_declaration", Function),
        rule("class_declaration", Class),
        rule("method_definition", Method).with(|site| Some(site.named(key(site, site.field("name")?)))),
        rule("variable_declarator", Function).with(variable),
        rule("assignment_expression", Function).with(assignment),
        rule("pair", Method).with(|site| bound(site, key(site, site.field("key")?), site.field("value")?)),
        rule("field_definition", Method)
            .with(|site| bound(site, key(site, site.field("property")?), site.field("value")?)),
        rule("function_expression", Function).with(unbound),
        rule("generator_function", Function).with(unbound),
        rule("arrow_function", Function).with(unbound),
        rule("class", Class).with(unbound),
        // The rest are TypeScript's.
        rule("public_field_definition", Method)
            .with(|site| bound(site, key(site, site.field("name")?), site.field("value")?)),
        rule("function_signature", Function),
        rule("method_signature", Method).with(method_signature),
        rule("abstract_method_signature", Method),
        rule("abstract_class_declaration", Class),
        rule("interface_declaration", Type),
        rule("type_alias_declaration", Type),
        rule("enum_declaration", Type),
        rule("internal_module", Module).with(|site| site.named_by_path(site.text(site.field("name")?), ".")),
        rule("module", Module).with(|site| Some(site.named(key(site, site.field("name")?)))),
    ],
    wrappers: &["export_statement", "ambient_declaration", "lexical_declaration", "variable_declaration"],
    attributes: &["decorator"],
};

const FUNCTIONS: &[&str] = &["arrow_function", "function_expression", "generator_function"];

pub fn parse(text: &str) -> Parsed {
    JAVASCRIPT.definitions(text)
}

#[cfg(feature = "typescript")]
pub fn parse_typescript(text: &str) -> Parsed {
    Grammar { language: tree_sitter_typescript::LANGUAGE_TYPESCRIPT, ..JAVASCRIPT }.definitions(text)
}

#[cfg(feature = "typescript")]
pub fn parse_tsx(text: &str) -> Parsed {
    Grammar { language: tree_sitter_typescript::LANGUAGE_TSX, ..JAVASCRIPT }.definitions(text)
}

/// A property's name, which may be in quotes.
fn key<'a>(site: &Site<'a>, node: Node) -> &'a str {
    site.text(node).trim_matches(['"', '\''])
}

/// The function or class that `value` is, under the name that it is bound to.
fn bound<'a>(site: &Site<'a>, name: &str, mut value: Node<'a>) -> Option<Found<'a>> {
    while matches!(value.kind(), "parenthesized_expression" | "as_expression" | "satisfies_expression") {
        value = value.named_child(0)?;
    }
    let found = || site.named(name).body(value.child_by_field_name("body"));
    match value.kind() {
        "class" => Some(found().kind(Class)),
        kind => FUNCTIONS.contains(&kind).then(found),
    }
}

fn variable<'a>(site: &Site<'a>) -> Option<Found<'a>> {
    let name = site.text(site.field("name").filter(|name| name.kind() == "identifier")?);
    let value = site.field("value");
    value.and_then(|value| bound(site, name, value)).or_else(|| {
        let is_top_level = site.ancestor_is(2, &["program", "export_statement", "ambient_declaration"])
            || site.ancestor_is(3, &["internal_module", "module"]);
        let is_import = value.is_some_and(|value| site.text(value).starts_with("require("));
        (is_top_level && !is_import && site.text(site.ancestor(1)?).starts_with("const"))
            .then(|| site.named(name).kind(Constant))
    })
}

/// `A.prototype.f = function` defines `A.f`. `this` and `exports` name no container.
fn assignment<'a>(site: &Site<'a>) -> Option<Found<'a>> {
    let (target, value) = (site.field("left")?, site.field("right")?);
    let found = bound(site, "", value)?;
    let path = site.text(target);
    if path == "module.exports" {
        let name = value.child_by_field_name("name").map_or("exports", |name| site.text(name));
        return Some(Found { name: name.to_owned(), ..found });
    }
    if !path.chars().all(|character| character.is_alphanumeric() || "._$#".contains(character)) {
        return None;
    }
    let Found { name, mut qualifiers, .. } = site.named_by_path(path, ".")?;
    let is_method = found.kind == Function && qualifiers.iter().any(|part| matches!(*part, "prototype" | "this"));
    qualifiers.retain(|part| !matches!(*part, "prototype" | "this" | "module" | "exports"));
    Some(Found { name, qualifiers, kind: if is_method { Method } else { found.kind }, ..found })
}

/// A function or class that no other rule names: a default export, or one with a name of its own.
fn unbound<'a>(site: &Site<'a>) -> Option<Found<'a>> {
    const BINDINGS: &[&str] =
        &["variable_declarator", "assignment_expression", "pair", "field_definition", "public_field_definition"];
    if site.ancestor_is(1, BINDINGS) {
        return None;
    }
    site.named_by("name").or_else(|| {
        let export = site.ancestor(1).filter(|parent| parent.kind() == "export_statement")?;
        child_of_kind(export, &["default"]).map(|_| site.named("default"))
    })
}

/// Only those of named types: the type of a parameter may list methods too.
fn method_signature<'a>(site: &Site<'a>) -> Option<Found<'a>> {
    let is_member = site.ancestor_is(1, &["class_body", "interface_body"]) || site.container == Some(Type);
    Some(site.named(key(site, site.field("name").filter(|_| is_member)?)))
}

#[cfg(test)]
mod tests {
    use crate::languages::check;

    #[test]
    fn finds_definitions() {
        let text = r#"const fs = require("fs");
export const LIMIT = 10;

/** Draws. */
export const View = async ({ a }) => {
  const local = 1;
  return <p>{a}</p>;
};
class Cart {
  @logged
  static *items() {}
  onClick = () => {};
}
Cart.prototype.total = function () {};
const api = {
  get(id) {},
  "put": function (id) {},
};
module.exports = function main() {};
export default function () {}
"#;
        let outline = r#"2-2 constant LIMIT: export const LIMIT = 10
4-8 function View: export const View = async ({ a }) =>
9-13 class Cart: class Cart
  10-11 method Cart.items: static *items()
  12-12 method Cart.onClick: onClick = () =>
14-14 method Cart.total: Cart.prototype.total = function ()
15-18 constant api: const api
  16-16 method api.get: get(id)
  17-17 method api.put: "put": function (id)
19-19 function main: module.exports = function main()
20-20 function default: export default function ()
"#;
        check("a.jsx", text, outline);
    }

    #[test]
    #[cfg(feature = "typescript")]
    fn finds_types() {
        let text = r#"namespace Shop.Billing {
  export interface Priced {
    price(at: { now(): number }): number;
  }
}
export function parse(text: string): A;
export function parse(text: unknown): A {}
type A = {
  a: string;
};
enum Colour { Red }
@Component({
  name: "x",
})
export abstract class Base<T> {
  /** Runs. */
  @Input()
  run(): void {}
  abstract stop(): void;
}
"#;
        let outline = "\
1-5 module Shop.Billing: namespace Shop.Billing
  2-4 type Shop.Billing.Priced: export interface Priced
    3-3 method Shop.Billing.Priced.price (declaration): price(at: { now(): number }): number
6-6 function parse (declaration): export function parse(text: string): A
7-7 function parse: export function parse(text: unknown): A
8-10 type A: type A
11-11 type Colour: enum Colour
12-20 class Base: export abstract class Base<T>
  16-18 method Base.run: run(): void
  19-19 method Base.stop (declaration): abstract stop(): void
";
        check("a.ts", text, outline);
    }

    #[test]
    #[cfg(feature = "typescript")]
    fn reads_tsx() {
        let text = "\
export const List = <T,>(props: Props<T>) => <ul>{props.items}</ul>;
";
        let outline = "\
1-1 function List: export const List = <T,>(props: Props<T>) =>
";
        check("a.tsx", text, outline);
    }
}
