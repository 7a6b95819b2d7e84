//! The npm package's own tests, under Deno.

use std::path::Path;
use std::process::Command;

use anyhow::Result;

use crate::npm;
use crate::workspace::output_of;

pub fn check(deno: &Path, scratch: &Path) -> Result<String> {
    npm::install_as_a_user(scratch)?;
    let mut command = Command::new(deno);
    command.current_dir(scratch).envs([("DENO_NO_UPDATE_CHECK", "1"), ("NO_COLOR", "1")]);
    command.args(["test", "--no-check", "--allow-read", "--allow-env", "--allow-net=127.0.0.1"]);
    // The tests of directorySource make their own repositories.
    command.args(["--allow-write", "--allow-run=git,mkfifo", "test/"]);
    let printed = output_of(&mut command)?;
    let version = output_of(Command::new(deno).arg("-V"))?;
    Ok(format!("{}: {}", version.trim(), printed.trim().lines().last().unwrap_or_default()))
}
