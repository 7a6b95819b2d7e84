//! A search for a `pattern`: the lines that match, in path order and in pages.

use super::answer::{FileCount, FileMatches, FileResult, MatchNode, Matches};
use super::matcher::{Matcher, Pattern};
use super::searcher::{self, Findings, Match, Query, too_long};
use super::{Asked, Output, multiline, rereading};
use crate::error::{Error, Result, shorten};
use crate::render::{Items, Node};
use crate::settings::Limits;
use crate::symbols::{self, SourceFile};
use crate::text::TextFile;
use crate::tools::paging::{Cursor, End, Full, Results};
use crate::tools::scope::{Scan, Scanned, Scope, Visit, Visitor, Wanted, needles};
use crate::tools::tool::Outcome;

const DEFAULT_RESULTS: u64 = 100;
/// One file's matches are held until it has been read, so they are bounded whatever the budget.
const MAX_HELD_LINES: usize = 100_000;

pub fn run(asked: &Asked<'_>, pattern: &Pattern) -> Result<(String, Outcome)> {
    let matcher = Matcher::new(pattern)?;
    if asked.request.include_symbols == Some(true) {
        symbols::require()?;
    }
    let (scope, start) = (asked.open_scope()?, asked.position::<Cursor>()?);
    let size = PageSize { results: asked.max_results(DEFAULT_RESULTS), bytes: asked.request.max_bytes };
    let (mut results, scanned) = page(asked, &scope, &matcher, &start, size)?;
    if start.is_start() && results.items.bytes() == 0 && !scanned.selected_nothing {
        rereading::explain_miss(asked, &scope, pattern, &mut results);
    }
    results.finish(scanned.end)
}

#[derive(Clone, Copy)]
pub struct PageSize {
    pub results: usize,
    pub bytes: usize,
}

/// Fills one page.
pub fn page<'a>(
    asked: &Asked<'_>,
    scope: &'a Scope,
    matcher: &Matcher,
    start: &Cursor,
    size: PageSize,
) -> Result<(Results<Matches<'a>>, Scanned)> {
    let (Asked { host, fields, request }, max_bytes) = (asked, size.bytes);
    let (running_short, limits, only_count) =
        (host.running_short, &fields.settings.limits, request.output == Output::Files);
    let context_lines = if only_count { 0 } else { request.context_lines.unwrap_or(0) as usize };
    let mut results =
        Results::new(Matches { r#ref: &scope.git_ref, did_you_mean: None }, fields, request.format, max_bytes);
    let mut search = Search {
        results: &mut results,
        query: Query { matcher, context_lines, running_short, first_line: 0, max_matches: 0, max_bytes, only_count },
        results_left: size.results,
        limits,
        include_symbols: request.include_symbols == Some(true),
        start,
        has_advanced: false,
    };
    let needles = needles(matcher.required.0.clone(), matcher.required.1, limits);
    let scanned =
        Scan { scope, wanted: Wanted::Files, start, needles: needles.as_ref(), running_short }.run(&mut search)?;
    Ok((results, scanned))
}

struct Search<'a, 'head> {
    results: &'a mut Results<Matches<'head>>,
    query: Query<'a>,
    /// How many more matches the page takes, or files if it only counts.
    results_left: usize,
    limits: &'a Limits,
    include_symbols: bool,
    start: &'a Cursor,
    /// Whether a file has been dealt with, so that the page may end before the next.
    has_advanced: bool,
}

impl Visitor for Search<'_, '_> {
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

impl Search<'_, '_> {
    /// A file is counted in one go. A cursor's line only tells that its overlong line `was_reported`.
    fn count_matches(&mut self, path: &str, mut file: TextFile, was_reported: bool) -> Result<Option<End>> {
        let running_short = || self.has_advanced && (self.query.running_short)();
        let findings = find_matches(&mut file, Query { running_short: &running_short, ..self.query })?;
        let Findings { count: match_count, stopped_at, overlong_line, .. } = findings;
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
        let mut findings = find_matches(&mut file, Query { first_line, max_matches, max_bytes, ..self.query })?;
        let total_lines = findings.total_lines;

        // An overlong line is reported in its turn, and ends the page so that the next goes on past it.
        let overlong = findings.overlong_line.filter(|&line| findings.stopped_at.is_none_or(|stopped| line < stopped));
        findings.matches.retain(|found| overlong.is_none_or(|line| found.line < line));
        if self.include_symbols && !findings.matches.is_empty() {
            self.name_definitions(path, file, &mut findings.matches)?;
        }
        let at = |line| Some(End::At(Cursor::at(path, line))).filter(|_| line <= total_lines);
        Ok(self.add_matches(path, findings.matches).or_else(|| match overlong {
            None => at(findings.stopped_at?),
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
                let Err(full) = self.results.reserve(bytes, Cursor::at(path, found.last_line() + 1)) else {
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

fn find_matches(file: &mut TextFile, query: Query<'_>) -> Result<Findings> {
    if query.matcher.crosses_lines { multiline::find_matches(file, query) } else { searcher::find_matches(file, query) }
}
