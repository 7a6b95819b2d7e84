//! Go.

use super::{Input, Parsed, without_arguments};
use crate::definition::{Kind::*, Visibility};
use crate::grammar::{Found, Grammar, Rule, Site, child_of_kind, grammar, rule};

const GRAMMAR: Grammar = Grammar {
    wrappers: &["type_declaration", "const_declaration", "var_declaration"],
    package: Some("package_clause"),
    visibility: |_, name| Visibility::private_if(!name.starts_with(char::is_uppercase)),
    ..grammar(tree_sitter_go::LANGUAGE, RULES)
};

const RULES: &[Rule] = &[
    rule("function_declaration", Function),
    rule("method_declaration", Method).with(method),
    rule("method_elem", Method).with(|site| site.named_by("name").filter(|_| site.ancestor_is(2, &["type_spec"]))),
    rule("type_spec", Type),
    rule("type_alias", Type),
    rule("const_spec", Constant).with(names),
    rule("var_spec", Constant).with(variable),
];

pub fn parse(input: Input) -> Parsed {
    GRAMMAR.read(input)
}

fn method<'a>(site: &Site<'a>) -> Option<Found<'a>> {
    let receiver = child_of_kind(site.field("receiver")?, &["parameter_declaration"])?.child_by_field_name("type")?;
    Some(site.named_by("name")?.qualified_by(without_arguments(site.text(receiver)).trim_matches(['*', '(', ')', ' '])))
}

fn names<'a>(site: &Site<'a>) -> Option<Found<'a>> {
    let mut cursor = site.node.walk();
    let names = site.node.children_by_field_name("name", &mut cursor).map(|name| site.text(name));
    site.named_by_all(names.filter(|name| !matches!(*name, "_" | ",")).map(str::to_owned))
}

/// Outside any function, a variable counts as a constant, or as the function that it is given.
fn variable<'a>(site: &Site<'a>) -> Option<Found<'a>> {
    let found = names(site).filter(|_| site.container.is_none())?;
    match site.field("value").and_then(|values| values.named_child(0)).filter(|value| value.kind() == "func_literal") {
        Some(function) => Some(found.kind(Function).body(function.child_by_field_name("body"))),
        None => Some(found),
    }
}

#[cfg(test)]
mod tests {
    use crate::languages::check;

    #[test]
    fn finds_definitions() {
        let text = "\
package shop

const (
	// Low is low.
	Low = iota
	High
)

// Store keeps things.
type Store[T any] struct {
	items []T
}

type Closer interface {
	Close() error
}

// Add adds.
func (s *Store[T]) Add(item T) {
	const local = 1
}

var hook = func() {}
var ErrClosed, _, ErrFull = errors.New(a), 1, 2
var (
	count int
)
";
        let outline = "\
4-5 constant Low: Low = iota
6-6 constant High: High
9-12 type Store: type Store[T any] struct
14-16 type Closer: type Closer interface
  15-15 method Closer.Close (declaration): Close() error
18-21 method Store.Add: func (s *Store[T]) Add(item T)
23-23 function hook: var hook = func()
24-24 constant ErrClosed: var ErrClosed, _, ErrFull = errors.New(a), 1, 2
24-24 constant ErrFull: var ErrClosed, _, ErrFull = errors.New(a), 1, 2
26-26 constant count: count int
";
        check("a.go", text, outline);
    }
}
