//! `repo-reader grep`: `search`, written as for git.

use std::env;
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::{Arg, ArgAction, Command};

use super::Arguments;
use crate::operator::Operator;
use crate::place::Selection;

const EXAMPLES: &str = r"Examples:
  repo-reader grep 'todo\|fixme'
  repo-reader grep -w save v1.0 -- '*.py'

Exit status: 0 something matched, 1 nothing did, 2 an error or a file that could not be searched.";

/// Turns the command line of `search` into that of `grep`, where `-r` means what is done anyway.
pub fn adapt(search: Command) -> Command {
    search
        .mut_arg("pattern", |pattern| pattern.index(1).help("A basic regular expression, unless -E or -F is given"))
        .mut_arg("paths", |paths| paths.index(2).value_name("REF|PATH").help("A ref, then paths. After --, only paths"))
        .mut_arg("git_ref", |git_ref| git_ref.short(None))
        .arg(Arg::new("recursive").short('r').hide(true).action(ArgAction::SetTrue))
        .after_help(EXAMPLES)
}

pub fn run(mut arguments: Arguments, operator: &Operator) -> Result<ExitCode> {
    let is_basic = !arguments.regex && !arguments.fixed_strings;
    let is_pattern = arguments.query.is_none() && arguments.symbol.is_none();
    if is_pattern {
        arguments.shift_words();
    }
    if let Some(pattern) = arguments.pattern.as_mut().filter(|_| is_pattern && is_basic) {
        (*pattern, arguments.regex) = (from_basic_syntax(pattern), true);
    }
    let Selection { paths, choice, glob } = &mut arguments.selection;
    let after_dashes = env::args_os().skip_while(|word| word != "--").skip(1).count();
    let has_wildcard = |word: &str| word.contains(['*', '?']) && !exists(word);
    let is_ref =
        |word: &String| paths.len() > after_dashes && (after_dashes > 0 || !(exists(word) || has_wildcard(word)));
    let git_ref = (is_pattern && choice.is_default() && paths.first().is_some_and(is_ref)).then(|| paths.remove(0));
    // Git would add up the two kinds, and the tool takes only what is in both.
    if paths.iter().all(|path| has_wildcard(path)) {
        glob.append(paths);
    }
    let Some(git_ref) = git_ref else { return super::run(arguments, operator) };
    choice.git_ref = Some(git_ref.clone());
    super::run(arguments, operator).with_context(|| format!("with '{git_ref}' as the ref"))
}

fn exists(path: &str) -> bool {
    Path::new(path).symlink_metadata().is_ok()
}

/// In grep's basic syntax these characters are operators only after a backslash, and `*` is none at the start.
fn from_basic_syntax(pattern: &str) -> String {
    let (mut regex, mut characters) = (String::new(), pattern.chars().peekable());
    let is_swapped = |character: &char| "|(){}+?".contains(*character);
    while let Some(character) = characters.next() {
        match character {
            '\\' if let Some(operator) = characters.next_if(is_swapped) => regex.push(operator),
            '\\' => regex.extend([character].into_iter().chain(characters.next())),
            // A backslash would not do, since the tool takes `\|` for a habit from grep, and says so.
            _ if is_swapped(&character) || (character == '*' && regex.is_empty()) => {
                regex += &format!(r"\x{:02X}", u32::from(character));
            }
            _ => regex.push(character),
        }
    }
    regex
}
