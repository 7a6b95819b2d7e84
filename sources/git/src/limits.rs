//! What is held in memory at once. A native host has room for whatever a repository holds, but in the
//! sandbox, running out of memory would end the call with no answer.

const fn in_the_sandbox(limit: usize) -> usize {
    if cfg!(target_family = "wasm") { limit } else { usize::MAX }
}

/// The entries of one directory in a working tree.
pub const DIRECTORY_ENTRIES: usize = in_the_sandbox(400_000);

/// The entries of one tree object.
pub const TREE_ENTRIES: usize = in_the_sandbox(130_000);

/// The listings and paths of all the directories that a walk is in, not counting the entries' names.
pub const WALK_BYTES: usize = in_the_sandbox(10 << 20);

/// How much of one `.gitignore` is read.
pub const GITIGNORE_BYTES: u64 = if cfg!(target_family = "wasm") { 1 << 20 } else { 16 << 20 };
