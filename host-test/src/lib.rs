//! What the tests share: the built products, and real repositories to read with them.

#![cfg(not(target_family = "wasm"))]

pub mod bare;
pub mod edge;
#[cfg(unix)]
pub mod gitea;
pub mod loopback_forge;
pub mod plugin;
pub mod served;

use std::path::{Path, PathBuf};

pub use repo_reader_fixtures::{conformance, pack, repository};
use wasmtime::component::Component;

/// The `repo-reader` program. `cargo xtask test` builds it before any test runs.
pub fn program() -> PathBuf {
    // The products are in <profile>/build/<package>/out.
    let profile_dir = Path::new(repo_reader_products::DIRECTORY).ancestors().nth(3).expect("a target directory");
    profile_dir.join(format!("repo-reader{}", std::env::consts::EXE_SUFFIX))
}

/// A built component, by its name in `dist/`.
pub fn product(file_name: &str) -> PathBuf {
    Path::new(repo_reader_products::DIRECTORY).join(file_name)
}

/// The machine code of `core`, `plugin` or `edge`.
fn precompiled(name: &str) -> Component {
    // SAFETY: the build made it with this same version of wasmtime, and nothing writes to it now.
    unsafe { Component::deserialize_file(repo_reader::engine(), product(&format!("{name}.cwasm"))) }.unwrap()
}
