//! `repo-reader search`, with the look and exit codes of `git grep -n`.

pub mod grep;
mod printer;
mod ranked;

use std::io::{self, BufWriter, Write};
use std::process::ExitCode;

use anyhow::Result;
use clap::Args;
use clap::builder::NonEmptyStringValueParser;
use regex_automata::meta::Regex;
use regex_automata::util::syntax;
use serde_json::{Value, json};

use crate::call;
use crate::operator::Operator;
use crate::place::{Place, Selection, items};
use crate::terminal::{self, on_stdout};
use printer::Printer;

const EXAMPLES: &str = "\
Examples:
  repo-reader search 'fn main'
  repo-reader search -E -i 'todo|fixme' src --glob '*.rs'
  repo-reader search -w -c save app lib
  repo-reader search -C 2 --ref v1.0 save
  repo-reader search --query 'where are retries limited' src
  repo-reader search --symbol Cart.add --use call

Exit status: 0 something matched, 1 nothing did, 2 an error or a file that could not be searched.";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// Literal text, unless --regex is given. With --query or --symbol there is none
    #[arg(required_unless_present = "kind")]
    pattern: Option<String>,

    #[command(flatten)]
    selection: Selection,

    /// Show the definitions that best fit these words, this error message or this bug report
    #[arg(short, long, value_name = "TEXT", group = "kind", allow_hyphen_values = true)]
    #[arg(conflicts_with_all = ["regex", "count"], value_parser = NonEmptyStringValueParser::new())]
    query: Option<String>,

    /// How many results a query gives [default: 10]
    #[arg(long, value_name = "N", requires = "query")]
    max_results: Option<u32>,

    /// Show the uses of this function, class or other definition
    #[arg(long, value_name = "NAME", group = "kind")]
    symbol: Option<String>,

    /// Only the uses of this kind
    #[arg(long, value_name = "KIND", requires = "symbol", value_parser = ["call", "import", "definition", "other"])]
    r#use: Option<String>,

    /// The pattern is a regular expression, in Rust's syntax
    #[arg(short = 'E', long)]
    regex: bool,

    /// Match without regard to case
    #[arg(short, long)]
    ignore_case: bool,

    /// Match only whole words
    #[arg(short, long)]
    word_regexp: bool,

    /// Let a regular expression match across lines
    #[arg(short = 'U', long)]
    multiline: bool,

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
    #[arg(short = 'e', hide = true, group = "kind", allow_hyphen_values = true)]
    expression: Option<String>,
    #[arg(short = 'n', hide = true)]
    _line_numbers: bool,
    #[arg(short = 'F', hide = true, conflicts_with = "regex")]
    fixed_strings: bool,
}

impl Arguments {
    /// With a flag that says what to look for, the first word is a path like the others.
    fn shift_words(&mut self) {
        if self.query.is_some() || self.symbol.is_some() || self.expression.is_some() {
            self.selection.paths.splice(..0, self.pattern.take());
            self.pattern = self.expression.take();
        }
    }

    fn highlight(&self) -> Option<Regex> {
        let pattern = self.pattern.as_ref()?;
        let regex = if self.regex { pattern.clone() } else { regex_syntax::escape(pattern) };
        let regex = if self.word_regexp { format!(r"\b{{start-half}}(?:{regex})\b{{end-half}}") } else { regex };
        let build =
            || Regex::builder().syntax(syntax::Config::new().case_insensitive(self.ignore_case)).build(&regex).ok();
        (!on_stdout(terminal::MATCH).is_plain()).then(build).flatten()
    }
}

pub fn run(mut arguments: Arguments, operator: &Operator) -> Result<ExitCode> {
    const TOOL: &str = "search_repository";
    arguments.shift_words();
    let place = Place::new(operator, &arguments.selection.choice)?;
    let [before, after] =
        [arguments.before_context, arguments.after_context].map(|lines| lines.unwrap_or(arguments.context));
    // The tool lets a regular expression cross lines once it has the flag `s` anywhere.
    let start = if arguments.multiline && arguments.regex { "(?s:)" } else { "" };
    let mut request = arguments.selection.request(&place);
    for (field, value) in [
        ("pattern", json!(arguments.pattern.as_ref().map(|pattern| format!("{start}{pattern}")))),
        ("query", json!(arguments.query)),
        ("max_results", json!(arguments.max_results)),
        ("symbol", json!(arguments.symbol)),
        ("use", json!(arguments.r#use)),
        ("regex", json!(arguments.regex.then_some(true))),
        ("ignore_case", json!(arguments.ignore_case.then_some(true))),
        ("word", json!(arguments.word_regexp.then_some(true))),
        ("context_lines", json!(Some(before.max(after)).filter(|&lines| lines > 0))),
        ("output", json!((arguments.files_with_matches || arguments.count).then_some("files"))),
    ] {
        request[field] = value;
    }
    if operator.wants_raw_answer() {
        return call::print(&place.call(TOOL, request));
    }
    if arguments.query.is_some() {
        let (mut out, mut shown) = (BufWriter::new(io::stdout().lock()), 0);
        place.each_page_while(TOOL, request, operator, |page| {
            shown += ranked::print(&mut out, page, &place)?;
            Ok(false)
        })?;
        return Ok(ExitCode::from(u8::from(shown == 0)));
    }
    request["max_results"] = json!(u32::MAX);

    let mut printer = Printer::new(BufWriter::new(io::stdout().lock()), (before, after), arguments.highlight());
    let (mut found, mut skipped) = (false, false);
    // A page that is short of time may end inside a file, so the last count waits for the next page.
    let mut counts: Vec<(String, u64)> = Vec::new();
    place.each_page(TOOL, request, operator, |page| {
        let name = |file: &Value| place.shown_path(file);
        remark_on(page, &place);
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

/// Tells what is no match: the definitions whose uses follow, or what another reading of the pattern finds.
fn remark_on(page: &Value, place: &Place) {
    let text = |value: &Value| terminal::name(value.as_str().unwrap_or_default());
    for definition in items(&page["definitions"]) {
        let (symbol, path) = (text(&definition["symbol"]), place.shown_path(definition));
        terminal::remark(&format!("{symbol} in {path}:{}-{}", definition["line_start"], definition["line_end"]));
    }
    let Some(other) = page.get("did_you_mean") else { return };
    let flags = [("regex", "--regex"), ("ignore_case", "--ignore-case")];
    let flags = flags.into_iter().filter(|(field, _)| other["request"][field] == true).map(|(_, flag)| flag.to_owned());
    let words = Vec::from_iter(flags.chain(other["request"]["pattern"].as_str().map(terminal::shell_word)));
    terminal::remark(&format!("Nothing matches. With {}:", words.join(" ")));
    for file in items(&other["files"]) {
        let lines = items(&file["matches"]).iter().map(|found| format!(":{}:{}", found["line"], text(&found["text"])));
        let count = file.get("match_count").map(|count| format!(":{count}"));
        lines.chain(count).for_each(|rest| terminal::remark(&(place.shown_path(file) + &rest)));
    }
}
