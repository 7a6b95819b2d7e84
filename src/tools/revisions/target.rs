//! Which file, and which of its lines, a blame or a log of some lines is about.

use std::ops::Range;
use std::rc::Rc;

use repo_reader_source::history::{Commit, History, MAX_COMPARED_BYTES, ObjectId};

use super::project::{OpenHistory, State};
use super::visible::Visible;
use crate::error::{Code, Result, shorten};
use crate::git::{Content, MAX_COMPARED_LINES, Suspect, file_in, lines_of};
use crate::repository::{FilteredView, Found, split_lines};
use crate::settings::{Limits, Settings};
use crate::symbols::Name;
use crate::text::count_newlines;
use crate::tools::read::request::FileRequest;
use crate::tools::read::symbol::{Chosen, SymbolSearch};
use crate::tools::tool::Host;

const FILTERED: &str = "Git would pass this file through a filter, which is never run here. So these are the lines \
    of the file in HEAD, and not of the one on disk.";

pub struct Target {
    pub visible: Visible,
    pub state: State,
    /// The file as asked for, with no lines yet. As in git, what is not committed acts as a commit on top
    /// of `HEAD`, and of `MERGE_HEAD` if there is one.
    pub file: Suspect,
    window: FileRequest,
    /// Each with its topic.
    pub notes: Vec<(&'static str, String)>,
}

impl Target {
    /// `asked` has the request's path, symbol and lines.
    pub fn locate(
        open: &mut OpenHistory,
        git_ref: Option<&str>,
        asked: &FileRequest,
        host: Host<'_>,
        settings: &Settings,
    ) -> Result<Self> {
        let view = open.repository.view(git_ref)?;
        let state = State::of(&view);
        let visible = Visible::new(&mut open.repository, vec![view], settings)?;
        let (path, window, mut notes) = find_file(&visible.sides[0], asked.clone(), host, &settings.limits)?;
        let (id, commit) = if let State::Commit(id) = state {
            (Some(id), open.history.commit(id)?)
        } else {
            let uncommitted = state.tree(&*open.history, &path)?;
            if uncommitted.filtered.contains(&path) {
                let mut target = Self::locate(open, Some("HEAD"), asked, host, settings)?;
                target.notes.push(("filter", FILTERED.to_owned()));
                return Ok(target);
            }
            let parents = [open.commit_if_any("HEAD")?, open.commit_if_any("MERGE_HEAD")?].into_iter().flatten();
            (
                None,
                Commit {
                    tree: uncommitted.tree,
                    parents: parents.collect(),
                    time: i64::MAX,
                    generation: None,
                    is_shallow: false,
                },
            )
        };
        let Some(blob) = file_in(&*open.history, commit.tree, &path)? else {
            return Code::NotFound.fail(
                "This repository has no history of the file, since git ignores it or it is in a submodule or nested \
                 repository. For one of those, give that repository as project_path.",
            );
        };
        notes.retain(|(_, note)| !note.is_empty());
        Ok(Self { visible, state, file: Suspect { id, commit, path, blob, runs: Vec::new() }, window, notes })
    }

    /// The lines that were asked for, counted from 0.
    pub fn lines(&self, history: &dyn History) -> Result<Range<u32>> {
        let total_lines = count_lines(history, self.file.blob)?;
        let (first, last) = self.window.bounds(total_lines)?;
        Ok(first as u32 - 1..last.unwrap_or(u64::MAX).min(total_lines) as u32)
    }
}

fn count_lines(history: &dyn History, blob: ObjectId) -> Result<u64> {
    const ADVICE: &str = "Use log_repository with just its path.";
    match lines_of(history, blob)? {
        Content::Text(text) => Ok(count_newlines(&text) + u64::from(text.last().is_some_and(|&last| last != b'\n'))),
        Content::Binary => Code::Binary.fail(format!("This is a binary file, which has no lines. {ADVICE}")),
        Content::TooLarge => Code::TooLarge.fail(format!(
            "The file is over the limit of {MAX_COMPARED_BYTES} bytes or {MAX_COMPARED_LINES} lines. {ADVICE}"
        )),
    }
}

/// Each with its topic.
type Notes = Vec<(&'static str, String)>;

/// The file's path with symlinks followed, as for reading; its lines; and what else a symbol may have meant.
fn find_file(
    files: &Rc<FilteredView>,
    mut asked: FileRequest,
    host: Host<'_>,
    limits: &Limits,
) -> Result<(String, FileRequest, Notes)> {
    let mut remarks = Vec::new();
    if let Some(symbol) = asked.symbol.take() {
        if asked.line_start.or(asked.line_end).is_some() {
            return Code::InvalidRequest.fail("symbol and line numbers each choose the lines. Give one of them.");
        }
        limits.check_length("symbol", Some(&symbol))?;
        let search = SymbolSearch { files, limits, encoding: None, running_short: host.running_short };
        let Chosen { best, others, mut notes } =
            search.find(asked.path.as_deref().unwrap_or_default(), &[Name::new(&symbol)])?.remove(0)?;
        notes.extend(others.first().map(|next| {
            let (symbol, path, count) = (shorten(&next.symbol, 100), shorten(&next.path, 100), others.len());
            format!(
                "This is {}, the best match. Of {count} more, the next is {symbol} in {path}.",
                shorten(&best.symbol, 100)
            )
        }));
        remarks.push(("symbol", notes.join(" ")));
        (asked.line_start, asked.line_end) = (best.line_start.try_into().ok(), best.line_end.try_into().ok());
        asked.path = Some(best.path);
    }
    let path = asked.path.take().ok_or(Code::InvalidRequest.error("path is missing. Give the file, or a symbol."))?;
    let mut target = files.resolve(&[&path]).remove(0)?;
    if let (Found::Missing, Some((path, lines))) = (&target.found, split_lines(&path)) {
        target = files.resolve(&[path]).remove(0)?;
        asked.default_to(lines);
    }
    match target.found {
        Found::File(_) => Ok((target.path, asked, remarks)),
        _ => Err(files.explain(&target, host.running_short)),
    }
}
