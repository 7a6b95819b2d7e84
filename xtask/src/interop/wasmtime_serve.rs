//! The edge component under stock `wasmtime serve`, in front of a real Gitea.

use std::path::Path;

use anyhow::{Result, ensure};

use crate::javascript;
use crate::test::GITEA;
use crate::workspace::{cargo, output_of};

pub fn check(wasmtime: &Path, _scratch: &Path) -> Result<String> {
    let mut tests = cargo(&["test", "--release", "--locked", "--test", "edge", "--"]);
    tests.args(["--ignored", "--nocapture", "wasmtime_serve"]);
    javascript::prepare_tests(&mut tests)?;
    let output =
        output_of(tests.env("TEST_WASMTIME", wasmtime).env("REPO_READER_TEST_GITEA", GITEA.find_or_install()?))?;
    ensure!(output.contains(" 1 passed"), "the test did not run:\n{output}");
    Ok("the routes, the conformance table and the official MCP client".to_owned())
}
