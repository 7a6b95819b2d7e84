//! Objective-C shares the extension `.h`. No grammar here reads its classes, and C's takes them for functions.

use super::tokens::{Token, Tokens};
use crate::definition::{Cause, Doubt};
use crate::grammar::Simplified;
use crate::limits::{self, Exceeded};
use crate::lines::Lines;

/// Blanks all that is Objective-C, and says where definitions may have stood.
pub fn hide(text: &str, copy: &mut Simplified) -> Result<Vec<Doubt>, Exceeded> {
    let (mut tokens, mut doubts, lines) = (Tokens::new(text), Vec::new(), Lines::new(text)?);
    let mut previous = Token::default();
    while let Some(token) = tokens.next() {
        let ahead = || tokens.clone().map(|token| token.text);
        let is_forward = || matches!(ahead().nth(1), Some(";" | ","));
        let last = match (previous.text, token.text) {
            ("@", "class" | "import") => Some(";"),
            ("@", "protocol") if is_forward() => Some(";"),
            ("@", "interface" | "implementation" | "protocol") => Some("@end"),
            _ => None,
        };
        if let Some(last) = last {
            let end = tokens.find(|token| text[..token.range().end].ends_with(last));
            let end = end.map_or(text.len(), |token| token.range().end);
            copy.blank(previous.start..end);
            if last == "@end" {
                let (line_start, line_end) = (lines.number_at(previous.start), lines.number_at(end - 1));
                limits::push(&mut doubts, Doubt { line_start, line_end, cause: Cause::OtherLanguage })?;
            }
        }
        previous = token;
    }
    Ok(doubts)
}
