//! `repo-reader diff`, `log`, `blame` and `refs`, with git's look.

pub mod blame;
mod commit;
pub mod diff;
pub mod log;
mod patch;
pub mod refs;
mod spellings;
mod words;
