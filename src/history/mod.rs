//! Git's algorithms, over the primitives of a source's [`History`](repo_reader_source::history::History).
//!
//! Each follows git's own rules closely enough to give git's answer, since that is what a caller will
//! compare it with. None knows of requests, formats or budgets.

mod blame;
mod content;
mod context;
mod description;
mod lines;
mod log;
mod merge_base;
mod patch;
mod queue;
mod renames;
mod similarity;

pub use blame::{Blame, Run, Suspect, blame, lines_of};
pub use content::{Content, MAX_COMPARED_LINES, read_start};
pub use context::{Context, Gaps, MAX_CHANGES};
pub use description::Description;
pub use lines::Comparison;
pub use log::{Log, Position, Tip, log};
pub use merge_base::{MergeBaseSearch, merge_bases};
pub use patch::{Patch, PatchText};
pub use renames::{RENAME_LIMIT, Similar, find_renames};
pub use similarity::{FULL_SCORE, Signature, checksum};
