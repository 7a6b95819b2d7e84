//! C and C++. The second's grammar extends the first's, so they share rules.

mod heads;
mod objective_c;
mod preprocessor;
mod statement;
mod tokens;

use tree_sitter::Node;

use super::{Input, Parsed, is_upper_case, without_arguments};
use crate::definition::{Kind::*, Role, Visibility};
use crate::grammar::{Found, Grammar, Rule, Scope, Site, child_of_kind, grammar, rule};
use crate::limits::MAX_DEPTH;
use crate::reading::Reading;

const C: Grammar = Grammar {
    wrappers: &["template_declaration"],
    attributes: &["attribute_specifier", "attribute_declaration", "ms_declspec_modifier"],
    visibility: |site, name| {
        let is_member = matches!(site.container, Some(Class | Type));
        let is_unnamed =
            |outer: Node| outer.kind() == "namespace_definition" && outer.child_by_field_name("name").is_none();
        let is_static =
            site.text(site.node).starts_with("static") || site.words_before(name).any(|word| word == "static");
        Visibility::private_if(is_static && !is_member || site.ancestor(2).is_some_and(is_unnamed))
    },
    ..grammar(tree_sitter_c::LANGUAGE, RULES)
};

const RULES: &[Rule] = &[
    rule("function_definition", Function).with(function),
    rule("declaration", Function).with(declaration),
    rule("field_declaration", Function).with(declaration),
    rule("struct_specifier", Type).with(tagged_type),
    rule("union_specifier", Type).with(tagged_type),
    rule("enum_specifier", Type).with(tagged_type),
    rule("type_definition", Type).with(typedef),
    rule("preproc_def", Macro),
    rule("preproc_function_def", Macro).with(|site| Some(site.named_by("name")?.body(site.field("value")))),
    // The rest are C++'s.
    rule("class_specifier", Class).with(tagged_type),
    rule("alias_declaration", Type),
    rule("concept_definition", Type),
    rule("namespace_definition", Module).with(|site| site.named_by_path(site.text(site.field("name")?), "::")),
];

pub fn parse(input: Input) -> Parsed {
    parse_as(&C, input)
}

#[cfg(feature = "cpp")]
pub fn parse_cpp(input: Input) -> Parsed {
    parse_as(&Grammar { language: tree_sitter_cpp::LANGUAGE, ..C }, input)
}

/// A `.h` file may be in either language. One with only structs may show that it is C++ by its errors alone.
pub fn parse_header(input: Input) -> Parsed {
    #[cfg(feature = "cpp")]
    {
        let is_cpp = tokens::Tokens::new(input.text).any(|token| {
            matches!(token.text, "class" | "namespace" | "template" | "::") && !input.text[..token.start].ends_with('@')
        });
        if is_cpp { parse_cpp(input) } else { Ok(crate::grammar::better_of(parse(input)?, || parse_cpp(input))) }
    }
    #[cfg(not(feature = "cpp"))]
    parse(input)
}

fn parse_as(grammar: &Grammar, input: Input) -> Parsed {
    let mut copy = preprocessor::simplify(input.text)?;
    let hidden = if input.text.contains('@') { objective_c::hide(input.text, &mut copy)? } else { Vec::new() };
    // The tokens must be whole, and the definitions the same as in an outline, so names take a parse of their own.
    let collector =
        input.names.map(|_| grammar.read_through(&copy, input)).transpose()?.and_then(|whole| whole.collector);
    heads::cut(input.text, &mut copy)?;
    let mut reading = grammar.read_through(&copy, Input { names: None, ..input })?;
    reading.outline.doubts.extend(hidden);
    reading.outline.doubts.sort_by_key(|doubt| doubt.line_start);
    Ok(Reading { collector, ..reading })
}

/// Libraries that support old compilers have a macro for it.
fn means_final(word: &str) -> bool {
    matches!(word, "final" | "sealed") || is_upper_case(word) && word.split('_').any(|part| part == "FINAL")
}

/// What a declarator such as `*(*name)(int)` declares.
struct Declared<'a> {
    name: Node<'a>,
    /// Its parameters, if it is a function and not just a pointer to one.
    parameters: Option<Node<'a>>,
}

fn declared(mut node: Node) -> Option<Declared> {
    let mut parameters = None;
    loop {
        match node.kind() {
            "function_declarator" => parameters = node.child_by_field_name("parameters"),
            "pointer_declarator" | "reference_declarator" | "array_declarator" | "init_declarator" => parameters = None,
            "parenthesized_declarator" | "attributed_declarator" => {}
            _ => return Some(Declared { name: node, parameters }),
        }
        let inner = || node.named_children(&mut node.walk()).find(|child| child.kind() != "ms_call_modifier");
        node = node.child_by_field_name("declarator").or_else(inner)?;
    }
}

