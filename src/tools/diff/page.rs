//! Fills one page with files and their patches.
//!
//! Invariant: a cursor is a path and a byte offset in that file's patch, and all before it has been
//! given exactly once. The patch is made anew for each page, so the cursor also holds its checksum.

use repo_reader_source::Outcome;
use repo_reader_source::history::{Entry, Mode};

use super::answer::{Diff, FileNode, MARK_BYTES, submodule_commits};
use super::changes::{ChangedFile, Changes, Selector};
use super::generated::Generated;
use super::headings::Headings;
use super::piece::piece_end;
use crate::error::{Code, Result};
use crate::history::{Comparison, Content, Context, checksum, unified};
use crate::render::Escaping;
use crate::settings::Limits;
use crate::text::starts_char;
use crate::tools::paging::{Cursor, End, Results};

/// Where a page other than the first starts.
#[derive(Clone, Copy)]
pub struct Start<'a> {
    pub path: &'a str,
    pub offset: u64,
    pub checksum: u32,
}

pub struct Page<'a> {
    pub context: &'a Context<'a>,
    pub changes: &'a Changes,
    pub selector: &'a Selector,
    /// What every cursor starts with.
    pub pinned: String,
    /// None if no patches are wanted.
    pub context_lines: Option<u32>,
    pub budget: usize,
    pub limits: &'a Limits,
}

/// What comparing one file gave.
#[derive(Default)]
struct Compared {
    /// The lines added and removed.
    counts: Option<(u64, u64)>,
    omitted: Option<&'static str>,
    patch: Option<Vec<u8>>,
}

impl Page<'_> {
    pub fn fill(&self, start: Option<Start<'_>>, mut results: Results<Diff<'_>>) -> Result<(String, Outcome)> {
        let Changes { files, old_tree, new_tree, .. } = self.changes;
        let mut generated = [old_tree.unwrap_or(*new_tree), *new_tree].map(Generated::new);
        let files = &files[files.partition_point(|file| start.is_some_and(|start| *file.path < *start.path))..];
        let resumed = start.filter(|start| start.offset > 0);
        if resumed.is_some_and(|start| files.first().is_none_or(|file| file.path != start.path)) {
            return changed_meanwhile();
        }

        let (mut end, mut has_failure) = (End::Last, false);
        for file in files {
            let here = || End::At(self.cursor(&file.path, 0, 0));
            if !results.is_empty() && (self.context.running_short)() {
                end = here();
                break;
            }
            let compared = match self.compare(file, &mut generated[usize::from(file.new.is_some())]) {
                Err(error) if error.ends_call() && results.is_empty() => return Err(error),
                // The next call finds out whether the trouble lasts.
                Err(error) if error.ends_call() => {
                    end = here();
                    break;
                }
                compared => compared,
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

    fn compare(&self, file: &ChangedFile, generated: &mut Generated) -> Result<Compared> {
        let omitted = |reason| Ok(Compared { omitted: Some(reason), ..Compared::default() });
        if [file.old, file.new].iter().flatten().any(|entry| entry.mode == Mode::Submodule) {
            return omitted("submodule");
        }
        if file.old.map(|entry| entry.id) == file.new.map(|entry| entry.id) {
            return Ok(Compared { counts: Some((0, 0)), omitted: None, patch: self.context_lines.map(|_| Vec::new()) });
        }
        let content = |side: Option<Entry>| match side.map(|entry| Content::of_blob(self.context.history, entry.id)) {
            Some(Err(error)) if error.code == Code::TooLarge => Ok(Content::TooLarge),
            content => content.unwrap_or(Ok(Content::Text(Vec::new()))),
        };
        let (old, new) = match (content(file.old)?, content(file.new)?) {
            (Content::Text(old), Content::Text(new)) => (old, new),
            (Content::Binary, _) | (_, Content::Binary) => return omitted("binary"),
            _ => return omitted("too_large"),
        };
        let comparison = Comparison::new(&old, &new);
        let mut compared = Compared { counts: Some(comparison.counts()), ..Compared::default() };
        match self.context_lines {
            None => {}
            Some(_) if !self.selector.names(&file.path) && generated.covers(self.context.history, &file.path) => {
                compared.omitted = Some("generated");
            }
            Some(context_lines) => {
                // The one hunk of a file that is new or gone lies in no symbol.
                let has_both_sides = !old.is_empty() && !new.is_empty();
                let headings =
                    if has_both_sides { Headings::of(&file.path, &new, self.limits) } else { Headings::NONE };
                compared.patch =
                    Some(unified(&comparison, context_lines, &|lines| headings.of_edit(&comparison, lines)));
            }
        }
        Ok(compared)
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
        let patch = compared.and_then(|compared| compared.patch.as_deref());

        let mut past = self.cursor(&format!("{}\0", file.path), 0, 0);
        let mut is_whole = true;
        let start = resumed.map_or(Ok(0), |resumed| {
            let (patch, offset) = (patch.unwrap_or_default(), usize::try_from(resumed.offset).unwrap_or(usize::MAX));
            let is_same =
                patch.get(offset).is_some_and(|&byte| starts_char(byte)) && checksum(patch) == resumed.checksum;
            if is_same { Ok(offset) } else { changed_meanwhile() }
        })?;
        if let Some(patch) = patch {
            node.set_piece(patch, start..start, format);
            let room = results.room(&past.key).saturating_sub(results.items.cost(&node.tree(format)) + MARK_BYTES);
            let end = piece_end(patch, start, room, Escaping::of_content(format), self.budget / 2, results.is_empty());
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
