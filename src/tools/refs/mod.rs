//! `list_repository_refs`.
//!
//! The first page lists and sorts all refs, and the host keeps the rest of that list for the later ones.

mod listing;

use std::collections::VecDeque;

use repo_reader_source::history::{History, Need, ObjectId, Operation, Peeled};
use serde::{Deserialize, Serialize};

use self::listing::{Listed, Listing, Place, kind_of, short_name};
use super::paging::{End, Head, Results, cursor};
use super::revisions::{Backlog, Kept, OpenHistory, about_field, name, shown_date, shown_id};
use super::scope::{GLOB, Selection};
use super::tool::{Host, Outcome, Tool};
use crate::error::{Code, Result};
use crate::git::DescendantSearch;
use crate::render::{Format, Node, answer};
use crate::repository::Globs;
use crate::request::{FORMAT, Field, Fields, Kind, MAX_BYTES, PROJECT_PATH, count, request, text};

const DEFAULT_RESULTS: u64 = 50;
/// No ref takes fewer bytes of an answer.
const MIN_REF_BYTES: usize = 15;

pub const TOOL: Tool = Tool {
    name: "list_repository_refs",
    title: "Git refs",
    description: "List branches and tags, newest first, or find the first release that has a commit.",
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
        contains: Option<String> = text("Only those with this commit, oldest first.").mistaken_for("commit ref sha"),
        max_results: Option<u64> = count("Default 50.").mistaken_for("limit count max_count"),
        cursor: Option<Progress> = cursor::<Progress>(),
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

/// What the cursor holds.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Progress {
    /// The last ref that has been given.
    after: Option<Place>,
    /// The commit of `contains`.
    target: Option<ObjectId>,
    /// How far the search for that commit has got, if it is not finished.
    steps: u64,
}