/// Splits `A<T>::B::f` into its qualifiers and its own name.
fn named<'a>(site: &Site<'a>, mut name: Node<'a>) -> Option<Found<'a>> {
    let mut qualifiers = Vec::new();
    while name.kind() == "qualified_identifier" && qualifiers.len() < MAX_DEPTH {
        qualifiers.extend(name.child_by_field_name("scope").map(|scope| without_arguments(site.text(scope))));
        name = name.child_by_field_name("name")?;
    }
    let text = site.text(name);
    let own = match text
        .strip_prefix("operator")
        .filter(|rest| !rest.starts_with(|next: char| next.is_alphanumeric() || next == '_'))
    {
        Some(_) if name.kind() == "operator_cast" => text.split('(').next()?.to_owned(),
        Some(target)
            if target.trim_start().starts_with(char::is_alphabetic) || target.trim_start().starts_with('_') =>
        {
            text.to_owned()
        }
        Some(_) => text.replace(' ', ""),
        None => without_arguments(text).to_owned(),
    };
    let kind = if qualifiers.is_empty() { site.kind } else { Method };
    Some(Found { qualifiers, kind, ..site.named(own) })
}

fn function<'a>(site: &Site<'a>) -> Option<Found<'a>> {
    let Declared { name, parameters } = declared(site.field("declarator")?)?;
    // Inside a function, this shape is a macro that loops: `FOR_EACH(item, list) { .. }`.
    if site.container.is_some_and(|container| container.is_callable()) {
        return None;
    }
    let mut found = named(site, name)?;
    found.body = found.body.or_else(|| Some(site.child(&["try_statement", "default_method_clause"])?.start_byte()));
    // A macro that stands for a head, as in `TEST(Suite, Name) { .. }`, is named by its arguments.
    let is_macro = site.field("type").is_none() && is_upper_case(&found.name) && found.kind == Function;
    if let Some(arguments) = parameters.filter(|_| is_macro && site.container.is_none_or(|outer| outer == Module)) {
        let arguments = site.text(arguments).trim_matches(['(', ')']);
        let is_plain =
            |text: &str| text.chars().all(|each| each.is_alphanumeric() || each.is_whitespace() || "_,".contains(each));
        // Catch2 and doctest give a test a title.
        if let Some((title, _)) = arguments.trim_start().strip_prefix('"').and_then(|rest| rest.split_once('"')) {
            return Some(Found { name: title.to_owned(), kind: Test, ..found });
        }
        let names = if is_plain(arguments) { arguments } else { arguments.split(',').next().unwrap_or_default() };
        return site.named_by_path(names, ",").filter(|_| is_plain(names)).or(Some(found));
    }
    Some(found)
}

/// A prototype or a constant. Inside a function, `T name(x)` is a variable.
fn declaration<'a>(site: &Site<'a>) -> Option<Found<'a>> {
    if site.container.is_some_and(|container| container.is_callable()) {
        return None;
    }
    let declarator = site.field("declarator")?;
    let Declared { name, parameters } = declared(declarator)?;
    if parameters.is_some() || name.kind() == "operator_cast" {
        let found = named(site, name)?.scope(Scope::Nothing);
        return (site.field("type").is_some() || !is_upper_case(&found.name)).then_some(found);
    }
    let has_value = declarator.kind() == "init_declarator" || site.field("default_value").is_some();
    let is_const = site.child(&["type_qualifier"]).is_some_and(|qualifier| site.text(qualifier).starts_with("const"));
    (has_value && is_const).then_some(named(site, name)?.kind(Constant).scope(Scope::Nothing))
}

/// Only with its members: `struct tag` is also how the type is mentioned.
fn tagged_type<'a>(site: &Site<'a>) -> Option<Found<'a>> {
    site.field("body")?;
    let found = named(site, site.field("name")?)?.kind(site.kind);
    let typedef = site.ancestor(1).filter(|parent| parent.kind() == "type_definition");
    let alias = typedef.and_then(|typedef| declared(typedef.child_by_field_name("declarator")?));
    alias.is_none_or(|alias| site.text(alias.name) != found.name).then_some(found)
}

fn typedef<'a>(site: &Site<'a>) -> Option<Found<'a>> {
    let found = named(site, declared(site.field("declarator")?)?.name)?;
    let Some(tagged) = child_of_kind(site.node, &["struct_specifier", "union_specifier", "enum_specifier"]) else {
        return Some(found);
    };
    let tag = tagged.child_by_field_name("name").map(|tag| site.text(tag));
    Some(match (tagged.child_by_field_name("body"), tag) {
        (None, Some(tag)) if tag == found.name => found.role(Role::Declaration),
        // The tag is a definition of its own, beside this one.
        (Some(_), Some(tag)) if tag != found.name => found.scope(Scope::Nothing),
        _ => found,
    })
}

