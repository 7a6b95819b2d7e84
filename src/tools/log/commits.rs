//! The `commits` and `patch` outputs of a log.

use std::collections::VecDeque;

use super::files::{CommitFiles, Examiner};
use super::filters::Filters;
use super::releases::{NOT_SEARCHED, Release, Releases};
use super::selection::Selector;
use super::{Page, Progress, Within};
use crate::error::Result;
use crate::git::Gaps;
use crate::render::{Format, Items, Node, answer};
use crate::tools::diff::{FileNode, ShownFile};
use crate::tools::paging::{End, Head, Results, foreign_cursor};
use crate::tools::revisions::{CommitText, one_line};

answer! {
    pub struct Commits<'a>("repository_commits", "==> @ {ref}\n{*}") {
        r#ref: &'a str = Attribute,
    }
}

impl<'a> Head for Commits<'a> {
    type Item = LoggedNode<'a>;
    const LIST: &'static str = "commits";
    const UNFINISHED: &'static str = "Log not finished";
    const HAS_SHARES: bool = true;
}

answer! {
    pub struct LoggedNode<'a>("commit", "{commit} {date} {author} {subject}{ path}{ @ release}{\n    excerpt}{\nmessage}\n{files}") {
        commit: &'a str = Attribute,
        author: &'a str = Attribute,
        date: &'a str = Attribute,
        subject: &'a str = Attribute,
        path: Option<&'a str> = Attribute,
        release: Option<&'a str> = Attribute,
        excerpt: Option<&'a str> = Attribute,
        continued: Option<bool> = Attribute,
        message: Option<Vec<u8>> = Element,
        files: Option<Items<FileNode<'a>>> = Element,
    }
}

/// What is shown of each commit, beside its id, author, date and subject.
pub struct Details<'a> {
    pub message_bytes: Option<usize>,
    pub shows_release: bool,
    /// For a log of one file or directory: its path, and whether to show that where it has no other.
    pub path: Option<&'a str>,
    pub shows_path: bool,
    pub filters: &'a Filters,
    pub examiner: Option<&'a Examiner<'a>>,
}

