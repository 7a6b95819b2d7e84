//! The entries that a tool covers: one ref, below some paths, by a glob, less exclusions.
//!
//! `roots` turns a request into a [`Scope`], `entries` walks it, and `scan` hands the entries to a tool.

mod entries;
mod notes;
mod roots;
mod scan;

pub use entries::Wanted;
pub use roots::{GLOB, PATH, Scope, Selection, has_wildcard, no_such_path};
pub use scan::{Scan, Scanned, Visit, Visitor, needles};
