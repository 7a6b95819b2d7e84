//! `repo-reader list`.

use std::io::{self, BufWriter, Write};
use std::process::ExitCode;

use anyhow::Result;
use clap::Args;
use serde_json::json;

use crate::call;
use crate::operator::Operator;
use crate::place::{Place, Selection, items};

const EXAMPLES: &str = "\
Examples:
  repo-reader list                     the current directory
  repo-reader list --depth 2 src
  repo-reader list --glob '*.py' --ref v1.0";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    #[command(flatten)]
    selection: Selection,

    /// Levels below the directory; -1 is all [default: 1, or all with --glob]
    #[arg(short, long, value_name = "N", allow_negative_numbers = true)]
    depth: Option<i64>,
}

pub fn run(arguments: &Arguments, operator: &Operator) -> Result<ExitCode> {
    const TOOL: &str = "list_repository_files";
    let place = Place::new(operator, &arguments.selection.choice)?;
    let mut request = arguments.selection.request(&place);
    request["depth"] = json!(arguments.depth);
    if operator.wants_raw_answer() {
        return call::print(&place.call(TOOL, request));
    }
    request["include_metadata"] = json!(false);
    let mut out = BufWriter::new(io::stdout().lock());
    let mut found = false;
    place.each_page(TOOL, request, operator, |page| {
        for entry in items(&page["entries"]) {
            let slash = if entry["type"] == "directory" { "/" } else { "" };
            writeln!(out, "{}{slash}", place.shown_path(entry))?;
            found = true;
        }
        Ok(out.flush()?)
    })?;
    Ok(ExitCode::from(u8::from(!found)))
}
