//! Keeps each window's text as a file streams past, and no more of it than could be returned.
//!
//! One pass over a file fills the captures of all its windows. Each keeps the bytes from its first
//! line and column up to its last line, or up to a cap that starts out as the budget. When all the
//! captures together outgrow their pool of memory, the cap is lowered and the longest are clipped.
//!
//! Invariant: a capture holds a prefix of its window that ends on a whole character, and is at
//! least as long as the part that the budget will return.

use super::window::Span;
use crate::text::{self, Chunk, LONE_CR, Sink};

/// Below this, windows together never need trimming at an ordinary budget.
const MIN_POOL_BYTES: usize = 4 << 20;
/// Enough for the 200 bytes that every file gets, and to see what follows them.
const MIN_WINDOW_BYTES: usize = 4096;

/// The text of one window.
#[derive(Default)]
pub struct Capture {
    pub text: Vec<u8>,
    /// The window goes on past `text`, which may end amid a line.
    pub clipped: bool,
    pub column_past_line: bool,
    /// The span, while it is still being taken.
    open: Option<Span>,
    started: bool,
    columns_to_skip: u64,
    skipped_cr: bool,
}

/// The captures of all of a request's entries, which share a pool of memory.
pub struct Captures {
    pub slots: Vec<Capture>,
    /// The slots that the pass under way fills, with what each was asked for.
    active: Vec<(usize, Span, u64)>,
    window_bytes: usize,
    pool_bytes: usize,
}

impl Captures {
    pub fn new(entries: usize, budget: usize) -> Self {
        Self {
            slots: std::iter::repeat_with(Capture::default).take(entries).collect(),
            active: Vec::new(),
            window_bytes: budget.max(MIN_WINDOW_BYTES),
            pool_bytes: budget.saturating_add(budget / 8).max(MIN_POOL_BYTES),
        }
    }

    /// The bytes of each window that are kept however large the others prove to be.
    pub fn sure_bytes(&self) -> usize {
        (self.pool_bytes / self.slots.len()).max(MIN_WINDOW_BYTES).min(self.window_bytes)
    }

    /// Sets the slots, spans and first columns for the next pass.
    pub fn start_pass(&mut self, windows: Vec<(usize, Span, u64)>) {
        self.active = windows;
        self.restart();
    }

    /// Lowers the cap until all captures fit the pool. The pool is larger than the budget and is
    /// shared by the same rule, so the text that is dropped would not have been returned.
    fn trim_to_pool(&mut self) {
        if self.slots.iter().map(|slot| slot.text.len()).sum::<usize>() <= self.pool_bytes {
            return;
        }
        let mut lengths: Vec<_> = self.slots.iter().map(|slot| slot.text.len()).collect();
        lengths.sort_unstable();
        let mut left = self.pool_bytes;
        for (index, &length) in lengths.iter().enumerate() {
            let share = left / (lengths.len() - index);
            if length > share {
                self.window_bytes = share.max(MIN_WINDOW_BYTES);
                break;
            }
            left -= length;
        }
        for slot in self.slots.iter_mut().filter(|slot| slot.text.len() > self.window_bytes) {
            slot.clip(self.window_bytes);
            slot.text.shrink_to_fit();
        }
    }
}

impl Sink for Captures {
    fn wanted_line(&self) -> Option<u64> {
        self.active.iter().filter_map(|&(slot, ..)| Some(self.slots[slot].open?.first)).min()
    }

    fn take(&mut self, chunk: &Chunk<'_>) {
        for &(slot, ..) in &self.active {
            self.slots[slot].take(chunk, self.window_bytes);
        }
        self.trim_to_pool();
    }

    fn restart(&mut self) {
        for &(slot, span, column) in &self.active {
            let (open, columns_to_skip, column_past_line) = (Some(span), column - 1, column > 1);
            self.slots[slot] = Capture { open, columns_to_skip, column_past_line, ..Capture::default() };
        }
    }
}

