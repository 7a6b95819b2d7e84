//! `log_repository`.
//!
//! A `reader` gives the commits that the range, the paths or lines, and the dates select. A `selection`
//! keeps those that pass the other `filters` and whose `files` match the pattern. Then `commits` or
//! `authors` fills the page.

mod authors;
mod commits;
mod files;
mod filters;
mod paths;
mod pickaxe;
mod reader;
mod releases;
mod selection;

use std::cell::RefCell;

use repo_reader_source::history::{Date, History, ObjectId};
use serde::{Deserialize, Serialize};

use self::authors::Authors;
use self::commits::{Commits, Details};
use self::files::Examiner;
use self::filters::Filters;
use self::paths::{Located, Subject};
use self::pickaxe::Pickaxe;
use self::reader::{Position, Reader};
use self::selection::Selector;
use super::diff::behind_upstream;
use super::paging::{Head, Results, cursor, foreign_cursor};
use super::read::request::FileRequest;
use super::revisions::{
    INCLUDE_MESSAGE, Kept, OpenHistory, REVERSED, Range, Target, Visible, about_base, iso_date, note_gaps, views_of,
};
use super::scope::{PATH, Selection};
use super::tool::{Host, Outcome, Tool};
use crate::error::{Code, Result};
use crate::git::{Context, Criteria, Follow, Frontier, Texts, Tip, file_in_parent, merge_bases};
use crate::render::Format;
use crate::repository::is_within;
use crate::request::{
    FORMAT, Field, Fields, Given, Kind, MAX_BYTES, PROJECT_PATH, REF, STRING, count, flag, integer, request, text,
};
use crate::settings::Settings;

const DEFAULT_RESULTS: u64 = 20;
const IF_REMOVED: &str = "For a definition that was removed, give its name as pattern, or a ref that has it.";

pub const TOOL: Tool = Tool {
    name: "log_repository",
    title: "Git log",
    description: "Find commits, newest first: which added or removed some text, changed a function or file, or \
        mention something. Follows renames. Filters combine.",
    fields: Request::FIELDS,
    output_schema,
    run,
};

request! {
    struct Request {
        project_path: Option<String> = PROJECT_PATH,
        r#ref: Option<String> = REF.described("Default HEAD."),
        base: Option<String> = text("Leave out what this ref has.").mistaken_for("from exclude not"),
        path: Vec<String> = PATH.described("As for search."),
        pattern: Option<String> = text_or_digits("Commits that add or remove this text (-S).").mistaken_for("pickaxe search text s"),
        message: Option<String> = text_or_digits("Text in the message.").mistaken_for("grep query subject"),
        regex: Option<bool> = flag("For pattern (-G), message, author."),
        author: Option<String> = text("Text in name or address.").mistaken_for("committer user by"),
        since: Option<String> = text_or_digits("ISO date."),
        until: Option<String> = text_or_digits("ISO date.").mistaken_for("before"),
        symbol: Option<String> = text("Commits that changed this definition (-L). path is optional.").mistaken_for("function method class"),
        line_start: Option<i64> = integer("Or these lines of path.").alias("start_line").mistaken_for("start line range"),
        line_end: Option<i64> = integer("Default: the last.").alias("end_line").mistaken_for("end"),
        output: Output = Field::new(Kind::Choice(&["commits", "patch", "authors"]), "patch adds the hunks that matched. authors counts by author.", output).mistaken_for("patch diff stat"),
        max_results: Option<u64> = count("Default 20.").mistaken_for("limit count max_count n"),
        include_message: Option<bool> = INCLUDE_MESSAGE,
        include_release: Option<bool> = flag("The first tag with each commit.").mistaken_for("tag tags describe"),
        cursor: Option<Progress> = cursor::<Progress>(),
        format: Format = FORMAT,
        max_bytes: usize = MAX_BYTES,
    }
}

const fn text_or_digits(description: &'static str) -> Field<Option<String>> {
    Field::new(STRING, description, |given| given.text_or_digits())
}

#[derive(Clone, Copy, PartialEq)]
enum Output {
    Commits,
    Patch,
    Authors,
}

