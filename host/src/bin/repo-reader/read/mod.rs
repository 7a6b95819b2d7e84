//! `repo-reader read`: the tool's answer, laid out for a person.

use std::env;
use std::io::{self, BufWriter, Write};
use std::path::Path;
use std::process::ExitCode;

use anyhow::Result;
use clap::Args;
use serde_json::{Value, json};

use crate::call;
use crate::operator::Operator;
use crate::place::{self, Choice, Place};
use crate::terminal::{self, on_stdout};

const EXAMPLES: &str = "\
Examples:
  repo-reader read src/main.rs                   the first 100 lines
  repo-reader read src/main.rs:101-200           those lines
  repo-reader read build.log:-50                 the last 50
  repo-reader read --ref HEAD~2 a.rs b.rs:40     two files, two commits ago
  repo-reader read --find 'fn main' src/main.rs  from just above that text
  repo-reader read --format json README.md       what an agent would get";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// Files, from the current directory, or URLs of files on a configured forge
    #[arg(required = true, value_name = "PATH[:START[-END]]")]
    files: Vec<String>,

    #[command(flatten)]
    choice: Choice,

    /// The most lines of each file
    #[arg(short = 'n', long, value_name = "N")]
    max_lines: Option<u64>,

    /// Start just above the first line that holds this text
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    find: Option<String>,

    /// Start at this character of the first line
    #[arg(long, value_name = "N")]
    column: Option<u64>,

    /// Read as this encoding, such as windows-1252 [default: detected]
    #[arg(long, value_name = "LABEL")]
    encoding: Option<String>,
}

pub fn run(arguments: &Arguments, operator: &Operator) -> Result<ExitCode> {
    let place = Place::new(operator, &arguments.choice)?;
    let typed: Vec<_> = arguments.files.iter().map(|file| split_range(file)).collect();
    let entry = |&(path, line_start, line_end): &(&str, _, _)| {
        json!({
            "path": place.to_top(path), "ref": place.git_ref, "line_start": line_start, "line_end": line_end,
            "max_lines": arguments.max_lines, "find": arguments.find, "column_start": arguments.column,
            "encoding": arguments.encoding,
        })
    };
    let answer = place.call("read_repository_files", json!({ "files": typed.iter().map(entry).collect::<Vec<_>>() }));
    if operator.wants_raw_answer() {
        return call::print(&answer);
    }

    let parsed = place::parse(&answer)?;
    let mut out = BufWriter::new(io::stdout().lock());
    for (file, (path, ..)) in parsed["repository_files"].as_array().into_iter().flatten().zip(&typed) {
        if let Some(message) = file["error"]["message"].as_str() {
            terminal::complain(&format!("{}: {message}", terminal::name(path)));
            continue;
        }
        if typed.len() > 1 {
            let style = on_stdout(terminal::PATH);
            writeln!(out, "{style}==> {} <=={style:#}", terminal::name(path))?;
        }
        write_lines(&mut out, file)?;
        out.flush()?;
        remark_on(file, path, arguments);
    }
    Ok(call::exit_code(answer.outcome))
}

/// `a.rs:5`, `a.rs:5-9`, `a.rs:5-` to the end, and `a.rs:-9` for the last lines.
fn split_range(typed: &str) -> (&str, Option<i64>, Option<i64>) {
    let number = |digits: &str| {
        (!digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit()))
            .then(|| digits.parse().unwrap_or(i64::MAX))
    };
    let ranged = typed.rsplit_once(':').and_then(|(path, range)| match range.split_once('-') {
        None => Some((path, Some(number(range)?), None)),
        Some(("", last)) => Some((path, Some(-number(last)?), None)),
        Some((start, "")) => Some((path, Some(number(start)?), Some(-1))),
        Some((start, end)) => Some((path, Some(number(start)?), Some(number(end)?))),
    });
    // A file may really be called `12:30`.
    ranged.filter(|_| !Path::new(typed).exists()).unwrap_or((typed, None, None))
}

fn write_lines(out: &mut impl Write, file: &Value) -> io::Result<()> {
    let content = file["content"].as_str().unwrap_or_default();
    let [start, end] = ["start", "end"].map(|key| file["metadata"]["returned_lines"][key].as_u64().unwrap_or(0));
    // The core has counted lines that no LF accounts for, so this file's end at CR.
    let at_cr = (content.lines().count() as u64) <= end - start;
    let with_lf = if at_cr { &content.replace("\r\n", "\n").replace('\r', "\n") } else { content };
    let (width, style) = (end.to_string().len(), on_stdout(terminal::LINE_NUMBER));
    for (number, line) in (start..).zip(with_lf.split_inclusive('\n')) {
        let newline = if line.ends_with('\n') { "" } else { "\n" };
        write!(out, "{style}{number:>width$}{style:#}  {}{newline}", terminal::for_stdout(line))?;
    }
    Ok(())
}

fn remark_on(file: &Value, path: &str, arguments: &Arguments) {
    let metadata = &file["metadata"];
    if let Some(target) = metadata["symlink_target"].as_str() {
        terminal::remark(&format!("Read through a symlink, from {}.", terminal::name(target)));
    }
    if let Some(encoding) = metadata["encoding"].as_str() {
        terminal::remark(&format!("Read as {encoding}."));
    }
    if metadata["lossy"] == true {
        terminal::remark("Some bytes could not be decoded, and show as \u{FFFD}. --encoding reads them another way.");
    }
    if let Some(next) = place::next_fields(file) {
        let mut words = command_without_windows(arguments);
        if let Some(column) = next["column_start"].as_u64().filter(|&column| column > 1) {
            words.push(format!("--column={column}"));
        }
        let dot = if path.starts_with('-') { "./" } else { "" };
        words.push(format!("{dot}{path}:{}-{}", next["line_start"], next["line_end"]));
        let command: Vec<_> = words.iter().map(|word| terminal::shell_word(word)).collect();
        terminal::remark(&format!("{} lines in all. Next: repo-reader {}", metadata["total_lines"], command.join(" ")));
    }
}

/// The words that were typed, less those that chose the files and where to start in them.
fn command_without_windows(arguments: &Arguments) -> Vec<String> {
    let mut words = Vec::new();
    let mut typed = env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned());
    while let Some(word) = typed.next() {
        match word.split('=').next() {
            Some("--find" | "--column") if !word.contains('=') => drop(typed.next()),
            Some("--find" | "--column" | "--") => {}
            _ => words.push(word),
        }
    }
    for file in &arguments.files {
        // The same word may also be a flag's value, as in `main --ref main`.
        let places = || (1..words.len()).rev().filter(|&index| words[index] == *file);
        if let Some(index) = places().find(|&index| !words[index - 1].starts_with('-')).or_else(|| places().next()) {
            words.remove(index);
        }
    }
    words
}
