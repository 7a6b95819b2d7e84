//! Runs the repo-reader component under wasmtime.
//!
//! A [`Reader`] is the sandboxed core. It reads through any [`Source`](source::Source):
//! [`LocalRoots`] for git repositories and directories, or one of your own.
//!
//! ```
//! use std::sync::Arc;
//! use repo_reader::{Options, Reader, source::MemorySource};
//!
//! let reader = Reader::new(Options::default())?;
//! let source = Arc::new(MemorySource::default().with_file("a.txt", "hello\n"));
//! let answer = reader.call(source, "read_repository_files", br#"{"files":["a.txt"]}"#, &reader.deadline());
//! assert!(answer.text.contains(r#""content":"hello\n""#));
//! # anyhow::Ok(())
//! ```

#![cfg(not(target_family = "wasm"))]
#![deny(missing_docs)]

mod admission;
mod deadline;
mod forge;
mod sandbox;
mod service;

pub use deadline::Deadline;
pub use forge::{ForgeOptions, Forges, Progress};
pub use repo_reader_local::LocalRoots;
pub use repo_reader_source as source;
pub use repo_reader_source::{Answer, Credentials, Outcome};
pub use sandbox::{Options, Reader, embedding, engine, preload};
pub use service::Service;
