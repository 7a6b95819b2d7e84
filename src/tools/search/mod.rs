//! `search_repository`. A request gives a `pattern` to find exactly, a `query` to rank files by, or a
//! `symbol` whose uses it wants.

mod answer;
mod literal;
mod matcher;
mod multiline;
mod pattern;
mod ranked;
mod references;
mod rereading;
mod searcher;

use repo_reader_syntax::UseKind;
use serde::de::DeserializeOwned;

use self::answer::Matches;
use self::matcher::Pattern;
pub use self::matcher::compile_regex;
use super::paging::{Results, cursor};
use super::scope::{GLOB, PATH, Scope, Selection};
use super::tool::{Host, Outcome, Tool};
use crate::error::{Code, Result};
use crate::render::{Format, any_of_objects};
use crate::request::{FORMAT, Field, Fields, Given, Kind, MAX_BYTES, PROJECT_PATH, REF, STRING, count, flag, request};
use crate::symbols;

const MAX_CONTEXT_LINES: u64 = 20;

pub const TOOL: Tool = Tool {
    name: "search_repository",
    title: "Search repository",
    description: "Search code at any git ref. Give one of: query, to find where something is done or what a bug \
        report is about; symbol, for who uses a definition; pattern, for exact text. Skips binary and git-ignored files.",
    fields: Request::FIELDS,
    output_schema: || {
        any_of_objects([Results::<Matches>::schema(), references::schema()].into_iter().chain(ranked::schemas()))
    },
    run,
};

request! {
    struct Request {
        project_path: Option<String> = PROJECT_PATH,
        r#ref: Option<String> = REF,
        query: Option<String> = words("Words, an error message or a whole bug report. Gives the best definitions with their text.")
            .mistaken_for("question q"),
        symbol: Option<String> = words("A definition's name, such as Cart.add. Gives its uses, without comments or namesakes."),
        r#use: Option<UseKind> = references::USE,
        pattern: Option<String> = words("Literal text, unless regex is true. A line break in it matches across lines.")
            .mistaken_for("search text find"),
        regex: Option<bool> = flag("Rust regex syntax."),
        ignore_case: Option<bool> = flag("Default false.").mistaken_for("case_insensitive case_sensitive"),
        word: Option<bool> = flag("Whole words only.").mistaken_for("whole_word word_regexp"),
        path: Vec<String> = PATH,
        glob: Option<String> = GLOB,
        output: Output = Field::new(Kind::Choice(&["matches", "files"]), "files gives only paths.", output)
            .mistaken_for("output_mode mode files_only"),
        include_symbols: Option<bool> = flag("Name the definition around each match.").offered_if(symbols::AVAILABLE),
        context_lines: Option<u64> = count("Lines around each match, up to 20.").mistaken_for("context"),
        max_results: Option<u64> = count("Default 100, or 10 for query.").mistaken_for("limit count max_count"),
        // Each kind of search has a position of its own, and reads it by `position`.
        cursor: Option<()> = cursor::<()>(),
        format: Format = FORMAT,
        max_bytes: usize = MAX_BYTES.described("Default {bytes}; at most 8000 for query."),
    }
}

const fn words(description: &'static str) -> Field<Option<String>> {
    Field::new(STRING, description, |given| given.text_or_digits())
}

#[derive(Clone, Copy, PartialEq)]
enum Output {
    Matches,
    Files,
}

fn output(given: Given<'_>) -> Result<Output> {
    let output = given.choice("matches or files", |word| match word {
        "matches" => Some(Output::Matches),
        "files" => Some(Output::Files),
        _ => None,
    });
    Ok(output?.unwrap_or(Output::Matches))
}

/// What every kind of search is given.
struct Asked<'a> {
    host: Host<'a>,
    fields: &'a Fields<'a>,
    request: &'a Request,
}

impl Asked<'_> {
    fn open_scope(&self) -> Result<Scope> {
        let Request { project_path, r#ref, path, glob, .. } = self.request;
        let selection = Selection {
            project_path: project_path.clone(),
            r#ref: r#ref.clone(),
            path: path.clone(),
            glob: glob.clone(),
        };
        Scope::open(self.host, selection, self.fields.settings)
    }

    /// Where the cursor says to go on, or else the start.
    fn position<P: DeserializeOwned + Default>(&self) -> Result<P> {
        let Some(()) = self.request.cursor else { return Ok(P::default()) };
        Ok((cursor::<P>().read)(self.fields.get("cursor"))?.unwrap_or_default())
    }

    fn max_results(&self, default: u64) -> usize {
        usize::try_from(self.request.max_results.unwrap_or(default)).unwrap_or(usize::MAX)
    }
}

fn run(host: Host<'_>, fields: &Fields<'_>) -> Result<(String, Outcome)> {
    let request = &Request::parse(fields)?;
    if request.context_lines > Some(MAX_CONTEXT_LINES) {
        return Code::InvalidRequest
            .fail(format!("context_lines is over the limit of {MAX_CONTEXT_LINES}. Read the file for more."));
    }
    let (asked, is_set) = (Asked { host, fields, request }, |flag| flag == Some(true));
    let (is_regex, ignores_case, is_word) = (is_set(request.regex), is_set(request.ignore_case), is_set(request.word));
    let choose = "query for a question in words, symbol for the uses of a definition, or pattern for exact text";
    match (&request.symbol, request.r#use) {
        (Some(symbol), only) if request.pattern.is_none() && request.query.is_none() => {
            return references::run(&asked, symbol, only);
        }
        (Some(_), _) => {
            return Code::InvalidRequest.fail(format!("A search takes only one thing to look for. Give {choose}."));
        }
        (None, Some(_)) => return Code::InvalidRequest.fail("use goes with symbol. Give symbol, or leave use out."),
        (None, None) => {}
    }
    match (&request.pattern, &request.query) {
        (Some(text), None) => pattern::run(&asked, &Pattern { text: text.clone(), is_regex, ignores_case, is_word }),
        (None, Some(_)) if is_regex => {
            Code::InvalidRequest.fail("query is words, not a regex. Give a regex as pattern.")
        }
        (None, Some(query)) => ranked::run(&asked, query),
        (None, None) => Code::InvalidRequest.fail(format!("There is nothing to search for. Give {choose}.")),
        _ => Code::InvalidRequest.fail(format!("A search takes only one thing to look for. Give {choose}.")),
    }
}