impl Capture {
    fn take(&mut self, chunk: &Chunk<'_>, cap: usize) {
        let Some(span) = self.open.filter(|span| span.first <= chunk.next_line) else { return };
        let (mut text, mut line) = (chunk.text, chunk.first_line);
        if !self.started {
            text = &text[text::after_lines(text, span.first.saturating_sub(line)).unwrap_or(text.len())..];
            (line, self.started) = (span.first, true);
        }
        if self.column_past_line {
            text = self.skip_columns(text);
        }
        if span.last < chunk.next_line && self.open.take().is_some() {
            text = &text[..text::after_lines(text, span.last - line + 1).unwrap_or(text.len())];
        }
        // Growth by doubling would overshoot a large cap.
        let kept = &text[..text.len().min(cap.saturating_add(4).saturating_sub(self.text.len()))];
        if self.text.capacity() - self.text.len() < kept.len() {
            self.text.reserve_exact(kept.len().max((self.text.len() / 2).min(cap.saturating_sub(self.text.len()))));
        }
        self.text.extend_from_slice(kept);
        if self.text.len() > cap {
            self.clip(cap);
        }
    }

    /// What is left of `text` from the first column on. That may be the line's terminator, but not
    /// the LF of a CRLF.
    fn skip_columns<'a>(&mut self, text: &'a [u8]) -> &'a [u8] {
        let line = &text[..memchr::memchr(b'\n', text).unwrap_or(text.len())];
        let columns = text::count_chars(line);
        let skipped = if columns <= self.columns_to_skip {
            self.columns_to_skip -= columns;
            line.len()
        } else {
            let mut starts = (0..line.len()).filter(|&index| text::starts_char(line[index]));
            starts.nth(std::mem::take(&mut self.columns_to_skip) as usize).unwrap_or(line.len())
        };
        self.skipped_cr = line[..skipped].last().map_or(self.skipped_cr, |byte| matches!(*byte, b'\r' | LONE_CR));
        match text.get(skipped) {
            None => {}
            Some(b'\n') if self.columns_to_skip > 0 || self.skipped_cr => {
                self.open = None;
                return &[];
            }
            Some(_) => self.column_past_line = false,
        }
        &text[skipped..]
    }

    fn clip(&mut self, cap: usize) {
        let end = text::floor_boundary(&self.text, cap);
        let splits_crlf = matches!(self.text[end - 1..], [b'\r' | LONE_CR, b'\n', ..]);
        self.text.truncate(end - usize::from(splits_crlf));
        (self.clipped, self.open) = (true, None);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn windows_together_are_held_to_the_pool_and_the_small_ones_stay_whole() {
        let text = b"123456789\n".repeat(300_000);
        let kept = |budget: usize, last_lines: &[u64]| {
            let mut captures = Captures::new(last_lines.len(), budget);
            let window = |(slot, &last): (usize, &u64)| (slot, Span { first: 1, last, range_end: None }, 1);
            captures.start_pass(last_lines.iter().enumerate().map(window).collect());
            captures.take(&Chunk { text: &text, first_line: 1, next_line: 300_001, last: true });
            captures.slots.iter().map(|slot| (slot.text.len(), slot.clipped)).collect::<Vec<_>>()
        };
        assert_eq!(kept(3_000_000, &[200_000, 200_000]), [(2_000_000, false); 2]);
        let share = (MIN_POOL_BYTES - 1_000_000) / 2;
        assert_eq!(kept(3_000_000, &[300_000, 100_000, 200_000]), [(share, true), (1_000_000, false), (share, true)]);
        assert_eq!(
            kept(8_000_000, &[300_000, 225_000, 300_000, 300_000])[..2],
            [(2_250_000, true), (2_250_000, false)]
        );
    }

    #[test]
    fn a_window_is_clipped_only_past_its_cap_and_grows_by_halves_no_further() {
        const CAP: usize = 100_000;
        for (lines, clipped) in [(CAP as u64 / 10, false), (CAP as u64 / 10 + 1, true)] {
            let mut captures = Captures::new(1, CAP);
            captures.start_pass(vec![(0, Span { first: 1, last: lines, range_end: None }, 1)]);
            let mut capacities = std::collections::BTreeSet::new();
            for line in 1..=lines {
                captures.take(&Chunk { text: b"123456789\n", first_line: line, next_line: line + 1, last: false });
                let text = &captures.slots[0].text;
                assert!(text.capacity() <= (text.len() * 3 / 2).clamp(10, CAP + 10));
                capacities.insert(text.capacity());
            }
            assert_eq!((captures.slots[0].text.len(), captures.slots[0].clipped), (CAP, clipped));
            assert!(capacities.len() < 30, "{capacities:?}");
        }
    }
}
