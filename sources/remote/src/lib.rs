//! Projects on GitLab, GitHub, Gitea and any git server, as a [`Source`](repo_reader_source::Source).
//!
//! `forge` reads a project through its forge's API and `git` over git's protocol. `choice` decides which.
//!
//! `Forges` speaks wasi:http, so it exists only in WebAssembly builds. [`Settings`] and [`Routed`]
//! build anywhere: a native host reads the same variables to learn which origins to allow.

#![deny(missing_docs)]

#[cfg(any(target_arch = "wasm32", fuzzing))]
mod choice;
#[cfg(any(target_arch = "wasm32", fuzzing))]
mod forge;
#[cfg(any(target_arch = "wasm32", fuzzing))]
mod git;
#[cfg(any(target_arch = "wasm32", fuzzing))]
mod locate;
#[cfg(any(target_arch = "wasm32", fuzzing))]
mod lock;
#[cfg(any(target_arch = "wasm32", fuzzing))]
mod net;
#[cfg(any(target_arch = "wasm32", fuzzing))]
mod object_id;
#[cfg(any(target_arch = "wasm32", fuzzing))]
mod project;
mod routed;
mod settings;
#[cfg(any(target_arch = "wasm32", fuzzing))]
mod source;

#[cfg(any(target_arch = "wasm32", fuzzing))]
pub use git::ObjectCache;
pub use routed::Routed;
pub use settings::{Address, Forge, Kind, Origin, Settings};
#[cfg(any(target_arch = "wasm32", fuzzing))]
pub use source::Forges;
