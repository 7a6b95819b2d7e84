//! Just enough of a C lexer to tell code from comments, strings and directives.

use std::ops::Range;

/// A word, a literal, a punctuation mark, or a whole directive with its continuation lines.
#[derive(Clone, Copy, Default)]
pub struct Token<'a> {
    pub text: &'a str,
    pub start: usize,
    pub is_first_on_line: bool,
}

impl Token<'_> {
    pub fn range(&self) -> Range<usize> {
        self.start..self.start + self.text.len()
    }

    pub fn is_word(&self) -> bool {
        self.text.starts_with(|first: char| first.is_alphabetic() || first == '_')
    }

    /// `ifdef` for `#  ifdef A`.
    pub fn directive(&self) -> Option<&str> {
        self.text.strip_prefix('#')?.trim_start().split(|character: char| !character.is_ascii_alphabetic()).next()
    }
}

/// Clone it to look ahead.
#[derive(Clone)]
pub struct Tokens<'a> {
    text: &'a str,
    position: usize,
}

impl<'a> Tokens<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, position: 0 }
    }
}

impl<'a> Iterator for Tokens<'a> {
    type Item = Token<'a>;

    fn next(&mut self) -> Option<Token<'a>> {
        let mut is_first_on_line = self.position == 0;
        loop {
            let rest = &self.text[self.position..];
            let first = *rest.as_bytes().first()?;
            if let Some(skipped) = first.is_ascii_whitespace().then_some(1).or_else(|| comment_length(rest)) {
                is_first_on_line |= first == b'\n';
                self.position += skipped;
                continue;
            }
            let length = match first {
                b'#' if is_first_on_line => directive_length(rest),
                b'"' if starts_raw_string(&self.text[..self.position]) => raw_string_length(rest),
                b'"' | b'\'' => literal_length(rest),
                b':' if rest.starts_with("::") => 2,
                // A number may have `'` between its digits.
                b'0'..=b'9' => rest.bytes().take_while(|&byte| is_in_word(byte) || byte == b'\'').count(),
                _ => rest.bytes().take_while(|&byte| is_in_word(byte)).count().max(1),
            };
            let start = self.position;
            self.position += length;
            return Some(Token { text: &rest[..length], start, is_first_on_line });
        }
    }
}

fn is_in_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii()
}

/// Whether a quote after `before` starts one. A macro's name may end in `R` too, as `PRIxPTR` does.
fn starts_raw_string(before: &str) -> bool {
    let length = before.bytes().rev().take_while(|&byte| is_in_word(byte)).count();
    matches!(&before[before.len() - length..], "R" | "LR" | "uR" | "UR" | "u8R")
}

fn comment_length(text: &str) -> Option<usize> {
    match text.as_bytes() {
        [b'/', b'/', ..] => Some(text.find('\n').unwrap_or(text.len())),
        [b'/', b'*', ..] => Some(text[2..].find("*/").map_or(text.len(), |end| end + 4)),
        _ => None,
    }
}

/// A literal that is never closed ends with its line.
fn literal_length(text: &str) -> usize {
    let bytes = text.as_bytes();
    let mut index = 1;
    while let Some(&byte) = bytes.get(index) {
        match byte {
            b'\\' if bytes[index..].starts_with(b"\\\r\n") => index += 3,
            b'\\' => index += 2,
            b'\n' => return index,
            _ if byte == bytes[0] => return index + 1,
            _ => index += 1,
        }
    }
    text.len()
}

/// `"mark( .. )mark"`, after an `R`.
fn raw_string_length(text: &str) -> usize {
    const MAX_MARK_BYTES: usize = 16;
    let Some(open) = text.bytes().take(MAX_MARK_BYTES + 2).position(|byte| byte == b'(') else {
        return literal_length(text);
    };
    let close = format!("){}\"", &text[1..open]);
    text.find(&close).map_or(text.len(), |start| start + close.len())
}

fn directive_length(text: &str) -> usize {
    let bytes = text.as_bytes();
    let mut index = 0;
    while let Some(&byte) = bytes.get(index) {
        index += match byte {
            b'\n' if !text[..index].trim_end_matches('\r').ends_with('\\') => return index,
            b'/' => comment_length(&text[index..]).unwrap_or(1),
            b'"' | b'\'' => literal_length(&text[index..]),
            _ => 1,
        };
    }
    text.len()
}
