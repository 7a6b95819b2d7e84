//! Empties the bodies of functions, which are most of a file and seldom define anything.
//!
//! That saves most of the parse. It also keeps a macro that the grammar misreads in one function from
//! costing the definitions after it. A block is left as it is in any doubt.

use super::tokens::{Token, Tokens};
use crate::grammar::Simplified;

/// `copy` is of `text`, and has its conditional directives hidden already, so that its braces pair up.
pub fn hide(text: &str, copy: &mut Simplified) {
    let (mut tokens, mut previous) = (Tokens::new(text), "");
    while let Some(token) = next_shown(&mut tokens, copy) {
        if token.text == "{"
            && matches!(previous, ")" | "const" | "noexcept" | "override")
            && let Some(end) = end_of_plain_statements(&mut tokens, copy)
        {
            copy.blank(token.range().end..end);
        }
        previous = token.text;
    }
}

fn next_shown<'a>(tokens: &mut Tokens<'a>, copy: &Simplified) -> Option<Token<'a>> {
    tokens.find(|token| !copy.hides(token.start))
}

/// Moves past the block that has just opened. Gives its end, if it surely holds statements and no definition.
fn end_of_plain_statements(tokens: &mut Tokens, copy: &Simplified) -> Option<usize> {
    let (mut depth, mut has_statement, mut may_define) = (1, false, false);
    // Whether a brace here may start a type's members, unlike the one in `struct point origin = { 0 };`.
    let (mut is_in_type, mut previous) = (false, "");
    loop {
        let token = next_shown(tokens, copy)?;
        match token.text {
            "{" if previous == "=" => (depth, is_in_type) = (depth + 1, false),
            "{" => (depth, may_define) = (depth + 1, may_define || is_in_type),
            "}" if depth == 1 => return (has_statement && !may_define).then_some(token.start),
            "}" => depth -= 1,
            // The head of a type or a namespace can end in `)` too, but these never stand directly in one.
            "return" | "if" | "for" | "while" | "switch" => has_statement |= depth == 1,
            "struct" | "union" | "enum" | "class" => is_in_type = true,
            ";" => is_in_type = false,
            "typedef" | "using" => may_define = true,
            _ => may_define |= token.directive() == Some("define"),
        }
        previous = token.text;
    }
}
