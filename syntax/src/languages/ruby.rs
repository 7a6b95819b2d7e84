//! Ruby, with the calls that define methods and tests.

use tree_sitter::Node;

use super::{Input, Parsed};
use crate::definition::{Kind::*, Visibility};
use crate::grammar::{Found, Grammar, Rule, Scope, Site, grammar, rule};

const GRAMMAR: Grammar =
    Grammar { visibility, continuation: Some("heredoc_body"), ..grammar(tree_sitter_ruby::LANGUAGE, RULES) };

const RULES: &[Rule] = &[
    rule("method", Function).with(method),
    rule("singleton_method", Method).with(singleton_method),
    rule("class", Class).with(class_or_module),
    rule("module", Module).with(class_or_module),
    rule("assignment", Constant).with(constant),
    rule("alias", Method).with(|site| Some(defined_by_call(site.named(literal(site, site.field("name")?)?), site))),
    rule("call", Method).with(call),
];

pub fn parse(input: Input) -> Parsed {
    GRAMMAR.read(input)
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

/// These define a method for each name that they are given.
const ACCESSORS: &str = "attr attr_reader attr_writer attr_accessor cattr_reader cattr_writer cattr_accessor \
    mattr_reader mattr_writer mattr_accessor class_attribute attr_internal";

/// These define the method that their first argument names.
const DEFINERS: &str = "alias_method define_method define_singleton_method scope";

const TESTS: &str = "describe context feature example_group it specify example scenario test should shared_examples \
    shared_examples_for shared_context xdescribe xcontext xit xspecify xscenario fdescribe fcontext fit";

fn call<'a>(site: &Site<'a>) -> Option<Found<'a>> {
    let name = site.text(site.field("method")?);
    let is_among = |list: &str| list.split(' ').any(|listed| listed == name);
    let list = site.field("arguments")?;
    if site.field("receiver").is_some_and(|receiver| !matches!(site.text(receiver), "RSpec" | "::RSpec" | "self")) {
        return None;
    }
    let first = list.named_child(0)?;
    if is_among(TESTS) && site.field("block").is_some() && first.kind() != "pair" {
        let text = |part| literal(site, part).unwrap_or_else(|| site.unquoted(part));
        let is_in_parts = first.kind() == "chained_string";
        let title = if is_in_parts { first.named_children(&mut first.walk()).map(text).collect() } else { text(first) };
        // The name already holds the title, so the head ends before it.
        return Some(site.named(title).kind(Test).body(Some(list)));
    }
    let found = if is_among(ACCESSORS) {
        let mut cursor = list.walk();
        let names = list.named_children(&mut cursor).filter_map(|argument| literal(site, argument));
        site.named_by_all(names.map(|own| if name.ends_with("_writer") { own + "=" } else { own }))?
    // In a file of routes, `scope` has a block and groups paths.
    } else if is_among(DEFINERS) && (name != "scope" || site.container.is_some() && list.named_child_count() > 1) {
        site.named(literal(site, first)?)
    } else {
        return None;
    };
    Some(defined_by_call(found, site))
}

/// Such a method has no body of its own, and yet is no mere declaration.
fn defined_by_call<'a>(found: Found<'a>, site: &Site) -> Found<'a> {
    let body = site.field("block").map_or(site.node.end_byte(), |block| block.start_byte());
    Found { body: Some(body), ..found.scope(Scope::Nothing) }
}

/// The name that a symbol or a plain string gives, or a bare word after `alias`.
fn literal(site: &Site, node: Node) -> Option<String> {
    let text = site.text(node);
    match node.kind() {
        "simple_symbol" => Some(text[1..].to_owned()),
        "string" | "delimited_symbol" if !text.contains("#{") => {
            Some(site.text(node.named_child(0)?).to_owned()).filter(|_| node.named_child_count() == 1)
        }
        "identifier" | "constant" | "operator" | "setter" if site.node.kind() == "alias" => Some(text.to_owned()),
        _ => None,
    }
}

/// A bare `private` holds for the methods below it.
fn visibility(site: &Site, name: &str) -> Visibility {
    let is_switch = |node: &Node| node.kind() == "identifier" && matches!(site.text(*node), "private" | "public");
    let switch = || {
        // The nearest comes last. A body with more statements than this is generated.
        let body = site.ancestor(1).filter(|body| site.kind.is_callable() && body.child_count() < 500)?;
        let mut cursor = body.walk();
        let above = body.children(&mut cursor).take_while(|other| other.start_byte() < site.node.start_byte());
        above.filter(is_switch).last().map(|switch| site.text(switch))
    };
    Visibility::private_if(site.words_before(name).next() == Some("private") || switch() == Some("private"))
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

    #[test]
    fn finds_what_calls_define() {
        let text = "\
class User
  attr_reader :name, 'age'
  attr_writer :email
  alias title name
  alias_method :years, :age
  scope :active, -> { where(active: true) }
  test 'has a name' do
  end
end
RSpec.describe Shop::User, type: :model do
  context \"when it's new\" do
    it('saves') { save }
    it { is_expected.to be_new }
  end
end
";
        let outline = "\
1-9 class User: class User
  2-2 method User.name: attr_reader :name, 'age'
  2-2 method User.age: attr_reader :name, 'age'
  3-3 method User.email=: attr_writer :email
  4-4 method User.title: alias title name
  5-5 method User.years: alias_method :years, :age
  6-6 method User.active: scope :active, -> { where(active: true) }
  7-8 test User.has a name: test
10-15 test Shop::User: RSpec.describe
  11-14 test Shop::User.when it's new: context
    12-12 test Shop::User.when it's new.saves: it
";
        check("a.rb", text, outline);
    }

    #[test]
    fn a_definition_ends_with_its_here_documents() {
        let text = "\
TEXTS = [<<~A, <<~B]
  a
A
  b
B
def usage = <<~C
  c
C
it 'is ' \\
   'long' do
end
";
        let outline =
            "1-5 constant TEXTS: TEXTS = [<<~A, <<~B]\n6-8 function usage: def usage\n9-11 test is long: it\n";
        check("a.rb", text, outline);
    }
}
