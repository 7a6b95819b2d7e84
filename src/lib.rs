//! The repo-reader core: every rule about lines, text, budgets, exclusions and formats.
//!
//! It does no I/O of its own. Bytes come through [`repo_reader_source::Source`], which the
//! component fills from its `source` import and native tests fill from memory.
//!
//! A read goes `request` → `repository` (refs, paths, exclusions) → `text` (decoding, lines)
//! → `read` (windows, budget, hints) → `render`.

#![deny(missing_docs)]

#[cfg(target_arch = "wasm32")]
mod component;
mod error;
mod near;
mod order;
mod render;
mod repository;
mod request;
mod settings;
mod text;
mod tools;

pub use settings::setting_names;
pub use tools::definitions::describe;
pub use tools::{Answer, Host, Outcome, call, refuse};