pub fn fill(
    page: &Page<'_>,
    mut selector: Selector<'_>,
    mut details: Details<'_>,
    results: &mut Results<Commits<'_>, Progress>,
) -> Result<End<Progress>> {
    let (mut within, mut shown, mut noted, mut full) = (page.within, 0, Gaps::default(), None);
    let mut releases = details.shows_release.then(|| Releases::new(page.context)).transpose()?;
    let mut last_path = None;
    let is_out_of_time = loop {
        if shown == page.wanted {
            selector.reader.upcoming(1, page.context.running_short)?;
            break false;
        }
        let Some(commit) = selector.next(page.wanted - shown + 1)? else { break true };
        if noted != page.context.gaps && page.note_gaps(results) {
            noted = page.context.gaps.clone();
        }
        let release = match releases.as_mut().map(|releases| releases.of(page.context, commit.tip.id)).transpose()? {
            Some(Release::Tag(name)) => Some(name),
            // Without the note, the commit would seem to be in no release.
            Some(Release::NotSearched) if !results.note("release", NOT_SEARCHED.to_owned()) => break false,
            Some(Release::Unreleased | Release::NotSearched) | None => None,
        };
        let resumed = if let Within::Commit { file, offset } = within { Some((file, offset)) } else { None };
        let message_bytes = details.message_bytes.filter(|_| resumed.is_none());
        let text = CommitText::new(
            page.context.history,
            commit.tip.id,
            &commit.description,
            page.format,
            page.budget,
            message_bytes,
        );
        let excerpt = details.filters.matching_line(&commit.description.message).map(str::trim);
        let excerpt = excerpt
            .filter(|line| !text.subject.contains(line))
            .map(|line| one_line(line, page.format, page.budget / 2));
        details.shows_path |= commit.tip.follow.path().is_some();
        let mut path = commit.tip.follow.path().map(String::as_str).or(details.path.filter(|_| details.shows_path));
        // Text says a path only where it changes, and not if the commit's files do.
        if page.format == Format::Text {
            let is_repeated = std::mem::replace(&mut last_path, path.map(str::to_owned)).as_deref() == path;
            path = path.filter(|_| !is_repeated && commit.files.as_ref().is_none_or(|it| it.files.is_empty()));
        }
        let mut node = LoggedNode {
            commit: &text.id,
            author: &text.author,
            date: &text.date,
            subject: &text.subject,
            path,
            release,
            excerpt: excerpt.as_deref().filter(|_| resumed.is_none()),
            continued: resumed.map(|_| true),
            message: text.message.clone().map(String::into_bytes),
            files: commit.files.as_ref().map(|_| Items::new(page.format, 2)),
        };

        let mut past = Progress::from(selector.reader.following());
        if let Some((examiner, files)) = details.examiner.zip(commit.files.as_ref()) {
            let here = |within| Progress { position: selector.reader.position().clone(), within };
            let furthest = here(Within::Commit { file: files.files.len(), offset: u32::MAX as usize });
            let room =
                results.room(&past).min(results.room(&furthest)).saturating_sub(results.items.cost(&node.value()));
            let start = resumed.unwrap_or_default();
            let items = node.files.get_or_insert(Items::new(page.format, 2));
            match add_files(page, examiner, files, start, room, results.is_empty(), items)? {
                Some(end) if end == start && !results.is_empty() => break false,
                Some((file, offset)) => past = here(Within::Commit { file, offset }),
                None => {}
            }
        }
        within = past.within;
        full = results.add(&node.value(), past).err();
        if full.is_some() {
            within = Within::Nothing;
        }
        if full.is_some() || within != Within::Nothing {
            break false;
        }
        selector.advance();
        shown += 1;
    };

    let next = selector.reader.close(page.budget)?.map(|position| Progress { position, within });
    if next.is_none() && results.is_empty() {
        page.note_empty(results);
    } else if next.is_some() && is_out_of_time {
        page.note_reach(selector.reader.reached_time, "", results);
    }
    Ok(match (full, next, page.note_gaps(results)) {
        (Some(full), next, _) => End::Before(full, next),
        (None, Some(next), _) => End::At(next),
        // What the log lacks must be told, even if that takes another page.
        (None, None, false) => End::PastLastItem,
        (None, None, true) => End::Last,
    })
}

/// Adds a commit's files from the file and the offset in its patch that `start` gives. If they take more
/// than `room`, it says where to go on.
fn add_files(
    page: &Page<'_>,
    examiner: &Examiner<'_>,
    commit: &CommitFiles,
    start: (usize, usize),
    room: usize,
    is_first_commit: bool,
    items: &mut Items<FileNode<'_>>,
) -> Result<Option<(usize, usize)>> {
    let mut ready = VecDeque::new();
    for (place, file) in commit.files.iter().enumerate().skip(start.0) {
        let (offset, room) = (if place == start.0 { start.1 } else { 0 }, room.saturating_sub(items.bytes()));
        if ready.is_empty() && (place == start.0 || !examiner.wants_patches || !(page.context.running_short)()) {
            ready = examiner.compare_some(commit, place, room).into();
        }
        let compared = match ready.pop_front() {
            Some(Err(error)) if error.ends_call() => return Err(error),
            Some(compared) => compared,
            None => return Ok(Some((place, 0))),
        };
        let (shown, must_advance) = (ShownFile::new(file, &compared), is_first_commit && place == start.0);
        if offset > 0 && !shown.can_resume_at(offset) {
            return Err(foreign_cursor());
        }
        let end = shown.piece_end(offset, items, room, page.budget, must_advance);
        let node = shown.node(offset..end, page.format);
        if !must_advance && ((end == offset && end < shown.end()) || items.cost(&node.tree(page.format)) > room) {
            return Ok(Some((place, offset)));
        }
        items.push(&node.tree(page.format));
        if end < shown.end() {
            return Ok(Some((place, end)));
        }
    }
    Ok(None)
}
