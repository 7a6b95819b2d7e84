//! Projects on GitLab, GitHub, Gitea and any git server, as a [`Source`](repo_reader_source::Source).
//!
//! `forge` reads a project through its forge's API and `git` over git's protocol. `choice` decides which.
//!
//! `Forges` speaks wasi:http, so it exists only in WebAssembly builds. [`Settings`] and [`Routed`]
//! build anywhere: a native host reads the same variables to learn which origins to allow.

#![deny(missing_docs)]

// Unit tests run natively, over the scripted wasi:http that the fuzz targets use.
#[cfg(test)]
extern crate scripted_wasi as wasip2;

#[cfg(any(target_arch = "wasm32", fuzzing, test))]
mod choice;
#[cfg(any(target_arch = "wasm32", fuzzing, test))]
mod forge;
#[cfg(any(target_arch = "wasm32", fuzzing, test))]
mod git;
#[cfg(any(target_arch = "wasm32", fuzzing, test))]
mod locate;
#[cfg(any(target_arch = "wasm32", fuzzing, test))]
mod lock;
#[cfg(any(target_arch = "wasm32", fuzzing, test))]
mod net;
#[cfg(any(target_arch = "wasm32", fuzzing, test))]
mod object_id;
#[cfg(any(target_arch = "wasm32", fuzzing, test))]
mod project;
mod routed;
mod settings;
#[cfg(any(target_arch = "wasm32", fuzzing, test))]
mod source;

#[cfg(any(target_arch = "wasm32", fuzzing, test))]
pub use git::ObjectCache;
pub use routed::Routed;
pub use settings::{Address, Forge, Kind, Origin, Settings};
#[cfg(any(target_arch = "wasm32", fuzzing, test))]
pub use source::Forges;
