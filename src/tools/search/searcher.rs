//! Searches one file as it streams past.

use std::collections::VecDeque;
use std::ops::Range;

use super::matcher::Matcher;
use crate::error::{Code, Error, Result};
use crate::text::{self, Chunk, Sink, TextFile, after_lines, count_newlines, line_end, line_start, without_terminator};

/// A line is matched whole, so it must be held whole.
pub const MAX_LINE_BYTES: usize = 8 << 20;
/// A longer line is shown as an excerpt of this size.
const EXCERPT_BYTES: usize = 300;
/// However small the budget, an excerpt is not cut below this.
const MIN_EXCERPT_BYTES: usize = 16;

/// Marks where text was left out.
pub const ELLIPSIS: &str = "…";

/// A line, or a part of a long one, as marked text without its terminator.
#[derive(Clone)]
pub struct Excerpt {
    pub text: Vec<u8>,
    /// Where a part starts in its line, counted in characters from 1.
    pub column: Option<u64>,
    /// Where the match starts in `text`.
    match_start: usize,
}

pub struct Match {
    pub line: u64,
    /// The last line, for a pattern that matches across lines.
    pub line_end: Option<u64>,
    pub excerpt: Excerpt,
    /// Context stops at the neighbouring matches, so no line is shown twice on a page.
    pub before: Vec<Excerpt>,
    pub after: Vec<Excerpt>,
    /// Its innermost enclosing definition. The searcher leaves it empty.
    pub symbol: Option<String>,
}

#[derive(Clone, Copy)]
pub struct Query<'a> {
    pub matcher: &'a Matcher,
    pub context_lines: usize,
    pub running_short: &'a dyn Fn() -> bool,
    pub first_line: u64,
    /// One match is sought past these limits, to learn where the next page starts.
    pub max_matches: usize,
    pub max_bytes: usize,
    /// Keeps no match, and so has no limits.
    pub only_count: bool,
}

/// What one file holds.
#[derive(Default)]
pub struct Findings {
    pub matches: Vec<Match>,
    pub count: u64,
    /// The first line that the search did not finish with.
    pub stopped_at: Option<u64>,
    pub overlong_line: Option<u64>,
    pub total_lines: u64,
}

pub fn find_matches(file: &mut TextFile, query: Query<'_>) -> Result<Findings> {
    let mut searcher = Searcher::new(query);
    let total_lines = file.scan(&mut searcher)?.total_lines;
    Ok(Findings { total_lines, ..searcher.found })
}

pub fn too_long(line: u64) -> Error {
    Code::TooLarge
        .error(format!("Line {line} is over {MAX_LINE_BYTES} bytes, too long to search. Read the file with find."))
}

struct Searcher<'a> {
    query: Query<'a>,
    found: Findings,
    /// The start of a line that a chunk ended in; none while an overlong one is passed over.
    partial: Option<Vec<u8>>,
    /// The latest lines that no match has shown.
    recent: VecDeque<Excerpt>,
    /// Lines of context that the latest match still lacks.
    after_pending: usize,
    held_bytes: usize,
}

impl<'a> Searcher<'a> {
    fn new(query: Query<'a>) -> Self {
        let (found, recent) = Default::default();
        Self { query, found, partial: Some(Vec::new()), recent, after_pending: 0, held_bytes: 0 }
    }

    /// `lines` are whole, and the first is number `line`.
    fn search(&mut self, lines: &[u8], mut line: u64, more_follows: bool) {
        if self.found.stopped_at.is_some() {
            return;
        }
        let mut from = after_lines(lines, self.query.first_line.saturating_sub(line)).unwrap_or(lines.len());
        line = line.max(self.query.first_line);
        self.keep_context(&lines[..from]);
        while let Some((range, found)) = self.query.matcher.find(lines, from) {
            self.found.count += 1;
            if self.query.only_count {
                from = range.end;
                continue;
            }
            line += count_newlines(&lines[from..range.start]);
            self.keep_context(&lines[from..range.start]);
            if self.found.matches.len() >= self.query.max_matches || self.held_bytes > self.query.max_bytes {
                self.found.stopped_at = Some(line);
                return;
            }
            let (excerpt, before) =
                (Excerpt::around(&lines[range.clone()], found), Vec::from(std::mem::take(&mut self.recent)));
            self.held_bytes += before.iter().chain([&excerpt]).map(Excerpt::least_cost).sum::<usize>();
            self.found.matches.push(Match { line, line_end: None, excerpt, before, after: Vec::new(), symbol: None });
            (self.after_pending, from, line) = (self.query.context_lines, range.end, line + 1);
        }
        if more_follows || self.after_pending > 0 {
            self.keep_context(&lines[from..]);
        }
    }

