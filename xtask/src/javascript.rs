//! Node, and the tools in the top-level `package.json`.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;
use std::{env, fs};

use anyhow::{Context, Result};

use crate::programs::Program;
use crate::workspace::{root, run};

/// New enough for the MCP conformance suite, and for JSPI without a flag.
const NODE: Program = Program { name: "node", major: 26, conda_package: "nodejs=26" };

/// Node, once the tools are installed.
pub fn node() -> Result<Command> {
    install_tools()?;
    Ok(Command::new(node_path()?))
}

/// The npm that came with that Node.
pub fn npm() -> Result<Command> {
    let directory = node_path()?.parent().context("Node is in a directory")?;
    let inherited = env::var_os("PATH").unwrap_or_default();
    let mut command = Command::new(if cfg!(windows) { "npm.cmd" } else { "npm" });
    command.env("PATH", env::join_paths([directory.to_owned()].into_iter().chain(env::split_paths(&inherited)))?);
    Ok(command)
}

/// Tells the tests where Node is.
pub fn prepare_tests(tests: &mut Command) -> Result<()> {
    install_tools()?;
    tests.env("TEST_NODE", node_path()?);
    Ok(())
}

pub fn lint() -> Result<()> {
    run(node()?.current_dir(root()).args(["node_modules/eslint/bin/eslint.js", "--max-warnings=0"]))?;
    run(node()?.current_dir(root()).arg("node_modules/typescript/bin/tsc"))
}

fn node_path() -> Result<&'static Path> {
    static FOUND: OnceLock<PathBuf> = OnceLock::new();
    if let Some(path) = FOUND.get() {
        return Ok(path);
    }
    let path = NODE.find_or_install()?;
    Ok(FOUND.get_or_init(|| path))
}

/// Runs `npm ci`, unless this lock file is the one that was last installed.
fn install_tools() -> Result<()> {
    let lock = fs::read(root().join("package-lock.json"))?;
    let installed = root().join("node_modules/.installed-lock.json");
    if fs::read(&installed).is_ok_and(|installed| installed == lock) {
        return Ok(());
    }
    run(npm()?.current_dir(root()).args(["ci", "--no-audit", "--no-fund", "--loglevel=error"]))?;
    Ok(fs::write(installed, lock)?)
}
