//! Characters and lines in marked text.

use super::scan::count_newlines;

/// Stands for one character that could not be decoded.
pub const REPLACED: u8 = 0xFF;

/// With the LF that always follows it, stands for a CR that ends a line by itself.
pub const LONE_CR: u8 = 0xFE;

/// As a string, with LF for each lone CR.
pub fn unmarked(text: &[u8]) -> String {
    match simdutf8::basic::from_utf8(text) {
        Ok(text) => text.to_owned(),
        Err(_) => text.split(|&byte| byte == LONE_CR).map(String::from_utf8_lossy).collect(),
    }
}

pub fn starts_char(byte: u8) -> bool {
    byte & 0xC0 != 0x80
}

/// The last character boundary at or before `position`.
pub fn floor_boundary(text: &[u8], position: usize) -> usize {
    if position >= text.len() {
        return text.len();
    }
    text[..=position].iter().rposition(|&byte| starts_char(byte)).unwrap_or(0)
}

/// The position after `count` line ends, if there are that many.
pub fn after_lines(text: &[u8], count: u64) -> Option<usize> {
    const STEP: usize = 512;
    let mut left = count;
    for (index, piece) in text.chunks(STEP).enumerate().take_while(|_| count > 0) {
        let here = count_newlines(piece);
        if here >= left {
            return memchr::memchr_iter(b'\n', piece).nth(left as usize - 1).map(|end| index * STEP + end + 1);
        }
        left -= here;
    }
    (count == 0).then_some(0)
}

/// The end of the line that `position` is in, terminator included.
pub fn line_end(text: &[u8], position: usize) -> usize {
    memchr::memchr(b'\n', &text[position..]).map_or(text.len(), |newline| position + newline + 1)
}

/// The start of the line that `position` is in.
pub fn line_start(text: &[u8], position: usize) -> usize {
    memchr::memrchr(b'\n', &text[..position]).map_or(0, |newline| newline + 1)
}

pub fn without_terminator(line: &[u8]) -> &[u8] {
    match line {
        [text @ .., b'\r' | LONE_CR, b'\n'] | [text @ .., b'\n'] => text,
        _ => line,
    }
}
