//! Runs that take too long for the tests.

use anyhow::Result;

use crate::build::build_all;
use crate::test::GITEA;
use crate::workspace::{cargo, run};

pub fn soak(arguments: &[String]) -> Result<()> {
    build_all()?;
    run(cargo(&["run", "--release", "--locked", "--example", "soak", "--"]).args(arguments))
}

pub fn load(arguments: &[String]) -> Result<()> {
    build_all()?;
    let mut command = cargo(&["run", "--release", "--locked", "--example", "edge-load", "--"]);
    run(command.args(arguments).env("REPO_READER_TEST_GITEA", GITEA.find_or_install()?))
}
