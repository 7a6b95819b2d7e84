//! The npm package. It is made from the components, so build those first.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::Result;

use crate::javascript::{node, npm};
use crate::programs::Program;
use crate::workspace::{WASM_TARGET, products_dir, root, run, target_dir};

/// The oldest Node that the package runs on.
pub const OLD_NODE: Program = Program { name: "node", major: 20, conda_package: "nodejs=20" };

/// The tests that import the package by its name.
const USER_TESTS: &[&str] = &["async.test.js", "directory.test.js", "reader.test.js", "table.js", "without-jspi.js"];

/// Builds the tarball, and gives its path.
pub fn pack() -> Result<PathBuf> {
    let directory = target_dir().join("npm");
    let stage = directory.join("package");
    run(node()?.arg(root().join("facades/npm/build.js")).arg(products_dir()).arg(&stage))?;
    crate::licences::write_into(&stage, &[WASM_TARGET])?;
    run(npm()?
        .current_dir(&stage)
        .args(["pack", "--loglevel=warn", "--pack-destination", ".."])
        .stdout(Stdio::null()))?;
    Ok(tarball())
}

fn tarball() -> PathBuf {
    target_dir().join(format!("npm/repo-reader-{}.tgz", env!("CARGO_PKG_VERSION")))
}

/// Makes `project` the example Worker, with the tarball installed and the package's tests beside it.
pub fn install_as_a_user(project: &Path) -> Result<()> {
    let tarball = pack()?;
    if project.exists() {
        fs::remove_dir_all(project)?;
    }
    fs::create_dir_all(project.join("test"))?;
    for name in ["package.json", "worker.js", "wrangler.toml"] {
        fs::copy(root().join("examples/worker").join(name), project.join(name))?;
    }
    for name in USER_TESTS {
        fs::copy(root().join("facades/npm/test").join(name), project.join("test").join(name))?;
    }
    run(npm()?
        .current_dir(project)
        .args(["install", "--offline", "--no-audit", "--no-fund", "--loglevel=warn"])
        .arg(tarball))
}

/// Tells the tests where the installed package is.
pub fn prepare_tests(tests: &mut Command) -> Result<()> {
    let project = target_dir().join("npm/project");
    install_as_a_user(&project)?;
    tests
        .env("TEST_NPM_PROJECT", project)
        .env("TEST_NPM_TARBALL", tarball())
        .env("TEST_OLD_NODE", OLD_NODE.find_or_install()?);
    Ok(())
}