/// Each with its topic.
type Notes = Vec<(&'static str, String)>;

fn run(host: Host<'_>, fields: &Fields<'_>) -> Result<(String, Outcome)> {
    let Request { project_path, glob, kind, contains, max_results, cursor, format, max_bytes } =
        Request::parse(fields)?;
    fields.settings.limits.check_length("contains", contains.as_deref())?;
    let selection = Selection { project_path, r#ref: None, path: Vec::new(), glob };
    let (mut open, selection) = OpenHistory::open(host, selection, fields.settings)?;
    let kept = Kept::new(fields, open.repository.directories());
    let mut progress = cursor.unwrap_or_default();
    if let (Some(name), None) = (&contains, progress.target) {
        progress.target = Some(open.commit(name).map_err(about_field("contains", name))?.0);
    }

    let (history, globs) = (&*open.history, Globs::parse(selection.glob.as_deref(), &[])?);
    let has_full_names = selection.glob.is_some_and(|glob| glob.starts_with("refs/"));
    let is_wanted = |name: &str| {
        // `fix/*` is also tried without the remote's name.
        let on_remote = name.strip_prefix("refs/remotes/").and_then(|name| Some(name.split_once('/')?.1));
        let matched = if has_full_names { name } else { short_name(name) };
        on_remote != Some("HEAD")
            && kind.is_none_or(|kind| kind == kind_of(name))
            && globs.selects(matched, on_remote.unwrap_or(matched), false)
    };
    let wanted = usize::try_from(max_results.unwrap_or(DEFAULT_RESULTS)).unwrap_or(usize::MAX);
    let (wanted, is_first) = (wanted.min(max_bytes / MIN_REF_BYTES + 1), progress.after.is_none());
    let mut notes = Notes::new();
    let mut backlog = progress.after.as_ref().and_then(|_| kept.get::<Backlog<Listed>>(&("refs", &progress)));
    backlog.take_if(|backlog| !backlog.load(wanted + 1, &kept));
    if backlog.is_none() {
        let after = progress.after.clone();
        // A listing that began with dates must go on with them, and `contains` needs each ref's commit.
        let may_skip_dates = contains.is_none() && after.as_ref().is_none_or(|after| after.seconds.is_none());
        let is_short = || may_skip_dates && (host.running_short)();
        let listing = Listing {
            is_wanted: &is_wanted,
            is_oldest_first: contains.is_some(),
            after: after.as_ref(),
            is_short: &is_short,
        };
        let listed = match progress.target {
            Some(target) => containing(history, host, &listing, target, &mut progress, &kept, &mut notes)?,
            None => Some(listing.list(history)?),
        };
        backlog = listed.map(|listed| VecDeque::from(listed).into());
    }

    match backlog.as_ref().filter(|_| is_first).map(|backlog| backlog.items.front()) {
        Some(None) if contains.is_some() => {
            let among = if globs.is_empty() { "" } else { ", of those that glob selects" };
            notes.push(("empty", format!("No {} has this commit{among}.", kind.unwrap_or("branch or tag"))));
        }
        Some(None) if !globs.is_empty() => {
            notes.push(("empty", "glob selected no ref. It matches whole names: v2.* and not v2.".to_owned()));
        }
        Some(Some(first)) if first.place.seconds.is_none() => {
            let end = if contains.is_some() { "lowest" } else { "highest" };
            notes.push(("dates", format!("Dates would take too long, so the {end} version comes first.")));
        }
        _ => {}
    }
    // After the listing, a remote source knows these without another request.
    let overview = open.history.overview()?;
    let detached_at = if overview.is_detached { open.commit_if_any("HEAD")? } else { None };
    let detached_at = detached_at.map(|id| shown_id(&*open.history, id, format));
    let default_branch = overview.default_branch.as_deref();
    let current_branch = Some(&*overview.current_branch).filter(|&name| Some(name) != default_branch && name != "HEAD");
    let (detached_at, operation) = (detached_at.as_deref(), overview.operation.map(Operation::name));
    if let (Some(operation), Some(incoming), true) = (operation, &overview.incoming, is_first) {
        notes
            .push(("operation", format!("The {operation} under way has stopped at {incoming}, which works as a ref.")));
    }
    let head = Refs { default_branch, current_branch, detached_at, operation };
    let mut results = Results::new(head, fields, format, max_bytes);
    notes.into_iter().for_each(|(topic, note)| _ = results.note(topic, note));
    let Some(mut backlog) = backlog else { return results.finish(End::At(progress)) };

    let end = fill(&*open.history, &mut backlog, wanted, progress.target, &mut results)?;
    if let Some(reached) = results.reached().filter(|_| !matches!(end, End::Last)) {
        backlog.spill(name(&(reached, backlog.items.len())), &kept);
        kept.put(&("refs", reached), &backlog);
    }
    results.finish(end)
}

/// The name and the commit of each tag, in the order that `contains` gives them.
pub fn tags_oldest_first(history: &dyn History) -> Result<Vec<(String, ObjectId)>> {
    let is_wanted = |name: &str| kind_of(name) == "tag";
    let listed =
        Listing { is_wanted: &is_wanted, is_oldest_first: true, after: None, is_short: &|| false }.list(history)?;
    Ok(listed.iter().filter_map(|each| Some((each.name().to_owned(), each.peeled?.commit))).collect())
}

/// Takes at most `wanted` refs from the backlog.
fn fill(
    history: &dyn History,
    backlog: &mut Backlog<Listed>,
    mut wanted: usize,
    target: Option<ObjectId>,
    results: &mut Results<Refs<'_>, Progress>,
) -> Result<End<Progress>> {
    let unpeeled = backlog.items.iter().take(wanted + 1).filter(|each| each.peeled.is_none());
    history.expect(Need::Commits, &Vec::from_iter(unpeeled.map(|each| each.target)));
    let (format, mut passed) = (results.items.format, None);
    while let Some(each) = backlog.items.front() {
        let past = Progress { after: Some(each.place.clone()), target, steps: 0 };
        if let Some(Peeled { commit, date }) =
            each.peeled.map_or_else(|| history.peel(each.target), |it| Ok(Some(it)))?
        {
            if wanted == 0 {
                return Ok(End::PastLastItem);
            }
            let commit = shown_id(history, commit, format);
            let date = each.place.seconds.and(date).map(|date| shown_date(date, format));
            let node = RefNode {
                name: each.name(),
                kind: kind_of(&each.place.full_name),
                commit: &commit,
                date: date.as_deref(),
            };
            if let Err(full) = results.add(&node.value(), past.clone()) {
                return Ok(End::Before(full, None));
            }
            wanted -= 1;
        }
        passed = Some(past);
        backlog.items.pop_front();
    }
    Ok(passed.filter(|_| !backlog.is_empty()).map_or(End::Last, End::At))
}

/// The refs that have `target`. None if time ran short first: the search is then kept, and `progress` names it.
fn containing(
    history: &dyn History,
    host: Host<'_>,
    listing: &Listing<'_>,
    target: ObjectId,
    progress: &mut Progress,
    kept: &Kept,
    notes: &mut Notes,
) -> Result<Option<Vec<Listed>>> {
    let commit = |each: &Listed| each.peeled.map(|peeled| peeled.commit);
    let (mut listed, mut search, mut steps) =
        match (progress.steps > 0).then(|| kept.get(&("contains", &progress))).flatten() {
            Some((listed, search)) => (listed, search, progress.steps),
            None => {
                let listed = listing.list(history)?;
                let search = DescendantSearch::new(history, target, listed.iter().filter_map(commit).collect())?;
                (listed, search, 0)
            }
        };
    while !search.is_finished() {
        search.step(history)?;
        steps += 1;
        if search.is_finished() || !(search.is_full() || (host.running_short)()) {
            continue;
        } else if search.has_passed_target() {
            let note = "Older history was not searched, so a ref is missing if it has the commit only through one whose \
                clock was over a day behind.";
            notes.push(("clock", note.to_owned()));
            break;
        } else if search.is_full() || steps <= progress.steps {
            return Code::LimitExceeded.fail(
                "This commit is too far back for this host to search. Give a glob that selects some older refs.",
            );
        }
        progress.steps = steps;
        kept.put(&("contains", &progress), &(listed, search));
        notes.push(("time", "Time ran short before the search reached the commit. The next page goes on.".to_owned()));
        return Ok(None);
    }
    let has_target = search.into_test();
    Vec::retain(&mut listed, |each| commit(each).is_some_and(&has_target));
    Ok(Some(listed))
}
