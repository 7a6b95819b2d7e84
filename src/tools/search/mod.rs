//! `search_repository`.

mod answer;
mod literal;
mod matcher;
mod notes;
mod searcher;

use repo_reader_source::Outcome;

use self::answer::{FileCount, FileMatches, FileResult, MatchNode, Matches};
use self::matcher::Matcher;
use self::searcher::{MAX_LINE_BYTES, Match, Query, Searcher};
use super::paging::{CURSOR, Cursor, End, Full, Results};
use super::scope::{GLOB, PATH, Scan, Scope, Selection, Visit, Visitor, Wanted, needles};
use super::tool::{Host, Tool};
use crate::error::{Code, Error, Result, shorten};
use crate::render::{Format, Items, Node};
use crate::request::{FORMAT, Field, Fields, Given, Kind, MAX_BYTES, PROJECT_PATH, REF, STRING, count, flag, request};
use crate::settings::Limits;
use crate::symbols::{self, SourceFile};
use crate::text::TextFile;

const DEFAULT_RESULTS: u64 = 100;
const MAX_CONTEXT_LINES: u64 = 20;
/// One file's matches are held until it has been read, so they are bounded whatever the budget.
const MAX_HELD_LINES: usize = 100_000;

pub const TOOL: Tool = Tool {
    name: "search_repository",
    title: "Search repository",
    description: "Find the lines that hold a text or match a regex, at any git ref. Sorted by path, in pages. \
        Passes over binary files, symlinks, and, unless path leads to them, git-ignored files and submodules. \
        Excluded files never show. Files that could not be read are in skipped.",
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
        path: Vec<String> = PATH,
        glob: Option<String> = GLOB,
        output: Output = Field::new(Kind::Choice(&["matches", "files"]), "files gives only paths and counts.", output)
            .mistaken_for("output_mode mode files_only"),
        include_symbols: Option<bool> = flag("Name the definition around each match.").offered_if(symbols::AVAILABLE),
        context_lines: Option<u64> = count("Lines around each match, up to 20. Default 0.").mistaken_for("context"),
        max_results: Option<u64> = count("Most matches in a page. Default 100.").mistaken_for("limit count max_count"),
        cursor: Cursor = CURSOR,
        format: Format = FORMAT,
        max_bytes: usize = MAX_BYTES,
    }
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

