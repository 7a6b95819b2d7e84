//! PHP, also amid HTML.

use super::{Input, Parsed};
use crate::definition::Kind::*;
use crate::grammar::{Found, Grammar, Rule, Scope, Site, grammar, rule};

const GRAMMAR: Grammar = Grammar {
    wrappers: &["const_declaration"],
    attributes: &["attribute_list"],
    ..grammar(tree_sitter_php::LANGUAGE_PHP, RULES)
};

const RULES: &[Rule] = &[
    rule("namespace_definition", Module).with(namespace),
    rule("class_declaration", Class),
    rule("interface_declaration", Type),
    rule("trait_declaration", Type),
    rule("enum_declaration", Type),
    rule("function_definition", Function),
    rule("method_declaration", Method),
    rule("const_element", Constant).with(|site| Some(site.named(site.text(site.node.named_child(0)?)))),
];

pub fn parse(input: Input) -> Parsed {
    GRAMMAR.read(input)
}

fn namespace<'a>(site: &Site<'a>) -> Option<Found<'a>> {
    let found = site.named_by_path(site.text(site.field("name")?), "\\")?;
    Some(if found.body.is_some() { found } else { found.scope(Scope::Following) })
}

#[cfg(test)]
mod tests {
    use crate::languages::check;

    #[test]
    fn finds_definitions() {
        let text = r#"<p>Text</p>
<?php
namespace Shop\Billing;

/** A bill. */
#[Entity]
abstract class Invoice
{
    public const LIMIT = 10;

    public function total(int $tax): int
    {
    }

    abstract function send();
}
namespace Other;
function main() {}
"#;
        let outline = r#"3-3 module Shop.Billing: namespace Shop\Billing
5-16 class Shop.Billing.Invoice: abstract class Invoice
  9-9 constant Shop.Billing.Invoice.LIMIT: public const LIMIT = 10
  11-13 method Shop.Billing.Invoice.total: public function total(int $tax): int
  15-15 method Shop.Billing.Invoice.send (declaration): abstract function send()
17-17 module Other: namespace Other
18-18 function Other.main: function main()
"#;
        check("a.php", text, outline);
    }
}
