//! `cargo component build` gives a bare core that reads.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::Result;

use crate::javascript::node;
use crate::workspace::{WASM_TARGET, cargo, output_of, root, run, target_dir};

pub fn check(cargo_component: &Path, _scratch: &Path) -> Result<String> {
    let target = target_dir().join("cargo-component");
    run(cargo(&["component", "build", "--target", WASM_TARGET]).env("CARGO_TARGET_DIR", &target))?;
    // It leaves bindings that nothing uses among the core's sources.
    fs::remove_file(root().join("src/bindings.rs"))?;
    let core = target.join(WASM_TARGET).join("debug/repo_reader_core.wasm");
    run(node()?.arg(root().join("facades/npm/test/bare-core.js")).arg(&core))?;
    let version = output_of(Command::new(cargo_component).arg("--version"))?;
    Ok(format!("{} built a core of {} bytes, which read a file", version.trim(), fs::metadata(core)?.len()))
}
