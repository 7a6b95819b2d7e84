//! Local projects: git objects through gix, and working trees confined by directory handle.
//! Nothing here writes to a repository or runs a program that one configures.

mod blob;
mod commit;
mod confined;
mod git;
mod ignored;
mod lfs;
mod refs;
mod root;
mod roots;

mod spool;
mod worktree;

use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::fs::spelling;
pub use roots::LocalRoots;

/// A call that panicked must not take later ones down with it.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
