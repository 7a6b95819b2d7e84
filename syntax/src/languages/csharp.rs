//! C#. A property counts as a method, since its accessors are.

use super::{Input, Parsed};
use crate::definition::Kind::*;
use crate::grammar::{Found, Grammar, Rule, Site, grammar, rule};
use crate::limits::check_open_angles;

const GRAMMAR: Grammar = Grammar {
    wrappers: &["variable_declaration", "field_declaration"],
    attributes: &["attribute_list"],
    ..grammar(tree_sitter_c_sharp::LANGUAGE, RULES)
};

const RULES: &[Rule] = &[
    rule("namespace_declaration", Module).with(namespace),
    rule("file_scoped_namespace_declaration", Module).with(namespace),
    rule("class_declaration", Class),
    rule("record_declaration", Class),
    rule("struct_declaration", Type),
    rule("interface_declaration", Type),
    rule("enum_declaration", Type),
    rule("delegate_declaration", Type),
    rule("method_declaration", Method),
    rule("constructor_declaration", Method),
    rule("destructor_declaration", Method)
        .with(|site| Some(site.named(format!("~{}", site.text(site.field("name")?))))),
    rule("operator_declaration", Method)
        .with(|site| Some(site.named(format!("operator{}", site.text(site.field("operator")?))))),
    rule("conversion_operator_declaration", Method)
        .with(|site| Some(site.named(format!("operator {}", site.text(site.field("type")?))))),
    rule("property_declaration", Method).with(|site| Some(with_accessors(site, site.named_by("name")?))),
    rule("event_declaration", Method).with(|site| Some(with_accessors(site, site.named_by("name")?))),
    rule("indexer_declaration", Method).with(|site| Some(with_accessors(site, site.named("this")))),
    rule("local_function_statement", Function),
    rule("variable_declarator", Constant).with(constant),
];

pub fn parse(input: Input) -> Parsed {
    check_open_angles(input.text)?;
    GRAMMAR.read(input)
}

fn namespace<'a>(site: &Site<'a>) -> Option<Found<'a>> {
    site.named_by_path(site.text(site.field("name")?), ".")
}

fn with_accessors<'a>(site: &Site<'a>, found: Found<'a>) -> Found<'a> {
    found.body(site.field("accessors").or_else(|| site.field("value")))
}

/// A `const` or `static readonly` field.
fn constant<'a>(site: &Site<'a>) -> Option<Found<'a>> {
    let field = site.ancestor(2).filter(|field| field.kind() == "field_declaration")?;
    let has =
        |word| field.children(&mut field.walk()).any(|child| child.kind() == "modifier" && site.text(child) == word);
    site.named_by("name").filter(|_| has("const") || has("static") && has("readonly"))
}

#[cfg(test)]
mod tests {
    use crate::languages::check;

    #[test]
    fn finds_definitions() {
        let text = "\
namespace Shop.Billing;

/// <summary>A bill.</summary>
[Serializable]
public class Invoice<T> : IBill
{
    const int Limit = 10;
    public int Count { get; set; }
#if DEBUG
    [Obsolete]
    public int Total(int tax) => 1;
#endif
    public static Invoice operator +(Invoice a, Invoice b) { }
}
interface IBill
{
    int Total(int tax);
}
";
        let outline = "\
1-18 module Shop.Billing: namespace Shop.Billing
  4-14 class Shop.Billing.Invoice: public class Invoice<T> : IBill
    7-7 constant Shop.Billing.Invoice.Limit: const int Limit = 10
    8-8 method Shop.Billing.Invoice.Count: public int Count
    10-11 method Shop.Billing.Invoice.Total: public int Total(int tax)
    13-13 method Shop.Billing.Invoice.operator+: public static Invoice operator +(Invoice a, Invoice b)
  15-18 type Shop.Billing.IBill: interface IBill
    17-17 method Shop.Billing.IBill.Total (declaration): int Total(int tax)
";
        check("a.cs", text, outline);
    }
}
