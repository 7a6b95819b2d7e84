//! Fills one page with files and their patches.
//!
//! Invariant: a cursor is a path and a byte offset in that file's patch, and all before it has been
//! given exactly once. The patch is made anew for each page, so the cursor also holds its checksum.

use std::collections::VecDeque;

use repo_reader_source::Outcome;

use super::answer::{Diff, FileNode, MARK_BYTES, submodule_commits};
use super::changes::ChangedFile;
use super::compare::{Compared, Comparer};
use super::piece::piece_end;
use crate::error::{Code, Error, Result};
use crate::history::{Patch, checksum};
use crate::render::Escaping;
use crate::text::{line_end, starts_char};
use crate::tools::paging::{Cursor, End, Results};

/// A page's notes give way to the first line of its patch, or to this much of a longer one.
const MIN_PIECE_BYTES: usize = 100;

/// Where a page other than the first starts.
#[derive(Clone, Copy)]
pub struct Start<'a> {
    pub path: &'a str,
    pub offset: u64,
    pub checksum: u32,
}

pub struct Page<'a> {
    pub files: &'a [ChangedFile],
    pub comparer: Comparer<'a>,
    pub running_short: &'a dyn Fn() -> bool,
    /// What every cursor starts with.
    pub pinned: String,
    pub budget: usize,
}

impl Page<'_> {
    pub fn fill(mut self, start: Option<Start<'_>>, mut results: Results<Diff<'_>>) -> Result<(String, Outcome)> {
        let files = self.files;
        let files = &files[files.partition_point(|file| start.is_some_and(|start| *file.path < *start.path))..];
        let resumed = start.filter(|start| start.offset > 0);
        if resumed.is_some_and(|start| files.first().is_none_or(|file| file.path != start.path)) {
            return changed_meanwhile();
        }

        let (mut end, mut has_failure, mut ready) = (End::Last, false, VecDeque::new());
        for (index, file) in files.iter().enumerate() {
            if ready.is_empty() && (results.is_empty() || !(self.running_short)()) {
                ready = self.comparer.compare_some(&files[index..], results.room(&self.cursor("", 0, 0))).into();
            }
            let compared = match ready.pop_front() {
                Some(Err(error)) if error.ends_call() && results.is_empty() => return Err(error),
                Some(compared) if !compared.as_ref().is_err_and(Error::ends_call) => compared,
                // Time is short, or the source is in trouble. The next call finds out whether that lasts.
                _ => {
                    end = End::At(self.cursor(&file.path, 0, 0));
                    break;
                }
            };
            let stop = self.add(file, &compared, resumed.filter(|start| start.path == file.path), &mut results)?;
            has_failure |= compared.is_err() && stop.is_none();
            if let Some(stop) = stop {
                end = stop;
                break;
            }
        }
        let (text, outcome) = results.finish(end)?;
        Ok((text, if has_failure { Outcome::Partial } else { outcome }))
    }

    fn cursor(&self, path: &str, offset: usize, checksum: u32) -> Cursor {
        Cursor::at(&format!("{} {checksum:08x} {path}", self.pinned), offset as u64)
    }

    /// Adds a file, or as much of it as fits, and says how the page ends if it is full.
    fn add(
        &self,
        file: &ChangedFile,
        compared: &Result<Compared>,
        resumed: Option<Start<'_>>,
        results: &mut Results<Diff<'_>>,
    ) -> Result<Option<End>> {
        let (format, commits) = (results.items.format, submodule_commits(file));
        let mut node = FileNode::new(file, &commits);
        node.error = compared.as_ref().err().map(Into::into);
        let compared = compared.as_ref().ok();
        (node.added, node.removed) = compared.and_then(|compared| compared.counts).unzip();
        node.omitted = compared.and_then(|compared| compared.omitted);
        let patch = compared.and_then(|compared| compared.patch.as_ref()).map(Patch::render);

        let mut past = self.cursor(&format!("{}\0", file.path), 0, 0);
        let mut is_whole = true;
        let start = resumed.map_or(Ok(0), |resumed| {
            let patch = patch.as_ref().map_or(&[][..], |patch| &patch.text);
            let offset = usize::try_from(resumed.offset).unwrap_or(usize::MAX);
            let is_same =
                patch.get(offset).is_some_and(|&byte| starts_char(byte)) && checksum(patch) == resumed.checksum;
            if is_same { Ok(offset) } else { changed_meanwhile() }
        })?;
        if let Some(rendered) = &patch {
            let patch = &rendered.text[..];
            node.set_piece(patch, start..start, format);
            let frame_bytes = results.items.cost(&node.tree(format)) + MARK_BYTES;
            results.make_room(frame_bytes + (line_end(patch, start) - start).min(MIN_PIECE_BYTES), &past);
            let room = results.room(&past).saturating_sub(frame_bytes);
            let end = piece_end(
                patch,
                &rendered.hunk_starts,
                start,
                room,
                Escaping::of_content(format),
                self.budget / 2,
                results.is_empty(),
            );
            if end == start && end < patch.len() {
                return Ok(Some(End::At(self.cursor(&file.path, 0, 0))));
            }
            node.set_piece(patch, start..end, format);
            if end < patch.len() {
                (past, is_whole) = (self.cursor(&file.path, end, checksum(patch)), false);
            }
        }
        Ok(match results.add(&node.tree(format), past.clone()) {
            Err(full) => Some(End::Before(full, None)),
            Ok(()) => (!is_whole).then_some(End::At(past)),
        })
    }
}

fn changed_meanwhile<T>() -> Result<T> {
    Code::InvalidRequest.fail(
        "The patch that cursor points into has changed, because the file or the request did. Leave cursor out to \
         start again.",
    )
}
