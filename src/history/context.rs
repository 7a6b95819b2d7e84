//! What every algorithm here is given, and what it reports of its own shortfalls.

use std::cell::Cell;

use repo_reader_source::history::{Change, History, ObjectId};

use crate::error::{Code, Result};

/// The changes between two trees are all held at once.
pub const MAX_CHANGES: u32 = 100_000;

/// Whether the exclusion rules hide a change.
type Hides<'a> = Box<dyn Fn(&Change) -> Result<bool> + 'a>;
/// Whether the rules in a commit covered the file at a path. They may have gone since, along with the file.
type HidAt<'a> = Box<dyn Fn(ObjectId, &str) -> Result<bool> + 'a>;

pub struct Context<'a> {
    pub history: &'a dyn History,
    pub hides: Hides<'a>,
    pub hid_at: HidAt<'a>,
    pub running_short: &'a dyn Fn() -> bool,
    pub gaps: Gaps,
}

/// Why an answer may tell less than git would with the whole history at hand. Each becomes a note.
#[derive(Default)]
pub struct Gaps {
    /// A commit was reached whose parents a shallow clone lacks.
    pub shallow: Cell<bool>,
    /// There were too many files to compare for renames.
    pub rename_limit: Cell<bool>,
    /// A file could not be read to compare it for renames.
    pub rename_unreadable: Cell<bool>,
    /// An older version of a blamed file is too large to compare.
    pub too_large: Cell<bool>,
}

impl Context<'_> {
    /// All the changes at or below `path`, if there are at most `limit`.
    pub fn changes(&self, old: Option<ObjectId>, new: ObjectId, path: &str, limit: u32) -> Result<Vec<Change>> {
        let changes = self.history.changes(old, new, path, limit + 1)?;
        if changes.len() > limit as usize {
            return Code::LimitExceeded.fail(format!("Over {MAX_CHANGES} files differ. Give a directory as path."));
        }
        Ok(changes)
    }
}
