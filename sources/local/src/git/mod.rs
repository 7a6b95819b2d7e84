//! Git's data model, over any [`ObjectStore`], and the files in a git directory.

mod blob;
mod config;
mod config_files;
mod directory;
pub(crate) mod history;
pub(crate) mod index;
pub mod index_file;
pub(crate) mod lfs;
mod listing;
pub mod paged;
mod refs;
mod repository;
pub mod revision;
mod snapshot;
mod spool;
mod store;

pub use config::Config;
pub use directory::{GitDirectory, does_not_open};
pub use history::{CommittedHistory, from_api, to_api};
pub use paged::PagedStore;
pub use refs::{Refs, Replacements};
pub use repository::Repository;
pub use snapshot::CommitSnapshot;
pub use spool::Spools;
pub use store::{ObjectStore, cause, damaged};
