//! Leaves the grammar little but the declarations to read.
//!
//! Its lexer guesses where statements end, and annotations or a variable named like a modifier
//! mislead it. One wrong guess often costs the whole class. So annotations, the insides of strings
//! and blocks that define nothing are blanked, and such variables are renamed.

use std::ops::Range;

use crate::grammar::Simplified;
use crate::limits::{self, Exceeded};

/// A block with none of these words defines nothing.
const DEFINING: &[&str] = &["fun", "class", "object", "interface", "typealias", "const", "constructor", "get", "set"];

/// Keywords that may also be names.
const SOFT_KEYWORDS: &[&str] = &[
    "abstract",
    "actual",
    "annotation",
    "companion",
    "data",
    "delegate",
    "expect",
    "external",
    "field",
    "file",
    "final",
    "init",
    "inline",
    "inner",
    "internal",
    "open",
    "operator",
    "override",
    "param",
    "private",
    "property",
    "protected",
    "public",
    "receiver",
    "sealed",
    "suspend",
    "value",
];

pub fn simplify(text: &str) -> Result<Simplified, Exceeded> {
    let mut copy = Simplified::new(text)?;
    // The open braces, and how many of them, from the outermost, hold a defining word.
    let (mut braces, mut defining) = (Vec::new(), 0);
    let mut empty_blocks = Vec::<Range<usize>>::new();
    // Where the latest class's name starts, until its head is over.
    let mut class_head = None;
    let mut position = 0;
    while position < text.len() {
        let (before, rest) = text.split_at(position);
        let mut end = position + token_length(rest);
        let token = &text[position..end];
        match token {
            "{" => limits::push(&mut braces, end)?,
            "}" => {
                if let Some(start) = braces.pop().filter(|_| braces.len() >= defining) {
                    while empty_blocks.pop_if(|inner| inner.start > start).is_some() {}
                    limits::push(&mut empty_blocks, start..position)?;
                }
                defining = defining.min(braces.len());
            }
            // After a word, it is a label: `return@outer`.
            "@" if !before.ends_with(char::is_alphanumeric) => {
                end = position + call_length(rest);
                copy.blank_attribute(position..end)?;
            }
            "constructor"
                if let Some(start) = class_head.and_then(|head| Some(head + text[head..position].rfind('\n')?)) =>
            {
                end = position + call_length(rest);
                blank_constructor(&mut copy, start..end, text);
            }
            // A getter has no parameters, so this is a call.
            "get" if rest.starts_with("get(") && !rest.starts_with("get()") => copy.bytes[position] = b'_',
            _ if token.starts_with('"') => {
                let quotes = if token.starts_with("\"\"\"") { 3 } else { 1 };
                copy.blank(position + quotes..end.saturating_sub(quotes).max(position + quotes));
            }
            _ if DEFINING.contains(&token) && !before.ends_with(['.', ':']) => defining = braces.len(),
            _ if SOFT_KEYWORDS.contains(&token)
                && text[end..].trim_start_matches(' ').starts_with(['.', '=', '?', '(']) =>
            {
                copy.bytes[position] = b'_';
            }
            _ => {}
        }
        match token {
            "class" if !before.ends_with(':') => class_head = Some(end),
            "{" | "}" | "(" | "=" | "val" | "var" | "constructor" => class_head = None,
            _ => {}
        }
        position = end;
    }
    empty_blocks.into_iter().for_each(|block| copy.blank(block));
    Ok(copy)
}

/// The grammar ends a class before a primary constructor that has a line of its own. If nothing
/// else of the class follows, an empty body stands in for it, so that the class keeps those lines.
fn blank_constructor(copy: &mut Simplified, range: Range<usize>, text: &str) {
    copy.blank(range.clone());
    if text[..range.end].ends_with(')') && !text[range.end..].trim_start().starts_with([':', '{']) {
        let start = range.end - text[range.clone()].trim_start().len();
        (copy.bytes[start], copy.bytes[range.end - 1]) = (b'{', b'}');
    }
}

/// The length of the word, comment, literal or single character that `code` starts with.
fn token_length(code: &str) -> usize {
    let line_length = || code.find('\n').unwrap_or(code.len());
    let quoted = |skipped: usize, most: usize| {
        let mut inside = code.bytes().skip(skipped).take(most).take_while(|&byte| byte != b'\n');
        inside.position(|byte| byte == code.as_bytes()[0]).map_or(1, |length| skipped + length + 1)
    };
    match code.as_bytes() {
        [b'/', b'/', ..] => line_length(),
        [b'/', b'*', ..] => comment_length(code.as_bytes()),
        [b'"', ..] => code.ceil_char_boundary(string_length(code.as_bytes())),
        [b'\'', b'\\', ..] => quoted(3, "0000'".len()),
        [b'\'', ..] => quoted(1, 5),
        [b'`', ..] => quoted(1, limits::MAX_NAME_BYTES),
        _ => code.bytes().take_while(|&byte| is_in_word(byte)).count().max(1),
    }
}

fn is_in_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii()
}

/// Comments nest.
fn comment_length(code: &[u8]) -> usize {
    let (mut index, mut depth) = (2, 1);
    while depth > 0 && index < code.len() {
        let change = i32::from(code[index..].starts_with(b"/*")) - i32::from(code[index..].starts_with(b"*/"));
        (index, depth) = (index + if change == 0 { 1 } else { 2 }, depth + change);
    }
    index
}

/// A string may hold code in `${..}`, which may hold strings.
fn string_length(code: &[u8]) -> usize {
    const RAW: &[u8] = b"\"\"\"";
    // What ends each string or piece of code that is open.
    let mut closers: Vec<&[u8]> = Vec::new();
    let mut index = 0;
    while index < code.len() && closers.len() < limits::MAX_DEPTH {
        let (rest, closer) = (&code[index..], closers.last().copied().unwrap_or(b"}"));
        let mut open = |closer, length| {
            closers.push(closer);
            length
        };
        index += match (closer, rest) {
            (b"}", [b'"', b'"', b'"', ..]) => open(RAW, 3),
            (b"}", [b'"', ..]) => open(b"\"", 1),
            (b"}", [b'{', ..]) => open(b"}", 1),
            (b"}", [b'\'', _, b'\'', ..]) => 3,
            (b"\"", [b'\\', ..]) => 2,
            // One that is never closed ends with its line.
            (b"\"", [b'\n', ..]) => return index,
            (RAW, [b'"', b'"', b'"', b'"', ..]) => 1,
            _ if rest.starts_with(closer) => closers.pop().map_or(1, <[u8]>::len),
            (_, [b'$', b'{', ..]) => open(b"}", 2),
            _ => 1,
        };
        if closers.is_empty() {
            break;
        }
    }
    index.min(code.len())
}

/// `@Name`, `@field:a.Name(arguments)`, `@[A B]`, or any other word with its arguments. Those that are never closed take the rest.
fn call_length(code: &str) -> usize {
    let mut length = 1 + code.bytes().skip(1).take_while(|&byte| is_in_word(byte) || b".:".contains(&byte)).count();
    let mut depth = 0;
    // In the type `@Composable () -> Unit`, the space tells that the parentheses are not its own.
    while depth > 0 && length < code.len() || code[length..].starts_with(['(', '[']) {
        let rest = &code[length..];
        depth += i32::from(rest.starts_with(['(', '['])) - i32::from(rest.starts_with([')', ']']));
        length += token_length(rest);
    }
    length
}