#[cfg(test)]
mod tests {
    use crate::languages::check;

    #[test]
    fn finds_c_definitions() {
        let text = r#"/* The limit. */
#define LIMIT 10
#define MAX(a, b) /* larger */ \
  ((a) > (b) ? (a) : (b))
static const char *const names[] = {
  "a",
};
typedef struct node node;
typedef struct list_s {
  int (*compare)(int);
} list_t;
int (*handler)(int);
char *name_of(int id);

// Finds it.
static void (*find(int id))(int)
{
  int local(void);
  FOR_EACH(item, list) {
  }
}
"#;
        let outline = "\
1-2 macro LIMIT: #define LIMIT 10
3-4 macro MAX: #define MAX(a, b)
5-7 constant names: static const char *const names[]
8-8 type node (declaration): typedef struct node node
9-11 type list_t: typedef struct list_s
9-11 type list_s: struct list_s
13-13 function name_of (declaration): char *name_of(int id)
15-21 function find: static void (*find(int id))(int)
";
        check("a.c", text, outline);
    }

    #[test]
    fn sees_past_the_preprocessor() {
        let text = "\
#ifdef WIDE
int open_file(wchar_t *name) {
#else
int open_file(char *name) {
#endif
#if FAST
  if (a) {
#else
  if (b) {
#endif
  }
}
#ifdef WIN32
void nap(void) { Sleep(1); }
#else
void nap(void) { sleep(1); }
#endif
struct stream {
  HANDLE_FIELDS
  STREAM_FIELDS
};
/* Starts. */
EXPORT_API
int WINAPI start(void) NOTHROW {
}
BOOL
stop(void) {}
TEST_CASE(starts) {
}
";
        let outline = "\
2-12 function open_file: int open_file(wchar_t *name)
14-14 function nap: void nap(void)
16-16 function nap: void nap(void)
18-21 type stream: struct stream
22-25 function start: int start(void)
26-27 function stop: BOOL stop(void)
28-29 function starts: TEST_CASE(starts)
";
        check("a.c", text, outline);
    }

    #[test]
    fn objective_c_gives_only_what_is_c_in_it() {
        let text = "\
@class Cart;
@protocol Priced;
typedef NS_ENUM(NSInteger, Size) {
  SizeSmall,
};
@interface Shop : NSObject <Priced>
@property (nonatomic, copy) void (^done)(BOOL ok);
- (void)openAt:(int)hour;
@end
int shop_count(void);
";
        let outline = "\
3-5 type Size: typedef NS_ENUM(NSInteger, Size)
10-10 function shop_count (declaration): int shop_count(void)
6-9 in doubt: OtherLanguage
";
        check("a.h", text, outline);
    }

    #[test]
    fn finds_what_a_function_defines() {
        let text = r#"int plain(void) {
  struct point origin = { 0 };
  if (is("}", '{', "%" PRIxPTR"(")) { /* } */ }
  return 0;
}
int with_type(void) {
  if (a) { struct pair { int a, b; } both; }
}
int with_alias(void) {
  typedef int id;
  return 0;
}
int with_macro(void) {
#define ONE 1
  return ONE;
}
"#;
        let outline = "\
1-5 function plain: int plain(void)
6-8 function with_type: int with_type(void)
  7-7 type with_type.pair: struct pair
9-12 function with_alias: int with_alias(void)
  10-10 type with_alias.id: typedef int id
13-16 function with_macro: int with_macro(void)
  14-14 macro with_macro.ONE: #define ONE 1
";
        check("a.c", text, outline);
    }

    #[test]
    #[cfg(feature = "cpp")]
    fn a_class_whose_head_ends_like_a_function_keeps_its_members() {
        let outline = "1-3 class A: class A : public decltype(b)\n  2-2 method A.get: int get()\n";
        check("a.cc", "class A : public decltype(b) {\n  int get() { return 1; }\n};\n", outline);
    }

    #[test]
    #[cfg(feature = "cpp")]
    fn a_local_class_may_have_an_equals_sign_in_its_head() {
        let outline = "1-4 function f: int f()\n  2-2 type f.Less: struct Less : Base<N == 1>\n";
        check("a.cc", "int f() {\n  struct Less : Base<N == 1> {};\n  return 1;\n}\n", outline);
    }

    #[test]
    #[cfg(feature = "cpp")]
    fn a_macro_that_is_a_whole_statement_costs_nothing_after_it() {
        let calls = "DEFAULT_FOR(void, );\nDEFAULT_FOR(unsigned long long, 0);\n".repeat(8);
        let text = format!("namespace a {{\n{calls}template <typename F>\nclass B {{}};\n}}\n");
        check("a.cc", &text, "1-20 module a: namespace a\n  18-19 class a.B: template <typename F> class B\n");
    }

    #[test]
    #[cfg(feature = "cpp")]
    fn macros_and_unknown_syntax_in_a_head_cost_nothing() {
        let text = r#"namespace lib {
LIB_NAMESPACE_BEGIN
namespace {
PUSH_WARNING
DISABLE_WARNING("-Wall")
template <class T, enable_if_t<(sizeof(T) > 1)>* = nullptr>
class LIB_LOCKABLE LIB_WARN(1) Mutex final : Base<T{}> {
  friend bool operator==(const Mutex&, const Mutex&);
 public:
  explicit Mutex(T* lib_nonnull owner LIB_BOUND)
      : owner_{owner}, count_(1) {}
  static constexpr int (max)() { return 1; }
  int count_ GUARDED_BY(lock) = 0;
};
extern template int Parse<10>(const char*);
constexpr Big::operator unsigned long() const { return 1; }
}
}
TEST_CASE("adds up", "[math]") {}
int PRIVATE(risky)(int a) try {
} catch (...) {
}
typedef void (Class::*Method)(int);
"#;
        let outline = r#"1-18 module lib: namespace lib
  6-14 class lib.Mutex: template <class T, enable_if_t<(sizeof(T) > 1)>* = nullptr> class LIB_LOCKABLE LIB_WARN(1) Mutex final : Base<T{}>
    10-11 method lib.Mutex.Mutex: explicit Mutex(T* lib_nonnull owner LIB_BOUND)
    12-12 method lib.Mutex.max: static constexpr int (max)()
  16-16 method lib.Big.operator unsigned long: constexpr Big::operator unsigned long() const
19-19 test adds up: TEST_CASE("adds up", "[math]")
20-22 function risky: int PRIVATE(risky)(int a) try
23-23 type Method: typedef void (Class::*Method)(int)
"#;
        check("a.cc", text, outline);
    }

