//! What the tests share: the built products, and real repositories to read with them.

#![cfg(not(target_family = "wasm"))]

pub mod bare;
pub mod conformance;
pub mod edge;
#[cfg(unix)]
pub mod gitea;
pub mod loopback_forge;
pub mod plugin;
pub mod repository;
pub mod served;

use std::path::{Path, PathBuf};

/// The `repo-reader` program. `cargo xtask test` builds it before any test runs.
pub fn program() -> PathBuf {
    let profile_dir = Path::new(env!("OUT_DIR")).ancestors().nth(3).expect("OUT_DIR is in the target directory");
    profile_dir.join(format!("repo-reader{}", std::env::consts::EXE_SUFFIX))
}
