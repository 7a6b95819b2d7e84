//! Which lines a request means.

use super::request::FileRequest;
use crate::error::{Code, Error, Result};

/// Lines shown above the one that `find` found.
const LINES_ABOVE_FOUND: u64 = 5;

/// A window in line numbers. Its ends may lie past the file's.
#[derive(Clone, Copy)]
pub struct Span {
    pub first: u64,
    pub last: u64,
    /// Where an explicit range ends, which `max_lines` or the budget may keep this page from.
    pub range_end: Option<u64>,
}

impl Span {
    pub fn allowed_lines(&self) -> u64 {
        self.last - self.first + 1
    }
}

impl FileRequest {
    /// The span, if it does not depend on the file, so that the first pass can capture it.
    pub fn span_in_advance(&self, default_lines: u64) -> Option<Span> {
        let from_the_top = |line: Option<i64>| line.is_none_or(|line| line > 0);
        let known = self.find.is_none() && from_the_top(self.line_start) && from_the_top(self.line_end);
        let (first, range_end) = self.bounds(u64::MAX).ok().filter(|_| known)?;
        Some(self.span_from(first, range_end, default_lines))
    }

    /// The first line, and the last if the range is explicit.
    pub fn bounds(&self, total_lines: u64) -> Result<(u64, Option<u64>)> {
        let counted = |line: i64| match u64::try_from(line) {
            Ok(line) => line,
            Err(_) => total_lines.saturating_add(1).saturating_sub(line.unsigned_abs()),
        };
        let start = self.line_start.unwrap_or(1);
        let first = counted(start).max(1);
        let range_end = self.line_end.or((start < 0).then_some(-1)).map(counted);
        let problem = if self.max_lines.is_some_and(|lines| lines < 0) {
            "max_lines must not be negative"
        } else if self.column_start.is_some_and(|column| column < 0) {
            "column_start must not be negative"
        } else if first > total_lines.max(1) {
            "line_start is past the end"
        } else if total_lines == 0 {
            return Ok((1, None));
        } else if range_end.is_some_and(|end| end < first) {
            "line_end is before line_start"
        } else {
            return Ok((first, range_end));
        };
        Err(invalid_range(problem, total_lines))
    }

    /// Narrows the range to a definition's lines. A hint's range, merged into the entry, so leads to the rest of it.
    pub fn confine_to(&mut self, first: u64, last: u64) -> Result<()> {
        let [first, last] = [first, last].map(|line| i64::try_from(line).unwrap_or(i64::MAX));
        let (start, end) = (self.line_start.unwrap_or(1), self.line_end.filter(|&end| end != -1).unwrap_or(last));
        if start < 0 || start.max(first) > end.min(last) {
            return Code::InvalidRange.fail(format!(
                "The definition has lines {first}-{last}. Leave line_start and line_end out, or ask within those."
            ));
        }
        (self.line_start, self.line_end) = (Some(start.max(first)), Some(end.min(last)));
        Ok(())
    }

    pub fn span_from(&self, first: u64, range_end: Option<u64>, default_lines: u64) -> Span {
        let cap = self.max_lines.map(i64::unsigned_abs).or(range_end.is_none().then_some(default_lines));
        let by_cap = cap.map_or(u64::MAX, |lines| first.saturating_add(lines - 1));
        Span { first, last: by_cap.min(range_end.unwrap_or(u64::MAX)), range_end }
    }

    pub fn span_around(&self, found_line: u64, range_end: Option<u64>, default_lines: u64) -> Span {
        // However few lines are allowed, the one that was found is among them.
        let allowed = self.span_from(1, range_end.map(|_| u64::MAX), default_lines).allowed_lines();
        self.span_from(found_line.saturating_sub(LINES_ABOVE_FOUND.min(allowed - 1)).max(1), range_end, default_lines)
    }
}

pub fn invalid_range(problem: &str, total_lines: u64) -> Error {
    let advice =
        if total_lines == 0 { "Leave the range out".to_owned() } else { format!("Ask within lines 1-{total_lines}") };
    Code::InvalidRange.error(format!("{problem}: total_lines is {total_lines}. {advice}."))
}
