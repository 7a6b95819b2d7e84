//! `blame_repository_file`.

mod answer;
mod progress;

use std::collections::HashSet;

use repo_reader_source::history::{Need, ObjectId};

use self::answer::{Blamed, add_origin};
use self::progress::{Progress, Search, Start};
use super::paging::{End, Results, cursor};
use super::read::request::FileRequest;
use super::revisions::{INCLUDE_MESSAGE, Kept, OpenHistory, State, Target, Visible, note_gaps};
use super::scope::Selection;
use super::tool::{Host, Outcome, Tool};
use crate::error::{Code, Result, shorten};
use crate::git::checksum;
use crate::render::Format;
use crate::request::{FORMAT, Fields, MAX_BYTES, PATH_NAMES, PROJECT_PATH, REF, flag, integer, request, text};

const IGNORE_REVS_FILE: &str = ".git-blame-ignore-revs";

pub const TOOL: Tool = Tool {
    name: "blame_repository_file",
    title: "Git blame",
    description: "Who last changed each line of a file or definition, and why, as git blame.",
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
        symbol: Option<String> = text("A definition, in place of lines.").mistaken_for("function method class"),
        include_message: Option<bool> = INCLUDE_MESSAGE,
        ignore_revs: Option<bool> = flag("Default true: heed .git-blame-ignore-revs."),
        cursor: Option<Progress> = cursor::<Progress>(),
        format: Format = FORMAT,
        max_bytes: usize = MAX_BYTES,
    }
}

fn run(host: Host<'_>, fields: &Fields<'_>) -> Result<(String, Outcome)> {
    let request = Request::parse(fields)?;
    let Request { project_path, path, r#ref, line_start, line_end, symbol, cursor, format, max_bytes, .. } = request;
    let selection = Selection { project_path, r#ref, path: Vec::from_iter(path), glob: None };
    let (mut open, selection) = OpenHistory::open(host, selection, fields.settings)?;
    let (overview, kept) = (open.history.overview()?, Kept::new(fields, open.repository.directories()));
    let (pinned, asked) = match &cursor {
        Some(Progress { state, path, .. }) => {
            (Some(state.pinned()), FileRequest { path: Some(path.clone()), ..FileRequest::default() })
        }
        None => {
            let path = selection.path.first().cloned();
            (selection.r#ref.clone(), FileRequest { path, symbol, line_start, line_end, ..FileRequest::default() })
        }
    };
    let mut target = Target::locate(&mut open, pinned.as_deref(), &asked, host, fields.settings)?;
    let (state, checksum) = (target.state, checksum(target.file.blob.as_bytes()));
    let mut progress = match cursor {
        Some(progress) if progress.checksum == checksum => progress,
        Some(_) => {
            return Code::InvalidRequest
                .fail("The file has changed since the last page. Leave cursor out to start again.");
        }
        None => {
            let parents = if target.file.id.is_some() { Vec::new() } else { target.file.commit.parents.clone() };
            let (path, lines) = (target.file.path.clone(), target.lines(&*open.history)?);
            Progress { state, parents, path, checksum, lines, start: Start::default(), steps: None, given: 0 }
        }
    };
    if target.file.id.is_none() {
        target.file.commit.parents.clone_from(&progress.parents);
    }
    let Target { visible, file, mut notes, .. } = target;
    let ignored = match request.ignore_revs {
        Some(false) => HashSet::new(),
        _ => ignored_commits(&visible, overview.ignore_revs_file.as_deref(), &mut notes)?,
    };

    let context = visible.context(&open, host);
    let search =
        Search { context: &context, visible: &visible, kept: &kept, ignored: &ignored, file: &file, budget: max_bytes };
    let stretch = search.stretch(&progress)?;
    progress.steps = stretch.steps;
    if stretch.seen_through > 0 {
        let commits = if stretch.seen_through == 1 { "commit" } else { "commits" };
        let note = format!(
            "Blame looked past {} {commits} listed to be ignored. ignore_revs false shows them.",
            stretch.seen_through
        );
        notes.push(("ignored", note));
    }

    let git_ref = match (selection.r#ref, state) {
        (Some(name), _) => name,
        (None, State::Commit(_)) => overview.current_branch,
        (None, _) => state.pinned(),
    };
    let mut results = Results::new(Blamed { path: &file.path, r#ref: &git_ref }, fields, format, max_bytes);
    note_gaps(&context.gaps, &visible, &mut results);
    notes.into_iter().for_each(|(topic, note)| _ = results.note(topic, note));

    let (mut origins, mut shown) = (&stretch.origins[..], usize::try_from(progress.given).unwrap_or(usize::MAX));
    while let Some((first, rest)) = origins.split_first().filter(|(first, _)| first.runs.len() <= shown) {
        (origins, shown) = (rest, shown - first.runs.len());
    }
    context.history.expect(Need::Commits, &Vec::from_iter(origins.iter().filter_map(|origin| origin.id)));
    let message_bytes = (request.include_message == Some(true)).then_some(max_bytes / 2);
    for origin in origins {
        let runs = &origin.runs[std::mem::take(&mut shown)..];
        if let Some(end) = add_origin(&context, origin.id, runs, &progress, max_bytes, message_bytes, &mut results)? {
            return results.finish(end);
        }
        progress.given += runs.len() as u64;
    }
    results.finish(stretch.next.map_or(End::Last, |start| End::At(progress.at(start))))
}

/// The commits in the usual file and in the one that git's setting names.
fn ignored_commits(
    visible: &Visible,
    configured: Option<&str>,
    notes: &mut Vec<(&'static str, String)>,
) -> Result<HashSet<ObjectId>> {
    let mut text = visible.top_file(IGNORE_REVS_FILE)?.unwrap_or_default();
    let configured = configured.map(|path| path.trim_start_matches(":(optional)").trim_start_matches("./"));
    if let Some(path) = configured.filter(|path| !matches!(*path, "" | IGNORE_REVS_FILE)) {
        match visible.top_file(path)? {
            Some(more) => text += &format!("\n{more}"),
            None => {
                let path = shorten(path, 100);
                let note = format!(
                    "blame.ignoreRevsFile names {path}, which is no file that can be read from the repository's top."
                );
                notes.push(("ignore file", note));
            }
        }
    }
    Ok(text.lines().filter_map(|line| ObjectId::from_hex(line.split('#').next()?.trim())).collect())
}
