//! `log_repository`.

use std::rc::Rc;

use repo_reader_source::Outcome;
use repo_reader_source::history::{History, ObjectId};

use super::history::{
    CommitNode, CommitText, OpenHistory, REVERSED, Range, Visible, about_base, foreign_cursor, link, note_gaps,
};
use super::paging::{CURSOR, Cursor, End, Head, Results};
use super::scope::{Selection, has_wildcard};
use super::tool::{Host, Tool};
use crate::error::{Code, Result, shorten};
use crate::history::{Log, Position, Tip, log, merge_bases};
use crate::render::{Format, Node, answer};
use crate::repository::{FilteredView, Found, Target};
use crate::request::{FORMAT, Fields, MAX_BYTES, PATH_NAMES, PROJECT_PATH, REF, count, flag, request, text};

const DEFAULT_RESULTS: u64 = 20;
/// No commit takes fewer bytes of an answer.
const MIN_COMMIT_BYTES: usize = 64;

pub const TOOL: Tool = Tool {
    name: "log_repository",
    title: "Git log",
    description: "Commits, newest first, as git log BASE..REF -- PATH. Follows a file's renames.",
    fields: Request::FIELDS,
    output_schema: Results::<Commits>::schema,
    run,
};

request! {
    struct Request {
        project_path: Option<String> = PROJECT_PATH,
        r#ref: Option<String> = REF.described("Default HEAD."),
        base: Option<String> = text("Leave out what this ref has.").mistaken_for("since from exclude not"),
        path: Option<String> = text("A directory or file.").mistaken_for(PATH_NAMES),
        max_results: Option<u64> = count("Default 20.").mistaken_for("limit count max_count n"),
        include_message: Option<bool> = flag("Whole messages.").mistaken_for("message body full"),
        cursor: Cursor = CURSOR,
        format: Format = FORMAT,
        max_bytes: usize = MAX_BYTES,
    }
}

answer! {
    struct Commits<'a>("repository_commits", "==> @ {ref}\n{*}") {
        r#ref: &'a str = Attribute,
    }
}

impl<'a> Head for Commits<'a> {
    type Item = CommitNode<'a>;
    const LIST: &'static str = "commits";
    const UNFINISHED: &'static str = "Log not finished";
    const HAS_SHARES: bool = true;
}

