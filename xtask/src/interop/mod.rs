//! Checks with stock tools that are too slow or too scarce to install for every test run.

mod agents;
mod cargo_component;
mod deno;
mod forges;
mod sample;
mod wasmtime_run;
mod wasmtime_serve;
mod wassette;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, ensure};

use crate::build::build_all;
use crate::programs::on_path;
use crate::workspace::target_dir;

struct Check {
    name: &'static str,
    program: &'static str,
    /// Takes the program and an empty directory, and says what it saw.
    run: fn(&Path, &Path) -> Result<String>,
}

const CHECKS: &[Check] = &[
    Check { name: "wasmtime-run", program: "wasmtime", run: wasmtime_run::check },
    Check { name: "wasmtime-serve", program: "wasmtime", run: wasmtime_serve::check },
    Check { name: "wassette", program: "wassette", run: wassette::check },
    Check { name: "deno", program: "deno", run: deno::check },
    Check { name: "cargo-component", program: "cargo-component", run: cargo_component::check },
    Check { name: "claude-code", program: "claude", run: agents::claude_code },
    Check { name: "codex", program: "codex", run: agents::codex },
    Check { name: "gemini", program: "gemini", run: agents::gemini },
    Check { name: "github-openapi", program: "npm", run: forges::github_openapi },
    Check { name: forges::JGIT, program: "java", run: forges::jgit },
    Check { name: forges::LIVE, program: "git", run: forges::live },
];

/// Runs the named checks, or all. Exits with 1 if one failed, else with 2 if one was not checked.
pub fn run(names: &[String]) -> Result<ExitCode> {
    let known: Vec<_> = CHECKS.iter().map(|check| check.name).collect();
    for name in names {
        ensure!(known.contains(&name.as_str()), "no check {name:?}; there are {}", known.join(", "));
    }
    build_all()?;
    let (mut failed, mut unchecked) = (false, false);
    for check in CHECKS.iter().filter(|check| names.is_empty() || names.iter().any(|name| name == check.name)) {
        let Some(program) = on_path(check.program) else {
            println!("NOT CHECKED  {}: {} is not on PATH", check.name, check.program);
            unchecked = true;
            continue;
        };
        if let Some(variable) = forges::unset_variable(check.name) {
            println!("NOT CHECKED  {}: {variable} is not set", check.name);
            unchecked = true;
            continue;
        }
        match (check.run)(&program, &empty_directory(check.name)?) {
            Ok(seen) => println!("passed       {}: {seen}", check.name),
            Err(error) => {
                println!("FAILED       {}: {error:#}", check.name);
                failed = true;
            }
        }
    }
    Ok(ExitCode::from(if failed { 1 } else { 2 * u8::from(unchecked) }))
}

fn empty_directory(name: &str) -> Result<PathBuf> {
    let directory = target_dir().join("interop").join(name);
    if directory.exists() {
        fs::remove_dir_all(&directory)?;
    }
    fs::create_dir_all(&directory)?;
    Ok(directory)
}
