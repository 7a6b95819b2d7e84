//! JavaScript and TypeScript, with JSX. The second's grammar extends the first's, so they share rules.

mod calls;
mod dialects;
mod scripts;

use tree_sitter::Node;

use super::{Input, Parsed};
use crate::definition::{Kind::*, Visibility};
use crate::grammar::{Found, Grammar, Rule, Scope, Simplified, Site, better_of, child_of_kind, grammar, rule};

const JAVASCRIPT: Grammar = Grammar {
    wrappers: &["export_statement", "ambient_declaration", "lexical_declaration", "variable_declaration"],
    attributes: &["decorator"],
    visibility,
    ..grammar(tree_sitter_javascript::LANGUAGE, RULES)
};

const RULES: &[Rule] = &[
    rule("function_declaration", Function),
    rule("generator_function_declaration", Function),
    rule("class_declaration", Class),
    rule("method_definition", Method).with(method),
    rule("augmented_assignment_expression", Function).with(assignment),
    rule("variable_declarator", Function).with(variable),
    rule("assignment_expression", Function).with(assignment),
    rule("pair", Method).with(|site| bound(site, key(site, site.field("key")?), site.field("value")?)),
    rule("field_definition", Method).with(|site| bound(site, key(site, site.field("property")?), site.field("value")?)),
    rule("function_expression", Function).with(unbound),
    rule("generator_function", Function).with(unbound),
    rule("arrow_function", Function).with(unbound),
    rule("class", Class).with(unbound),
    rule("call_expression", Test).with(|site| calls::test(site).or_else(|| wrapped_default(site))),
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
];

const FUNCTIONS: &[&str] = &["arrow_function", "function_expression", "generator_function"];

const MAX_CHAINED_NAMES: usize = 8;

const TYPESCRIPT: Grammar = Grammar { language: tree_sitter_typescript::LANGUAGE_TYPESCRIPT, ..JAVASCRIPT };
const TSX: Grammar = Grammar { language: tree_sitter_typescript::LANGUAGE_TSX, ..JAVASCRIPT };

/// A `.js` file may have Flow's types, and need not say so.
pub fn parse(input: Input) -> Parsed {
    let as_flow = || {
        let mut copy = Simplified::new(input.text)?;
        dialects::simplify_flow(&mut copy);
        TSX.read_through(&copy, input)
    };
    if input.text[..input.text.floor_char_boundary(2048)].contains("@flow") {
        Ok(better_of(as_flow()?, || JAVASCRIPT.read(input)))
    } else {
        Ok(better_of(JAVASCRIPT.read(input)?, as_flow))
    }
}

pub fn parse_typescript(input: Input) -> Parsed {
    parse_typed(&TYPESCRIPT, Simplified::new(input.text)?, input)
}

pub fn parse_tsx(input: Input) -> Parsed {
    parse_typed(&TSX, Simplified::new(input.text)?, input)
}

/// A `.vue` or `.svelte` file.
pub fn parse_component(input: Input) -> Parsed {
    let (copy, may_hold_jsx) = scripts::scripts_alone(input.text)?;
    parse_typed(if may_hold_jsx { &TSX } else { &TYPESCRIPT }, copy, input)
}

fn parse_typed(grammar: &Grammar, mut copy: Simplified, input: Input) -> Parsed {
    Ok(better_of(grammar.read_through(&copy, input)?, || {
        dialects::simplify_typescript(&mut copy, input.text);
        grammar.read_through(&copy, input)
    }))
}

/// At the top, what is not exported is private. A CommonJS module's exports are not told apart.
fn visibility(site: &Site, name: &str) -> Visibility {
    let is_top_level = site.ancestor_is(1, &["program"])
        || site.ancestor_is(2, &["program"]) && site.node.kind() == "variable_declarator";
    Visibility::private_if(
        is_top_level || name.starts_with('#') || site.words_before(name).any(|word| word == "private"),
    )
}

/// A property's name, which may be in quotes.
fn key<'a>(site: &Site<'a>, node: Node) -> &'a str {
    site.text(node).trim_matches(['"', '\''])
}

