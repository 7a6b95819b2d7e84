//! Git's data model, over any [`ObjectStore`], and the files in a git directory.

mod blob;
mod config;
mod directory;
pub(crate) mod history;
pub(crate) mod index;
pub mod index_file;
pub(crate) mod lfs;
pub mod paged;
mod repository;
pub mod revision;
mod snapshot;
mod spool;
mod store;

pub use config::Config;
pub use directory::{GitDirectory, does_not_open, unreadable_ref};
pub use history::{CommittedHistory, from_api, to_api};
pub use paged::PagedStore;
pub use repository::Repository;
pub use snapshot::CommitSnapshot;
pub use spool::Spools;
#[cfg(not(target_family = "wasm"))]
pub(crate) use store::after_replacement;
pub use store::{ObjectStore, cause, damaged};