    /// Keeps what may be context among lines that do not match.
    fn keep_context(&mut self, mut lines: &[u8]) {
        while let Some(latest) = self.found.matches.last_mut().filter(|_| self.after_pending > 0 && !lines.is_empty()) {
            let (line, rest) = lines.split_at(line_end(lines, 0));
            let excerpt = Excerpt::around(line, 0..0);
            self.held_bytes += excerpt.least_cost();
            latest.after.push(excerpt);
            (lines, self.after_pending) = (rest, self.after_pending - 1);
        }
        let context_lines = self.query.context_lines;
        let start = (0..context_lines).fold(lines.len(), |end, _| line_start(lines, end.saturating_sub(1)));
        self.recent
            .extend(lines[start..].split_inclusive(|&byte| byte == b'\n').map(|line| Excerpt::around(line, 0..0)));
        self.recent.drain(..self.recent.len().saturating_sub(context_lines));
    }

    fn extend_partial(&mut self, piece: &[u8], line: u64) {
        if let Some(partial) = &mut self.partial {
            partial.extend_from_slice(piece);
            if partial.len() > MAX_LINE_BYTES {
                let start = [&partial[..EXCERPT_BYTES + 4], b"\n"].concat();
                self.partial = None;
                self.keep_context(&start);
                self.found.overlong_line = self.found.overlong_line.or((line >= self.query.first_line).then_some(line));
            }
        }
    }
}

impl Sink for Searcher<'_> {
    fn wanted_line(&self) -> Option<u64> {
        self.found.stopped_at.is_none().then(|| self.query.first_line.saturating_sub(self.query.context_lines as u64))
    }

    fn take(&mut self, chunk: &Chunk<'_>) {
        let (mut text, mut line) = (chunk.text, chunk.first_line);
        if self.partial.as_ref().is_none_or(|partial| !partial.is_empty()) {
            let (end_of_line, rest) = text.split_at(line_end(text, 0));
            self.extend_partial(end_of_line, line);
            if !end_of_line.ends_with(b"\n") && !chunk.last {
                return;
            }
            if let Some(whole) = self.partial.replace(Vec::new()) {
                self.search(&whole, line, true);
            }
            (text, line) = (rest, line + 1);
        }
        let (lines, unfinished) = text.split_at(if chunk.last { text.len() } else { line_start(text, text.len()) });
        self.search(lines, line, !chunk.last);
        self.extend_partial(unfinished, chunk.next_line);
        if !chunk.last && chunk.next_line > self.query.first_line.max(1) && (self.query.running_short)() {
            self.found.stopped_at.get_or_insert(chunk.next_line);
        }
    }

    fn restart(&mut self) {
        *self = Self::new(self.query);
    }
}

impl Match {
    pub fn last_line(&self) -> u64 {
        self.line_end.unwrap_or(self.line)
    }

    /// Makes it smaller: by the farthest line of context, else by half of its own text, else by its
    /// symbol. False if it cannot.
    pub fn shrink(&mut self) -> bool {
        if self.before.len() > self.after.len() {
            self.before.remove(0);
        } else if self.after.pop().is_none() {
            // Of several lines, the first is enough to read on from.
            if let Some(first_end) = memchr::memchr(b'\n', &self.excerpt.text) {
                self.excerpt.text.splice(first_end.., ELLIPSIS.bytes());
                return true;
            }
            let Excerpt { text, column, match_start } = &mut self.excerpt;
            let length = text.len() / 2;
            if length < MIN_EXCERPT_BYTES {
                return self.symbol.take().is_some();
            }
            let start = text::floor_boundary(text, match_start.saturating_sub(length / 4).min(length));
            (*column, *match_start) =
                (Some(column.unwrap_or(1) + text::count_chars(&text[..start])), *match_start - start);
            *text = text[start..text::floor_boundary(text, start + length + 3)].to_vec();
        }
        true
    }
}

impl Excerpt {
    pub fn around(line: &[u8], found: Range<usize>) -> Self {
        let line = without_terminator(line);
        if line.len() <= EXCERPT_BYTES {
            return Self { text: line.to_vec(), column: None, match_start: found.start };
        }
        let lead = EXCERPT_BYTES.saturating_sub(found.len()) / 2;
        let start = text::floor_boundary(line, found.start.saturating_sub(lead).min(line.len() - EXCERPT_BYTES + 3));
        let end = text::floor_boundary(line, start + EXCERPT_BYTES + 3);
        Self {
            text: line[start..end].to_vec(),
            column: Some(text::count_chars(&line[..start]) + 1),
            match_start: found.start - start,
        }
    }

    /// The least that it can cost in an answer.
    pub fn least_cost(&self) -> usize {
        self.text.len() + 3
    }
}
