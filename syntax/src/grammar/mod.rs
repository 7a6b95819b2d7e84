//! Finds definitions with a tree-sitter grammar and a table of rules over its node kinds.
//!
//! `tree` parses the text, `walk` applies the `rules` to each node, and `extent` works out the
//! lines and the signature of what they found. Compiling a tree-sitter query often takes longer
//! than the parse, which is why there are none.

mod extent;
mod overwrite;
mod rules;
mod tree;
mod walk;

pub use overwrite::{blank, comment_out};
pub use rules::{Found, Grammar, Scope, Site, child_of_kind, rule};

use crate::definition::Definition;
use crate::limits::Exceeded;

impl Grammar {
    pub fn definitions(&self, text: &str) -> Result<Vec<Definition>, Exceeded> {
        self.definitions_through(text.as_bytes(), text)
    }

    /// Parses `simplified`, a copy of `text` in which some bytes are overwritten, and takes names
    /// and signatures from `text`.
    pub fn definitions_through(&self, simplified: &[u8], text: &str) -> Result<Vec<Definition>, Exceeded> {
        let tree = tree::parse(&self.language.into(), simplified)?;
        walk::definitions(self, &tree, text)
    }
}
