//! `repo-reader refs`.

use std::io::{self, BufWriter, Write};
use std::process::ExitCode;

use anstyle::{AnsiColor, Style};
use anyhow::{Result, ensure};
use clap::Args;
use serde_json::json;

use super::commit::{COMMIT, short_id, text};
use crate::call;
use crate::operator::Operator;
use crate::place::{Choice, Place, items};
use crate::terminal::{self, on_stdout};

const EXAMPLES: &str = "\
Examples:
  repo-reader refs              branches and tags, newest first
  repo-reader refs --tags 'v2.*'
  repo-reader refs --tags --contains 1a2b3c4    the first is the first release with it";

const NAME: Style = AnsiColor::Green.on_default();

#[derive(Args)]
#[command(after_help = EXAMPLES, mut_arg("git_ref", |flag| flag.hide(true)))]
pub struct Arguments {
    /// Only names that match this pattern
    glob: Vec<String>,

    #[command(flatten)]
    choice: Choice,

    /// Only tags
    #[arg(short, long, conflicts_with = "branches")]
    tags: bool,

    /// Only branches, the remotes' too
    #[arg(short, long)]
    branches: bool,

    /// Only those that have this commit, oldest first
    #[arg(long, value_name = "COMMIT", num_args = 0..=1, default_missing_value = "HEAD")]
    contains: Option<String>,
}

pub fn run(arguments: &Arguments, operator: &Operator) -> Result<ExitCode> {
    const TOOL: &str = "list_repository_refs";
    let place = Place::new(operator, &arguments.choice)?;
    ensure!(place.git_ref.is_none(), "refs takes no --ref. Give the name as a pattern.");
    let kind = arguments.tags.then_some("tag").or(arguments.branches.then_some("branch"));
    let mut request = json!({ "glob": arguments.glob.join("\n"), "kind": kind, "contains": arguments.contains });
    if operator.wants_raw_answer() {
        return call::print(&place.call(TOOL, request));
    }

    request["max_results"] = json!(u32::MAX);
    let (mut out, mut found) = (BufWriter::new(io::stdout().lock()), false);
    let (yellow, green) = (on_stdout(COMMIT), on_stdout(NAME));
    place.each_page(TOOL, request, operator, |page| {
        for each in items(&page["refs"]) {
            let (id, name) = (short_id(&each["commit"], &place), terminal::name(text(&each["name"])));
            let (day, kind) = (text(&each["date"]), text(&each["kind"]));
            writeln!(out, "{yellow}{id}{yellow:#} {day:10.10} {kind:6} {green}{name}{green:#}")?;
            found = true;
        }
        Ok(out.flush()?)
    })?;
    Ok(ExitCode::from(u8::from(!found)))
}
