//! Git's data model, over any [`ObjectStore`], and the files in a git directory.
//!
//! A store only finds objects and refs. [`Repository`] parses them, [`CommitSnapshot`] and
//! [`CommittedHistory`] serve them as a source does, and [`walk`] goes through any tree in git's order.

mod blob;
pub mod clock;
mod committed;
mod config;
pub mod counter;
mod directory;
pub mod index;
pub mod index_file;
pub mod lfs;
pub mod limits;
mod listing;
mod operation;
pub mod paged;
mod refs;
mod repository;
pub mod revision;
mod snapshot;
mod spool;
mod store;
pub mod subtree;
pub mod walk;

pub use committed::{CommittedHistory, from_api, to_api};
pub use config::Config;
pub use directory::{GitDirectory, does_not_open};
pub use operation::operation_under_way;
pub use paged::PagedStore;
pub use refs::{Refs, Replacements};
pub use repository::Repository;
pub use snapshot::CommitSnapshot;
pub use spool::Spools;
pub use store::{ObjectStore, cause, damaged};
