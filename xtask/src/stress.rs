//! Runs that take too long for the tests.

use anyhow::Result;

use crate::workspace::{build_all, cargo, run};

pub fn soak(arguments: &[String]) -> Result<()> {
    build_all()?;
    run(cargo(&["run", "--release", "--locked", "--example", "soak", "--"]).args(arguments))
}
