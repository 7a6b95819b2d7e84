//! `list_repository_refs`.

use std::cmp::Reverse;
use std::collections::HashSet;

use repo_reader_source::history::{History, ObjectId, Operation, Peeled, Reference};
use repo_reader_source::{Outcome, refs};

use super::history::{OpenHistory, cursor_fields, foreign_cursor, iso_date};
use super::paging::{CURSOR, Cursor, End, Head, Results};
use super::scope::{GLOB, Selection};
use super::tool::{Host, Tool};
use crate::error::Result;
use crate::render::{Format, Node, answer};
use crate::repository::Globs;
use crate::request::{FORMAT, Field, Fields, Kind, MAX_BYTES, PROJECT_PATH, count, request};

const DEFAULT_RESULTS: u64 = 50;
/// In a cursor, in place of a date.
const BY_VERSION: &str = "v";

pub const TOOL: Tool = Tool {
    name: "list_repository_refs",
    title: "Git refs",
    description: "Branches and tags, newest first.",
    fields: Request::FIELDS,
    output_schema: Results::<Refs>::schema,
    run,
};

request! {
    struct Request {
        project_path: Option<String> = PROJECT_PATH,
        glob: Option<String> = GLOB.described("Such as v2.*"),
        kind: Option<&'static str> = Field::new(Kind::Choice(&["branch", "tag"]), "Default both.", |given| {
            given.choice("branch or tag", |word| match word {
                "branch" | "branches" | "heads" => Some("branch"),
                "tag" | "tags" => Some("tag"),
                _ => None,
            })
        })
        .mistaken_for("type"),
        max_results: Option<u64> = count("Default 50.").mistaken_for("limit count max_count"),
        cursor: Cursor = CURSOR,
        format: Format = FORMAT,
        max_bytes: usize = MAX_BYTES,
    }
}

answer! {
    struct Refs<'a>("repository_refs", "==> refs{ default_branch}{ @ current_branch}{ @ detached_at}{ operation}\n{*}") {
        default_branch: Option<&'a str> = Attribute,
        current_branch: Option<&'a str> = Attribute,
        detached_at: Option<&'a str> = Attribute,
        operation: Option<&'a str> = Attribute,
    }
}

impl<'a> Head for Refs<'a> {
    type Item = RefNode<'a>;
    const LIST: &'static str = "refs";
    const UNFINISHED: &'static str = "Listing truncated";
}

answer! {
    /// In text the kind comes first, so that no name can pass for a header or a hint.
    struct RefNode<'a>("ref", "{kind} {name} {commit}{ date}\n") {
        name: &'a str = Attribute,
        kind: &'a str = Attribute,
        commit: &'a str = Attribute,
        date: Option<&'a str> = Attribute,
    }
}

/// Where a ref stands in the answer. Without a date, it is placed by its version.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Place<'a> {
    seconds: Reverse<Option<i64>>,
    version: Reverse<String>,
    full_name: &'a str,
}

impl<'a> Place<'a> {
    fn new(full_name: &'a str, seconds: Option<i64>) -> Self {
        let version = if seconds.is_some() { String::new() } else { version_key(short_name(full_name)) };
        Self { seconds: Reverse(seconds), version: Reverse(version), full_name }
    }

    fn cursor(&self) -> Cursor {
        let seconds = self.seconds.0.map_or(BY_VERSION.to_owned(), |seconds| seconds.to_string());
        Cursor::at(&format!("{seconds} {}", self.full_name), 0)
    }
}

