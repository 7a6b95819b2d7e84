//! Finds definitions with a tree-sitter grammar and a table of rules over its node kinds.
//!
//! `tree` parses the text, `walk` applies the `rules` to each node, `extent` works out the lines and the
//! signature of what they found, and `doubts` judges the parse's errors. Compiling a tree-sitter query often
//! takes longer than the parse, which is why there are none.

mod doubts;
mod extent;
mod rules;
mod simplified;
mod tree;
mod walk;

pub use doubts::may_define;
pub use rules::{Embedded, Found, Grammar, Rule, Scope, Site, child_of_kind, grammar, rule};
pub use simplified::Simplified;

use crate::definition::Cause;
use crate::limits::Exceeded;
use crate::reading::{Input, Reading};

impl Grammar {
    pub fn read(&self, input: Input) -> Result<Reading, Exceeded> {
        walk::read(self, input, input.text.as_bytes(), &[])
    }

    /// Parses `simplified`, and takes names and signatures from the text that it was made from.
    pub fn read_through(&self, simplified: &Simplified, input: Input) -> Result<Reading, Exceeded> {
        walk::read(self, input, &simplified.bytes, &simplified.attributes)
    }
}

/// If the `first` reading of a file left doubts, tries a `second`, and keeps the one with fewer lines in doubt.
pub fn better_of(first: Reading, second: impl FnOnce() -> Result<Reading, Exceeded>) -> Reading {
    let lines_in_doubt = |reading: &Reading| -> u32 {
        let errors = reading.outline.doubts.iter().filter(|doubt| doubt.cause == Cause::SyntaxError);
        errors.map(|doubt| doubt.line_end + 1 - doubt.line_start).sum()
    };
    if lines_in_doubt(&first) == 0 {
        return first;
    }
    second().ok().filter(|second| lines_in_doubt(second) < lines_in_doubt(&first)).unwrap_or(first)
}
