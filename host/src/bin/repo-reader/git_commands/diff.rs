//! `repo-reader diff`.

use std::io::{self, BufWriter, Write};
use std::process::ExitCode;

use anstyle::Style;
use anyhow::{Result, bail};
use clap::Args;
use serde_json::{Value, json};

use super::commit::{self, text};
use super::patch::{ADDED, HEADER, Printer, REMOVED, quoted};
use super::words::Words;
use crate::call;
use crate::operator::Operator;
use crate::place::{Choice, Place, items};
use crate::terminal::{self, on_stdout};

const EXAMPLES: &str = "\
Examples:
  repo-reader diff                     what is not committed, with untracked files
  repo-reader diff --staged
  repo-reader diff --ref HEAD          one commit, as git show
  repo-reader diff v1.0 v2.0 -- src
  repo-reader diff --stat main...HEAD  what a merge request would show
  repo-reader diff --symbols v1.0 v2.0 -- src";

/// The most signs that `--stat` draws for one file.
const GRAPH_WIDTH: u64 = 40;

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    #[command(flatten)]
    words: Words,

    #[command(flatten)]
    choice: Choice,

    /// The old side [default: the first parent of --ref, or HEAD]
    #[arg(short, long, value_name = "REF")]
    base: Option<String>,

    /// Compare from where the new side left the old
    #[arg(long)]
    merge_base: bool,

    /// The new side is what is staged
    #[arg(long, visible_alias = "cached", conflicts_with = "git_ref")]
    staged: bool,

    /// Only paths that match this gitignore pattern; repeatable
    #[arg(short, long)]
    glob: Vec<String>,

    /// Lines to show around each change [default: 3]
    #[arg(short = 'U', long, visible_alias = "unified", value_name = "N")]
    context: Option<u64>,

    /// Show only how many lines changed in each file
    #[arg(long, group = "summary")]
    stat: bool,

    /// Show only each file's status and path
    #[arg(long, group = "summary")]
    name_status: bool,

    /// Show the definitions that were added, deleted, changed or moved
    #[arg(long, group = "summary")]
    symbols: bool,

    /// Show only each file's path
    #[arg(long, group = "summary")]
    name_only: bool,
}

pub fn run(arguments: &Arguments, operator: &Operator) -> Result<ExitCode> {
    const TOOL: &str = "diff_repository";
    let place = Place::new(operator, &arguments.choice)?;
    let new = place.git_ref.as_deref().or(arguments.staged.then_some(":index"));
    let has_flags = place.git_ref.is_some() || arguments.base.is_some();
    let (refs, paths) = arguments.words.split(if has_flags { 0 } else { 2 });
    let (base, new) = match (refs, new) {
        ([], _) => (arguments.base.as_deref(), new),
        ([base], _) => (Some(&**base), new),
        ([base, new], None) => (Some(&**base), Some(&**new)),
        _ => bail!("--staged is the new side, so give only one ref. Put paths after --."),
    };
    let is_summary = arguments.stat || arguments.name_status || arguments.name_only;
    let request = json!({
        "base": base, "ref": new, "merge_base": arguments.merge_base,
        "path": place.all_to_top(paths), "glob": arguments.glob.join("\n"),
        "context_lines": arguments.context, "output": if arguments.symbols { "symbols" } else if is_summary { "files" } else { "patch" },
    });
    if operator.wants_raw_answer() {
        return call::print(&place.call(TOOL, request));
    }

    let (mut out, mut printer) = (BufWriter::new(io::stdout().lock()), Printer::default());
    let (mut counted, mut has_failed) = (Vec::new(), false);
    place.each_page(TOOL, request, operator, |page| {
        if let Some(shown) = page.get("commit") {
            commit::write(&mut out, shown).and_then(|()| writeln!(out))?;
        }
        for file in items(&page["files"]) {
            let [old_path, path] = ["old_path", "path"].map(|side| terminal::name(&quoted(text(&file[side]))));
            if arguments.name_only {
                writeln!(out, "{path}")?;
            } else if arguments.name_status {
                let (letter, tab) = (text(&file["status"]).to_uppercase(), if old_path.is_empty() { "" } else { "\t" });
                writeln!(out, "{letter:.1}\t{old_path}{tab}{path}")?;
            } else if let Some(message) = file["error"]["message"].as_str() {
                out.flush()?;
                terminal::complain(&format!("{path}: {message}"));
                has_failed = true;
            } else if arguments.symbols {
                write_symbols(&mut out, file, &path)?;
            } else if arguments.stat {
                counted.push((if old_path.is_empty() { path } else { format!("{old_path} => {path}") }, file.clone()));
            } else {
                printer.print(&mut out, file)?;
            }
        }
        Ok(out.flush()?)
    })?;
    write_stat(&mut out, &counted).and_then(|()| out.flush())?;
    Ok(ExitCode::from(u8::from(has_failed)))
}

