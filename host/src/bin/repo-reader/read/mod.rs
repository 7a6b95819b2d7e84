//! `repo-reader read`: the tool's answer, laid out for a person.

mod lines;
mod target;

use std::env;
use std::io::{self, BufWriter, Write};
use std::process::ExitCode;

use anyhow::{Result, bail};
use clap::Args;
use serde_json::{Value, json};

use crate::call;
use crate::operator::Operator;
use crate::place::{self, Choice, Place};
use crate::terminal::{self, on_stdout};
use crate::wording::with_flags;
use lines::Lines;
pub use target::Target;

const EXAMPLES: &str = "\
Examples:
  repo-reader read src/main.rs                   the first 100 lines
  repo-reader read src/main.rs:101-200           those lines
  repo-reader read src/main.rs:1-                all of it
  repo-reader read HEAD~3:README.md              as git show would name it
  repo-reader read build.log:-50                 the last 50
  repo-reader read --ref HEAD~2 a.rs b.rs:40     two files, two commits ago
  repo-reader read --find 'fn main' src/main.rs  from just above that text
  repo-reader read cart.py --symbol Cart.add     that definition, whole
  repo-reader read --symbol parse_config         wherever it is, below the current directory
  repo-reader read --format json README.md       what an agent would get";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// Files, from the current directory, or URLs of files on a configured forge
    #[arg(required_unless_present = "symbol", value_name = "[REF:]PATH[:START[-END]]")]
    files: Vec<String>,

    #[command(flatten)]
    choice: Choice,

    /// The most lines of each file
    #[arg(short = 'n', long, value_name = "N")]
    max_lines: Option<u64>,

    /// Start just above the first line that holds this text
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    find: Option<String>,

    /// Show this function, class or other definition; a PATH may then be a directory, or be left out
    #[arg(long, value_name = "NAME")]
    symbol: Option<String>,

    /// Start at this character of the first line
    #[arg(long, value_name = "N")]
    column: Option<u64>,

    /// Read as this encoding, such as windows-1252 [default: detected]
    #[arg(long, value_name = "LABEL")]
    encoding: Option<String>,
}

const TOOL: &str = "read_repository_files";

impl Arguments {
    /// All of one file.
    pub fn whole(file: &str, choice: Choice) -> Self {
        let files = vec![format!("{file}:1-")];
        Self { files, choice, max_lines: None, find: None, symbol: None, column: None, encoding: None }
    }
}

pub fn run(arguments: &Arguments, operator: &Operator) -> Result<ExitCode> {
    let place = Place::new(operator, &arguments.choice)?;
    let here = [".".to_owned()];
    let files = if arguments.files.is_empty() { &here[..] } else { &arguments.files };
    let targets: Vec<_> = files.iter().map(|file| Target::parse(file, place.git_ref.is_none())).collect();
    let entry = |target: &Target| {
        // As in git, a path after a ref is from the top unless it starts with a dot.
        let is_from_top = target.git_ref.is_some() && !target.path.starts_with("./") && !target.path.starts_with("../");
        json!({
            "path": if is_from_top { target.path.to_owned() } else { place.to_top(target.path) },
            "ref": target.git_ref.or(place.git_ref.as_deref()), "line_start": target.line_start, "line_end": target.line_end,
            "max_lines": arguments.max_lines, "find": arguments.find, "column_start": arguments.column,
            "encoding": arguments.encoding, "symbol": arguments.symbol,
        })
    };
    let entries: Vec<_> = targets.iter().map(entry).collect();
    if operator.wants_raw_answer() {
        return call::print(&place.call(TOOL, json!({ "files": entries })));
    }

    let pages = Pages { place: &place, max_bytes: operator.page_bytes() };
    // A definition is a range that the person named, so it gets the larger pages from the start.
    let max_bytes = arguments.symbol.as_ref().and(pages.max_bytes);
    let request = json!({ "files": entries, "include_commit": true, "max_bytes": max_bytes });
    let first_pages = place::parse(&place.call(TOOL, request))?;
    let (mut out, mut has_failed) = (BufWriter::new(io::stdout().lock()), false);
    for ((first, entry), target) in place::items(&first_pages["repository_files"]).iter().zip(entries).zip(&targets) {
        let heading = (targets.len() > 1).then_some(target.name);
        match pages.show(&mut out, first.clone(), entry, heading) {
            Ok(last) if arguments.symbol.is_some() => {
                let path = place.to_here(last["path"].as_str().unwrap_or_default());
                remark_on_symbol(&last, &place);
                remark_on(
                    &last,
                    &target.git_ref.map_or(path.clone(), |git_ref| format!("{git_ref}:./{path}")),
                    arguments,
                );
            }
            Ok(last) => remark_on(&last, target.name, arguments),
            Err(error) if error.is::<io::Error>() => return Err(error),
            Err(error) => {
                out.flush()?;
                // With no path typed, it is the symbol that failed.
                let name = arguments.symbol.as_deref().filter(|_| arguments.files.is_empty()).unwrap_or(target.name);
                terminal::complain(&format!("{}: {error}", terminal::name(name)));
                has_failed = true;
            }
        }
    }
    Ok(ExitCode::from(u8::from(has_failed)))
}

