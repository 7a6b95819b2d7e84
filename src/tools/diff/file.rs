//! One file of a diff.

use repo_reader_source::history::{Change, Entry, Uncommitted};
use serde::{Deserialize, Serialize};

use super::symbols::SymbolChange;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct ChangedFile {
    pub path: String,
    /// Only for a rename.
    pub old_path: Option<String>,
    pub old: Option<Entry>,
    pub new: Option<Entry>,
    /// Its patch is left out, since it would crowd out those that people wrote.
    pub is_generated: bool,
    /// On one side it is a working tree's file that only a filter could turn into what git stores.
    pub is_filtered: bool,
    /// On the old side and on the new: it is a submodule with uncommitted changes.
    pub is_dirty: [bool; 2],
    /// Its changed definitions, if they have been worked out for all files together.
    pub symbols: Option<Vec<SymbolChange>>,
}

impl From<Change> for ChangedFile {
    fn from(Change { path, old, new }: Change) -> Self {
        Self { path, old, new, ..Self::default() }
    }
}

impl ChangedFile {
    pub fn path_before(&self) -> &str {
        self.old_path.as_ref().unwrap_or(&self.path)
    }

    /// The path and the entry on the old side, which is 0, or on the new.
    pub fn side(&self, side: usize) -> (&str, Option<Entry>) {
        [(self.path_before(), self.old), (&self.path, self.new)][side]
    }

    /// Takes note of what a working tree's entry for it does not tell.
    pub fn mark_uncommitted(&mut self, side: usize, state: &Uncommitted) {
        let has = |paths: &[String]| paths.binary_search_by(|path| (**path).cmp(self.side(side).0)).is_ok();
        (self.is_filtered, self.is_dirty[side]) =
            (self.is_filtered || has(&state.filtered), has(&state.dirty_submodules));
    }
}
