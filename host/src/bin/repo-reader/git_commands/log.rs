//! `repo-reader log`.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::env;
use std::io::{self, BufWriter, Write};
use std::process::ExitCode;

use anyhow::{Result, bail, ensure};
use clap::Args;
use serde_json::{Value, json};

use super::commit::{self, COMMIT, short_id, text};
use super::patch::Printer;
use super::spellings::{self, Syntax, Traced, as_regex};
use super::words::Words;
use crate::call;
use crate::operator::Operator;
use crate::place::{Choice, Place, items};
use crate::terminal::{self, on_stdout};

const TOOL: &str = "log_repository";

const EXAMPLES: &str = "\
Examples:
  repo-reader log -5
  repo-reader log --oneline v1.0..v2.0
  repo-reader log src/main.rs           that file, past its renames
  repo-reader log -p -S old_name        the commits that added or removed this text
  repo-reader log -L :parse_config      how this function changed
  repo-reader log --grep panic --since '2 weeks ago'";

#[derive(Args)]
#[command(after_help = EXAMPLES, mut_arg("project", |project| project.short(None)))]
pub struct Arguments {
    #[command(flatten)]
    words: Words,

    #[command(flatten)]
    choice: Choice,

    /// Leave out the commits that this ref has
    #[arg(short, long, value_name = "REF")]
    base: Option<String>,

    /// The most commits to show, also written -N [default: all]
    #[arg(short = 'n', long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    max_count: Option<u32>,

    /// Only commits that change how often this text occurs
    #[arg(short = 'S', value_name = "TEXT", allow_hyphen_values = true)]
    text: Option<String>,

    /// Only commits that add or remove a line which matches
    #[arg(short = 'G', value_name = "REGEX", allow_hyphen_values = true, conflicts_with = "text")]
    line_regex: Option<String>,

    /// Only commits that changed these lines or this definition, with their patches
    #[arg(short = 'L', value_name = "START,END:FILE | :NAME[:FILE]", value_parser = spellings::traced)]
    traced: Option<Traced>,

    /// Only commits whose message matches, ignoring case
    #[arg(long, value_name = "PATTERN", allow_hyphen_values = true)]
    grep: Option<String>,

    /// The patterns of --grep and --author are extended regular expressions
    #[arg(short = 'E', long)]
    extended_regexp: bool,

    /// The patterns of --grep and --author are plain text
    #[arg(short = 'F', long, conflicts_with = "extended_regexp")]
    fixed_strings: bool,

    /// Ignore case in -G, as --grep and --author always do
    #[arg(short = 'i', long)]
    regexp_ignore_case: bool,

    /// A file's renames are always followed
    #[arg(long, hide = true)]
    follow: bool,

    /// Only commits whose author's name or address matches, as for --grep
    #[arg(long, value_name = "TEXT")]
    author: Option<String>,

    /// Only commits from this time on, such as 2025-03-01 or '2 weeks ago'
    #[arg(long, visible_alias = "after", value_name = "DATE", value_parser = spellings::moment)]
    since: Option<String>,

    /// Only commits up to this time
    #[arg(long, visible_alias = "before", value_name = "DATE", value_parser = spellings::moment)]
    until: Option<String>,

    /// Show each commit's patch
    #[arg(short = 'p', long)]
    patch: bool,

    /// Show no patch, even with -L
    #[arg(short = 's', long, conflicts_with = "patch")]
    no_patch: bool,

    /// Show only each commit's id and subject
    #[arg(long)]
    oneline: bool,

    /// Count each author's commits, as git shortlog -sn does
    #[arg(long, conflicts_with_all = ["patch", "oneline"])]
    authors: bool,
}

impl Arguments {
    /// Here `-p` is git's flag for patches. Before a word that is no ref and no file, which git would refuse, it
    /// names a project, as in the other commands.
    fn place(&mut self, operator: &Operator) -> Result<Place> {
        let place = Place::new(operator, &self.choice)?;
        let is_project = |word: &str| {
            let as_ref = || place.call(TOOL, json!({ "ref": word, "max_results": 1 })).code;
            word.contains("://")
                || (!word.starts_with('-') && !word.contains(".."))
                    && matches!(as_ref().as_deref(), Some("ref_not_found" | "unsupported" | "project_not_found"))
        };
        let after_flag =
            env::args_os().skip_while(|word| word != "-p").nth(1).filter(|_| self.choice.project.is_none());
        let Some(project) = after_flag.and_then(|word| self.words.take_if(word.to_str()?, is_project)) else {
            return Ok(place);
        };
        (self.choice.project, self.patch) = (Some(project), false);
        Place::new(operator, &self.choice)
    }

