//! `repo-reader search`, with the look and exit codes of `git grep -n`.

use std::io::{self, BufWriter, Write};
use std::process::ExitCode;

use anyhow::Result;
use clap::Args;
use serde_json::{Value, json};

use crate::call;
use crate::operator::Operator;
use crate::place::{Choice, Place};
use crate::terminal::{self, on_stdout};

const EXAMPLES: &str = "\
Examples:
  repo-reader search 'fn main'
  repo-reader search -E -i 'todo|fixme' src --glob '*.rs'
  repo-reader search -C 2 --ref v1.0 save

Exit status: 0 something matched, 1 nothing did, 2 an error or a file that could not be searched.";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// Literal text, unless --regex is given
    pattern: String,

    /// A directory or file
    #[arg(default_value = ".")]
    path: String,

    #[command(flatten)]
    choice: Choice,

    /// The pattern is a regular expression, in Rust's syntax
    #[arg(short = 'E', long)]
    regex: bool,

    /// Match without regard to case
    #[arg(short, long)]
    ignore_case: bool,

    /// Only paths that match this gitignore pattern; repeatable
    #[arg(short, long)]
    glob: Vec<String>,

    /// Lines to show around each match
    #[arg(short = 'C', long, value_name = "N", default_value_t = 0)]
    context: u64,

    /// Show only the names of files that match
    #[arg(short = 'l', long)]
    files_with_matches: bool,

    // Habits from git grep, for what is the default here.
    #[arg(short = 'n', hide = true)]
    _line_numbers: bool,
    #[arg(short = 'F', hide = true, conflicts_with = "regex")]
    _fixed_strings: bool,
}

pub fn run(arguments: &Arguments, operator: &Operator) -> Result<ExitCode> {
    const TOOL: &str = "search_repository";
    let place = Place::new(operator, &arguments.choice)?;
    let mut request = json!({
        "ref": place.git_ref, "path": place.to_top(&arguments.path), "glob": arguments.glob.join("\n"),
        "pattern": arguments.pattern, "regex": arguments.regex, "ignore_case": arguments.ignore_case,
        "context_lines": arguments.context,
    });
    if operator.wants_raw_answer() {
        return call::print(&place.call(TOOL, request));
    }
    request["max_results"] = json!(u32::MAX);
    let mut printer = Printer { out: BufWriter::new(io::stdout().lock()), arguments, latest: None };
    let mut skipped = false;
    place.each_page(TOOL, request, operator, |page| {
        let name = |file: &Value| terminal::name(&place.to_here(file["path"].as_str().unwrap_or_default()));
        for file in items(&page["files"]) {
            let label =
                place.git_ref.as_ref().map_or_else(|| name(file), |git_ref| format!("{git_ref}:{}", name(file)));
            items(&file["matches"]).iter().try_for_each(|found| printer.print(&label, found))?;
        }
        printer.out.flush()?;
        for file in items(&page["skipped"]) {
            terminal::complain(&format!("{}: {}", name(file), file["error"]["message"].as_str().unwrap_or_default()));
            skipped = true;
        }
        Ok(())
    })?;
    Ok(ExitCode::from(if skipped { 2 } else { u8::from(printer.latest.is_none()) }))
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

struct Printer<'a, W> {
    out: W,
    arguments: &'a Arguments,
    /// The file and line printed last. Context can repeat across pages, and is printed once.
    latest: Option<(String, u64)>,
}

impl<W: Write> Printer<'_, W> {
    fn print(&mut self, label: &str, found: &Value) -> io::Result<()> {
        let (path, number) = (on_stdout(terminal::PATH), on_stdout(terminal::LINE_NUMBER));
        let (matched, before) = (found["line"].as_u64().unwrap_or(1), items(&found["before"]));
        let printed = self.latest.as_ref().filter(|(latest, _)| latest == label).map(|(_, line)| *line);
        let first = matched - before.len() as u64;
        if self.arguments.files_with_matches {
            if printed.is_none() {
                writeln!(self.out, "{path}{label}{path:#}")?;
            }
        } else {
            if self.arguments.context > 0 && self.latest.is_some() && printed.is_none_or(|printed| printed + 1 < first)
            {
                writeln!(self.out, "--")?;
            }
            let lines = (first..).zip(before.iter().chain([&found["text"]]).chain(items(&found["after"])));
            for (line, text) in lines.filter(|(line, _)| *line > printed.unwrap_or(0) || *line == matched) {
                let (mark, cut) =
                    if line == matched { (':', found.get("column").map_or("", |_| "…")) } else { ('-', "") };
                let lead = if found["column"] == 1 { "" } else { cut };
                let text = terminal::for_stdout(text.as_str().unwrap_or_default());
                writeln!(self.out, "{path}{label}{path:#}{mark}{number}{line}{number:#}{mark}{lead}{text}{cut}")?;
            }
        }
        self.latest = Some((label.to_owned(), matched + items(&found["after"]).len() as u64));
        Ok(())
    }
}