/// The function or class that `value` is or wraps, under the name that it is bound to.
fn bound<'a>(site: &Site<'a>, name: &str, value: Node<'a>) -> Option<Found<'a>> {
    // In `a = b = function () {}` both name it, and what it defines goes under the last.
    let assigned =
        |node: &Node<'a>| node.child_by_field_name("right").filter(|_| node.kind() == "assignment_expression");
    let last = std::iter::successors(Some(value), assigned).take(MAX_CHAINED_NAMES).last()?;
    let scope = if last == value { Scope::Inside } else { Scope::Nothing };
    let value = calls::unwrapped(site, last)?;
    let found = site.named(name).body(value.child_by_field_name("body")).scope(scope);
    Some(if value.kind() == "class" { found.kind(Class) } else { found })
}

/// `export default memo(() => {})`. A function that has a name of its own there goes by that.
fn wrapped_default<'a>(site: &Site<'a>) -> Option<Found<'a>> {
    let is_unnamed =
        || calls::unwrapped(site, site.node).is_some_and(|inner| inner.child_by_field_name("name").is_none());
    let found = bound(
        site,
        "default",
        Some(site.node).filter(|_| site.ancestor_is(1, &["export_statement"]) && is_unnamed())?,
    )?;
    Some(if found.kind == Class { found } else { found.kind(Function) })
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
        let name = calls::unwrapped(site, value)?.child_by_field_name("name").map_or("exports", |name| site.text(name));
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
    // `const A = memo(function A() {})` defines one `A`.
    let own_name = site.field("name").map(|name| site.text(name));
    if own_name.is_some() && own_name == site.container_name && !site.ancestor_is(1, &["return_statement"]) {
        return None;
    }
    site.named_by("name").or_else(|| {
        let export = site.ancestor(1).filter(|parent| parent.kind() == "export_statement")?;
        child_of_kind(export, &["default"]).map(|_| site.named("default"))
    })
}

