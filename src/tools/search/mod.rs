//! `search_repository`.

use repo_reader_source::{EntryKind, File};
use serde_json::Value;

use super::cursor::{CURSOR, Cursor};
use super::matcher::Matcher;
use super::results::{Frame, Results};
use super::scope::{GLOB, PATH, Scope};
use super::searcher::{MAX_LINE_BYTES, Query, Searcher};
use crate::error::{Code, Error, Result};
use crate::render::{Format, Out, matches};
use crate::request::{FORMAT, Field, Fields, MAX_BYTES, PROJECT_PATH, REF};
use crate::settings::Settings;
use crate::text::TextFile;
use crate::tools::definitions::{answer_object, error_schema, list_of, of_type};
use crate::tools::{Host, Outcome, Tool};

const DEFAULT_RESULTS: u64 = 100;
const MAX_CONTEXT_LINES: u64 = 20;
/// One file's matches are held until it has been read, so they are bounded whatever the budget.
const MAX_HELD_LINES: usize = 100_000;

pub const TOOL: Tool = Tool {
    name: "search_repository",
    title: "Search repository",
    description: "Find the lines that hold a text or match a regex, at any git ref. Sorted by path, in pages. \
        Binary files are passed over; any other file that could not be searched is in skipped.",
    fields: &[
        PROJECT_PATH,
        REF,
        Field::text("pattern", "Literal text within one line, unless regex is true.").required(),
        Field::flag("regex", "Rust regex syntax. Default false."),
        Field::flag("ignore_case", "Default false."),
        PATH,
        GLOB,
        Field::integer("context_lines", "Lines around each match, up to 20. Default 0."),
        Field::integer("max_results", "Most matches in a page. Default 100."),
        CURSOR,
        FORMAT,
        MAX_BYTES,
    ],
    output_schema,
    run,
};

static FRAME: Frame = Frame { xml_root: "repository_matches", json_list: "files", truncated: "Search not finished" };

struct Search<'a> {
    results: Results<'a>,
    query: Query<'a>,
    matches_left: usize,
    file_limit: u64,
    /// Just past the last thing in the page. A cursor here is sure to fit.
    reached: Option<Cursor>,
}

/// Why a page ends early.
enum Stop {
    At(Cursor),
    /// The next result would need this budget.
    Full(usize),
}

fn run(host: Host<'_>, fields: &Fields<'_>, format: Format, settings: &Settings) -> Result<(Vec<u8>, Outcome)> {
    let pattern = fields
        .text_or_digits("pattern")?
        .ok_or_else(|| Code::InvalidRequest.error("pattern is missing. Give the text to look for."))?;
    let matcher =
        Matcher::new(&pattern, fields.flag("regex")? == Some(true), fields.flag("ignore_case")? == Some(true))?;
    let context_lines = fields.count("context_lines")?.unwrap_or(0);
    if context_lines > MAX_CONTEXT_LINES {
        return Code::InvalidRequest
            .fail(format!("context_lines is over the limit of {MAX_CONTEXT_LINES}. Read the file for more."));
    }
    let matches_left = usize::try_from(fields.count("max_results")?.unwrap_or(DEFAULT_RESULTS)).unwrap_or(usize::MAX);
    let (max_bytes, start) = (fields.budget(settings)?, Cursor::parse(fields)?);
    let scope = Scope::open(host, fields, settings)?;

    let (context_lines, running_short) = (context_lines as usize, host.running_short);
    let query = Query { matcher: &matcher, context_lines, running_short, first_line: 0, max_matches: 0, max_bytes };
    let results = Results::new(format, &FRAME, &scope.git_ref, max_bytes);
    let mut search = Search { results, query, matches_left, file_limit: settings.limits.file_bytes, reached: None };
    let next = match (search.through(&scope, &start)?, search.reached) {
        (None, _) => None,
        (Some(Stop::At(cursor)), reached) if reached.is_none() || search.results.has_room(0, &cursor.key) => {
            Some(cursor)
        }
        (Some(Stop::Full(needed)), None) => return Err(search.results.too_small(needed)),
        (Some(_), reached) => reached,
    };
    let outcome = if search.results.skipped.is_empty() { Outcome::Served } else { Outcome::Partial };
    Ok((search.results.finish(next.as_ref())?, outcome))
}

