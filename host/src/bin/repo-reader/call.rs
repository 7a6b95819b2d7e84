//! `repo-reader call`: a request in, the answer out.

use std::io::{self, IsTerminal, Read, Write};
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::Args;
use repo_reader::{Answer, Credentials, Outcome};

use crate::operator::Operator;
use crate::terminal;

#[derive(Args)]
#[command(after_help = "Example:\n  repo-reader call read_repository_files < request.json")]
pub struct Arguments {
    /// The tool's name; `repo-reader schema` shows them all
    tool: String,
}

pub fn run(arguments: &Arguments, operator: &Operator) -> Result<ExitCode> {
    let service = operator.service()?;
    if io::stdin().is_terminal() {
        terminal::complain("type a JSON request, then end the input (Ctrl-D)");
    }
    let mut request = Vec::new();
    io::stdin().take(operator.request_cap()).read_to_end(&mut request).context("reading the request")?;
    print(&service.call(&arguments.tool, &request, &Credentials::Operator, &service.reader().deadline()))
}

/// Prints an answer as the tool rendered it.
pub fn print(answer: &Answer) -> Result<ExitCode> {
    let mut text = terminal::for_stdout(&answer.text).into_owned();
    text.push('\n');
    io::stdout().write_all(text.as_bytes())?;
    Ok(exit_code(answer.outcome))
}

pub fn exit_code(outcome: Outcome) -> ExitCode {
    ExitCode::from(match outcome {
        Outcome::Served => 0,
        Outcome::Partial | Outcome::Failed => 1,
        Outcome::Refused => 2,
    })
}
