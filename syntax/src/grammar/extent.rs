//! A definition's lines and signature.
//!
//! Grammars differ in where they put comments and attributes: inside the definition, beside it, or
//! at the end of whatever came before. So they are found by their place in the text instead.

use std::ops::Range;

use crate::definition::Kind;
use crate::limits::MAX_SIGNATURE_BYTES;
use crate::lines::Lines;
use crate::one_line::one_line;

/// A node's bytes, without the white space that some nodes end in.
struct Span {
    start: usize,
    end: usize,
    first_line: u32,
    last_line: u32,
}

impl Span {
    fn new(bytes: Range<usize>, text: &str, lines: &Lines) -> Self {
        let start = text.floor_char_boundary(bytes.start);
        let end = start + text[start..text.floor_char_boundary(bytes.end)].trim_end().len();
        let last_line = lines.number_at(end.saturating_sub(1).max(start));
        Self { start, end, first_line: lines.number_at(start), last_line }
    }
}

/// A comment or an attribute.
pub struct Remark {
    span: Span,
    is_attribute: bool,
}

impl Remark {
    pub fn new(bytes: Range<usize>, is_attribute: bool, text: &str, lines: &Lines) -> Self {
        Self { span: Span::new(bytes, text, lines), is_attribute }
    }

    pub fn start(&self) -> usize {
        self.span.start
    }
}

/// Where a definition lies, before remarks are taken into account.
pub struct Extent {
    /// With its wrappers.
    span: Span,
    /// The byte at which its first line starts.
    line_start: usize,
    /// The byte at which it starts without its wrappers.
    inner_start: usize,
    body: Option<usize>,
}

impl Extent {
    pub fn new(bytes: Range<usize>, inner_start: usize, body: Option<usize>, text: &str, lines: &Lines) -> Self {
        let span = Span::new(bytes, text, lines);
        Self { line_start: lines.start(span.first_line), span, inner_start, body }
    }

    /// Its first line, not counting the remarks above.
    pub fn head_line(&self) -> u32 {
        self.span.first_line
    }

    pub fn last_line(&self) -> u32 {
        self.span.last_line
    }

    /// Climbs over the remarks above. A blank line parts a comment from the definition, but not an
    /// attribute. A remark that follows code on its line belongs to that code.
    pub fn first_line(&self, previous: Option<&Extent>, remarks: &[Remark], text: &str) -> u32 {
        let mut first_line = self.span.first_line;
        if previous
            .is_some_and(|previous| previous.span.first_line == first_line && previous.span.start != self.span.start)
        {
            return first_line;
        }
        let (mut position, mut line) = (self.line_start, first_line);
        let above = &remarks[..remarks.partition_point(|remark| remark.span.start < position)];
        for Remark { span, is_attribute } in above.iter().rev() {
            let is_adjacent = span.end <= self.span.start
                && text[span.end.min(position)..position].trim_start().is_empty()
                && (*is_attribute || span.last_line + 1 >= line);
            let is_about_the_file = text[span.start..].starts_with("//!") && text.starts_with("//!")
                || span.start == 0 && text.starts_with("#!");
            if !is_adjacent || is_about_the_file {
                break;
            }
            (position, line) = (span.start, span.first_line);
            if matches!(text[..position].trim_end_matches([' ', '\t']).bytes().last(), None | Some(b'\n')) {
                first_line = line;
            }
        }
        first_line
    }

    /// The text before the body, without remarks. With no body, it is the whole of a function and
    /// the first line of anything else.
    pub fn signature(&self, kind: Kind, remarks: &[Remark], text: &str) -> String {
        let end = text.floor_char_boundary(self.body.unwrap_or(self.span.end)).max(self.span.start);
        let first = remarks.partition_point(|remark| remark.span.start < self.span.start);
        let mut cuts = remarks[first..].iter().map(|remark| &remark.span).take_while(|cut| cut.start < end);
        let mut position = Some(self.span.start);
        let mut is_first_line_only = self.body.is_none() && !kind.is_callable();
        let mut has_code = false;
        let pieces = std::iter::from_fn(|| {
            let start = position?;
            let cut = cuts.next();
            position = cut.map(|cut| cut.end).filter(|&next| next < end);
            let piece = &text[start..cut.map_or(end, |cut| cut.start).max(start)];
            if is_first_line_only {
                // Line breaks before the definition's own first word do not count.
                let indent = if has_code { 0 } else { piece.len() - piece.trim_start().len() };
                let from = piece.floor_char_boundary(indent.max(self.inner_start.saturating_sub(start)));
                has_code |= from < piece.len();
                let mut ahead = piece.as_bytes()[from..].iter().take(4 * MAX_SIGNATURE_BYTES);
                if let Some(length) = ahead.position(|&byte| byte == b'\n') {
                    (position, is_first_line_only) = (None, false);
                    return Some(&piece[..from + length]);
                }
            }
            Some(piece)
        });
        let mut signature = one_line(pieces, MAX_SIGNATURE_BYTES);
        signature.truncate(signature.trim_end_matches([' ', '{', ':', ';', '\\']).trim_end_matches(" =").len());
        signature
    }
}
