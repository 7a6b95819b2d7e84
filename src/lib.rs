//! The repo-reader core: every rule about lines, text, budgets, exclusions and formats.
//!
//! It does no I/O of its own. Bytes come through [`repo_reader_source::Source`], which the
//! component fills from its `source` import and native tests fill from memory.
//!
//! Each of the `tools` parses its `request`, finds files through `repository` (refs, paths,
//! exclusions), turns them into lines with `text` or into definitions with `symbols`, and
//! gives its answer to `render`.

#![deny(missing_docs)]
// Features gate only the table of tools and the imports, so only the full component uses everything.
#![cfg_attr(not(all(target_arch = "wasm32", feature = "full")), allow(dead_code, unused_imports))]

#[cfg(target_arch = "wasm32")]
mod bindings;
mod cache;
#[cfg(target_arch = "wasm32")]
mod component;
mod error;
mod git;
mod near;
mod render;
mod repository;
mod request;
mod settings;
mod symbols;
mod text;
mod tools;

pub use settings::setting_names;
pub use tools::{Answer, Host, Outcome, call, describe, refuse};