/// The budget is for an agent's context. A person who names a range gets all of it, page by page.
struct Pages<'a> {
    place: &'a Place,
    max_bytes: Option<u64>,
}

impl Pages<'_> {
    /// Prints `page`, which answers `entry`, and the rest of the range. Gives the last page.
    fn show(&self, out: &mut impl Write, mut page: Value, mut entry: Value, heading: Option<&str>) -> Result<Value> {
        if page["error"]["code"] == "deferred" {
            page = self.fetch(&entry)?;
        }
        let mut page = served(page)?;
        let found = page["metadata"]["symbol"]
            .as_str()
            .map(|symbol| format!("{symbol} in {}", self.place.to_here(page["path"].as_str().unwrap_or_default())));
        if let Some(name) = found.as_deref().or(heading) {
            writeln!(out, "{style}==> {} <=={style:#}", terminal::name(name), style = on_stdout(terminal::PATH))?;
        }
        let last_line = range_end(&entry, &page["metadata"]).filter(|_| entry["symbol"].is_null());
        let mut lines = Lines::up_to(last_line.or(page["metadata"]["returned_lines"]["end"].as_u64()).unwrap_or(0));
        loop {
            lines.write_page(out, &page)?;
            let next = place::next_fields(&page).filter(|next| next["line_start"].as_u64() <= last_line);
            let Some(next) = next else { break };
            // The commit is pinned, so that a branch that moves cannot mix two versions.
            let git_ref = page["metadata"].get("commit").unwrap_or(&entry["ref"]);
            entry = json!({
                "path": entry["path"], "ref": git_ref, "encoding": entry["encoding"],
                "line_start": next["line_start"], "column_start": next["column_start"], "line_end": last_line,
            });
            let was_lossy = page["metadata"]["lossy"] == true;
            page = served(self.fetch(&entry)?)?;
            page["metadata"]["lossy"] = json!(was_lossy || page["metadata"]["lossy"] == true);
        }
        lines.finish(out)?;
        Ok(page)
    }

    fn fetch(&self, entry: &Value) -> Result<Value> {
        let request = json!({ "files": [entry], "include_commit": true, "max_bytes": self.max_bytes });
        Ok(place::parse(&self.place.call(TOOL, request))?["repository_files"][0].take())
    }
}

fn served(page: Value) -> Result<Value> {
    if let Some(message) = page["error"]["message"].as_str() {
        bail!("{}", with_flags(message));
    }
    Ok(page)
}

/// The last line that `entry` asks for outright, by its end or its count.
fn range_end(entry: &Value, metadata: &Value) -> Option<u64> {
    let (total, start) = (metadata["total_lines"].as_u64()?, metadata["returned_lines"]["start"].as_u64()?);
    let by_end = entry["line_end"].as_i64().filter(|&end| end != 0).map(|end| u64::try_from(end).unwrap_or(total));
    let by_count = entry["max_lines"].as_u64().filter(|&count| count > 0).map(|count| start.saturating_add(count - 1));
    Some([by_end, by_count].into_iter().flatten().min()?.min(total))
}

/// What else has the definition's name.
fn remark_on_symbol(file: &Value, place: &Place) {
    let text = |value: &Value| terminal::name(value.as_str().unwrap_or_default());
    for other in place::items(&file["other_definitions"]) {
        let (symbol, path) = (text(&other["symbol"]), place.to_here(&text(&other["path"])));
        terminal::remark(&format!("Also {symbol} in {path}:{}-{}", other["line_start"], other["line_end"]));
    }
    place::items(&file["notes"])
        .iter()
        .for_each(|note| terminal::remark(&format!("note: {}", with_flags(&text(note)))));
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
            Some("--find" | "--column" | "--symbol") if !word.contains('=') => drop(typed.next()),
            Some("--find" | "--column" | "--symbol" | "--") => {}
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
