//! Working trees and git repositories, as a [`Source`](repo_reader_source::Source).
//!
//! The working tree is written once, over the traits in [`fs`], and git's data model once, over
//! [`git::ObjectStore`]. What lies under them differs: `LocalRoots` has cap-std and gix, for a native
//! host, and `Grants` has wasi:filesystem and [`git::PagedStore`], for a component.
//!
//! Nothing here writes to a repository or runs a program that one configures.

#![deny(missing_docs)]

#[cfg(target_family = "wasm")]
mod grants;
mod linked;
mod names;
#[cfg(not(target_family = "wasm"))]
mod native;
mod open_root;
mod project;
mod root;
mod uncommitted;
mod worktree;

#[cfg(target_family = "wasm")]
pub use grants::Grants;
#[cfg(not(target_family = "wasm"))]
pub use native::LocalRoots;
pub use repo_reader_fs as fs;
use repo_reader_fs::sync;
pub use repo_reader_git as git;
use repo_reader_git::{clock, counter, limits, subtree, walk};