    /// The request's `pattern`, `message` and `author`, and its `regex`, which holds for all three.
    fn texts(&self) -> Result<([Option<String>; 3], bool)> {
        let syntax = match (self.fixed_strings, self.extended_regexp) {
            (true, _) => Syntax::Fixed,
            (_, true) => Syntax::Extended,
            _ => Syntax::Basic,
        };
        let [message, author] = [&self.grep, &self.author].map(|typed| typed.as_ref().map(|it| as_regex(it, syntax)));
        if self.text.is_none() {
            let flags = if self.regexp_ignore_case { "(?i)" } else { "" };
            return Ok(([self.line_regex.as_ref().map(|regex| format!("{flags}{regex}")), message, author], true));
        }
        ensure!(!self.regexp_ignore_case, "-S heeds case. Use -G with -i, or leave -i out.");
        // A dot in a name or an address is taken to be one.
        let is_plain = |typed: &String| {
            let typed = typed.replace('.', "");
            as_regex(&typed, syntax) == as_regex(&typed, Syntax::Fixed)
        };
        let are_plain = self.grep.iter().chain(&self.author).all(is_plain);
        ensure!(are_plain, "beside -S, --grep and --author take plain text. Add -F, or use -G.");
        Ok(([self.text.clone(), self.grep.clone(), self.author.clone()], false))
    }

    fn output(&self) -> &'static str {
        match (self.authors, self.patch || (self.traced.is_some() && !self.no_patch)) {
            (true, _) => "authors",
            (_, true) => "patch",
            _ => "commits",
        }
    }
}

pub fn run(mut arguments: Arguments, operator: &Operator) -> Result<ExitCode> {
    let count = arguments.words.take_count();
    let place = arguments.place(operator)?;
    let (arguments, words) = (&arguments, &arguments.words);
    let (refs, paths) = words.split(usize::from(place.git_ref.is_none()));
    if let Some(word) = words.doubtful_path().filter(|_| place.is_here && !refs.is_empty()) {
        bail!("'{word}' is no file here. For two refs write a range, A..B. A path that is gone goes after --.");
    }
    let Traced { path, lines, symbol } = arguments.traced.clone().unwrap_or_default();
    let (([pattern, message, author], regex), count) = (arguments.texts()?, arguments.max_count.or(count));
    let mut request = json!({
        "ref": refs.first().or(place.git_ref.as_ref()), "base": arguments.base,
        "path": place.all_to_top(path.iter().chain(paths)),
        "symbol": symbol, "line_start": lines.map(|lines| lines.0), "line_end": lines.and_then(|lines| lines.1),
        "pattern": pattern, "message": message, "regex": regex,
        "author": author, "since": arguments.since, "until": arguments.until,
        "output": arguments.output(), "max_results": count, "include_message": !arguments.oneline,
    });
    if operator.wants_raw_answer() {
        return call::print(&place.call(TOOL, request));
    }

    let wanted = count.unwrap_or(u32::MAX);
    request["max_results"] = json!(if arguments.authors { u32::MAX } else { wanted });
    let print = if arguments.authors { print_authors } else { print_commits };
    print(arguments, &place, operator, request, wanted as usize)
}

fn print_commits(
    arguments: &Arguments,
    place: &Place,
    operator: &Operator,
    request: Value,
    wanted: usize,
) -> Result<ExitCode> {
    let (mut out, mut printer, style) = (BufWriter::new(io::stdout().lock()), Printer::default(), on_stdout(COMMIT));
    let (has_patches, mut shown, mut has_failed) = (arguments.output() == "patch", 0, false);
    place.each_page_while(TOOL, request, operator, |page| {
        for each in items(&page["commits"]) {
            let files = if has_patches { items(&each["files"]) } else { &[] };
            if each["continued"] != true {
                if shown == wanted {
                    return Ok(false);
                } else if arguments.oneline {
                    let (id, subject) = (short_id(&each["commit"], place), terminal::name(text(&each["subject"])));
                    writeln!(out, "{style}{id}{style:#} {subject}")?;
                } else {
                    out.write_all(if shown > 0 { b"\n" } else { b"" }).and_then(|()| commit::write(&mut out, each))?;
                    out.write_all(if files.is_empty() { b"" } else { b"\n" })?;
                }
                shown += 1;
            }
            for file in files {
                match file["error"]["message"].as_str() {
                    None => printer.print(&mut out, file)?,
                    Some(message) => {
                        out.flush()?;
                        terminal::complain(&format!("{}: {message}", terminal::name(text(&file["path"]))));
                        has_failed = true;
                    }
                }
            }
        }
        out.flush()?;
        // The last commit's patch may go on in the next page.
        Ok(shown < wanted || has_patches)
    })?;
    out.flush()?;
    Ok(ExitCode::from(u8::from(has_failed)))
}

/// A history that takes several calls is counted in parts, which are added up here.
fn print_authors(_: &Arguments, place: &Place, operator: &Operator, request: Value, wanted: usize) -> Result<ExitCode> {
    let mut counts = BTreeMap::<String, u64>::new();
    place.each_page(TOOL, request, operator, |page| {
        for each in items(&page["authors"]) {
            *counts.entry(text(&each["author"]).to_owned()).or_default() += each["commits"].as_u64().unwrap_or(0);
        }
        Ok(())
    })?;
    let (mut counts, mut out) = (Vec::from_iter(counts), BufWriter::new(io::stdout().lock()));
    counts.sort_by_key(|(_, commits)| Reverse(*commits));
    for (author, commits) in counts.iter().take(wanted) {
        writeln!(out, "{commits:6}\t{}", terminal::name(author))?;
    }
    out.flush()?;
    Ok(ExitCode::SUCCESS)
}
