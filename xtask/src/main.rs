//! Project chores. Run them as `cargo xtask COMMAND`.

mod archive;
mod bench;
mod build;
mod clang;
mod dist;
mod interop;
mod javascript;
mod licences;
mod npm;
mod programs;
mod stress;
mod test;
mod workspace;

use std::env;
use std::process::ExitCode;

use anyhow::{Result, bail};

const USAGE: &str = "\
cargo xtask COMMAND

  run ARGS...     build repo-reader and run it
  test [ARGS...]  run the tests; ARGS go to cargo test
  lint            run rustfmt, clippy and the JavaScript checks
  soak [CALLS]    call the MCP server while its repository is churned
  load [SECONDS]  call the edge component from 64 callers at once
  dist            build every product into dist/
  interop [NAME]  check the products with stock tools from PATH
  bench [PART]    measure beside the peers; docs/performance.md names the parts";

fn main() -> ExitCode {
    let arguments: Vec<String> = env::args().skip(1).collect();
    run(&arguments).unwrap_or_else(|error| {
        eprintln!("xtask: {error:#}");
        ExitCode::FAILURE
    })
}

fn run(arguments: &[String]) -> Result<ExitCode> {
    let Some((command, rest)) = arguments.split_first() else { bail!("{USAGE}") };
    match command.as_str() {
        "run" => return build::run_program(rest),
        "interop" => return interop::run(rest),
        "test" => test::test(rest)?,
        "lint" => test::lint()?,
        "soak" => stress::soak(rest)?,
        "load" => stress::load(rest)?,
        "dist" => dist::build()?,
        "bench" => bench::bench(rest)?,
        _ => bail!("no command {command:?}\n\n{USAGE}"),
    }
    Ok(ExitCode::SUCCESS)
}
