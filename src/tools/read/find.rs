//! Finds the lines that hold a text, and chooses a start for the window that keeps the first in view.

use memchr::memmem::{self, Finder};

use crate::text::{Chunk, Sink, after_lines, count_chars, count_newlines, line_end, line_start};

const MAX_ALSO_FOUND: usize = 10;
/// Characters kept before the text, when a window must start inside its line.
const LEAD_IN_COLUMNS: u64 = 40;

/// Where the text of `find` is.
pub struct Finding {
    text: String,
    pub line: u64,
    column: u64,
    pub later_lines: Vec<u64>,
}

impl Finding {
    /// Whether `shown`, which starts in `first_line` and not after the text, holds it.
    pub fn is_in(&self, shown: &[u8], first_line: u64) -> bool {
        after_lines(shown, self.line - first_line)
            .is_some_and(|start| memmem::find(&shown[start..], self.text.as_bytes()).is_some())
    }

    /// The next line and column to start at, if a window from these does not reach the text. It gives
    /// up the lines above one by one, and then the start of the text's own line.
    pub fn start_after(&self, line: u64, column: u64) -> Option<(u64, u64)> {
        if line < self.line {
            return Some((line + 1, 1));
        }
        [self.column.saturating_sub(LEAD_IN_COLUMNS), self.column]
            .into_iter()
            .find(|&later| later > column)
            .map(|later| (line, later))
    }
}

pub struct LineFinder<'a> {
    text: &'a str,
    finder: Finder<'a>,
    first_line: u64,
    last_line: u64,
    /// The line that the next chunk starts in.
    next_line: u64,
    /// The end of the line that the chunk before stopped in, where a match may have begun.
    carried: Vec<u8>,
    /// The characters of that line before `carried`.
    columns_before: u64,
    /// The line and column of the first match in each line.
    found: Vec<(u64, u64)>,
}

impl<'a> LineFinder<'a> {
    /// `text` is not empty and has no line break.
    pub fn new(text: &'a str, first_line: u64, last_line: u64) -> Self {
        Self {
            text,
            finder: Finder::new(text),
            first_line,
            last_line,
            next_line: 1,
            carried: Vec::new(),
            columns_before: 0,
            found: Vec::new(),
        }
    }

    pub fn finish(self) -> Option<Finding> {
        let mut found = self.found.into_iter().filter(|&(line, _)| line <= self.last_line);
        let (line, column) = found.next()?;
        Some(Finding { text: self.text.to_owned(), line, column, later_lines: found.map(|(line, _)| line).collect() })
    }

    /// The characters of its line that come before `position` of `text`, which starts with what was carried.
    fn columns_to(&self, text: &[u8], position: usize) -> u64 {
        let start = line_start(text, position);
        count_chars(&text[start..position]) + if start == 0 { self.columns_before } else { 0 }
    }
}

impl Sink for LineFinder<'_> {
    fn wanted_line(&self) -> Option<u64> {
        (self.found.len() <= MAX_ALSO_FOUND && self.next_line <= self.last_line).then_some(self.first_line)
    }

    fn take(&mut self, chunk: &Chunk<'_>) {
        let Some(start) = after_lines(chunk.text, self.first_line.saturating_sub(chunk.first_line)) else { return };
        let text = [&self.carried, &chunk.text[start..]].concat();
        let (mut line, mut from) = (self.first_line.max(chunk.first_line), 0);
        while let Some(ahead) = self.finder.find(&text[from..]).filter(|_| self.found.len() <= MAX_ALSO_FOUND) {
            line += count_newlines(&text[from..from + ahead]);
            if self.found.last().is_none_or(|&(last, _)| last < line) {
                self.found.push((line, self.columns_to(&text, from + ahead) + 1));
            }
            (line, from) = (line + 1, line_end(&text, from + ahead));
        }
        let carried_from = line_start(&text, text.len()).max(text.len().saturating_sub(self.text.len() - 1));
        (self.columns_before, self.carried) = (self.columns_to(&text, carried_from), text[carried_from..].to_vec());
        self.next_line = chunk.next_line;
    }

    fn restart(&mut self) {
        *self = Self::new(self.text, self.first_line, self.last_line);
    }
}
