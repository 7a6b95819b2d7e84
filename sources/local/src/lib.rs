//! Working trees and git repositories on this machine, as a [`Source`](repo_reader_source::Source).

#![deny(missing_docs)]

pub mod fs;
pub mod git;
#[cfg(not(target_family = "wasm"))]
mod native;
#[cfg(target_family = "wasm")]
mod wasi;

#[cfg(not(target_family = "wasm"))]
pub use native::LocalRoots;
#[cfg(target_family = "wasm")]
pub use wasi::Grants;
