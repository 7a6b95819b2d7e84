//! `diff_repository`.
//!
//! Every page lists the changes and finds the renames anew, from the commits that its cursor pins, and
//! then compares the lines of only those files that it shows.

mod answer;
mod changes;
mod compare;
mod generated;
mod headings;
mod hidden_moves;
mod page;
mod piece;
mod selector;
mod sides;

use repo_reader_source::Outcome;

use self::answer::Diff;
use self::changes::Changes;
use self::compare::Comparer;
use self::page::Page;
use self::selector::Selector;
use self::sides::Sides;
use super::history::{CommitText, OpenHistory, Range, Visible, cursor_fields, foreign_cursor, note_gaps};
use super::paging::{CURSOR, Cursor, Results};
use super::scope::{GLOB, PATH, Selection};
use super::tool::{Host, Tool};
use crate::error::Result;
use crate::history::Similar;
use crate::render::Format;
use crate::repository::Globs;
use crate::request::{FORMAT, Field, Fields, Given, Kind, MAX_BYTES, PROJECT_PATH, REF, flag, request, text};

const DEFAULT_CONTEXT_LINES: u32 = 3;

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
        output: bool = Field::new(Kind::Choice(&["patch", "files"]), "files leaves patches out.", wants_patches).mistaken_for("stat name_only"),
        cursor: Cursor = CURSOR,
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

fn wants_patches(given: Given<'_>) -> Result<bool> {
    let meaning = |word: &str| matches!(word, "patch" | "files").then_some(word == "patch");
    Ok(given.choice("patch or files", meaning)?.unwrap_or(true))
}

fn run(host: Host<'_>, fields: &Fields<'_>) -> Result<(String, Outcome)> {
    let request = Request::parse(fields)?;
    let Request { project_path, r#ref, base, path, glob, cursor, format, max_bytes, .. } = request;
    fields.settings.limits.check_length("base", base.as_deref())?;
    let selection = Selection { project_path, r#ref, path, glob };
    let (mut open, selection) = OpenHistory::open(host, selection, fields.settings)?;
    let globs = Globs::parse(selection.glob.as_deref(), open.repository.directories())?;
    let range = Range::parse(base, selection.r#ref)?;

    let (sides, similar, start) = match cursor_fields(&cursor)? {
        None => (Sides::resolve(&mut open, &range, request.merge_base == Some(true))?, Similar::WhileTimeLasts, None),
        Some([old, new, similar, checksum, path]) => {
            let checksum = u32::from_str_radix(checksum, 16).map_err(|_| foreign_cursor())?;
            let similar = if similar == "1" { Similar::Always } else { Similar::Never };
            (Sides::pinned(&mut open, old, new)?, similar, Some(page::Start { path, offset: cursor.line, checksum }))
        }
    };
    let visible = Visible::new(&mut open.repository, sides.views(), fields.settings)?;
    let context = visible.context(&mut open, host);
    context.gaps.shallow.set(sides.is_shallow);
    let selector = Selector::new(&visible, &selection.path, globs, host.running_short)?;
    let changes = Changes::find(&context, &sides, &visible, &selector, similar)?;

    let read = |id| CommitText::read(context.history, id, format, max_bytes, Some(max_bytes / 4));
    let commit = sides.shown_commit.map(read).transpose()?;
    let (old, new) = sides.names();
    let git_ref = match range.tip {
        Some(name) => name,
        None if sides.new.commit.is_some() => context.history.overview()?.current_branch,
        None => new.clone(),
    };
    let head = Diff {
        base: old.as_deref(),
        r#ref: &git_ref,
        changed_files: changes.files.len() as u64,
        commit: commit.as_ref().map(|commit| commit.node(None)),
    };
    let mut results = Results::new(head, fields, format, max_bytes);
    if start.is_none() {
        note_gaps(&context.gaps, &visible, &mut results);
        let cut = commit
            .as_ref()
            .filter(|commit| commit.is_cut)
            .map(|_| ("message", "The message was cut. Raise max_bytes, which it may take a quarter of.".to_owned()));
        for (topic, text) in
            sides.note.map(|note| ("sides", note.to_owned())).into_iter().chain(changes.notes.clone()).chain(cut)
        {
            _ = results.note(topic, text);
        }
    }
    let context_lines = request.output.then_some(request.context_lines);
    let page = Page {
        files: &changes.files,
        comparer: Comparer::new(&context, &changes, &selector, context_lines, &fields.settings.limits),
        running_short: host.running_short,
        pinned: format!("{} {new} {}", old.as_deref().unwrap_or(sides::NOTHING), u8::from(changes.has_similar)),
        budget: max_bytes,
    };
    page.fill(start, results)
}