    #[test]
    #[cfg(feature = "cpp")]
    fn finds_cpp_definitions() {
        let text = "\
namespace shop::billing {
// A bill.
template <typename T>
class SHOP_API Invoice : public Base {
 public:
  Invoice() = default;
  ~Invoice();
  int total() const LOCKED(mutex);
  bool operator ==(const Invoice& other) { return true; }
  operator bool() const;
  CONSTEXPR Invoice(int a) : a(a) { TRY { } }
};

template <typename T>
int& Invoice<T>::total() const {
  Lock lock(mutex);
}
using Id = int;
}
TEST(InvoiceTest, AddsUp) {}
";
        let outline = "\
1-19 module shop.billing: namespace shop::billing
  2-12 class shop.billing.Invoice: template <typename T> class Invoice : public Base
    6-6 method shop.billing.Invoice.Invoice: Invoice()
    7-7 method shop.billing.Invoice.~Invoice (declaration): ~Invoice()
    8-8 method shop.billing.Invoice.total (declaration): int total() const
    9-9 method shop.billing.Invoice.operator==: bool operator ==(const Invoice& other)
    10-10 method shop.billing.Invoice.operator bool (declaration): operator bool() const
    11-11 method shop.billing.Invoice.Invoice: Invoice(int a)
  14-17 method shop.billing.Invoice.total: template <typename T> int& Invoice<T>::total() const
  18-18 type shop.billing.Id: using Id = int
20-20 function InvoiceTest.AddsUp: TEST(InvoiceTest, AddsUp)
";
        check("a.h", text, outline);
    }

    #[test]
    #[cfg(feature = "cpp")]
    fn a_macro_on_a_line_of_its_own_stays_apart() {
        let text = "\
void first() try {
  PUSH_WARNING
  DISABLE_WARNING(1)
  struct Entry {};
}
CATCH_ALL()

void second() {}
alignas(64) Atomic<int> count{0};
static int_FLAG(size, 1);
LIB_API int (*hook)(void) LIB_ATTR;
void printflike(1, 2)
log(char *format, ...) {}
";
        let outline = "\
1-5 function first: void first() try
  4-4 type first.Entry: struct Entry
8-8 function second: void second()
12-13 function log: void log(char *format, ...)
";
        check("a.cc", text, outline);
    }

    #[test]
    #[cfg(feature = "cpp")]
    fn rarer_heads_are_named_rightly() {
        let text = "\
struct RGBA LIB_FINAL : Colour {
  virtual ~RGBA() {}
};
inline const Size (&sizes())[3] {
  if (bind(a, (const struct address *)&b, size)) {}
}
";
        let outline = "\
1-3 type RGBA: struct RGBA LIB_FINAL : Colour
  2-2 method RGBA.~RGBA: virtual ~RGBA()
4-6 function sizes: inline const Size (&sizes())[3]
";
        check("a.h", text, outline);
    }
}