/// A line for each definition, under the file's path. A changed head has two, as in a patch.
fn write_symbols(out: &mut impl Write, file: &Value, path: &str) -> io::Result<()> {
    if file["continued"] != true {
        let (style, status) = (on_stdout(HEADER), text(&file["status"]));
        let from = file["old_path"].as_str().map_or(String::new(), |old| format!(" from {}", terminal::name(old)));
        let omitted = file["omitted"].as_str().map_or(String::new(), |why| format!(", {why}"));
        writeln!(out, "{style}{path}{style:#} ({status}{from}{omitted})")?;
    }
    let mut write = |style, line: String| writeln!(out, "{0}{1}{0:#}", on_stdout(style), terminal::name(&line));
    for symbol in items(&file["symbols"]) {
        let [name, signature, old_path, old_name] =
            ["symbol", "signature", "old_path", "old_symbol"].map(|field| text(&symbol[field]));
        if let Some(old) = symbol["old_signature"].as_str() {
            write(REMOVED, format!("  < {name}: {old}"))?;
        }
        match text(&symbol["status"]) {
            "added" => write(ADDED, format!("  + {name}: {signature}")),
            "deleted" => write(REMOVED, format!("  - {name}: {signature}")),
            "moved" => write(Style::new(), format!("  > {name}: {signature} (from {old_path}:{old_name})")),
            _ => write(ADDED, format!("  > {name}: {signature}")),
        }?;
    }
    items(&file["modified"]).iter().try_for_each(|name| write(Style::new(), format!("  ~ {}", text(name))))
}

/// Each file comes with its label.
fn write_stat(out: &mut impl Write, files: &[(String, Value)]) -> io::Result<()> {
    let counts = |file: &Value| ["added", "removed"].map(|name| file[name].as_u64().unwrap_or(0));
    let Some(most) = files.iter().map(|(_, file)| counts(file).iter().sum::<u64>()).max() else { return Ok(()) };
    let label_width = files.iter().map(|(label, _)| label.chars().count()).max().unwrap_or(0);
    let (number_width, green, red) = (most.to_string().len(), on_stdout(ADDED), on_stdout(REMOVED));
    let signs = |sign: &str, lines: u64| sign.repeat((lines * GRAPH_WIDTH).div_ceil(most.max(GRAPH_WIDTH)) as usize);
    let (mut all_added, mut all_removed) = (0, 0);
    for (label, file) in files {
        let [added, removed] = counts(file);
        (all_added, all_removed) = (all_added + added, all_removed + removed);
        let (plus, minus) = (signs("+", added), signs("-", removed));
        let graph = format!("{:>number_width$} {green}{plus}{green:#}{red}{minus}{red:#}", added + removed);
        writeln!(out, " {label:label_width$} | {}", file["omitted"].as_str().unwrap_or(graph.trim_end()))?;
    }
    let counted = |count: u64, noun: &str| format!("{count} {noun}{}", if count == 1 { "" } else { "s" });
    let [files, added, removed] = [(files.len() as u64, "file"), (all_added, "insertion"), (all_removed, "deletion")]
        .map(|(count, noun)| counted(count, noun));
    writeln!(out, " {files} changed, {added}(+), {removed}(-)")
}
