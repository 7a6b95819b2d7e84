//! Stored bytes in, lines of text out, in memory that does not grow with the file.
//!
//! Everything past the decoder works on *marked text*: UTF-8 in which only LF ends a line, plus two
//! bytes that UTF-8 never uses, [`REPLACED`] and [`LONE_CR`]. The renderer undoes both.

mod binary;
mod blocks;
mod decoder;
mod encoding;
mod file;
mod index;
mod scan;
mod sniff;

use std::borrow::Cow;

use repo_reader_source::MemoryFile;

pub use encoding::Encoding;
pub use file::{Chunk, Facts, Sink, TextFile};
#[cfg(feature = "browse")]
pub use scan::clear_of;
pub use scan::{count_chars, count_newlines};

use crate::error::Result;

/// Stands for one character that could not be decoded.
pub const REPLACED: u8 = 0xFF;

/// With the LF that always follows it, stands for a CR that ends a line by itself.
pub const LONE_CR: u8 = 0xFE;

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
    const STRIDE: usize = 512;
    let mut left = count;
    for (index, stretch) in text.chunks(STRIDE).enumerate().take_while(|_| count > 0) {
        let here = count_newlines(stretch);
        if here >= left {
            return memchr::memchr_iter(b'\n', stretch).nth(left as usize - 1).map(|end| index * STRIDE + end + 1);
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
#[cfg(feature = "browse")]
pub fn line_start(text: &[u8], position: usize) -> usize {
    memchr::memrchr(b'\n', &text[..position]).map_or(0, |newline| newline + 1)
}

pub fn without_terminator(line: &[u8]) -> &[u8] {
    match line {
        [text @ .., b'\r' | LONE_CR, b'\n'] | [text @ .., b'\n'] => text,
        _ => line,
    }
}

/// A small document, such as a request, by the same rules as a file.
pub fn decode_whole(bytes: &[u8]) -> Result<Cow<'_, str>> {
    match simdutf8::basic::from_utf8(bytes) {
        Ok(text) if memchr::memchr(0, bytes).is_none() => {
            Ok(Cow::Borrowed(text.strip_prefix('\u{FEFF}').unwrap_or(text)))
        }
        _ => TextFile::open(Box::new(MemoryFile(bytes.to_vec())), u64::MAX)?.into_string().map(Cow::Owned),
    }
}
