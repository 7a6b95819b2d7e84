//! Splits C and C++ into the statements that stand outside any function, with no knowledge of names.

use std::ops::Range;

use super::tokens::{Token, Tokens};
use crate::grammar::Simplified;

/// A statement with more parts is read to its end, but only its first parts are kept.
const MAX_PARTS: usize = 256;

/// A token, or a pair of brackets with all between them.
#[derive(Clone, Copy)]
pub struct Part<'a> {
    /// The token, or the opening bracket.
    pub text: &'a str,
    pub start: usize,
    pub end: usize,
    pub is_first_on_line: bool,
}

impl Part<'_> {
    pub fn is_word(&self) -> bool {
        Token { text: self.text, ..Token::default() }.is_word()
    }

    /// Between its brackets.
    pub fn inside(&self) -> Range<usize> {
        self.start + 1..(self.end - 1).max(self.start + 1)
    }
}

pub struct Statement<'a> {
    pub parts: Vec<Part<'a>>,
    /// `;`, the `{` of its block, or the `}` of the block around it. It is empty at the end of the file.
    pub last: Token<'a>,
}

/// The tokens that a copy still shows, without directives.
#[derive(Clone)]
pub struct Code<'a>(pub Tokens<'a>);

impl<'a> Code<'a> {
    pub fn next(&mut self, copy: &Simplified) -> Option<Token<'a>> {
        self.0.find(|token| !copy.hides(token.start) && token.directive().is_none())
    }

    pub fn statement(&mut self, copy: &Simplified) -> Statement<'a> {
        let mut parts = Vec::<Part>::new();
        let (mut has_value, mut has_initializers, mut operator_name) = (false, false, false);
        let mut previous = Part { text: ";", start: 0, end: 0, is_first_on_line: false };
        loop {
            let mut token = self.next(copy).unwrap_or(Token { start: copy.bytes.len(), ..Token::default() });
            // The name is in parentheses of its own in `int (max)()` and `int PRIVATE(max)()`.
            if token.text == "(" && !operator_name && !has_value {
                let mut ahead = self.clone();
                let [word, close] = [(); 2].map(|()| ahead.next(copy).unwrap_or_default());
                if word.is_word() && close.text == ")" && ahead.clone().next(copy).is_some_and(|next| next.text == "(")
                {
                    (*self, token) = (ahead, word);
                }
            }
            let is_brace_of_a_value = has_value || has_initializers && (previous.is_word() || previous.text == "<");
            let end = match token.text {
                "" | ";" | "}" => return Statement { parts, last: token },
                "{" if !is_brace_of_a_value => return Statement { parts, last: token },
                "{" | "(" | "[" => self.close(copy),
                "<" if previous.is_word() && !operator_name && !has_value => self.close_angle(copy),
                _ => None,
            };
            match token.text {
                "operator" => operator_name = true,
                "(" => operator_name = false,
                "=" if !operator_name => has_value = true,
                ":" if matches!(
                    previous.text,
                    "public" | "protected" | "private" | "signals" | "slots" | "Q_SLOTS"
                ) && !has_initializers =>
                {
                    return Statement { parts, last: token };
                }
                ":" => has_initializers |= is_after_parameters(&parts),
                _ => {}
            }
            let Token { text, start, is_first_on_line } = token;
            previous = Part { text, start, end: end.unwrap_or(token.range().end), is_first_on_line };
            if parts.len() < MAX_PARTS {
                parts.push(previous);
            }
        }
    }

    /// Moves past the bracket that closes the one just read, and gives its end.
    pub fn close(&mut self, copy: &Simplified) -> Option<usize> {
        let mut depth = 1;
        loop {
            let token = self.next(copy)?;
            depth +=
                i32::from(matches!(token.text, "(" | "[" | "{")) - i32::from(matches!(token.text, ")" | "]" | "}"));
            if depth == 0 {
                return Some(token.range().end);
            }
        }
    }

    /// The same for `<`. It moves nowhere if that turns out to be a comparison.
    fn close_angle(&mut self, copy: &Simplified) -> Option<usize> {
        let (mut ahead, mut depth, mut previous) = (self.clone(), 1, Token::default());
        for _ in 0..4 * MAX_PARTS {
            let token = ahead.next(copy)?;
            let is_operator = matches!(copy.bytes.get(token.start + 1), Some(b'=' | b'<'));
            match token.text {
                ";" | ")" | "}" => return None,
                "(" | "[" | "{" => _ = ahead.close(copy),
                // People put spaces around a comparison, and none before a list of arguments.
                "<" if previous.is_word() && !is_operator => {
                    depth += i32::from(previous.range().end == token.start || previous.text == "template");
                }
                ">" if previous.text != "-" && (!is_operator || depth == 1 && previous.range().end == token.start) => {
                    depth -= 1
                }
                _ => {}
            }
            if depth == 0 {
                *self = ahead;
                return Some(token.range().end);
            }
            previous = token;
        }
        None
    }
}

/// Whether a colon after these parts starts a constructor's initializers, and not a class's bases.
fn is_after_parameters(parts: &[Part]) -> bool {
    parts.iter().any(|part| part.text == "(") && !parts.iter().any(|part| matches!(part.text, "class" | "struct"))
}
