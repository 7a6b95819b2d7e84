//! `repo-reader search`, with the look and exit codes of `git grep -n`.

mod printer;

use std::io::{self, BufWriter, Write};
use std::path::Path;
use std::process::ExitCode;

use anyhow::Result;
use clap::Args;
use regex_automata::meta::Regex;
use regex_automata::util::syntax;
use serde_json::{Value, json};

use crate::call;
use crate::operator::Operator;
use crate::place::{Choice, Place, items};
use crate::terminal::{self, on_stdout};
use printer::Printer;

const EXAMPLES: &str = "\
Examples:
  repo-reader search 'fn main'
  repo-reader search -E -i 'todo|fixme' src --glob '*.rs'
  repo-reader search -w -c save app lib
  repo-reader search -C 2 --ref v1.0 save

Exit status: 0 something matched, 1 nothing did, 2 an error or a file that could not be searched.";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// Literal text, unless --regex is given
    pattern: String,

    /// Directories or files
    #[arg(default_value = ".", value_name = "PATH")]
    paths: Vec<String>,

    #[command(flatten)]
    choice: Choice,

    /// The pattern is a regular expression, in Rust's syntax
    #[arg(short = 'E', long)]
    regex: bool,

    /// Match without regard to case
    #[arg(short, long)]
    ignore_case: bool,

    /// Match only whole words
    #[arg(short, long)]
    word_regexp: bool,

    /// Only paths that match this gitignore pattern; repeatable
    #[arg(short, long)]
    glob: Vec<String>,

    /// Lines to show around each match
    #[arg(short = 'C', long, value_name = "N", default_value_t = 0)]
    context: u64,

    /// Lines to show after each match
    #[arg(short = 'A', long, value_name = "N")]
    after_context: Option<u64>,

    /// Lines to show before each match
    #[arg(short = 'B', long, value_name = "N")]
    before_context: Option<u64>,

    /// Show only how many lines match in each file
    #[arg(short, long)]
    count: bool,

    /// Show only the names of files that match
    #[arg(short = 'l', long)]
    files_with_matches: bool,

    // Habits from git grep, for what is the default here.
    #[arg(short = 'n', hide = true)]
    _line_numbers: bool,
    #[arg(short = 'F', hide = true, conflicts_with = "regex")]
    fixed_strings: bool,
}

impl Arguments {
    /// To git grep, the pattern is a basic regular expression, and a first path that names no file is a ref.
    pub fn read_as_git_grep(mut self) -> Self {
        if !self.regex && !self.fixed_strings {
            (self.pattern, self.regex) = (from_basic_syntax(&self.pattern), true);
        }
        if self.choice.is_default() && Path::new(&self.paths[0]).symlink_metadata().is_err() {
            self.choice.git_ref = Some(self.paths.remove(0));
            self.paths.extend(self.paths.is_empty().then(|| ".".to_owned()));
        }
        self
    }

    /// The pattern as a regular expression, whatever it was given as.
    fn as_regex(&self) -> String {
        let regex = if self.regex { self.pattern.clone() } else { self.pattern.chars().map(literal).collect() };
        // As in grep, a word is whatever has no word character on either side.
        if self.word_regexp { format!(r"\b{{start-half}}(?:{regex})\b{{end-half}}") } else { regex }
    }

    fn highlight(&self) -> Option<Regex> {
        let syntax = syntax::Config::new().case_insensitive(self.ignore_case);
        let build = || Regex::builder().syntax(syntax).build(&self.as_regex()).ok();
        (!on_stdout(terminal::MATCH).is_plain()).then(build).flatten()
    }
}

/// In grep's basic syntax these characters are operators only after a backslash, and `*` is none at the start.
fn from_basic_syntax(pattern: &str) -> String {
    let (mut regex, mut characters) = (String::new(), pattern.chars().peekable());
    let is_swapped = |character: &char| "|(){}+?".contains(*character);
    while let Some(character) = characters.next() {
        match character {
            '\\' if let Some(operator) = characters.next_if(is_swapped) => regex.push(operator),
            '\\' => regex.extend([character].into_iter().chain(characters.next())),
            _ if is_swapped(&character) || (character == '*' && regex.is_empty()) => regex += &literal(character),
            _ => regex.push(character),
        }
    }
    regex
}

/// A backslash alone would not do, since the tool takes `\|` for a habit from grep, and says so.
fn literal(character: char) -> String {
    match regex_syntax::is_meta_character(character) {
        true => format!(r"\x{:02X}", u32::from(character)),
        false => character.to_string(),
    }
}

pub fn run(arguments: &Arguments, operator: &Operator) -> Result<ExitCode> {
    const TOOL: &str = "search_repository";
    let place = Place::new(operator, &arguments.choice)?;
    let [before, after] =
        [arguments.before_context, arguments.after_context].map(|lines| lines.unwrap_or(arguments.context));
    let by_file = arguments.files_with_matches || arguments.count;
    // A pattern that is wrong goes as it was typed, so that the tool's error is about that.
    let is_valid =
        || !arguments.pattern.is_empty() && (!arguments.regex || regex_syntax::parse(&arguments.pattern).is_ok());
    let is_word = arguments.word_regexp && is_valid();
    let mut request = json!({
        "ref": place.git_ref, "path": place.all_to_top(&arguments.paths),
        "glob": arguments.glob.join("\n"), "pattern": if is_word { arguments.as_regex() } else { arguments.pattern.clone() },
        "regex": arguments.regex || is_word, "ignore_case": arguments.ignore_case, "context_lines": before.max(after),
        "output": by_file.then_some("files"),
    });
    if operator.wants_raw_answer() {
        return call::print(&place.call(TOOL, request));
    }
    request["max_results"] = json!(u32::MAX);

    let mut printer = Printer::new(BufWriter::new(io::stdout().lock()), (before, after), arguments.highlight());
    let (mut found, mut skipped) = (false, false);
    // A page that is short of time may end inside a file, so the last count waits for the next page.
    let mut counts: Vec<(String, u64)> = Vec::new();
    place.each_page(TOOL, request, operator, |page| {
        let name = |file: &Value| terminal::name(&place.to_here(file["path"].as_str().unwrap_or_default()));
        for file in items(&page["files"]) {
            let label =
                place.git_ref.as_ref().map_or_else(|| name(file), |git_ref| format!("{git_ref}:{}", name(file)));
            items(&file["matches"]).iter().try_for_each(|each| printer.print(&label, each))?;
            match (file["match_count"].as_u64(), counts.last_mut()) {
                (Some(count), Some((last, sum))) if *last == label => *sum += count,
                (count, _) => counts.extend(count.map(|count| (label, count))),
            }
            found = true;
        }
        for (label, count) in counts.drain(..counts.len().saturating_sub(usize::from(page["truncated"] == true))) {
            let count = if arguments.files_with_matches { String::new() } else { format!(":{count}") };
            writeln!(printer.out, "{style}{label}{style:#}{count}", style = on_stdout(terminal::PATH))?;
        }
        printer.out.flush()?;
        for file in items(&page["skipped"]) {
            terminal::complain(&format!("{}: {}", name(file), file["error"]["message"].as_str().unwrap_or_default()));
            skipped = true;
        }
        Ok(())
    })?;
    Ok(ExitCode::from(if skipped { 2 } else { u8::from(!found) }))
}