fn run(host: Host<'_>, fields: &Fields<'_>) -> Result<(String, Outcome)> {
    let Request { project_path, glob, kind, max_results, cursor, format, max_bytes } = Request::parse(fields)?;
    let selection = Selection { project_path, r#ref: None, path: Vec::new(), glob };
    let (mut open, selection) = OpenHistory::open(host, selection, fields.settings)?;
    let overview = open.history.overview()?;
    let detached_at = if overview.is_detached { open.commit_if_any("HEAD")?.map(|id| id.to_string()) } else { None };
    let (history, globs) = (&*open.history, Globs::parse(selection.glob.as_deref(), &[])?);
    let after = match cursor_fields(&cursor)? {
        Some([BY_VERSION, name]) => Some(Place::new(name, None)),
        Some([seconds, name]) => Some(Place::new(name, Some(seconds.parse().map_err(|_| foreign_cursor())?))),
        None => None,
    };

    let all = history.refs()?;
    let has_full_names = selection.glob.is_some_and(|glob| glob.starts_with("refs/"));
    let is_wanted = |Reference { name, .. }: &&Reference| {
        // `fix/*` is also tried without the remote's name.
        let on_remote = name.strip_prefix("refs/remotes/").and_then(|name| Some(name.split_once('/')?.1));
        let matched = if has_full_names { name } else { short_name(name) };
        on_remote != Some("HEAD")
            && kind.is_none_or(|kind| kind == kind_of(name))
            && globs.selects(matched, on_remote.unwrap_or(matched), false)
    };
    let wanted: Vec<_> = all.iter().filter(is_wanted).collect();
    let dates = match &after {
        Some(place) if place.seconds.0.is_none() => None,
        Some(_) => dates(history, &wanted, &|| false)?,
        None => dates(history, &wanted, host.running_short)?,
    };
    let seconds = |index: usize| dates.as_ref().map(|dates| dates[index]);
    let places = wanted.iter().enumerate().map(|(index, each)| (Place::new(&each.name, seconds(index)), each.target));
    let mut placed: Vec<_> = places.filter(|(place, _)| after.as_ref().is_none_or(|after| place > after)).collect();
    placed.sort_unstable();

    let default_branch = overview.default_branch.as_deref();
    let current_branch = Some(&*overview.current_branch).filter(|&name| Some(name) != default_branch && name != "HEAD");
    let (detached_at, operation) = (detached_at.as_deref(), overview.operation.map(Operation::name));
    let mut results =
        Results::new(Refs { default_branch, current_branch, detached_at, operation }, fields, format, max_bytes);
    if let (Some(operation), Some(incoming), None) = (operation, &overview.incoming, &after) {
        _ = results
            .note("operation", format!("The {operation} under way has stopped at {incoming}, which works as a ref."));
    }
    if wanted.is_empty() && !globs.is_empty() {
        _ = results.note("glob", "glob selected no ref. It matches whole names: v2.* and not v2.".to_owned());
    }
    if dates.is_none() && after.is_none() {
        _ = results.note("dates", "Dates would take too long, so the highest version comes first.".to_owned());
    }
    let full_names: HashSet<_> = all.iter().map(|each| each.name.as_str()).collect();
    let mut left = max_results.unwrap_or(DEFAULT_RESULTS);
    let mut reached = None;
    for (place, target) in placed {
        let Some(Peeled { commit, date }) = history.peel(target)? else { continue };
        if let Some(reached) = reached.filter(|_| left == 0) {
            return results.finish(End::At(reached));
        }
        let (name, kind) = (working_name(place.full_name, &full_names), kind_of(place.full_name));
        let (commit, date) = (commit.to_string(), date.filter(|_| dates.is_some()).map(iso_date));
        if let Err(full) =
            results.add(&RefNode { name, kind, commit: &commit, date: date.as_deref() }.value(), place.cursor())
        {
            return results.finish(End::Before(full, None));
        }
        (left, reached) = (left - 1, Some(place.cursor()));
    }
    results.finish(End::Last)
}

/// Each ref's time. None if the source does not tell them, or they take too long.
fn dates(history: &dyn History, refs: &[&Reference], running_short: &dyn Fn() -> bool) -> Result<Option<Vec<i64>>> {
    let date = |each: &&Reference| match history.peel(each.target)? {
        _ if running_short() => Ok(None),
        Some(peeled) => Ok(peeled.date.map(|date| date.seconds)),
        None => Ok(Some(0)),
    };
    refs.iter().map(date).collect()
}

fn kind_of(full_name: &str) -> &'static str {
    if full_name.starts_with("refs/tags/") { "tag" } else { "branch" }
}

fn short_name(full_name: &str) -> &str {
    full_name.splitn(3, '/').nth(2).unwrap_or(full_name)
}

/// The shortest name that resolves to this ref, and not to one that git tries before it.
fn working_name<'a>(full_name: &'a str, all: &HashSet<&str>) -> &'a str {
    let leads_here = |name: &&str| {
        let tried = ["refs/", "refs/tags/", "refs/heads/", "refs/remotes/"].map(|place| format!("{place}{name}"));
        let is_special =
            *name == "@" || name.ends_with("HEAD") || name.starts_with("refs/") || ObjectId::from_hex(name).is_some();
        refs::is_name(name)
            && !is_special
            && tried.iter().find(|name| all.contains(name.as_str())).is_some_and(|first| first == full_name)
    };
    [short_name(full_name), full_name.trim_start_matches("refs/")].into_iter().find(leads_here).unwrap_or(full_name)
}

/// A text whose order is that of versions: `v1.9` before `v1.10`, and `v2.0-rc1` before `v2.0`.
fn version_key(name: &str) -> String {
    let runs = name.as_bytes().chunk_by(|left, right| left.is_ascii_digit() == right.is_ascii_digit());
    let keyed =
        runs.map(String::from_utf8_lossy).map(|run| match run.starts_with(|first: char| first.is_ascii_digit()) {
            true => format!("{run:0>20}"),
            false => run.replace('-', "\0"),
        });
    keyed.chain(["\u{1}".to_owned()]).collect()
}
