//! `repo-reader log`.

use std::io::{self, BufWriter, Write};
use std::process::ExitCode;

use anyhow::{Result, bail, ensure};
use clap::Args;
use serde_json::json;

use super::commit::{self, COMMIT, short_id, text};
use super::words::Words;
use crate::call;
use crate::operator::Operator;
use crate::place::{Choice, Place, items};
use crate::terminal::{self, on_stdout};

const EXAMPLES: &str = "\
Examples:
  repo-reader log -n 5
  repo-reader log --oneline v1.0..v2.0
  repo-reader log src/main.rs           that file, past its renames";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    #[command(flatten)]
    words: Words,

    #[command(flatten)]
    choice: Choice,

    /// Leave out the commits that this ref has
    #[arg(short, long, value_name = "REF")]
    base: Option<String>,

    /// The most commits to show [default: all]
    #[arg(short = 'n', long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    max_count: Option<u32>,

    /// Show only each commit's id and subject
    #[arg(long)]
    oneline: bool,
}

pub fn run(arguments: &Arguments, operator: &Operator) -> Result<ExitCode> {
    const TOOL: &str = "log_repository";
    let place = Place::new(operator, &arguments.choice)?;
    let (refs, paths) = arguments.words.split(usize::from(place.git_ref.is_none()));
    ensure!(paths.len() <= 1, "log takes one ref or range, and one path. For several files, give their directory.");
    if let Some(word) = arguments.words.doubtful_path().filter(|_| place.is_here && !refs.is_empty()) {
        bail!("'{word}' is no file here. For two refs write a range, A..B. A path that is gone goes after --.");
    }
    let mut request = json!({
        "ref": refs.first().or(place.git_ref.as_ref()), "base": arguments.base,
        "path": paths.first().map(|path| place.to_top(path)),
        "max_results": arguments.max_count, "include_message": !arguments.oneline,
    });
    if operator.wants_raw_answer() {
        return call::print(&place.call(TOOL, request));
    }

    let wanted = arguments.max_count.unwrap_or(u32::MAX) as usize;
    request["max_results"] = json!(wanted);
    let (mut out, mut shown, style) = (BufWriter::new(io::stdout().lock()), 0, on_stdout(COMMIT));
    place.each_page_while(TOOL, request, operator, |page| {
        for each in items(&page["commits"]).iter().take(wanted - shown) {
            if arguments.oneline {
                writeln!(
                    out,
                    "{style}{}{style:#} {}",
                    short_id(&each["commit"], &place),
                    terminal::name(text(&each["subject"]))
                )?;
            } else {
                out.write_all(if shown > 0 { b"\n" } else { b"" }).and_then(|()| commit::write(&mut out, each))?;
            }
            shown += 1;
        }
        out.flush()?;
        Ok(shown < wanted)
    })?;
    Ok(ExitCode::SUCCESS)
}
