//! A forge's REST API as a source.
//!
//! Each layer imports only those before it: `routes` and `api` make requests; `listing`, `trees`,
//! `refs` and `blob` fetch one kind of thing each; `repository` holds them for one project; `open`,
//! `probe`, `walk` and `sweep` serve the core from it; and `snapshot` puts the source traits on top.
//! A project that is read over git's protocol needs only `supplement`.

mod api;
mod archive;
mod blob;
mod content;
mod duo;
mod lfs;
mod listing;
mod open;
mod probe;
mod refs;
mod repository;
mod routes;
mod snapshot;
mod supplement;
mod sweep;
#[cfg(test)]
mod tests;
mod tree_cache;
mod trees;
mod walk;

pub use api::Api;
pub use repository::Repository;
pub use supplement::Supplement;
