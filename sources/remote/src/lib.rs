//! GitLab, GitHub and Gitea projects as a [`Source`](repo_reader_source::Source).
//!
//! `Forges` speaks wasi:http, so it exists only in WebAssembly builds. [`Settings`] and [`Routed`]
//! build anywhere: a native host reads the same variables to learn which origins to allow.

#![deny(missing_docs)]

#[cfg(any(target_arch = "wasm32", fuzzing))]
mod forge;
#[cfg(any(target_arch = "wasm32", fuzzing))]
mod lock;
#[cfg(any(target_arch = "wasm32", fuzzing))]
mod net;
#[cfg(any(target_arch = "wasm32", fuzzing))]
mod object_id;
mod routed;
mod settings;

#[cfg(any(target_arch = "wasm32", fuzzing))]
pub use forge::Forges;
pub use routed::Routed;
pub use settings::{Address, Forge, Kind, Origin, Settings};
