//! Which files of a working tree git ignores.

use std::sync::Arc;

use repo_reader_source::gitignore::{Case, Rules};

/// The ignore files that bear on one directory, the nearest first.
#[derive(Clone, Default)]
pub struct Ignored(Option<Arc<Layer>>);

struct Layer {
    rules: Rules,
    /// How much of a path from the top is the directory that the rules are relative to.
    base_length: usize,
    outer: Ignored,
}

impl Ignored {
    /// Adds the `.gitignore` of `directory`.
    pub fn with(&self, directory: &str, lines: &[u8]) -> Self {
        let (rules, base_length) = (Rules::parse(lines), directory.len() + usize::from(!directory.is_empty()));
        if rules.all().is_empty() {
            self.clone()
        } else {
            Self(Some(Arc::new(Layer { rules, base_length, outer: self.clone() })))
        }
    }

    /// Whether the rules ignore this path, leaving aside the directories above it.
    pub fn covers(&self, path: &str, is_directory: bool, case: Case) -> bool {
        let mut layers = std::iter::successors(self.0.as_deref(), |layer| layer.outer.0.as_deref());
        let decisive = layers.find_map(|layer| layer.rules.last_match(&path[layer.base_length..], is_directory, case));
        decisive.is_some_and(|rule| !rule.is_negative())
    }
}
