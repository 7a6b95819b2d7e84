//! Git's data model, over any [`ObjectStore`].

mod config;
mod directory;
mod store;

pub use config::Config;
pub use directory::{GitDirectory, does_not_open};
pub use store::{ObjectStore, cause, damaged};
