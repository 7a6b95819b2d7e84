//! `blame_repository_file`.

mod answer;
mod progress;
mod target;

use std::cmp::Reverse;

use repo_reader_source::Outcome;
use repo_reader_source::history::{Commit, MAX_COMPARED_BYTES, ObjectId};

use self::answer::{Blamed, add_origin};
use self::progress::Progress;
use self::target::Target;
use super::history::{OpenHistory, State, Visible, note_gaps};
use super::paging::{CURSOR, Cursor, End, Results};
use super::read::request::FileRequest;
use super::scope::Selection;
use super::tool::{Host, Tool};
use crate::error::{Code, Result};
use crate::history::{Blame, Content, Context, MAX_COMPARED_LINES, Run, Suspect, blame, lines_of};
use crate::render::Format;
use crate::request::{FORMAT, Fields, MAX_BYTES, PATH_NAMES, PROJECT_PATH, REF, integer, request, text};
use crate::text::count_newlines;

pub const TOOL: Tool = Tool {
    name: "blame_repository_file",
    title: "Git blame",
    description: "The commits that last changed a file's lines, newest first.",
    fields: Request::FIELDS,
    output_schema: Results::<Blamed>::schema,
    run,
};

request! {
    struct Request {
        project_path: Option<String> = PROJECT_PATH,
        path: Option<String> = text("A file.").required().mistaken_for(PATH_NAMES),
        r#ref: Option<String> = REF.described("As for reading."),
        line_start: Option<i64> = integer("Default 1.").alias("start_line").mistaken_for("start from line range"),
        line_end: Option<i64> = integer("Default: the last.").alias("end_line").mistaken_for("end to"),
        symbol: Option<String> = text("In place of lines.").mistaken_for("function method class"),
        cursor: Cursor = CURSOR,
        format: Format = FORMAT,
        max_bytes: usize = MAX_BYTES,
    }
}

fn run(host: Host<'_>, fields: &Fields<'_>) -> Result<(String, Outcome)> {
    let Request { project_path, path, r#ref, line_start, line_end, symbol, cursor, format, max_bytes } =
        Request::parse(fields)?;
    let selection = Selection { project_path, r#ref, path: Vec::from_iter(path), glob: None };
    let (mut open, selection) = OpenHistory::open(host, selection, fields.settings)?;
    let resumed = Progress::decode(&cursor)?;
    let view = open.repository.view(resumed.as_ref().map(|resumed| &*resumed.state).or(selection.r#ref.as_deref()))?;
    let state = State::of(&view);
    let git_ref = match (selection.r#ref.clone(), state) {
        (Some(name), _) => name,
        (None, State::Commit(_)) => open.history.overview()?.current_branch,
        (None, _) => state.pinned(),
    };
    let parents = match (&resumed, state) {
        (_, State::Commit(_)) => Vec::new(),
        (Some(resumed), _) => resumed.parents.clone(),
        (None, _) => {
            Vec::from_iter([open.commit_if_any("HEAD")?, open.commit_if_any("MERGE_HEAD")?].into_iter().flatten())
        }
    };
    let visible = Visible::new(&mut open.repository, vec![view], fields.settings)?;
    let asked =
        FileRequest { path: selection.path.first().cloned(), symbol, line_start, line_end, ..FileRequest::default() };
    let Target { path, window, note } = Target::locate(&visible.sides[0], asked, host, &fields.settings.limits)?;

    let context = visible.context(&mut open, host);
    let first = first_suspect(&context, state, parents, &path, &window)?;
    let (mut progress, suspects) = match resumed {
        Some(resumed) => resumed.resume(&context, &visible, first)?,
        None => (Progress::new(state, &first), vec![first]),
    };
    let Blame { origins, suspects, steps } = blame(&context, suspects, progress.steps)?;
    progress.steps = (!suspects.is_empty()).then_some(steps);

    let mut results = Results::new(Blamed { path: &path, r#ref: &git_ref }, fields, format, max_bytes);
    note_gaps(&context.gaps, &visible, &mut results);
    _ = note.map(|note| results.note("symbol", note));
    let next = (!suspects.is_empty()).then(|| progress.paused_at(&suspects).encode(0));
    let next = next.filter(|next| {
        let fits = next.key.len() < max_bytes / 2;
        let note = "Time ran out, so lines that are not listed are older than these commits. Ask for fewer lines.";
        fits || !results.note("time", note.to_owned())
    });

    // Lines that are not yet committed are the newest.
    let time = |id: Option<ObjectId>| {
        id.map_or(Ok(i64::MAX), |id| Result::<_>::Ok(context.history.description(id)?.date.seconds))
    };
    let mut dated = origins.iter().map(|origin| Ok((Reverse(time(origin.id)?), origin))).collect::<Result<Vec<_>>>()?;
    dated.sort_by_key(|(time, _)| *time);
    let mut passed = 0;
    for (_, origin) in dated {
        let shown = usize::try_from(cursor.line.saturating_sub(passed)).unwrap_or(usize::MAX).min(origin.runs.len());
        let past = |runs: usize| progress.encode(passed + (shown + runs) as u64);
        if let Some(end) =
            add_origin(context.history, origin.id, &origin.runs[shown..], &past, max_bytes, &mut results)?
        {
            return results.finish(end);
        }
        passed += origin.runs.len() as u64;
    }
    results.finish(next.map_or(End::Last, End::At))
}

/// The file as asked for. As in git, what is not committed acts as a commit on top of `parents`.
fn first_suspect(
    context: &Context<'_>,
    state: State,
    parents: Vec<ObjectId>,
    path: &str,
    window: &FileRequest,
) -> Result<Suspect> {
    let history = context.history;
    let (id, commit) = match state {
        State::Commit(id) => (Some(id), history.commit(id)?),
        _ => (None, Commit { tree: state.tree(history, path)?.tree, parents, time: i64::MAX, is_shallow: false }),
    };
    let Some(entry) = history.entry(commit.tree, path)?.filter(|entry| entry.mode.is_file()) else {
        return Code::NotFound.fail(
            "This repository has no history of the file, since git ignores it or it is in a submodule or nested \
             repository. For one of those, give that repository as project_path.",
        );
    };
    let text = match lines_of(history, entry.id)? {
        Content::Text(text) => text,
        Content::Binary => return Code::Binary.fail("This is a binary file, which has no lines. Use log_repository."),
        Content::TooLarge => {
            return Code::TooLarge.fail(format!(
                "The file is over the limit of {MAX_COMPARED_BYTES} bytes or {MAX_COMPARED_LINES} lines. Use log_repository."
            ));
        }
    };
    let total_lines = count_newlines(&text) + u64::from(text.last().is_some_and(|&last| last != b'\n'));
    let (first, last) = window.bounds(total_lines)?;
    let (start, end) = (first as u32 - 1, last.unwrap_or(u64::MAX).min(total_lines) as u32);
    let runs = Vec::from_iter((start < end).then(|| Run { start, start_here: start, length: end - start }));
    Ok(Suspect { id, commit, path: path.into(), blob: entry.id, runs })
}
