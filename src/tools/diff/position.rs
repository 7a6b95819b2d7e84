//! What a diff's cursor holds.

use repo_reader_source::history::ObjectId;
use serde::{Deserialize, Serialize};

use crate::error::{Code, Result};
use crate::tools::revisions::State;

#[derive(Clone, Serialize, Deserialize)]
pub enum Position {
    /// The merge base of `base` and `tip` is still being looked for. `pages` keeps each cursor distinct.
    MergeBase { base: ObjectId, tip: ObjectId, new: State, pages: u32 },
    /// All before this place has been given exactly once.
    File(Place),
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Place {
    pub pinned: Pinned,
    pub path: String,
    /// How far into that file, and the checksum of what was cut there. None at its start.
    pub within: Option<(usize, u32)>,
}

impl Place {
    pub fn start(sides: [Option<State>; 2]) -> Self {
        let pinned = Pinned { sides, has_unread: false, has_similar: false, has_moves: false, listing: 0 };
        Self { pinned, path: String::new(), within: None }
    }
}

/// What the first page settled, so that a later one which has to find the files again finds the same.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Pinned {
    /// The old side, which a first commit lacks, and the new.
    pub sides: [Option<State>; 2],
    /// Time ran short before the working tree was read, so no renames were looked for.
    pub has_unread: bool,
    /// Whether files that were changed as well as moved were looked for.
    pub has_similar: bool,
    /// Whether definitions that moved between files were.
    pub has_moves: bool,
    /// A checksum of the changed files.
    pub listing: u32,
}

pub fn changed_meanwhile<T>() -> Result<T> {
    Code::InvalidRequest
        .fail("The file that cursor points into has changed since the last page. Leave cursor out to start again.")
}
