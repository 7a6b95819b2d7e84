//! Go.

use super::{Parsed, without_arguments};
use crate::definition::Kind::*;
use crate::grammar::{Found, Grammar, Site, child_of_kind, rule};

const GRAMMAR: Grammar = Grammar {
    language: tree_sitter_go::LANGUAGE,
    rules: &[
        rule("function_declaration", Function),
        rule("method_declaration", Method).with(method),
        rule("method_elem", Method).with(|site| site.named_by("name").filter(|_| site.ancestor_is(2, &["type_spec"]))),
        rule("type_spec", Type),
        rule("type_alias", Type),
        rule("const_spec", Constant).with(|site| site.named_by("name").filter(|found| found.name != "_")),
        rule("var_spec", Function).with(function_variable),
    ],
    wrappers: &["type_declaration", "const_declaration", "var_declaration"],
    attributes: &[],
};

pub fn parse(text: &str) -> Parsed {
    GRAMMAR.definitions(text)
}

fn method<'a>(site: &Site<'a>) -> Option<Found<'a>> {
    let receiver = child_of_kind(site.field("receiver")?, &["parameter_declaration"])?.child_by_field_name("type")?;
    Some(site.named_by("name")?.qualified_by(without_arguments(site.text(receiver)).trim_matches(['*', '(', ')', ' '])))
}

/// `var f = func() {}`, outside any function.
fn function_variable<'a>(site: &Site<'a>) -> Option<Found<'a>> {
    let value = site.field("value")?.named_child(0).filter(|value| value.kind() == "func_literal")?;
    Some(site.named_by("name").filter(|_| site.container.is_none())?.body(value.child_by_field_name("body")))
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
";
        let outline = "\
4-5 constant Low: Low = iota
6-6 constant High: High
9-12 type Store: type Store[T any] struct
14-16 type Closer: type Closer interface
  15-15 method Closer.Close (declaration): Close() error
18-21 method Store.Add: func (s *Store[T]) Add(item T)
23-23 function hook: var hook = func()
";
        check("a.go", text, outline);
    }
}