/// After an error, the grammar may read `if (a) { .. }` as a method.
fn method<'a>(site: &Site<'a>) -> Option<Found<'a>> {
    let name = key(site, site.field("name")?);
    let is_statement = matches!(name, "if" | "for" | "while" | "switch" | "catch") && site.is_near_an_error();
    (!is_statement).then(|| site.named(name))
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
    fn a_wrapped_function_goes_by_the_name_that_it_is_bound_to() {
        let text = "\
exports.save = guard(async () => {
  const ids = items.map((item) => item.id);
  const onClick = useCallback(() => {}, []);
});
class Box {
  onType = _.debounce(function () {}, 10);
}
const List = memo(forwardRef(function List() {}));
const timer = setTimeout(() => {});
export default connect(state)(() => {});
@Module({
  useFactory: () => 1,
})
class App {}
";
        let outline = "\
1-4 function save: exports.save = guard(async () =>
  3-3 function save.onClick: const onClick = useCallback(() =>
5-7 class Box: class Box
  6-6 method Box.onType: onType = _.debounce(function ()
8-8 function List: const List = memo(forwardRef(function List()
9-9 constant timer: const timer = setTimeout(() => {})
10-10 function default: export default connect(state)(() =>
11-14 class App: class App
  12-12 method App.useFactory: useFactory: () =>
";
        check("a.js", text, outline);
    }

    #[test]
    fn finds_tests() {
        let text = r"describe(Cart.name, () => {
  it.each([1])('doesn\'t add %i', async (n) => {
    /a/.test('a');
  });
  test.todo(`empties`);
});
test.describe.serial('v1.2', { tag: 'a' }, function () {});
";
        let outline = "\
1-6 test Cart.name: describe
  2-4 test Cart.name.doesn't add %i: it.each([1])
  5-5 test Cart.name.empties: test.todo
7-7 test v1.2: test.describe.serial
";
        check("a.test.js", text, outline);
    }

    #[test]
    fn call_signatures_need_no_semicolons() {
        let text = "\
interface Get {
  <T>(a: T): Box<T>

  // Two.
  <
    T extends () => void
  >(a: T, b: T): Box<T>
  <T>(): T
}
function after() {}
";
        check("a.ts", text, "1-9 type Get: interface Get\n10-10 function after: function after()\n");
    }

    #[test]
    fn an_end_that_the_indentation_does_not_bear_out_is_in_doubt() {
        let text = "function open() {\n  if (a) {\n    b()\n}\n\nfunction next() {\n}\n";
        let outline = crate::parse("a.ts", text).unwrap();
        let is_told = outline.doubts.iter().any(|doubt| (doubt.line_start..=doubt.line_end).contains(&4));
        assert!(
            is_told && outline.definitions.iter().all(|each| each.name != "open" || each.is_end_in_doubt),
            "{outline:?}"
        );
        let text = "class A {\n  f() {}}\n  g() {\n  }\n}\n";
        let outline = crate::parse("a.ts", text).unwrap();
        assert_eq!((outline.definitions[0].line_end, outline.definitions[0].is_end_in_doubt), (5, true));
    }

    #[test]
    fn reads_flow_with_or_without_its_mark() {
        let text = "\
import typeof A from 'a';
export opaque type Id = string;
type Props = {|
  +name: ?string,
|};
class View extends Base<Props> {
  find<T: Item>(id: ?Id, done: (string) => void): ?T {
    return (cache[id]: any);
  }
}
";
        let outline = "\
2-2 type Id: export opaque type Id = string
3-5 type Props: type Props = {|
6-10 class View: class View extends Base<Props>
  7-9 method View.find: find<T: Item>(id: ?Id, done: (string) => void): ?T
";
        check("a.js", text, outline);
        check("a.js", &text.replacen(';', "; // @flow", 1), outline);
    }

    #[test]
    fn reads_the_scripts_of_a_component() {
        let text = r#"<template><p>function no() {}</p></template>
<!-- <script>function old() {}</script> -->
<script>export const LIMIT = 1</script>
<script setup lang="ts" generic="T extends A<B>">
function save(item: T) {
}
</script>
"#;
        for path in ["a.vue", "a.svelte"] {
            check(
                path,
                text,
                "3-3 constant LIMIT: export const LIMIT = 1\n5-6 function save: function save(item: T)\n",
            );
        }
    }

    #[test]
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
    fn reads_tsx() {
        let text = "\
export const List = <T,>(props: Props<T>) => <ul>{props.items}</ul>;
";
        let outline = "\
1-1 function List: export const List = <T,>(props: Props<T>) =>
";
        check("a.tsx", text, outline);
    }

    #[test]
    fn finds_chained_names_memoized_wrappers_and_other_frameworks() {
        let text = "\
exports.a = exports.b = function () {};
function View() {
  const save = useMemo(() => debounce(() => {}), []);
  const ids = useMemo(() => items.map(() => 1), []);
}
QUnit.module('cart', () => {
  it.effect('adds', () => {});
  test.step('opens', () => {});
  context.route('**', () => {});
});
";
        let outline = "\
1-1 function a: exports.a = exports.b = function ()
1-1 function b: exports.b = function ()
2-5 function View: function View()
  3-3 function View.save: const save = useMemo(() => debounce(() =>
6-10 test cart: QUnit.module
  7-7 test cart.adds: it.effect
";
        check("a.js", text, outline);
    }

    #[test]
    fn flow_s_own_forms_leave_no_doubt() {
        let text = "\
declare export function f(): void;
type A = {
  ...typeof B,
  @@iterator(): C,
  id: string => D,
  of?: E | (F => G),
};
class H {
  +#root: string;
  get = (): I => {
    for (const key: string in all) {}
  };
}
use({ wrap: View => props => 1 });
";
        let outline = "\
1-1 function f (declaration): export function f(): void
2-7 type A: type A
  4-4 method A.@@iterator (declaration): @@iterator(): C
8-13 class H: class H
  10-12 method H.get: get = (): I =>
14-14 method wrap: wrap: View =>
";
        check("a.js", text, outline);
    }
}
