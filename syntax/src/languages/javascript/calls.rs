//! Calls that define something: those that wrap a function, and those that declare a test.

use tree_sitter::Node;

use super::FUNCTIONS;
use crate::grammar::{Found, Site};

/// These take a function and give a plain value. Any other call may be a wrapper: there is no end to those.
const NOT_WRAPPERS: &str = "map flatMap filter find findIndex findLast findLastIndex reduce reduceRight some every \
    sort toSorted forEach from groupBy keyBy sortBy mapValues replace replaceAll then catch finally on once \
    addListener addEventListener listen setTimeout setInterval setImmediate requestAnimationFrame \
    requestIdleCallback useState useSelector";

const TESTS: &str = "describe context suite it test specify bench fdescribe xdescribe fcontext xcontext fit xit xtest";

/// What may follow any such name, as in `suite.concurrent.only`.
const MODIFIERS: &str =
    "only skip todo each for concurrent sequential serial parallel failing fails fixme skipIf runIf";

/// Libraries add modifiers of their own to these, as in `it.effect`.
const EXTENDED_TESTS: &str = "describe it test";

/// These follow such a name and take a title and a function, and yet declare no test.
const NOT_MODIFIERS: &str = "step before after beforeEach afterEach beforeAll afterAll macro on once";

/// Wrappers and modifiers are followed no further than this.
const MAX_LINKS: usize = 8;

fn is_among(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}

fn arguments(call: Node) -> Vec<Node> {
    let Some(list) = call.child_by_field_name("arguments") else { return Vec::new() };
    list.named_children(&mut list.walk()).filter(|argument| !argument.is_extra()).take(MAX_LINKS).collect()
}

/// The function or class that `value` is, or that it wraps, as `memo(forwardRef(() => {}))` does.
pub fn unwrapped<'a>(site: &Site<'a>, mut value: Node<'a>) -> Option<Node<'a>> {
    let is_definition = |node: &Node| FUNCTIONS.contains(&node.kind()) || node.kind() == "class";
    let is_transparent = |node: &Node| {
        matches!(
            node.kind(),
            "parenthesized_expression" | "as_expression" | "satisfies_expression" | "non_null_expression"
        )
    };
    for _ in 0..MAX_LINKS {
        if is_definition(&value) {
            return Some(value);
        } else if is_transparent(&value) {
            value = value.named_children(&mut value.walk()).find(|inner| !inner.is_extra())?;
            continue;
        }
        let callee = value.child_by_field_name("function").filter(|_| value.kind() == "call_expression")?;
        let name = site.text(callee.child_by_field_name("property").unwrap_or(callee));
        // `once(f)` wraps a function, while `emitter.once("end", f)` does not.
        let arguments = arguments(value);
        if name == "useMemo" {
            // It gives what its function returns, as in `useMemo(() => debounce(() => {}), [])`.
            value = arguments.first()?.child_by_field_name("body")?;
            continue;
        }
        if is_among(NOT_WRAPPERS, name) && (name != "once" || arguments.len() > 1) {
            return None;
        }
        let is_call = |node: &Node| node.kind() == "call_expression" || is_transparent(node);
        value = match callee.child_by_field_name("object") {
            Some(function) if name == "bind" && (is_definition(&function) || is_transparent(&function)) => function,
            _ => arguments.iter().copied().find(is_definition).or_else(|| arguments.into_iter().find(is_call))?,
        };
    }
    None
}

/// `describe("title", () => {})`, also as in `test.describe.only(..)`, `it.each(rows)(..)` and `t.test(..)`.
pub fn test<'a>(site: &Site<'a>) -> Option<Found<'a>> {
    let (mut callee, mut is_todo) = (site.field("function")?, false);
    for _ in 0..MAX_LINKS {
        let name = callee.child_by_field_name("property").unwrap_or(callee);
        callee = match callee.kind() {
            "call_expression" => callee.child_by_field_name("function")?,
            "member_expression" if is_among(MODIFIERS, site.text(name)) => {
                is_todo |= site.text(name) == "todo";
                callee.child_by_field_name("object")?
            }
            _ if is_among(TESTS, site.text(name)) => return titled(site, is_todo),
            _ if matches!(site.text(callee), "module" | "QUnit.module") => return titled(site, false),
            "member_expression" if !is_among(NOT_MODIFIERS, site.text(name)) => {
                let has_title = arguments(site.node).first().is_some_and(is_text);
                callee
                    .child_by_field_name("object")
                    .filter(|&object| has_title && is_among(EXTENDED_TESTS, site.text(object)))?
            }
            _ => return None,
        };
    }
    None
}

fn is_text(node: &Node) -> bool {
    matches!(node.kind(), "string" | "template_string")
}

fn titled<'a>(site: &Site<'a>, is_todo: bool) -> Option<Found<'a>> {
    let arguments = arguments(site.node);
    let (&title, rest) = arguments.split_first()?;
    let function = rest.iter().find_map(|&argument| unwrapped(site, argument));
    let is_text = is_text(&title);
    // A test may be given a function by its name. `pattern.test(text)` has no second argument.
    let is_plain_call = site.field("function")?.kind() == "identifier";
    if function.is_none() && !(is_text && (is_todo || is_plain_call && !rest.is_empty())) {
        return None;
    }
    let found = site.named(if is_text { site.unquoted(title) } else { site.text(title).to_owned() });
    // The name already holds the title, so the head ends before it.
    Some(found.body(site.field("arguments")))
}
