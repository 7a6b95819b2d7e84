//! Java. The package is no container: the path already tells it.

use super::{Input, Parsed};
use crate::definition::{Kind::*, Visibility};
use crate::grammar::{Found, Grammar, Rule, Site, child_of_kind, grammar, rule};
use crate::limits::check_open_angles;

const GRAMMAR: Grammar = Grammar {
    wrappers: &["field_declaration", "constant_declaration"],
    attributes: &["annotation", "marker_annotation"],
    package: Some("package_declaration"),
    visibility: |site, name| {
        let is_open = site.words_before(name).any(|word| matches!(word, "public" | "protected"));
        Visibility::private_if(!is_open && !site.ancestor_is(1, &["interface_body", "constant_declaration"]))
    },
    ..grammar(tree_sitter_java::LANGUAGE, RULES)
};

const RULES: &[Rule] = &[
    rule("class_declaration", Class),
    rule("record_declaration", Class),
    rule("interface_declaration", Type),
    rule("enum_declaration", Type),
    rule("annotation_type_declaration", Type),
    rule("method_declaration", Method),
    rule("constructor_declaration", Method),
    rule("compact_constructor_declaration", Method),
    rule("annotation_type_element_declaration", Method),
    rule("module_declaration", Module),
    rule("variable_declarator", Constant).with(constant),
    // One with a body is a class, and its methods need its name to be told apart.
    rule("enum_constant", Constant).with(|site| site.named_by("name").filter(|found| found.body.is_some())),
];

pub fn parse(input: Input) -> Parsed {
    check_open_angles(input.text)?;
    GRAMMAR.read(input)
}

/// A `static final` field, or a field of an interface.
fn constant<'a>(site: &Site<'a>) -> Option<Found<'a>> {
    let field = site.ancestor(1)?;
    let modifiers = field.child(0).filter(|first| first.kind() == "modifiers");
    let has = |word| modifiers.is_some_and(|modifiers| child_of_kind(modifiers, &[word]).is_some());
    let is_constant = field.kind() == "constant_declaration" || has("static") && has("final");
    site.named_by("name").filter(|_| is_constant)
}

#[cfg(test)]
mod tests {
    use crate::languages::check;

    #[test]
    fn finds_inner_classes_and_overloads() {
        let text = "\
package shop;

/** A cart. */
@Entity
public class Cart {
  static final int LIMIT = 10;
  private int size;

  Cart() {}

  @Override
  public void add(Item item) {}

  public void add(Item item, int count) {
    run(new Runnable() {
      public void run() {}
    });
  }

  interface Listener {
    void changed();
  }
}
";
        let outline = "\
3-23 class Cart: public class Cart
  6-6 constant Cart.LIMIT: static final int LIMIT = 10
  9-9 method Cart.Cart: Cart()
  11-12 method Cart.add: public void add(Item item)
  14-18 method Cart.add: public void add(Item item, int count)
    16-16 method Cart.add.run: public void run()
  20-22 type Cart.Listener: interface Listener
    21-21 method Cart.Listener.changed (declaration): void changed()
";
        check("A.java", text, outline);
    }
}
