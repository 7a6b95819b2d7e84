//! Which lines differ between two texts, by git's default algorithm and its indent heuristic.

use std::cell::OnceCell;

pub use gix_imara_diff::Hunk as Edit;
use gix_imara_diff::{Algorithm, Diff, InternedInput};

use super::content::{is_utf8, readable};
use crate::text::{count_newlines, line_end};

type DecodedLines = Vec<Vec<u8>>;

pub struct Comparison<'a> {
    input: InternedInput<&'a [u8]>,
    /// The old text and the new, each with its decoded lines once one that is not UTF-8 has been asked for.
    sides: [(&'a [u8], OnceCell<DecodedLines>); 2],
    /// Each run of old lines that a run of new lines replaces, in order. Lines count from 0.
    pub edits: Vec<Edit>,
}

impl<'a> Comparison<'a> {
    pub fn new(old: &'a [u8], new: &'a [u8]) -> Self {
        Self::placed_by(old, new, Diff::postprocess_lines)
    }

    /// Where an edit could stand at several places, `place` chooses one.
    pub fn placed_by(old: &'a [u8], new: &'a [u8], place: fn(&mut Diff, &InternedInput<&'a [u8]>)) -> Self {
        let mut input = InternedInput::default();
        let (old_lines, new_lines) = (count_newlines(old) as usize + 1, count_newlines(new) as usize + 1);
        input.before.reserve(old_lines);
        input.after.reserve(new_lines);
        // The two texts have most of their lines in common.
        input.interner.reserve(old_lines.max(new_lines));
        input.update_before(lines(old));
        input.update_after(lines(new));
        let mut diff = Diff::compute(Algorithm::Myers, &input);
        place(&mut diff, &input);
        Self { edits: diff.hunks().collect(), input, sides: [old, new].map(|text| (text, OnceCell::new())) }
    }

    /// How many lines were added, and how many removed.
    pub fn counts(&self) -> (u64, u64) {
        let sum = |length: fn(&Edit) -> usize| self.edits.iter().map(length).sum::<usize>() as u64;
        (sum(|edit| edit.after.len()), sum(|edit| edit.before.len()))
    }

    /// Whether neither text is empty.
    pub fn has_both_sides(&self) -> bool {
        !self.input.before.is_empty() && !self.input.after.is_empty()
    }

    pub fn old_line_count(&self) -> u32 {
        self.input.before.len() as u32
    }

    /// In UTF-8 and with its terminator, as is [`new_line`](Self::new_line).
    pub fn old_line(&self, index: u32) -> &[u8] {
        self.decoded(0, index, self.input.interner[self.input.before[index as usize]])
    }

    pub fn new_line(&self, index: u32) -> &[u8] {
        self.decoded(1, index, self.input.interner[self.input.after[index as usize]])
    }

    fn decoded(&self, side: usize, index: u32, stored: &'a [u8]) -> &[u8] {
        let (text, decoded) = &self.sides[side];
        let decode = || lines(&readable(text)).map(<[u8]>::to_vec).collect();
        if is_utf8(stored) { stored } else { &decoded.get_or_init(decode)[index as usize] }
    }
}

fn lines(mut text: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || text.split_off(..line_end(text, 0)).filter(|line| !line.is_empty()))
}
