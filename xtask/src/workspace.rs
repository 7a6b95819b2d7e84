//! Where things are, and how cargo is run.

use std::env;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

pub const WASM_TARGET: &str = "wasm32-unknown-unknown";

pub fn root() -> PathBuf {
    let package = env::var_os("CARGO_MANIFEST_DIR").unwrap_or_else(|| env!("CARGO_MANIFEST_DIR").into());
    Path::new(&package).parent().expect("xtask is inside the workspace").to_owned()
}

/// Cargo's target directory, wherever it was configured to be: this program is in its `release`.
pub fn target_dir() -> PathBuf {
    let program = env::current_exe().ok();
    program.and_then(|path| Some(path.parent()?.parent()?.to_owned())).unwrap_or_else(|| root().join("target"))
}

pub fn program() -> PathBuf {
    target_dir().join("release").join(format!("repo-reader{}", env::consts::EXE_SUFFIX))
}

/// Where the build scripts leave the components.
pub fn products_dir() -> PathBuf {
    target_dir().join("guest").join("products")
}

pub fn cargo(arguments: &[&str]) -> Command {
    let mut command = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    command.current_dir(root()).args(arguments).env("REPO_READER_BUILD_NPM", "1");
    // `cargo run` set these for xtask. Some build scripts watch them, and would run again.
    for (name, _) in env::vars_os() {
        if name.to_str().is_some_and(|name| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_")) {
            command.env_remove(name);
        }
    }
    command
}

pub fn run(command: &mut Command) -> Result<()> {
    let status = command.status().with_context(|| format!("starting {}", command.get_program().display()))?;
    let words: Vec<_> = command.get_args().map(|word| word.to_string_lossy()).collect();
    ensure!(status.success(), "`{} {}` failed", command.get_program().display(), words.join(" "));
    Ok(())
}

pub fn add_target(target: &str) -> Result<()> {
    let libraries = Command::new("rustc").args(["--print", "target-libdir", "--target", target]).output()?;
    if Path::new(String::from_utf8_lossy(&libraries.stdout).trim()).is_dir() {
        return Ok(());
    }
    run(Command::new("rustup").args(["target", "add", target]))
        .with_context(|| format!("install Rust's {target} target, then run this again"))
}

/// The standard output of a command that must succeed.
pub fn output_of(command: &mut Command) -> Result<String> {
    let output = command.stderr(Stdio::inherit()).output();
    let output = output.with_context(|| format!("starting {}", command.get_program().display()))?;
    ensure!(output.status.success(), "{} ended with {}", command.get_program().display(), output.status);
    Ok(String::from_utf8(output.stdout)?)
}
