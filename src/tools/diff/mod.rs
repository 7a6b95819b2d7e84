//! `diff_repository`.
//!
//! `sides` settles what is compared, `changes` finds the files, and `listing` keeps them for later pages.
//! A `page` has `compare` work out the lines or symbols of only those files that it shows.

mod answer;
mod changes;
mod compare;
mod file;
mod generated;
mod headings;
mod hidden_moves;
mod listing;
mod page;
mod piece;
mod position;
mod selector;
mod shown;
mod sides;
mod signatures;
mod symbols;
mod upstream;

use self::answer::Diff;
use self::changes::Changes;
pub use self::compare::{Compared, Comparer, Output};
use self::listing::Listing;
use self::page::Page;
use self::position::{Place, Position};
use self::selector::Selector;
use self::sides::Sides;
pub use self::{
    answer::FileNode, changes::changed_files, file::ChangedFile, shown::ShownFile, upstream::behind_upstream,
};
use super::paging::{End, Results, cursor};
use super::revisions::{CommitText, OpenHistory, Range, State, Visible, note_gaps, shown_id};
use super::scope::{GLOB, PATH, Selection};
use super::tool::{Host, Outcome, Tool};
use crate::error::Result;
use crate::render::Format;
use crate::repository::Globs;
use crate::request::{FORMAT, Field, Fields, Given, Kind, MAX_BYTES, PROJECT_PATH, REF, flag, request, text};

const DEFAULT_CONTEXT_LINES: u32 = 3;
/// A note names so many files that the parser had trouble with, and counts the rest.
const NAMED_DOUBTS: usize = 3;

const MESSAGE_CUT: &str = "The message was cut. Raise max_bytes, which it may take a quarter of.";
const NO_MOVES: &str = "There is too much to search in one call, so a definition that moved to another file shows as \
    deleted and added. Give a path.";

pub const TOOL: Tool = Tool {
    name: "diff_repository",
    title: "Git diff",
    description: "What changed from base to ref, as patches. With a commit as ref and no base, shows that commit. \
        With neither, uncommitted changes.",
    fields: Request::FIELDS,
    output_schema: Results::<Diff>::schema,
    run,
};

request! {
    struct Request {
        project_path: Option<String> = PROJECT_PATH,
        r#ref: Option<String> = REF.described("New side, or A..B or A...B. :index is what is staged.").mistaken_for("commit sha rev head to target"),
        base: Option<String> = text("Old side. Default: ref's first parent, or HEAD.").mistaken_for("from old since against"),
        merge_base: Option<bool> = flag("From where ref left base, as a merge request."),
        path: Vec<String> = PATH.described("As for search."),
        glob: Option<String> = GLOB.described("As for search."),
        context_lines: u32 = Field::new(Kind::Plain("integer"), "Default 3.", context_lines).mistaken_for("context unified"),
        output: Option<Output> = Field::new(Kind::Choice(&["patch", "files", "symbols"]), "files: counts only. symbols: changed definitions and signatures.", output).mistaken_for("stat name_only"),
        cursor: Option<Position> = cursor::<Position>(),
        format: Format = FORMAT,
        max_bytes: usize = MAX_BYTES,
    }
}

/// Elsewhere 0 counts as absent, but here it has a meaning of its own.
fn context_lines(given: Given<'_>) -> Result<u32> {
    let is_zero = given.value.is_some_and(|value| value.get().trim_matches('"').parse() == Ok(0.0));
    let absent = if is_zero { 0 } else { DEFAULT_CONTEXT_LINES };
    Ok(given.count()?.map_or(absent, |lines| lines.try_into().unwrap_or(u32::MAX)))
}

/// None for patches, which are the default.
fn output(given: Given<'_>) -> Result<Option<Output>> {
    let meaning = |word: &str| match word {
        "patch" => Some(None),
        "files" => Some(Some(Output::Files)),
        "symbols" => Some(Some(Output::Symbols)),
        _ => None,
    };
    Ok(given.choice("patch, files or symbols", meaning)?.flatten())
}

