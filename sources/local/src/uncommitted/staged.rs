//! Every entry of the index, held in order.

use std::io::{self, ErrorKind};

use repo_reader_source::{Clock, Fault, FaultKind};

use crate::fs::{Time, io_fault, spelling};
use crate::git::GitDirectory;
use crate::git::index_file::{self, Entry};

/// In the sandbox, as many as fit in its memory.
const MAX_ENTRIES: usize = if cfg!(target_family = "wasm") { 120_000 } else { 5_000_000 };
const OUR_STAGE: u8 = 2;

pub struct Staged {
    /// One for each path. For a conflict it is our side, if we have one.
    pub entries: Vec<(Box<str>, Entry)>,
    pub conflicts: Vec<String>,
    /// When the index was written.
    pub written: Option<Time>,
}

/// False for a path that `git add --intent-to-add` has only announced, or that only their side of a conflict has.
pub fn is_staged(entry: &Entry) -> bool {
    !entry.is_intended && matches!(entry.stage, 0 | OUR_STAGE)
}

impl Staged {
    /// Reads the entries whose paths are `wanted`.
    pub fn read(git: &GitDirectory, clock: &dyn Clock, wanted: &dyn Fn(&str) -> bool) -> Result<Self, Fault> {
        // The time is taken first, so that an index written meanwhile is trusted less, not more.
        let status = git.files.open_ambient_directory(&git.path).and_then(|directory| directory.status("index"));
        let mut staged = Self { entries: Vec::new(), conflicts: Vec::new(), written: None };
        match status {
            // Nothing has been staged yet.
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(staged),
            status => staged.written = status.map_err(io_fault)?.modified,
        }
        let outcome = index_file::for_each_entry(git, clock, &mut |path, entry| {
            if wanted(path) { staged.push(path, entry).map_err(io::Error::other) } else { Ok(()) }
        });
        outcome.map_err(|error| match error.kind() {
            ErrorKind::InvalidData | ErrorKind::UnexpectedEof => {
                Fault::unreadable("Git's index is damaged. Compare commits instead, or mend it with git reset.")
            }
            _ => io_fault(error),
        })?;
        staged.sort();
        staged
            .conflicts
            .extend(staged.entries.iter().filter(|(_, entry)| entry.stage > 0).map(|(path, _)| path.to_string()));
        Ok(staged)
    }

    /// Adds an entry, out of order.
    pub fn push(&mut self, path: &str, entry: Entry) -> Result<(), Fault> {
        if self.entries.len() == MAX_ENTRIES {
            let message =
                format!("The working tree has over {MAX_ENTRIES} files. Give a commit, such as HEAD, as ref.");
            return Err(Fault::new(FaultKind::TooLarge, message));
        }
        self.entries.push((path.into(), entry));
        Ok(())
    }

    /// Puts the entries in the order of their stored names, and keeps one for each path.
    pub fn sort(&mut self) {
        let is_theirs = |entry: &Entry| entry.stage != OUR_STAGE;
        self.entries.sort_by(|(left_path, left), (right_path, right)| {
            let by_path = spelling::to_bytes(left_path).cmp(&spelling::to_bytes(right_path));
            by_path.then(is_theirs(left).cmp(&is_theirs(right)))
        });
        self.entries.dedup_by(|later, earlier| later.0 == earlier.0);
    }
}