fn run(host: Host<'_>, fields: &Fields<'_>) -> Result<(String, Outcome)> {
    let request = Request::parse(fields)?;
    let Request { project_path, r#ref, base, path, cursor, format, max_bytes, .. } = request;
    fields.settings.limits.check_length("base", base.as_deref())?;
    let selection = Selection { project_path, r#ref, path: Vec::from_iter(path), glob: None };
    let (mut open, selection) = OpenHistory::open(host, selection, fields.settings)?;
    let overview = open.history.overview()?;
    let range = Range::parse(base, selection.r#ref.clone())?;

    // Later pages take their commits from the cursor, so they go on even if the branch is gone.
    let resumed = (!cursor.is_start()).then(|| decode(&cursor).ok_or_else(foreign_cursor)).transpose()?;
    let (tip, view) = match (open.commit(range.tip.as_deref().unwrap_or("HEAD")), &resumed) {
        (Err(error), Some(start)) if error.code == Code::RefNotFound => open.commit(&start.tips[0].id.to_string())?,
        (Err(error), None) if error.code == Code::RefNotFound && range.tip.is_none() => {
            return Code::RefNotFound.fail("The current branch has no commits yet. Give another as ref.");
        }
        (found, _) => found?,
    };
    let visible = Visible::new(&mut open.repository, vec![view], fields.settings)?;
    let Located { path, followed } =
        locate(&visible.sides[0], selection.path.first().map_or("", String::as_str), host)?;
    let path: Option<Rc<str>> = (!path.is_empty() || overview.is_subdirectory).then(|| path.into());
    let start = match resumed {
        Some(start) => resume(start, &path, &visible)?,
        None => first_position(&mut open, &range, tip, &path)?,
    };

    let context = visible.context(&mut open, host);
    let wanted = usize::try_from(request.max_results.unwrap_or(DEFAULT_RESULTS)).unwrap_or(usize::MAX);
    let Log { commits, next } = log(&context, path.as_deref(), &start, wanted.min(max_bytes / MIN_COMMIT_BYTES + 1))?;

    let git_ref = selection.r#ref.unwrap_or(overview.current_branch);
    let mut results = Results::new(Commits { r#ref: &git_ref }, fields, format, max_bytes);
    note_gaps(&context.gaps, &visible, &mut results);
    if cursor.is_start() {
        let is_empty = commits.is_empty() && next.is_none();
        if is_empty && is_reversed(context.history, &start) {
            _ = results.note("range", REVERSED.to_owned());
        } else if is_empty
            && followed.as_ref().is_none_or(|it| range.base.is_none() && matches!(it.found, Found::File(_)))
        {
            let note = "No commit here changed path, or it is or was a symlink that may name an excluded path.";
            _ = results.note("path", note.to_owned());
        } else if let Some(note) =
            followed.and_then(|target| path_note(&visible.sides[0], &target, &path, is_empty, host))
        {
            _ = results.note("path", note);
        }
    }
    let was_renamed = commits.iter().any(|commit| commit.path != path);
    let message_bytes = (request.include_message == Some(true)).then_some(max_bytes / 2);
    let following = commits.iter().skip(1).map(|commit| Some(&commit.position)).chain([next.as_ref()]);
    for (commit, following) in commits.iter().zip(following) {
        let text = CommitText::read(context.history, commit.id, format, max_bytes, message_bytes)?;
        // The next commit's position is the better one, but a pause can make it too long for the page.
        let after = Position { skip: commit.position.skip + 1, ..commit.position.clone() };
        let past = encode(following.filter(|next| next.tips.len() == 1).unwrap_or(&after), &path);
        if let Err(full) = results.add(&text.node(commit.path.as_deref().filter(|_| was_renamed)).value(), past) {
            return results.finish(End::Before(full, None));
        }
    }
    results.finish(next.map_or(End::Last, |next| End::At(encode(&next, &path))))
}

struct Located {
    /// The path as git knows it. For a symlink that is the link itself.
    path: String,
    /// Where reading it leads, unless that is out of the project or round a loop.
    followed: Option<Target>,
}

/// A path that is missing may have been deleted, so it is no error.
fn locate(files: &FilteredView, asked: &str, host: Host<'_>) -> Result<Located> {
    let target = match (files.resolve(&[asked]).remove(0), link::own_path(files, asked)) {
        (Err(error), _) if error.code == Code::Excluded || error.ends_call() => return Err(error),
        (followed, Some(path)) => return Ok(Located { path, followed: followed.ok() }),
        (target, None) => target?,
    };
    let path = match &target.found {
        Found::Submodule { path, .. } if *path != target.path => return Err(files.explain(&target, host.running_short)),
        Found::Missing => target.asked.clone(),
        _ => target.path.clone(),
    };
    Ok(Located { path, followed: Some(target) })
}

/// What to say if the log of `path` may not be the one that was meant.
fn path_note(
    files: &FilteredView,
    target: &Target,
    path: &Option<Rc<str>>,
    is_empty: bool,
    host: Host<'_>,
) -> Option<String> {
    match target.found {
        Found::Missing if !is_empty => None,
        Found::Missing if has_wildcard(&target.asked) => {
            Some("No commit here changed path. It takes no wildcards: give one file, or a directory.".to_owned())
        }
        Found::Missing => {
            Some(format!("No commit here changed path. {}", files.explain(target, host.running_short).message))
        }
        _ => (path.as_deref().unwrap_or_default() != target.path)
            .then(|| format!("This is the log of the symlink itself. It leads to '{}'.", shorten(&target.path, 200))),
    }
}

/// Whether a range's one tip is an ancestor of its base. It only earns a note, so a failure is a no.
fn is_reversed(history: &dyn History, start: &Position) -> bool {
    match &start.tips[..] {
        [base, tip] if base.is_hidden && base.id != tip.id => {
            merge_bases(history, base.id, tip.id).is_ok_and(|bases| bases == [tip.id])
        }
        _ => false,
    }
}

fn first_position(open: &mut OpenHistory, range: &Range, tip: ObjectId, path: &Option<Rc<str>>) -> Result<Position> {
    let base =
        range.base.as_deref().map(|base| open.commit(base).map_err(about_base(base))).transpose()?.map(|(id, _)| id);
    let (hidden, shown) = match base {
        Some(base) if range.is_symmetric => (merge_bases(&*open.history, base, tip)?, vec![base, tip]),
        _ => (Vec::from_iter(base), vec![tip]),
    };
    let hidden = hidden.into_iter().map(|id| Tip { id, is_hidden: true, path: None });
    let shown = shown.into_iter().map(|id| Tip { id, is_hidden: false, path: path.clone() });
    Ok(Position { tips: hidden.chain(shown).collect(), skip: 0 })
}

/// Each tip is its id, after a `^` if it is hidden, and then its path if that is not the one asked for.
fn encode(position: &Position, asked: &Option<Rc<str>>) -> Cursor {
    let tips = position.tips.iter().map(|Tip { id, is_hidden, path }| {
        let path = path.as_ref().filter(|_| path != asked).map_or(String::new(), |path| format!(" {path}"));
        format!("{}{id}{path}", if *is_hidden { "^" } else { "" })
    });
    Cursor::at(&Vec::from_iter(tips).join("\0"), position.skip)
}

fn decode(cursor: &Cursor) -> Option<Position> {
    let tip = |text: &str| {
        let (id, path) = text.split_once(' ').map_or((text, None), |(id, path)| (id, Some(path.into())));
        Some(Tip { id: ObjectId::from_hex(id.trim_start_matches('^'))?, is_hidden: id.starts_with('^'), path })
    };
    Some(Position { tips: cursor.key.split('\0').map(tip).collect::<Option<_>>()?, skip: cursor.line })
}

/// Anyone can write a cursor, so a path in one is judged like a path in the request.
fn resume(start: Position, asked: &Option<Rc<str>>, visible: &Visible) -> Result<Position> {
    let checked = |tip: &Tip| match &tip.path {
        Some(path) if !visible.allows_from_cursor(path)? => Err(foreign_cursor()),
        path => Ok(Tip { path: path.clone().or(asked.clone()), ..*tip }),
    };
    Ok(Position { tips: start.tips.iter().map(checked).collect::<Result<_>>()?, ..start })
}
