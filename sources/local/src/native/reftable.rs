//! Refs in reftable, which gix cannot read, by asking `git`.

use std::process::{Command, Stdio};

use repo_reader_source::Fault;

use crate::git::GitDirectory;

/// The output of a command that reads refs. These run no hook, and the settings keep them off the network.
pub fn ask_git(git: &GitDirectory, arguments: &[&str]) -> Result<String, Fault> {
    let mut command = Command::new("git");
    for (name, _) in std::env::vars_os().filter(|(name, _)| name.to_string_lossy().starts_with("GIT_")) {
        command.env_remove(name);
    }
    command.arg("--git-dir").arg(&git.path).args(["--no-pager", "-c", "core.fsmonitor=false"]);
    command.envs([("GIT_NO_LAZY_FETCH", "1"), ("GIT_OPTIONAL_LOCKS", "0"), ("GIT_ALLOW_PROTOCOL", "none")]);
    match command.args(arguments).stdin(Stdio::null()).output() {
        // 1 is a quiet "no such ref".
        Ok(output) if matches!(output.status.code(), Some(0 | 1)) => {
            Ok(String::from_utf8_lossy(&output.stdout).trim_end().to_owned())
        }
        _ => Err(Fault::unsupported(
            "This repository keeps its refs in reftable, which needs git 2.45 or later on PATH.",
        )),
    }
}
