//! Builds the products, after setting up what their build scripts need.

use std::process::{Command, ExitCode};

use anyhow::Result;

use crate::clang;
use crate::workspace::{WASM_TARGET, add_target, cargo, program, run};

/// Builds the program and every component.
pub fn build_all() -> Result<()> {
    add_target(WASM_TARGET)?;
    clang::find_or_install()?;
    run(&mut cargo(&["build", "--release", "--locked"]))
}

pub fn build_program() -> Result<()> {
    run(&mut cargo(&["build", "--release", "--locked", "--bin", "repo-reader"]))
}

pub fn run_program(arguments: &[String]) -> Result<ExitCode> {
    add_target(WASM_TARGET)?;
    if let Err(error) = clang::find_or_install() {
        eprintln!("xtask: building without symbols: {error:#}");
    }
    build_program()?;
    let status = Command::new(program()).args(arguments).status()?;
    Ok(status.code().and_then(|code| u8::try_from(code).ok()).map_or(ExitCode::FAILURE, ExitCode::from))
}
