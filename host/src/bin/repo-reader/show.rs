//! `repo-reader show`: `diff` of one commit, or `read` of a whole file, written as for git.

use std::process::ExitCode;

use anyhow::Result;
use clap::{Arg, ArgMatches, Command, FromArgMatches};

use crate::git_commands::diff;
use crate::operator::Operator;
use crate::place::Choice;
use crate::read;

const EXAMPLES: &str = "\
Examples:
  repo-reader show                     the last commit
  repo-reader show --stat v1.0 -- src
  repo-reader show v1.0:README.md      that file, whole";

/// Turns the command line of `diff` into that of `show`, whose first word is what `--ref` is there.
pub fn adapt(diff: Command) -> Command {
    let first_word =
        Arg::new("git_ref").value_name("REF[:PATH]").default_value("HEAD").help("A commit, or a file in one");
    diff.mut_arg("git_ref", |_| first_word.index(1))
        .mut_arg("words", |words| words.index(2).value_name("PATH").help("Only these directories or files"))
        .mut_arg("paths", |paths| paths.index(3))
        .after_help(EXAMPLES)
}

pub fn run(arguments: &diff::Arguments, matches: &ArgMatches, operator: &Operator) -> Result<ExitCode> {
    let mut choice = Choice::from_arg_matches(matches)?;
    // A ref such as `:index` starts with a colon.
    match choice.git_ref.take().filter(|word| word.rfind(':').is_some_and(|colon| colon > 0)) {
        Some(file) => read::run(&read::Arguments::whole(&file, choice), operator),
        None => diff::run(arguments, operator),
    }
}