fn output(given: Given<'_>) -> Result<Output> {
    let meaning = |word: &str| match word {
        "commits" => Some(Output::Commits),
        "patch" => Some(Output::Patch),
        "authors" => Some(Output::Authors),
        _ => None,
    };
    Ok(given.choice("commits, patch or authors", meaning)?.unwrap_or(Output::Commits))
}

/// An answer has one of two lists.
fn output_schema() -> serde_json::Value {
    let mut schema = Results::<Commits>::schema();
    schema["properties"][Authors::LIST] = Results::<Authors>::schema()["properties"][Authors::LIST].take();
    schema["required"].as_array_mut().into_iter().for_each(|names| names.retain(|name| name != Commits::LIST));
    schema
}

/// What a log's cursor holds.
#[derive(Clone, Serialize, Deserialize)]
struct Progress {
    position: Position,
    within: Within,
}

/// How much has been given of what starts at a position.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
enum Within {
    Nothing,
    /// So many of the commit's files, and so many bytes of the next one's patch.
    Commit {
        file: usize,
        offset: usize,
    },
    /// So many of the authors that were counted over the next `examined` commits.
    Authors {
        examined: usize,
        given: usize,
    },
}

impl From<Position> for Progress {
    fn from(position: Position) -> Self {
        Self { position, within: Within::Nothing }
    }
}

/// What either output needs to fill its page.
struct Page<'a> {
    context: &'a Context<'a>,
    visible: &'a Visible,
    kept: &'a Kept,
    format: Format,
    budget: usize,
    wanted: usize,
    within: Within,
    /// The notes that the request earns, and one for a log that turns out empty.
    notes: Vec<(&'static str, String)>,
    why_empty: &'a dyn Fn() -> Option<String>,
}

impl Page<'_> {
    fn results<H: Head>(&self, head: H, fields: &Fields<'_>) -> Results<H, Progress> {
        let mut results = Results::new(head, fields, self.format, self.budget);
        self.notes.iter().for_each(|(topic, note)| _ = results.note(topic, note.clone()));
        results
    }

    fn note_gaps(&self, results: &mut Results<impl Head, Progress>) -> bool {
        note_gaps(&self.context.gaps, self.visible, results)
    }

    fn note_empty(&self, results: &mut Results<impl Head, Progress>) {
        _ = (self.why_empty)().map(|note| results.note("empty", note));
    }

    fn note_reach(&self, time: Option<i64>, more: &str, results: &mut Results<impl Head, Progress>) {
        let reach = time.map(|seconds| format!(" The search got back to {}.", iso_date(Date { seconds, offset: 0 })));
        _ = results.note("time", format!("Time ran short.{}{more}", reach.unwrap_or_default()));
    }
}

