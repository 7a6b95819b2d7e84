//! Git's algorithms, over the primitives of a source's [`History`](repo_reader_source::history::History).
//!
//! Each follows git's own rules closely enough to give git's answer, since that is what a caller will
//! compare it with. None knows of requests, formats or budgets.

mod blame;
mod contains;
mod content;
mod context;
mod description;
mod lines;
mod log;
mod mailmap;
mod merge_base;
mod patch;
mod queue;
mod releases;
mod renames;
mod similar_lines;
mod similarity;
mod versions;

pub use blame::{Blame, Origin, Run, Suspect, blame};
pub use contains::DescendantSearch;
pub use content::{Content, MAX_COMPARED_LINES, is_wide, read_start, readable};
pub use context::{Basis, Context, Gaps, MAX_CHANGES};
pub use description::Description;
pub use lines::{Comparison, Edit};
pub use log::{Criteria, Follow, Found, Frontier, Tip, Walk, paths_of};
pub use merge_base::{MergeBaseSearch, merge_bases};
pub use patch::{Patch, PatchText};
pub use queue::CLOCK_ERROR_SECONDS;
pub use releases::ReleaseSearch;
pub use renames::{RENAME_LIMIT, Similar, find_renames, renamed_from};
pub use similarity::{FULL_SCORE, Signature, checksum};
pub use versions::{Texts, file_in, file_in_parent, lines_of};