fn doubt_note(mut places: Vec<String>) -> Option<String> {
    let more = places.split_off(places.len().min(NAMED_DOUBTS)).len();
    let (named, more) = (places.join("; "), if more > 0 { format!("; and {more} more files") } else { String::new() });
    let note = format!(
        "A definition may wrongly show as deleted or added, so check the patch. Not understood: {named}{more}."
    );
    (!places.is_empty()).then_some(note)
}

fn run(host: Host<'_>, fields: &Fields<'_>) -> Result<(String, Outcome)> {
    let request = Request::parse(fields)?;
    let Request { project_path, r#ref, base, path, glob, cursor, format, max_bytes, .. } = request;
    fields.settings.limits.check_length("base", base.as_deref())?;
    let selection = Selection { project_path, r#ref, path, glob };
    let (mut open, selection) = OpenHistory::open(host, selection, fields.settings)?;
    let globs = Globs::parse(selection.glob.as_deref(), open.repository.directories())?;
    let range = Range::parse(base, selection.r#ref)?;

    let output = request.output.unwrap_or(Output::Patch(request.context_lines));

    let sides =
        Sides::resolve(&mut open, &range, request.merge_base == Some(true), cursor.as_ref(), host.running_short)?;
    let name = |state| match state {
        State::Commit(id) => shown_id(&*open.history, id, format),
        _ => state.pinned(),
    };
    let [old, new] = sides.states().map(|side| side.map(name));
    let git_ref = match range.tip {
        Some(name) => name,
        None if sides.new.commit.is_some() => open.history.overview()?.current_branch,
        None => new.unwrap_or_default(),
    };
    let mut head = Diff { base: old.as_deref(), r#ref: &git_ref, changed_files: 0, commit: None };
    if let Some(position) = sides.unfinished {
        let mut results = Results::new(head, fields, format, max_bytes);
        results.note("time", "The merge base is still being looked for, so no files are counted yet.".to_owned());
        return results.finish(End::At(position));
    }

    let visible = Visible::new(&mut open.repository, sides.views(), fields.settings)?;
    let context = visible.context(&open, host);
    context.gaps.shallow.set(sides.is_shallow);
    let comparer = Comparer::new(&context, output, &fields.settings.limits);
    let (is_first, Place { mut pinned, path, within }) = match cursor {
        Some(Position::File(place)) => (false, place),
        _ => (true, Place::start(sides.states())),
    };
    let mut notes = sides.notes;
    let listing = match (!is_first).then(|| Listing::kept(&context, &visible, pinned, &path)).flatten() {
        Some(listing) => listing,
        None => {
            let selector = Selector::new(&visible, &selection.path, globs, host.running_short)?;
            let mut changes = Changes::new(&context, &visible, &selector);
            changes.find(&mut pinned, is_first, output != Output::Files)?;
            if output == Output::Symbols && (is_first || pinned.has_moves) {
                pinned.has_moves = !pinned.has_unread && comparer.find_moves(&mut changes.files, is_first)?;
                if !pinned.has_moves {
                    changes.note("moves", NO_MOVES);
                }
            }
            notes.extend(changes.notes);
            notes.extend(doubt_note(comparer.in_doubt.take()).map(|note| ("doubts", note)));
            Listing::new(&context, &visible, pinned, changes.files)
        }
    };

    let read = |id| CommitText::read(&context, id, format, max_bytes, Some(max_bytes / 4));
    let commit = sides.shown_commit.map(read).transpose()?;
    (head.changed_files, head.commit) = (listing.total as u64, commit.as_ref().map(|commit| commit.node()));
    let mut results = Results::new(head, fields, format, max_bytes);
    if is_first {
        note_gaps(&context.gaps, &visible, &mut results);
        notes.extend(commit.as_ref().filter(|commit| commit.is_cut).map(|_| ("message", MESSAGE_CUT.to_owned())));
        notes.into_iter().for_each(|(topic, text)| _ = results.note(topic, text));
    }
    let running_short = host.running_short;
    Page { listing, comparer, results, running_short, budget: max_bytes, has_failure: false }.fill(path, within)
}
