//! Ruby. Methods that calls such as `attr_reader` or `define_method` make are not seen.

use super::Parsed;
use crate::definition::Kind::*;
use crate::grammar::{Found, Grammar, Site, rule};

const GRAMMAR: Grammar = Grammar {
    language: tree_sitter_ruby::LANGUAGE,
    rules: &[
        rule("method", Function).with(method),
        rule("singleton_method", Method).with(singleton_method),
        rule("class", Class).with(class_or_module),
        rule("module", Module).with(class_or_module),
        rule("assignment", Constant).with(constant),
    ],
    wrappers: &[],
    attributes: &[],
};

pub fn parse(text: &str) -> Parsed {
    GRAMMAR.definitions(text)
}

/// An empty body has no node, so the head ends with the last of its own fields.
fn head_end(site: &Site) -> Option<usize> {
    ["parameters", "superclass", "name"].iter().find_map(|field| site.field(field)).map(|last| last.end_byte())
}

fn method<'a>(site: &Site<'a>) -> Option<Found<'a>> {
    let kind = if site.container.is_some() { Method } else { Function };
    Some(Found { body: head_end(site), kind, ..site.named_by("name")? })
}

fn singleton_method<'a>(site: &Site<'a>) -> Option<Found<'a>> {
    let found = method(site)?.kind(Method);
    // `def A.f` inside `A` says no more than `def self.f`.
    let object = site.field("object").filter(|object| object.kind() == "constant" && site.container.is_none());
    Some(Found { qualifiers: object.map(|object| site.text(object)).into_iter().collect(), ..found })
}

fn class_or_module<'a>(site: &Site<'a>) -> Option<Found<'a>> {
    Some(Found { body: head_end(site), ..site.named_by_path(site.text(site.field("name")?), "::")? })
}

fn constant<'a>(site: &Site<'a>) -> Option<Found<'a>> {
    let name = site.field("left").filter(|left| matches!(left.kind(), "constant" | "scope_resolution"))?;
    site.named_by_path(site.text(name), "::")
}

#[cfg(test)]
mod tests {
    use crate::languages::check;

    #[test]
    fn finds_nested_modules() {
        let text = "\
module Shop
  module Billing::Tax
    RATE = 20
    # An invoice.
    class Invoice < Base
      # The sum.
      def total(tax: true)
        1
      end

      def self.empty; end

      class << self
        private def paid? = true
      end
    end
  end
end

def main
end
";
        let outline = "\
1-18 module Shop: module Shop
  2-17 module Shop.Billing.Tax: module Billing::Tax
    3-3 constant Shop.Billing.Tax.RATE: RATE = 20
    4-16 class Shop.Billing.Tax.Invoice: class Invoice < Base
      6-9 method Shop.Billing.Tax.Invoice.total: def total(tax: true)
      11-11 method Shop.Billing.Tax.Invoice.empty: def self.empty
      14-14 method Shop.Billing.Tax.Invoice.paid?: def paid?
20-21 function main: def main
";
        check("a.rb", text, outline);
    }
}
