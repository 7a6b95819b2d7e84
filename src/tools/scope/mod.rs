//! The entries that a tool covers: one ref, below some paths, by a glob, less exclusions.

mod entries;
mod notes;
mod roots;

pub use entries::{Entries, Step, Wanted};
pub use notes::ScopeNotes;
pub use roots::{GLOB, PATH, Scope, Selection, has_wildcard, no_such_path};
