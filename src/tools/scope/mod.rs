//! The entries that a tool covers: one ref, below some paths, by a glob, less exclusions.

mod entries;
mod notes;
mod roots;
mod scout;

pub use entries::{Entries, Step, Wanted};
pub use notes::ScopeNotes;
pub use roots::{GLOB, PATH, Scope, Selection, has_wildcard, no_such_path};
pub use scout::{Open, SCOUT_SETTING, as_scout, divert_scout};