fn run(host: Host<'_>, fields: &Fields<'_>) -> Result<(String, Outcome)> {
    let (request, settings) = (Request::parse(fields)?, fields.settings);
    let Request { project_path, r#ref, base, path, symbol, line_start, line_end, cursor, format, max_bytes, .. } =
        request;
    settings.limits.check_length("base", base.as_deref())?;
    let is_regex = request.regex == Some(true);
    let filters = Filters::new(request.author.as_deref(), request.message.as_deref(), is_regex)?;
    let pickaxe = request.pattern.as_deref().map(|pattern| Pickaxe::new(pattern, is_regex)).transpose()?;
    let times = filters::times(request.since.as_deref(), request.until.as_deref())?;
    let has_filters = !filters.is_empty() || pickaxe.is_some() || times != (i64::MIN..=i64::MAX);

    let (mut open, selection) = OpenHistory::open(host, Selection { project_path, r#ref, path, glob: None }, settings)?;
    let (overview, kept) = (open.history.overview()?, Kept::new(fields, open.repository.directories()));
    let range = Range::parse(base, selection.r#ref.clone())?;
    let (tip, visible) = open_tip(&mut open, &range, cursor.as_ref(), settings)?;
    let has_lines = symbol.is_some() || line_start.or(line_end).is_some();
    let subject = if has_lines { Subject::Lines } else { Subject::of(&visible.sides[0], &selection.path, host)? };
    let (traces_lines, located) = (matches!(subject, Subject::Lines), subject.paths());
    if traces_lines && (selection.path.len() > 1 || range.is_symmetric) {
        return Code::InvalidRequest.fail(
            "Lines are followed in one file, back from one commit. Give one path, and a range with two dots at most.",
        );
    }

    let (is_first, mut notes) = (cursor.is_none(), Vec::new());
    let Progress { position, within } = match cursor {
        Some(progress) => judged(progress, &visible, traces_lines, located.len())?,
        None => {
            let mut tips = vec![Tip { id: tip, follow: Follow::Asked }];
            if traces_lines {
                let path = selection.path.first().cloned();
                let asked = FileRequest { path, symbol, line_start, line_end, ..FileRequest::default() };
                tips = tips_of_lines(&mut open, range.tip.as_deref(), &asked, host, settings, &mut notes)?;
            }
            if let Some(base) = range.base.as_deref() {
                let follow = if range.is_symmetric { Follow::Asked } else { Follow::Base };
                notes.extend(behind_upstream(&mut open, base, tip, !range.is_symmetric).map(|note| ("upstream", note)));
                tips.insert(0, Tip { id: open.commit(base).map_err(about_base(base))?.0, follow });
            }
            notes.extend(located.iter().find_map(Located::symlink_note).map(|note| ("path", note)));
            Position::from(Frontier { tips, is_symmetric: range.is_symmetric }).into()
        }
    };

    let criteria = Criteria { paths: outermost(located, overview.is_subdirectory), times };
    let views = &views_of(&open.repository);
    let context = visible.context_over(&*open.history, views, host);
    let start = position.frontier.clone();
    let why_empty = || {
        if !is_first || start.tips.iter().all(|tip| tip.follow == Follow::Base) {
            return None;
        } else if is_reversed(context.history, &start) {
            return Some(REVERSED.to_owned());
        }
        let is_whole = range.base.is_none() && !has_filters;
        let of_path = located.iter().find_map(|path| path.empty_note(&visible.sides[0], is_whole, host));
        of_path.or_else(|| filters::empty_note(&request.pattern, [&request.message, &request.author], is_regex))
    };
    let wanted = usize::try_from(request.max_results.unwrap_or(DEFAULT_RESULTS)).unwrap_or(usize::MAX);
    let wanted = if request.output == Output::Authors { wanted } else { wanted.min(most_commits(format, max_bytes)) };
    let (context, visible, criteria) = (&context, &visible, &criteria);
    let page =
        Page { context, visible, kept: &kept, format, budget: max_bytes, wanted, within, notes, why_empty: &why_empty };

    let (wants_patches, limits, texts) = (request.output == Output::Patch, &settings.limits, RefCell::default());
    let newest_tree = context.history.commit(tip)?.tree;
    let examiner =
        Examiner { host, context, visible, newest_tree, views, criteria, limits, pickaxe, wants_patches, texts };
    let examiner = (wants_patches || examiner.pickaxe.is_some()).then_some(&examiner);
    let reader = Reader::new(context, criteria, &kept, position, is_first)?;
    let mut selector = Selector::new(reader, context, &filters, examiner);
    let git_ref = selection.r#ref.unwrap_or(overview.current_branch);
    if request.output == Output::Authors {
        let mut results = page.results(Authors { r#ref: &git_ref }, fields);
        let end = authors::fill(&page, selector, &mut results)?;
        return results.finish(end);
    }
    let path = criteria.paths.first().filter(|_| located.len() == 1).map(String::as_str);
    // If a file has an old name anywhere on the page, every commit says which name it had.
    let shows_path = path.is_some()
        && selector
            .reader
            .upcoming(wanted, host.running_short)?
            .iter()
            .take(wanted)
            .any(|it| it.tip.follow.path().is_some());
    let message_bytes = (request.include_message == Some(true)).then_some(max_bytes / 2);
    let shows_release = request.include_release == Some(true);
    let details = Details { message_bytes, shows_release, path, shows_path, filters: &filters, examiner };
    let mut results = page.results(Commits { r#ref: &git_ref }, fields);
    let end = commits::fill(&page, selector, details, &mut results)?;
    results.finish(end)
}

/// More than this cannot fit a page, however short their authors and subjects are.
fn most_commits(format: Format, budget: usize) -> usize {
    budget / if format == Format::Text { 24 } else { 64 } + 1
}

/// The newest commit of the range, and its rules. A later page goes on even if the branch is gone.
fn open_tip(
    open: &mut OpenHistory,
    range: &Range,
    cursor: Option<&Progress>,
    settings: &Settings,
) -> Result<(ObjectId, Visible)> {
    let pinned = cursor.and_then(|cursor| cursor.position.frontier.tips.last());
    let (tip, view) = match (open.commit(range.tip.as_deref().unwrap_or("HEAD")), pinned) {
        (Err(error), Some(tip)) if error.code == Code::RefNotFound => open.commit(&tip.id.to_string())?,
        (Err(error), None) if error.code == Code::RefNotFound && range.tip.is_none() => {
            return Code::RefNotFound.fail("The current branch has no commits yet. Give another as ref.");
        }
        (found, _) => found?,
    };
    Ok((tip, Visible::new(&mut open.repository, vec![view], settings)?))
}

/// Where the lines are in the last commit. With no ref they are those of the working tree, as the caller read them.
fn tips_of_lines(
    open: &mut OpenHistory,
    git_ref: Option<&str>,
    asked: &FileRequest,
    host: Host<'_>,
    settings: &Settings,
    notes: &mut Vec<(&'static str, String)>,
) -> Result<Vec<Tip>> {
    let target = Target::locate(open, git_ref, asked, host, settings).map_err(|error| match error.code {
        Code::NotFound | Code::NoMatch if asked.symbol.is_some() => {
            error.code.error(format!("{}. {IF_REMOVED}", error.message.trim_end_matches('.')))
        }
        _ => error,
    })?;
    let (lines, file) = (Vec::from_iter([target.lines(&*open.history)?]), &target.file);
    notes.extend(target.notes);
    if let Some(id) = file.id {
        return Ok(vec![Tip { id, follow: Follow::Lines(file.path.clone(), lines) }]);
    }
    let (context, mut tips, mut is_changed) = (target.visible.context(open, host), Vec::new(), true);
    for &id in file.commit.parents.iter().take(1) {
        let parent = context.history.commit(id)?;
        let Some((path, blob)) = file_in_parent(&context, (id, &parent), &file.commit, &file.path)? else { continue };
        let committed;
        (committed, is_changed) = Texts::default().trace(&context, blob, file.blob, &lines)?;
        tips.extend((!committed.is_empty()).then_some(Tip { id, follow: Follow::Lines(path, committed) }));
    }
    let note = "These lines have changes that are not committed, which diff_repository shows.";
    notes.extend(is_changed.then(|| ("uncommitted", note.to_owned())));
    Ok(tips)
}

/// Anyone can write a cursor, so a path in one is judged like a path in the request.
fn judged(progress: Progress, visible: &Visible, traces_lines: bool, path_count: usize) -> Result<Progress> {
    for Tip { follow, .. } in &progress.position.frontier.tips {
        let is_allowed = match follow {
            Follow::Renamed(path) => path_count > 0 && visible.allows_from_cursor(path)?,
            Follow::Lines(path, _) => traces_lines && visible.allows_from_cursor(path)?,
            _ => true,
        };
        is_allowed.then_some(()).ok_or_else(foreign_cursor)?;
    }
    Ok(progress)
}

/// The paths that lie in no other. The top of a whole repository limits nothing, so it is no path.
fn outermost(located: &[Located], is_subdirectory: bool) -> Vec<String> {
    let is_outermost = |own: &&String| !located.iter().any(|other| other.path != **own && is_within(own, &other.path));
    let mut paths = Vec::from_iter(located.iter().map(|it| &it.path).filter(is_outermost).cloned());
    paths.sort_unstable();
    paths.dedup();
    paths.retain(|path| !path.is_empty());
    paths.extend((paths.is_empty() && is_subdirectory).then(String::new));
    paths
}

/// Whether a range's one tip is an ancestor of its base. It only earns a note, so a failure is a no.
fn is_reversed(history: &dyn History, start: &Frontier) -> bool {
    match &start.tips[..] {
        [base, tip] if base.follow == Follow::Base && base.id != tip.id => {
            merge_bases(history, base.id, tip.id).is_ok_and(|bases| bases == [tip.id])
        }
        _ => false,
    }
}
