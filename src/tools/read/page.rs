//! A window that has been read, and what to say about any first part of it.

use super::answer::{FileEntry, LineRange, Metadata, OtherDefinition};
use super::find::Finding;
use super::hint::{Continuation, HintContext};
use super::symbol::Chosen;
use super::window::Span;
use crate::error::Result;
use crate::render::{Instruction, Note};
use crate::symbols::Located;
use crate::text::{self, Encoding, Facts};

/// One entry of the answer, before it is cut to the budget.
pub struct Entry {
    pub path: String,
    pub git_ref: String,
    pub page: Result<Page>,
}

pub struct Page {
    /// Marked text.
    pub text: Vec<u8>,
    /// The window goes on past `text`.
    pub clipped: bool,
    pub span: Span,
    pub column: u64,
    pub facts: Facts,
    pub symlink_target: Option<String>,
    pub commit: Option<String>,
    pub finding: Option<Finding>,
    pub definition: Option<Chosen>,
    pub hint: HintContext,
}

/// How much of a page is returned.
#[derive(Clone, Copy)]
pub struct Cut {
    pub length: usize,
    /// Lines returned to their ends. None are when the cut is inside the first.
    pub whole_lines: u64,
    pub lossy: bool,
}

impl Page {
    /// The lines of the window that the file has.
    pub fn line_count(&self) -> u64 {
        self.span.last.min(self.facts.total_lines) + 1 - self.span.first
    }

    pub fn is_whole_file(&self) -> bool {
        !self.clipped && self.column == 1 && self.line_count() == self.facts.total_lines
    }

    /// If `cut` leaves out the text that `find` found, drops some of what comes before that text.
    /// Says whether it did.
    pub fn give_up_lead_in(&mut self, cut: Cut) -> bool {
        let missed = self.finding.as_ref().filter(|finding| !finding.is_in(&self.text[..cut.length], self.span.first));
        let Some((line, column)) = missed.and_then(|finding| finding.start_after(self.span.first, self.column)) else {
            return false;
        };
        let mut characters = (0..self.text.len()).filter(|&index| text::starts_char(self.text[index]));
        let start = if line > self.span.first {
            text::after_lines(&self.text, 1)
        } else {
            characters.nth((column - self.column) as usize)
        };
        let Some(start) = start.filter(|&start| start < self.text.len()) else { return false };
        self.text.drain(..start);
        (self.span.first, self.column, self.hint.had_column) = (line, column, column > 1);
        true
    }

    /// Where the next page starts, if text follows the cut.
    pub fn continuation(&self, cut: Cut) -> Option<Continuation> {
        let line = self.span.first + cut.whole_lines;
        let column = if cut.whole_lines == 0 { self.column + text::count_chars(&self.text[..cut.length]) } else { 1 };
        // A definition is paged as if the file ended with it.
        let last = self.definition.as_ref().map_or(u64::MAX, |chosen| chosen.best.line_end).min(self.facts.total_lines);
        (line <= last).then(|| Continuation::new(&self.span, line, column, last, &self.hint))
    }

    /// The metadata and hint that go with `cut`.
    pub fn entry(&self, cut: Cut) -> FileEntry<'_> {
        let continuation = self.continuation(cut);
        let start = self.span.first.min(self.facts.total_lines);
        let partial = self.span.first + cut.whole_lines <= self.facts.total_lines || start > 1 || self.column > 1;
        let system_instruction =
            continuation.map(|next| next.hint(&self.hint)).or_else(|| self.hint_past_a_doubtful_end());
        let metadata = Metadata {
            returned_lines: LineRange { start, end: start + cut.whole_lines.saturating_sub(1) },
            truncated: system_instruction.is_some(),
            size_bytes: partial.then_some(self.facts.size_bytes),
            lossy: cut.lossy.then_some(true),
            column_start: (self.finding.is_some() && self.column > 1).then_some(self.column),
            ..self.longest_metadata()
        };
        FileEntry {
            metadata: Some(metadata),
            system_instruction: system_instruction.map(Instruction),
            ..self.about_definition()
        }
    }

    /// A definition that may go on is not served as whole. This hint is shorter than the longest of the usual kind.
    fn hint_past_a_doubtful_end(&self) -> Option<String> {
        let best = &self.definition.as_ref()?.best;
        let (first, total_lines) = (best.line_end + 1, self.facts.total_lines);
        (best.is_end_in_doubt && first <= total_lines).then(|| {
            let last = (best.line_end + self.hint.default_lines).min(total_lines);
            format!(r#"The definition may go on. To see, read the answer's path with no symbol: {{"line_start": {first}, "line_end": {last}}}"#)
        })
    }

    /// The longest metadata and hint that any page of this file could have.
    pub fn longest_entry(&self) -> FileEntry<'_> {
        let system_instruction = Some(Instruction(Continuation::longest(&self.facts).hint(&self.hint)));
        FileEntry { metadata: Some(self.longest_metadata()), system_instruction, ..self.about_definition() }
    }

    fn about_definition(&self) -> FileEntry<'_> {
        let Some(Chosen { others, notes, .. }) = &self.definition else { return FileEntry::default() };
        let others = others.iter().map(|Located { path, symbol, line_start, line_end, .. }| OtherDefinition {
            path,
            symbol,
            line_start: *line_start,
            line_end: *line_end,
        });
        FileEntry {
            other_definitions: Some(others.collect::<Vec<_>>()).filter(|others| !others.is_empty()),
            notes: (!notes.is_empty()).then(|| notes.iter().map(|note| Note(note)).collect()),
            ..FileEntry::default()
        }
    }

    fn longest_metadata(&self) -> Metadata<'_> {
        let Facts { total_lines, size_bytes, encoding, bom } = self.facts;
        Metadata {
            total_lines,
            returned_lines: LineRange { start: total_lines, end: total_lines },
            truncated: true,
            size_bytes: Some(size_bytes),
            encoding: (encoding != Encoding::Utf8).then(|| encoding.name()),
            bom: bom.then_some(true),
            lossy: Some(true),
            symlink_target: self.symlink_target.as_deref(),
            commit: self.commit.as_deref(),
            symbol: self.definition.as_ref().map(|chosen| chosen.best.symbol.as_str()),
            found_line: self.finding.as_ref().map(|finding| finding.line),
            also_found: self
                .finding
                .as_ref()
                .map(|finding| finding.later_lines.clone())
                .filter(|lines| !lines.is_empty()),
            column_start: self.finding.as_ref().map(|_| size_bytes),
        }
    }
}