struct Search<'a> {
    results: Results<Matches<'a>>,
    query: Query<'a>,
    /// How many more matches the page takes, or files if it only counts.
    results_left: usize,
    limits: &'a Limits,
    include_symbols: bool,
    start: &'a Cursor,
    /// Whether a file has been dealt with, so that the page may end before the next.
    has_advanced: bool,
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
    let include_symbols = request.include_symbols == Some(true);
    if include_symbols {
        symbols::require()?;
    }
    let results_left = usize::try_from(request.max_results.unwrap_or(DEFAULT_RESULTS)).unwrap_or(usize::MAX);
    let scope = Scope::open(host, Selection { project_path, r#ref, path, glob }, fields.settings)?;

    let (running_short, only_count) = (host.running_short, request.output == Output::Files);
    let context_lines = if only_count { 0 } else { context_lines as usize };
    let query =
        Query { matcher: &matcher, context_lines, running_short, first_line: 0, max_matches: 0, max_bytes, only_count };
    let (results, limits) =
        (Results::new(Matches { r#ref: &scope.git_ref }, fields, format, max_bytes), &fields.settings.limits);
    let mut search =
        Search { results, query, results_left, limits, include_symbols, start: &start, has_advanced: false };
    let needles = needles(matcher.required.0.clone(), matcher.required.1, limits);
    let scan = Scan { scope: &scope, wanted: Wanted::Files, start: &start, needles: needles.as_ref(), running_short };
    let scanned = scan.run(&mut search)?;
    if start.is_start()
        && search.results.items.bytes() == 0
        && !scanned.selected_nothing
        && let Some(note) = notes::about_pattern(&pattern, request.regex == Some(true))
    {
        search.results.note("pattern", note.to_owned());
    }
    search.results.finish(scanned.end)
}

impl Visitor for Search<'_> {
    fn visit(&mut self, visit: &mut Visit<'_>) -> Result<Option<End>> {
        let path = &visit.entry.path;
        let first_line = if *path == self.start.key { self.start.line } else { 0 };
        let end = TextFile::open(visit.open()?, self.limits.file_bytes).and_then(|file| match self.query.only_count {
            true => self.count_matches(path, file, first_line > 0),
            false => self.show_matches(path, file, first_line),
        });
        self.has_advanced = true;
        end
    }

    fn skip(&mut self, path: &str, error: Error) -> Result<Option<End>> {
        Ok(self.results.skip(path, &error, Cursor::after(path)).err().map(before(path, 0)))
    }

    fn note(&mut self, topic: &'static str, text: String) -> bool {
        self.results.note(topic, text)
    }
}

impl Search<'_> {
    /// A file is counted in one go. A cursor's line only tells that its overlong line `was_reported`.
    fn count_matches(&mut self, path: &str, mut file: TextFile, was_reported: bool) -> Result<Option<End>> {
        let running_short = || self.has_advanced && (self.query.running_short)();
        let mut searcher = Searcher::new(Query { running_short: &running_short, ..self.query });
        file.scan(&mut searcher)?;
        let Searcher { count: match_count, stopped_at, overlong_line, .. } = searcher;
        if stopped_at.is_some() || (match_count > 0 && self.results_left == 0) {
            return Ok(Some(End::At(Cursor::at(path, 0))));
        }
        if let Some(line) = overlong_line.filter(|_| !was_reported)
            && let Err(full) = self.results.skip(path, &too_long(line), Cursor::at(path, 1))
        {
            return Ok(Some(End::Before(full, None)));
        }
        if match_count == 0 {
            return Ok(None);
        }
        self.results_left -= 1;
        let added = self.results.add(&FileResult::Count(FileCount { path, match_count }).value(), Cursor::after(path));
        Ok(added.err().map(before(path, overlong_line.map_or(0, |_| 1))))
    }

    fn show_matches(&mut self, path: &str, mut file: TextFile, first_line: u64) -> Result<Option<End>> {
        let max_matches = self.results_left.min(MAX_HELD_LINES / (1 + 2 * self.query.context_lines));
        let max_bytes = self.query.max_bytes.saturating_sub(self.results.items.bytes());
        let mut searcher = Searcher::new(Query { first_line, max_matches, max_bytes, ..self.query });
        let total_lines = file.scan(&mut searcher)?.total_lines;

        // An overlong line is reported in its turn, and ends the page so that the next goes on past it.
        let overlong = searcher.overlong_line.filter(|&line| searcher.stopped_at.is_none_or(|stopped| line < stopped));
        searcher.matches.retain(|found| overlong.is_none_or(|line| found.line < line));
        if self.include_symbols && !searcher.matches.is_empty() {
            self.name_definitions(path, file, &mut searcher.matches)?;
        }
        let at = |line| Some(End::At(Cursor::at(path, line))).filter(|_| line <= total_lines);
        Ok(self.add_matches(path, searcher.matches).or_else(|| match overlong {
            None => at(searcher.stopped_at?),
            Some(line) => {
                let reported = self.results.skip(path, &too_long(line), Cursor::at(path, line + 1));
                reported.err().map(before(path, line)).or_else(|| at(line + 1))
            }
        }))
    }

    /// Gives each match its enclosing definition. A file that cannot be parsed keeps its matches.
    fn name_definitions(&mut self, path: &str, file: TextFile, matches: &mut [Match]) -> Result<()> {
        match SourceFile::open(path, || Ok(file))?.map(|source| source.outline(self.limits)) {
            None => {}
            Some(Ok(outline)) => {
                for found in matches {
                    found.symbol = outline
                        .enclosing(found.line)
                        .map(|definition| shorten(&definition.symbol, symbols::MAX_SHOWN_CHARS));
                }
            }
            Some(Err(error)) if error.ends_call() => return Err(error),
            Some(Err(error)) => {
                let note = format!(
                    "Some matches have no symbol, since a file could not be parsed: {} ({}).",
                    shorten(path, 100),
                    error.code.name()
                );
                self.results.note("symbols", note);
            }
        }
        Ok(())
    }

    /// Adds as many of a file's matches as fit. The first of a page is trimmed until it does.
    fn add_matches(&mut self, path: &str, matches: Vec<Match>) -> Option<End> {
        let (format, mut end) = (self.results.items.format, None);
        let mut shown = FileMatches { path, matches: Items::new(format, 2) };
        let frame_bytes = if matches.is_empty() { 0 } else { self.results.items.cost(&shown.value()) };
        'page: for mut found in matches {
            loop {
                let node = MatchNode::new(&found, format);
                let item = node.in_context(&found, format);
                let bytes = frame_bytes + shown.matches.bytes() + shown.matches.cost(&item);
                let Err(full) = self.results.reserve(bytes, Cursor::at(path, found.line + 1)) else {
                    shown.matches.push(&item);
                    self.results_left -= 1;
                    break;
                };
                if !self.results.is_empty() || !found.shrink() {
                    end = Some(before(path, found.line)(full));
                    break 'page;
                }
            }
        }
        if shown.matches.bytes() > 0 {
            self.results.items.push(&FileResult::Matches(shown).value());
        }
        end
    }
}

/// Ends the page before what did not fit, which is at this line.
fn before(path: &str, line: u64) -> impl FnOnce(Full) -> End {
    move |full| End::Before(full, Some(Cursor::at(path, line)))
}

fn too_long(line: u64) -> Error {
    Code::TooLarge
        .error(format!("Line {line} is over {MAX_LINE_BYTES} bytes, too long to search. Read the file with find."))
}
