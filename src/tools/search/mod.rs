//! `search_repository`.

mod answer;
mod literal;
mod matcher;
mod searcher;

use repo_reader_source::{EntryKind, File, Outcome};

use self::answer::{FileMatches, MatchNode, Matches};
use self::matcher::Matcher;
use self::searcher::{MAX_LINE_BYTES, Query, Searcher};
use super::paging::{CURSOR, Cursor, Results};
use super::scope::{GLOB, PATH, Scope, Selection};
use super::tool::{Host, Tool};
use crate::error::{Code, Error, Result};
use crate::render::{Format, Items, Node};
use crate::request::{FORMAT, Field, Fields, MAX_BYTES, PROJECT_PATH, REF, STRING, count, flag, request};
use crate::text::TextFile;

const DEFAULT_RESULTS: u64 = 100;
const MAX_CONTEXT_LINES: u64 = 20;
/// One file's matches are held until it has been read, so they are bounded whatever the budget.
const MAX_HELD_LINES: usize = 100_000;

pub const TOOL: Tool = Tool {
    name: "search_repository",
    title: "Search repository",
    description: "Find the lines that hold a text or match a regex, at any git ref. Sorted by path, in pages. \
        Binary files are passed over; any other file that could not be searched is in skipped.",
    fields: Request::FIELDS,
    output_schema: Results::<Matches>::schema,
    run,
};

request! {
    struct Request {
        project_path: Option<String> = PROJECT_PATH,
        r#ref: Option<String> = REF,
        pattern: Option<String> =
            Field::new(STRING, "Literal text within one line, unless regex is true.", |given| given.text_or_digits())
            .required()
            .mistaken_for("search query text find"),
        regex: Option<bool> = flag("Rust regex syntax. Default false."),
        ignore_case: Option<bool> = flag("Default false.").mistaken_for("case_insensitive case_sensitive"),
        path: Option<String> = PATH,
        glob: Option<String> = GLOB,
        context_lines: Option<u64> = count("Lines around each match, up to 20. Default 0.").mistaken_for("context"),
        max_results: Option<u64> = count("Most matches in a page. Default 100.").mistaken_for("limit count max_count"),
        cursor: Cursor = CURSOR,
        format: Format = FORMAT,
        max_bytes: usize = MAX_BYTES,
    }
}

struct Search<'a> {
    results: Results<Matches<'a>>,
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

fn run(host: Host<'_>, fields: &Fields<'_>) -> Result<(String, Outcome)> {
    let request = Request::parse(fields)?;
    let Request { project_path, r#ref, path, glob, cursor: start, format, max_bytes, .. } = request;
    let pattern =
        request.pattern.ok_or(Code::InvalidRequest.error("pattern is missing. Give the text to look for."))?;
    let matcher = Matcher::new(&pattern, request.regex == Some(true), request.ignore_case == Some(true))?;
    let context_lines = request.context_lines.unwrap_or(0);
    if context_lines > MAX_CONTEXT_LINES {
        return Code::InvalidRequest
            .fail(format!("context_lines is over the limit of {MAX_CONTEXT_LINES}. Read the file for more."));
    }
    let matches_left = usize::try_from(request.max_results.unwrap_or(DEFAULT_RESULTS)).unwrap_or(usize::MAX);
    let scope = Scope::open(host, Selection { project_path, r#ref, path, glob }, fields.settings)?;

    let (context_lines, running_short) = (context_lines as usize, host.running_short);
    let query = Query { matcher: &matcher, context_lines, running_short, first_line: 0, max_matches: 0, max_bytes };
    let results = Results::new(Matches { r#ref: &scope.git_ref }, format, max_bytes);
    let file_limit = fields.settings.limits.file_bytes;
    let mut search = Search { results, query, matches_left, file_limit, reached: None };
    let next = match (search.through(&scope, &start)?, search.reached) {
        (None, _) => None,
        (Some(Stop::At(cursor)), reached) if reached.is_none() || search.results.make_room(0, &cursor.key).is_ok() => {
            Some(cursor)
        }
        (Some(Stop::Full(needed)), None) => return Err(search.results.too_small(needed)),
        (Some(_), reached) => reached,
    };
    search.results.finish(next)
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
                Err(error) => self.report(&entry.path, &error, 0, Cursor::after(&entry.path)),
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
        let max_bytes = self.query.max_bytes.saturating_sub(self.results.items.bytes());
        let mut searcher = Searcher::new(Query { first_line, max_matches, max_bytes, ..self.query });
        let total_lines = file.scan(&mut searcher)?.total_lines;

        let (format, mut stop) = (self.results.items.format, None);
        let mut shown = FileMatches { path, matches: Items::new(format, 2) };
        let frame_bytes = self.results.items.cost(&shown.value());
        // An overlong line is reported in its turn, and ends the page so that the next goes on past it.
        let overlong = searcher.overlong_line.filter(|&line| searcher.stopped_at.is_none_or(|stopped| line < stopped));
        for found in searcher.matches.iter().take_while(|found| overlong.is_none_or(|line| found.line < line)) {
            let node = MatchNode::new(found, format);
            let item = node.in_context(found, format);
            if let Err(needed) =
                self.results.make_room(frame_bytes + shown.matches.bytes() + shown.matches.cost(&item), path)
            {
                stop = Some(self.full(needed, path, found.line));
                break;
            }
            shown.matches.push(&item);
            self.reached = Some(Cursor { key: path.to_owned(), line: found.line + 1 });
            self.matches_left -= 1;
        }
        if shown.matches.bytes() > 0 {
            self.results.items.push(&shown.value());
        }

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

    /// Puts `error` in `skipped`. It is about `line`, and the search goes on from `past`.
    fn report(&mut self, path: &str, error: &Error, line: u64, past: Cursor) -> Option<Stop> {
        let skipped = self.results.skip(path, error).map(|()| self.reached = Some(past));
        skipped.err().map(|needed| self.full(needed, path, line))
    }

    fn full(&self, needed: usize, path: &str, line: u64) -> Stop {
        if self.reached.is_some() { Stop::At(Cursor { key: path.to_owned(), line }) } else { Stop::Full(needed) }
    }
}
