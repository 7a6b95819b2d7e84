//! The `repo-reader` program.

#![cfg_attr(target_family = "wasm", no_main)]
#![cfg(not(target_family = "wasm"))]

mod call;
mod flags;
mod forges;
mod git_commands;
mod list;
mod mcp;
mod operator;
mod outline;
mod place;
mod read;
mod search;
mod show;
mod terminal;
mod wording;

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Result;
use clap::{ArgMatches, CommandFactory, FromArgMatches, Parser, Subcommand};

use operator::Operator;

const EXAMPLES: &str = "\
Examples:
  repo-reader read src/main.rs:101-200
  repo-reader read --ref v1.0 README.md Cargo.toml
  repo-reader read --symbol parse_config --ref v1.0
  repo-reader search 'fn main' src
  echo '{\"files\": [\"README.md\"]}' | repo-reader call read_repository_files

Exit status: 0 all served, 1 some entry failed, 2 request refused.";

/// Reads windows of repository files, at any git ref, without flooding an agent's context.
#[derive(Parser)]
#[command(name = "repo-reader", version, after_help = EXAMPLES)]
struct Program {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Show files with numbered lines
    Read(read::Arguments),
    /// List a directory, or the files that match a glob
    List(list::Arguments),
    /// Find the code that answers a question, the uses of a definition, or the lines that hold a text
    Search(search::Arguments),
    /// As search, but as git grep takes it: a basic regular expression, then perhaps a ref
    Grep(search::Arguments),
    /// Show the functions, classes and other definitions of files, with their lines
    Outline(outline::Arguments),
    /// Show what changed: between two refs, in one commit, or since the last
    Diff(git_commands::diff::Arguments),
    /// Show one commit, or a whole file as it was
    Show(git_commands::diff::Arguments),
    /// Show commits, newest first
    Log(git_commands::log::Arguments),
    /// Show which commit last changed each line of a file
    Blame(git_commands::blame::Arguments),
    /// List branches and tags, newest first
    Refs(git_commands::refs::Arguments),
    /// Run a tool on a JSON request from standard input
    Call(call::Arguments),
    /// Serve the tools to an agent over MCP
    Mcp(mcp::Arguments),
    /// Print the tool definitions, for direct function calling
    Schema {
        /// Whose form of tool definition
        #[arg(long, default_value = "mcp", value_parser = ["mcp", "openai", "anthropic", "gemini", "full"])]
        dialect: String,
    },
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
}

fn main() -> ExitCode {
    repo_reader::preload();
    match forges::attach_urls(std::env::args_os()).and_then(|words| run(&program().get_matches_from(words))) {
        Ok(status) => status,
        Err(error) if error.downcast_ref::<io::Error>().is_some_and(|io| io.kind() == io::ErrorKind::BrokenPipe) => {
            ExitCode::SUCCESS
        }
        Err(error) => {
            terminal::complain(&format!("{error:#}"));
            ExitCode::from(2)
        }
    }
}

fn program() -> clap::Command {
    flags::add_to(Program::command().mut_subcommand("show", show::adapt).mut_subcommand("grep", search::grep::adapt))
}

fn run(matches: &ArgMatches) -> Result<ExitCode> {
    let command = Program::from_arg_matches(matches)?.command;
    let is_server = matches!(command, Command::Mcp(_));
    let operator = Operator { values: flags::values(matches)?, named_roots: flags::roots(matches), is_server };
    match command {
        Command::Read(arguments) => read::run(&arguments, &operator),
        Command::List(arguments) => list::run(&arguments, &operator),
        Command::Search(arguments) => search::run(arguments, &operator),
        Command::Grep(arguments) => search::grep::run(arguments, &operator),
        Command::Outline(arguments) => outline::run(&arguments, &operator),
        Command::Diff(arguments) => git_commands::diff::run(&arguments, &operator),
        Command::Show(arguments) => {
            show::run(&arguments, matches.subcommand().map_or(matches, |(_, own)| own), &operator)
        }
        Command::Log(arguments) => git_commands::log::run(arguments, &operator),
        Command::Blame(arguments) => git_commands::blame::run(&arguments, &operator),
        Command::Refs(arguments) => git_commands::refs::run(&arguments, &operator),
        Command::Call(arguments) => call::run(&arguments, &operator),
        Command::Mcp(_) => mcp::run(&operator),
        Command::Schema { dialect } => {
            writeln!(io::stdout(), "{}", operator.definitions(&dialect)?)?;
            Ok(ExitCode::SUCCESS)
        }
        Command::Completions { shell } => {
            // Into memory first, because the generator panics on a closed pipe.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut program(), "repo-reader", &mut script);
            io::stdout().write_all(&script)?;
            Ok(ExitCode::SUCCESS)
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    /// Clap checks this itself only with debug assertions, which the tests' profile lacks.
    #[test]
    fn no_command_has_a_flag_twice_or_its_words_after_its_paths() {
        let mut program = super::program();
        program.build();
        for command in program.get_subcommands() {
            let (name, mut shorts, mut longs) = (command.get_name(), HashSet::new(), HashSet::new());
            for argument in command.get_arguments() {
                assert!(argument.get_short().is_none_or(|short| shorts.insert(short)), "{name} {argument}");
                assert!(argument.get_long().is_none_or(|long| longs.insert(long)), "{name} {argument}");
            }
            let last = command.get_positionals().last();
            assert!(command.get_positionals().all(|word| !word.is_last_set() || Some(word) == last), "{name}");
        }
    }
}