impl Search<'_> {
    fn through(&mut self, scope: &Scope, start: &Cursor) -> Result<Option<Stop>> {
        let mut entries = scope.entries(None, start)?;
        let mut sweep = scope.view.snapshot.sweep();
        let mut advanced = false;
        while let Some(entry) = entries.next()? {
            if entry.kind != EntryKind::File || !scope.admits(&entry)? {
                continue;
            }
            let here = |entry: repo_reader_source::TreeEntry| Ok(Some(Stop::At(Cursor { key: entry.path, line: 0 })));
            if advanced && (self.query.running_short)() {
                return here(entry);
            }
            let file = match &mut sweep {
                Some(sweep) if !scope.is_one_file() => sweep.open(&entry.path),
                _ => scope.view.snapshot.open(std::slice::from_ref(&entry.path)).remove(0).into_file(),
            };
            let first_line = if entry.path == start.key { start.line } else { 0 };
            let stop = match file.map_err(Error::from).and_then(|file| self.file(&entry.path, file, first_line)) {
                Ok(stop) => stop,
                Err(error) if error.code == Code::Binary => None,
                // The source can do no more for now. The next call finds out whether that lasts.
                Err(error) if error.code == Code::Deferred || error.code.is_about_source() => {
                    return if advanced { here(entry) } else { Err(error) };
                }
                Err(error) => self.skip(&entry.path, &error),
            };
            if stop.is_some() {
                return Ok(stop);
            }
            advanced = true;
        }
        Ok(None)
    }

    fn file(&mut self, path: &str, file: Box<dyn File>, first_line: u64) -> Result<Option<Stop>> {
        let mut file = TextFile::open(file, self.file_limit)?;
        if let Some(literal) = &self.query.matcher.literal
            && file.surely_lacks(literal.bytes(), |bytes| literal.is_in(bytes))?
        {
            return Ok(None);
        }
        let max_matches = self.matches_left.min(MAX_HELD_LINES / (1 + 2 * self.query.context_lines));
        let max_bytes = self.query.max_bytes.saturating_sub(self.results.items.len());
        let mut searcher = Searcher::new(Query { first_line, max_matches, max_bytes, ..self.query });
        let total_lines = file.scan(&mut searcher)?.total_lines;

        let (format, mut item, mut stop) = (self.results.format, Vec::new(), None);
        let ending = matches::file_end(format);
        // An overlong line is reported in its turn, and ends the page so that the next goes on past it.
        let overlong = searcher.overlong_line.filter(|&line| searcher.stopped_at.is_none_or(|stopped| line < stopped));
        let mut written = 0;
        for found in searcher.matches.iter().take_while(|found| overlong.is_none_or(|line| found.line < line)) {
            item.clear();
            let out = &mut Out::to(&mut item);
            if written == 0 {
                matches::file_start(out, format, path, self.results.items.is_empty());
            }
            matches::write(out, format, found, written == 0);
            if !self.results.has_room(item.len() + ending.len(), path) {
                stop = Some(self.full(item.len() + ending.len(), path, found.line));
                break;
            }
            self.results.items.extend_from_slice(&item);
            self.reached = Some(Cursor { key: path.to_owned(), line: found.line + 1 });
            written += 1;
        }
        self.results.items.extend_from_slice(if written > 0 { ending.as_bytes() } else { &[] });
        self.matches_left -= written;

        let at = |line| Some(Stop::At(Cursor { key: path.to_owned(), line })).filter(|_| line <= total_lines);
        Ok(stop.or_else(|| match overlong {
            None => at(searcher.stopped_at?),
            Some(line) => {
                let message =
                    format!("Line {line} is over {MAX_LINE_BYTES} bytes, too long to search. Read the file with find.");
                self.report(path, &Code::TooLarge.error(message), line, Cursor { key: path.to_owned(), line: line + 1 })
                    .or_else(|| at(line + 1))
            }
        }))
    }

    fn skip(&mut self, path: &str, error: &Error) -> Option<Stop> {
        self.report(path, error, 0, Cursor::after(path))
    }

    fn report(&mut self, path: &str, error: &Error, line: u64, past: Cursor) -> Option<Stop> {
        let mut item = Vec::new();
        matches::skipped(&mut Out::to(&mut item), self.results.format, path, error, self.results.skipped.is_empty());
        if !self.results.has_room(item.len(), path) {
            return Some(self.full(item.len(), path, line));
        }
        self.results.skipped.extend_from_slice(&item);
        self.reached = Some(past);
        None
    }

    fn full(&self, item_bytes: usize, path: &str, line: u64) -> Stop {
        match self.reached {
            Some(_) => Stop::At(Cursor { key: path.to_owned(), line }),
            None => Stop::Full(self.results.needed(item_bytes, path)),
        }
    }
}

fn output_schema() -> Value {
    let (string, integer) = (|| of_type("string"), || of_type("integer"));
    let found = answer_object(
        &[("line", integer()), ("text", string())],
        &[("column", integer()), ("before", list_of(string())), ("after", list_of(string()))],
    );
    let file = answer_object(&[("path", string()), ("matches", list_of(found))], &[]);
    let skipped = answer_object(&[("path", string()), ("error", error_schema())], &[]);
    answer_object(
        &[("ref", string()), ("files", list_of(file)), ("truncated", of_type("boolean"))],
        &[("skipped", list_of(skipped)), ("system_instruction", string())],
    )
}
