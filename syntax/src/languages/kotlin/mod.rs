//! Kotlin. A companion object is no container, since its members are called through the class.

mod simplify;

use super::{Input, Parsed, without_arguments};
use crate::definition::Kind::*;
use crate::grammar::{Found, Grammar, Rule, Scope, Site, child_of_kind, grammar, rule};

const GRAMMAR: Grammar = Grammar { package: Some("package_header"), ..grammar(tree_sitter_kotlin_ng::LANGUAGE, RULES) };

const RULES: &[Rule] = &[
    rule("class_declaration", Class).with(class),
    rule("object_declaration", Class).with(class),
    rule("companion_object", Class).with(|site| Some(class(site)?.scope(Scope::Nothing))),
    rule("function_declaration", Function).with(function),
    rule("secondary_constructor", Method).with(constructor),
    rule("property_declaration", Constant).with(property),
    rule("type_alias", Type).with(|site| site.named_by("type")),
];

pub fn parse(input: Input) -> Parsed {
    let mut reading = GRAMMAR.read_through(&simplify::simplify(input.text)?, Input { names: None, ..input })?;
    // The simplified copy lacks most bodies, which is where names are used.
    reading.collector = input.names.map(|_| GRAMMAR.read(input)).transpose()?.and_then(|whole| whole.collector);
    Ok(reading)
}

fn named<'a>(site: &Site<'a>) -> Option<Found<'a>> {
    Some(site.named(site.text(site.field("name")?).trim_matches('`')))
}

fn class<'a>(site: &Site<'a>) -> Option<Found<'a>> {
    let found = named(site)?.body(site.child(&["class_body", "enum_class_body"]));
    let found = Found { body: found.body.or(Some(site.node.end_byte())), ..found };
    Some(if site.child(&["interface", "enum_class_body"]).is_some() { found.kind(Type) } else { found })
}

/// The type that an extension function extends is its container, as a Go receiver is.
fn function<'a>(site: &Site<'a>) -> Option<Found<'a>> {
    let found = named(site)?.body(site.child(&["function_body"]));
    let name_start = site.field("name")?.start_byte();
    Some(match site.child(&["user_type", "nullable_type"]).filter(|receiver| receiver.end_byte() <= name_start) {
        Some(receiver) if site.container.is_none() => {
            found.qualified_by(without_arguments(site.text(receiver)).trim_end_matches('?'))
        }
        _ => found,
    })
}

fn constructor<'a>(site: &Site<'a>) -> Option<Found<'a>> {
    Some(Found { body: Some(site.child(&["function_value_parameters"])?.end_byte()), ..site.named("constructor") })
}

/// A property with accessors is a function. Of the others, `const val` and top-level `val` count.
fn property<'a>(site: &Site<'a>) -> Option<Found<'a>> {
    let name = child_of_kind(site.child(&["variable_declaration"])?, &["identifier"])?;
    let found = site.named(site.text(name).trim_matches('`'));
    let accessor =
        site.child(&["getter", "setter"]).filter(|&accessor| child_of_kind(accessor, &["function_body"]).is_some());
    if accessor.is_some() {
        return Some(found.kind(Function).body(accessor));
    }
    let is_const =
        site.child(&["modifiers"]).is_some_and(|all| site.text(all).split_whitespace().any(|word| word == "const"));
    (is_const || site.ancestor_is(1, &["source_file"]) && site.child(&["val"]).is_some()).then_some(found)
}

#[cfg(test)]
mod tests {
    use crate::languages::check;

    #[test]
    fn finds_definitions() {
        let text = r#"const val LIMIT = 10

/** A bill. */
@Deprecated(
  "Use (another",
)
actual class Invoice
internal actual constructor(val id: Int) {
  val size: Int
    get() = 1

  @Test fun `adds it up`() {
    val local = 1
  }

  companion object {
    fun empty() = Invoice(0)
  }
}

interface Priced {
  fun price(): Int
}

fun List<Invoice>.total(): Int = 0
"#;
        let outline = "\
1-1 constant LIMIT: const val LIMIT = 10
3-19 class Invoice: actual class Invoice internal actual constructor(val id: Int)
  9-10 method Invoice.size: val size: Int
  12-14 method Invoice.adds it up: fun `adds it up`()
  17-17 method Invoice.empty: fun empty()
21-23 type Priced: interface Priced
  22-22 method Priced.price (declaration): fun price(): Int
25-25 function List.total: fun List<Invoice>.total(): Int
";
        check("a.kt", text, outline);
    }

    #[test]
    fn sees_past_what_misleads_the_grammar() {
        let text = r#"class Reader {
  @JvmField protected var size = 0
  @Json(name = ")") class Inner(val a: Int)
  fun refill() {
    final = true
    val brace = "${if (a) "}" else '"'} fun no() {"
  }
  val isLenient: Boolean
    get() = delegate.isLenient
  override fun toString() = "$delegate"
  class Options
  private constructor(
    val a: Int,
  )
}
"#;
        let outline = "\
1-15 class Reader: class Reader
  3-3 class Reader.Inner: class Inner(val a: Int)
  4-7 method Reader.refill: fun refill()
  8-9 method Reader.isLenient: val isLenient: Boolean
  10-10 method Reader.toString: override fun toString()
  11-14 class Reader.Options: class Options
";
        check("a.kt", text, outline);
    }
}
