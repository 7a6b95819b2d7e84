//! `repo-reader blame`. The tool says which commit each line is from, and reading gives the lines.

use std::collections::BTreeMap;
use std::io::{self, BufWriter, Write};
use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use serde_json::{Value, json};

use super::commit::{COMMIT, date, short_id, text};
use super::spellings::{Lines, line_range};
use crate::call;
use crate::operator::Operator;
use crate::place::{self, Choice, Place, items};
use crate::read::Target;
use crate::terminal::{self, on_stdout};

const EXAMPLES: &str = "\
Examples:
  repo-reader blame src/main.rs
  repo-reader blame src/main.rs:40-60
  repo-reader blame -L 40,+20 v1.0 src/main.rs
  repo-reader blame --symbol main src/main.rs";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// A file, from the current directory, after a ref if you like
    #[arg(required = true, num_args = 1..=2, value_name = "[REF] PATH[:START[-END]]")]
    words: Vec<String>,

    #[command(flatten)]
    choice: Choice,

    /// Only these lines; END may be +COUNT, or be left out
    #[arg(short = 'L', value_name = "START,END", value_parser = line_range)]
    lines: Option<Lines>,

    /// Only the lines of this function, class or other definition
    #[arg(short, long, value_name = "NAME", conflicts_with = "lines")]
    symbol: Option<String>,

    /// Blame the commits in .git-blame-ignore-revs like any other
    #[arg(long, alias = "no-ignore-revs-file")]
    no_ignore_revs: bool,
}

pub fn run(arguments: &Arguments, operator: &Operator) -> Result<ExitCode> {
    const TOOL: &str = "blame_repository_file";
    let place = Place::new(operator, &arguments.choice)?;
    let (typed, before) = arguments.words.split_last().context("give a file")?;
    ensure!(before.is_empty() || place.git_ref.is_none(), "blame takes one ref and one file.");
    let given_ref = before.first().or(place.git_ref.as_ref()).map(String::as_str);
    let target = Target::parse(typed, given_ref.is_none());
    let (line_start, line_end) =
        arguments.lines.map_or((target.line_start, target.line_end), |(start, end)| (Some(start), end));
    let file = json!({ "path": place.to_top(target.path), "ref": given_ref.or(target.git_ref) });
    let mut request = file.clone();
    (request["line_start"], request["line_end"], request["symbol"]) =
        (json!(line_start), json!(line_end), json!(arguments.symbol));
    request["ignore_revs"] = json!(!arguments.no_ignore_revs);
    if operator.wants_raw_answer() {
        return call::print(&place.call(TOOL, request));
    }

    let mut commits = Vec::new();
    place.each_page(TOOL, request, operator, |page| {
        commits.extend_from_slice(items(&page["commits"]));
        Ok(())
    })?;
    let number = |value: &Value| value.as_u64().unwrap_or(0);
    let mut origins = BTreeMap::new();
    for (index, commit) in commits.iter().enumerate() {
        let lines = items(&commit["lines"]).iter().flat_map(|range| number(&range["start"])..=number(&range["end"]));
        origins.extend(lines.map(|line| (line, index)));
    }
    let (Some(&first), Some(&last)) = (origins.keys().next(), origins.keys().next_back()) else {
        return Ok(ExitCode::SUCCESS);
    };

    let author = |commit: &Value| terminal::name(commit["author"].as_str().unwrap_or("Not Committed Yet"));
    let author_width = commits.iter().map(|commit| author(commit).chars().count()).max().unwrap_or(0);
    let style = on_stdout(COMMIT);
    let label = |commit: &Value| {
        let (id, date) = (short_id(&commit["commit"], &place), date(&commit["date"], "%Y-%m-%d %H:%M:%S"));
        format!("{style}{id}{style:#} ({:author_width$} {date:25}", author(commit))
    };
    let (labels, number_width) = (Vec::from_iter(commits.iter().map(label)), last.to_string().len());
    let mut out = BufWriter::new(io::stdout().lock());
    for (line, content) in (first..).zip(read_lines(&place, operator, file, first, last)?.split_inclusive('\n')) {
        let Some(&index) = origins.get(&line) else { continue };
        let newline = if content.ends_with('\n') { "" } else { "\n" };
        write!(out, "{} {line:number_width$}) {}{newline}", labels[index], terminal::for_stdout(content))?;
    }
    out.flush()?;
    Ok(ExitCode::SUCCESS)
}

/// The text of those lines, each ending in LF but perhaps the last.
fn read_lines(place: &Place, operator: &Operator, mut file: Value, first: u64, last: u64) -> Result<String> {
    let mut content = String::new();
    file["line_start"] = json!(first);
    loop {
        file["line_end"] = json!(last);
        let request = json!({ "files": [file], "max_bytes": operator.page_bytes() });
        let page = place::parse(&place.call("read_repository_files", request))?["repository_files"][0].take();
        if let Some(message) = page["error"]["message"].as_str() {
            bail!("{message}");
        }
        content += text(&page["content"]);
        let Some(next) = place::next_fields(&page).filter(|next| next["line_start"].as_u64() <= Some(last)) else {
            break;
        };
        (file["line_start"], file["column_start"]) = (next["line_start"].clone(), next["column_start"].clone());
    }
    // In a file with no LF, a CR ends a line.
    Ok(if content.contains('\n') || first == last { content } else { content.replace('\r', "\n") })
}
