//! `repo-reader outline`.

use std::io::{self, BufWriter, Write};
use std::process::ExitCode;

use anyhow::Result;
use clap::Args;
use serde_json::{Value, json};

use crate::call;
use crate::operator::Operator;
use crate::place::{Place, Selection, items};
use crate::terminal::{self, on_stdout};

const EXAMPLES: &str = "\
Examples:
  repo-reader outline src/main.rs             all its definitions, with their lines
  repo-reader outline src                     the top-level ones of each file
  repo-reader outline --name parse --ref v1.0";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    #[command(flatten)]
    selection: Selection,

    /// Only symbols whose own name holds this text, ignoring case
    #[arg(long, value_name = "TEXT")]
    name: Option<String>,

    /// Levels of nesting; -1 is all [default: all for a file or with --name, else 1]
    #[arg(short, long, value_name = "N", allow_negative_numbers = true)]
    depth: Option<i64>,
}

pub fn run(arguments: &Arguments, operator: &Operator) -> Result<ExitCode> {
    const TOOL: &str = "outline_repository";
    let place = Place::new(operator, &arguments.selection.choice)?;
    let mut request = arguments.selection.request(&place);
    (request["name"], request["depth"]) = (json!(arguments.name), json!(arguments.depth));
    if operator.wants_raw_answer() {
        return call::print(&place.call(TOOL, request));
    }
    let mut tree = Tree { out: BufWriter::new(io::stdout().lock()), path: None, width: 0, containers: Vec::new() };
    place.each_page(TOOL, request, operator, |page| {
        for file in items(&page["files"]) {
            tree.write_file(place.shown_path(file), file)?;
        }
        tree.out.flush()?;
        for file in items(&page["skipped"]) {
            let reason = file["error"]["message"].as_str();
            terminal::remark(&format!("{}: skipped: {}", place.shown_path(file), reason.unwrap_or_default()));
        }
        Ok(())
    })?;
    Ok(ExitCode::from(u8::from(tree.path.is_none())))
}

/// Prints each file's symbols, indented below their containers. A file may go on in the next page.
struct Tree<W> {
    out: W,
    path: Option<String>,
    width: usize,
    /// The symbols that the next may be inside: each one's name with a dot, and its last line.
    containers: Vec<(String, u64)>,
}

impl<W: Write> Tree<W> {
    fn write_file(&mut self, path: String, file: &Value) -> io::Result<()> {
        if self.path.as_ref() != Some(&path) {
            let gap = if self.path.is_some() { "\n" } else { "" };
            writeln!(self.out, "{gap}{style}{path}{style:#}", style = on_stdout(terminal::PATH))?;
            (self.path, self.width) = (Some(path), file["total_lines"].to_string().len());
            self.containers.clear();
        }
        items(&file["symbols"]).iter().try_for_each(|symbol| self.write_symbol(symbol))
    }

    fn write_symbol(&mut self, symbol: &Value) -> io::Result<()> {
        let [name, signature] = ["symbol", "signature"].map(|key| symbol[key].as_str().unwrap_or_default());
        let [start, end] = ["line_start", "line_end"].map(|key| symbol[key].as_u64().unwrap_or_default());
        while self.containers.pop_if(|(prefix, last)| end > *last || !name.starts_with(prefix.as_str())).is_some() {}
        let (width, style) = (self.width, on_stdout(terminal::LINE_NUMBER));
        let indent = "  ".repeat(self.containers.len());
        write!(self.out, "{style}{start:>width$}-{end:<width$}{style:#}  {indent}{}", terminal::name(signature))?;
        // A signature does not tell whose member this is, and a test's does not hold its title.
        let name_below = &name[self.containers.last().map_or(0, |(prefix, _)| prefix.len())..];
        if (self.containers.is_empty() || symbol["kind"] == "test") && !signature.contains(name_below) {
            write!(self.out, "  {faint}{}{faint:#}", terminal::name(name_below), faint = on_stdout(terminal::FAINT))?;
        }
        self.containers.push((format!("{name}."), end));
        writeln!(self.out)
    }
}
