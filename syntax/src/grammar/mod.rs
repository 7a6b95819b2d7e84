//! Finds definitions with a tree-sitter grammar and a table of rules over its node kinds.
//!
//! `tree` parses the text, `walk` applies the `rules` to each node, and `extent` works out the
//! lines and the signature of what they found. Compiling a tree-sitter query often takes longer
//! than the parse, which is why there are none.

mod extent;
mod rules;
mod simplified;
mod tree;
mod walk;

pub use rules::{Found, Grammar, Scope, Site, child_of_kind, rule};
pub use simplified::Simplified;

use crate::definition::Definition;
use crate::limits::Exceeded;

impl Grammar {
    pub fn definitions(&self, text: &str) -> Result<Vec<Definition>, Exceeded> {
        walk::definitions(self, &tree::parse(&self.language.into(), text.as_bytes())?, text, &[])
    }

    /// Parses `simplified`, and takes names and signatures from the `text` that it was made from.
    pub fn definitions_through(&self, simplified: &Simplified, text: &str) -> Result<Vec<Definition>, Exceeded> {
        walk::definitions(self, &tree::parse(&self.language.into(), &simplified.bytes)?, text, &simplified.attributes)
    }
}
