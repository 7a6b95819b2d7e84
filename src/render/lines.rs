//! A file's own lines, with their numbers where those are wanted.

use std::ops::Range;

use super::escape::{Escaping, Out};
use super::format::Format;
use crate::text::line_end;

#[derive(Clone)]
pub struct Lines<'a> {
    /// Marked text. It may go on past `part`, since how a CR is written depends on what follows it.
    pub text: &'a [u8],
    pub part: Range<usize>,
    /// The number of the line that `part` starts.
    pub first_line: u64,
    /// The text format numbers lines whatever this says.
    pub numbered: bool,
}

impl Lines<'_> {
    pub fn write(&self, out: &mut Out<'_>, format: Format) {
        let Self { text, ref part, first_line, numbered } = *self;
        if !numbered && format != Format::Text {
            out.escaped_part(Escaping::of_content(format), text, part.clone());
            return;
        }
        let (mut start, mut line) = (part.start, first_line);
        while start < part.end {
            let end = line_end(&text[..part.end], start);
            out.number(line).raw("|").escaped_part(Escaping::of_content(format), text, start..end);
            (start, line) = (end, line + 1);
        }
    }
}
