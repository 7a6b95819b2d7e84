//! The versions of one file, as blame and the log of some lines go back through them.

use std::collections::VecDeque;
use std::ops::Range;
use std::rc::Rc;

use gix_imara_diff::Diff;
use repo_reader_source::history::{Commit, History, ObjectId};

use super::content::{Content, MAX_COMPARED_LINES};
use super::context::Context;
use super::lines::{Comparison, Edit};
use super::patch::Patch;
use super::renames::renamed_from;
use crate::error::{Code, Result};
use crate::text::{after_lines, count_newlines};

const KEPT_TEXTS: usize = 32;
const KEPT_TEXT_BYTES: usize = 4 << 20;

/// The blob at `path`, if that is a regular file.
pub fn file_in(history: &dyn History, tree: ObjectId, path: &str) -> Result<Option<ObjectId>> {
    Ok(history.entry(tree, path)?.filter(|entry| entry.mode.is_file()).map(|entry| entry.id))
}

/// The path and blob that the file at `path` in `child` had in a parent, which may have known it by another name.
pub fn file_in_parent(
    context: &Context<'_>,
    (id, parent): (ObjectId, &Commit),
    child: &Commit,
    path: &str,
) -> Result<Option<(String, ObjectId)>> {
    Ok(match file_in(context.history, parent.tree, path)? {
        Some(blob) => Some((path.to_owned(), blob)),
        None => renamed_from(context, id, parent.tree, child.tree, path)?.map(|(path, entry)| (path, entry.id)),
    })
}

/// A blob's content with the line ends of reading, where a CR ends a line if no LF does.
pub fn lines_of(history: &dyn History, blob: ObjectId) -> Result<Content> {
    let mut content = Content::of_blob(history, blob)?;
    if let Content::Text(text) = &mut content
        && !text.contains(&b'\n')
    {
        text.iter_mut().filter(|byte| **byte == b'\r').for_each(|byte| *byte = b'\n');
        if count_newlines(text) > MAX_COMPARED_LINES {
            return Ok(Content::TooLarge);
        }
    }
    Ok(content)
}

/// The latest texts that were read. A parent's text is wanted again as soon as it is the child.
#[derive(Default)]
pub struct Texts(VecDeque<(ObjectId, Rc<Vec<u8>>)>);

impl Texts {
    /// None for a version that has no lines to compare.
    pub fn get(&mut self, context: &Context<'_>, blob: ObjectId) -> Result<Option<Rc<Vec<u8>>>> {
        if let Some((_, text)) = self.0.iter().find(|(id, _)| *id == blob) {
            return Ok(Some(text.clone()));
        }
        let text = match lines_of(context.history, blob) {
            Ok(Content::Text(text)) => Rc::new(text),
            Ok(Content::Binary) => return Ok(None),
            Err(error) if error.code != Code::TooLarge => return Err(error),
            Ok(Content::TooLarge) | Err(_) => {
                context.gaps.too_large.set(true);
                return Ok(None);
            }
        };
        self.0.push_front((blob, text.clone()));
        let mut bytes = 0;
        let kept = self.0.iter().take(KEPT_TEXTS).take_while(|(_, text)| {
            bytes += text.len();
            bytes <= KEPT_TEXT_BYTES
        });
        self.0.truncate(kept.count());
        Ok(Some(text))
    }

    /// Where `lines` of the blob `new` stood in `old`, and whether they were changed on the way.
    pub fn trace(
        &mut self,
        context: &Context<'_>,
        old: ObjectId,
        new: ObjectId,
        lines: &[Range<u32>],
    ) -> Result<(Vec<Range<u32>>, bool)> {
        if old == new {
            return Ok((lines.to_vec(), false));
        }
        let (Some(new), Some(old)) = (self.get(context, new)?, self.get(context, old)?) else {
            return Ok((Vec::new(), true));
        };
        let edits = compare_for_tracing(&old, &new).edits;
        let before = lines.iter().map(|range| range_before(range, &edits));
        Ok((union(before), edits.iter().any(|edit| touches(edit, lines))))
    }

    /// The patch of just `lines` of the blob `new`, against what they were in `old`. None if either
    /// version has no lines to compare.
    pub fn patch(
        &mut self,
        context: &Context<'_>,
        old: Option<ObjectId>,
        new: ObjectId,
        lines: &[Range<u32>],
        make_patch: &dyn Fn(&Comparison<'_>) -> Patch,
    ) -> Result<Option<Patch>> {
        let old = old.map_or(Ok(Some(Rc::default())), |old| self.get(context, old))?;
        let (Some(old), Some(new)) = (old, self.get(context, new)?) else { return Ok(None) };
        let (edits, mut patch) = (compare_for_tracing(&old, &new).edits, Patch::default());
        let start_of = |text: &[u8], line: u32| after_lines(text, line.into()).unwrap_or(text.len());
        let bytes_of =
            |text: &[u8], lines: &Range<u32>| start_of(text, lines.start)..start_of(text, lines.end.max(lines.start));
        for after in lines.iter().filter(|range| edits.iter().any(|edit| touches(edit, std::slice::from_ref(range)))) {
            let before = range_before(after, &edits);
            for mut hunk in
                make_patch(&Comparison::new(&old[bytes_of(&old, &before)], &new[bytes_of(&new, after)])).hunks
            {
                hunk.old = hunk.old.start + before.start..hunk.old.end + before.start;
                hunk.new = hunk.new.start + after.start..hunk.new.end + after.start;
                patch.hunks.push(hunk);
            }
        }
        Ok(Some(patch))
    }
}

/// `git log -L` does without the indent heuristic, so an edit that can slide stands as far down as it can.
fn compare_for_tracing<'a>(old: &'a [u8], new: &'a [u8]) -> Comparison<'a> {
    Comparison::placed_by(old, new, Diff::postprocess_no_heuristic)
}

/// Whether an edit wrote any of these new lines, or removed lines from between two of them.
fn touches(edit: &Edit, lines: &[Range<u32>]) -> bool {
    lines.iter().any(|range| range.start < edit.after.end && edit.after.start < range.end)
}

/// The old lines that became `range`. An edit that reaches into the range counts whole.
fn range_before(range: &Range<u32>, edits: &[Edit]) -> Range<u32> {
    let shifted = |line: u32, passed: usize| {
        edits[..passed].last().map_or(line, |edit| (line - edit.after.end).saturating_add(edit.before.end))
    };
    let above = edits.partition_point(|edit| edit.after.end <= range.start);
    let start = match edits.get(above) {
        Some(edit) if edit.after.start <= range.start => edit.before.start,
        _ => shifted(range.start, above),
    };
    let begun = edits.partition_point(|edit| edit.after.start < range.end);
    let end = match edits[..begun].last() {
        Some(edit) if edit.after.end >= range.end => edit.before.end,
        _ => shifted(range.end, begun),
    };
    start..end
}

/// In order, with no range that is empty or meets another.
pub fn union(ranges: impl IntoIterator<Item = Range<u32>>) -> Vec<Range<u32>> {
    let mut ranges = Vec::from_iter(ranges.into_iter().filter(|range| !range.is_empty()));
    ranges.sort_unstable_by_key(|range| range.start);
    ranges.dedup_by(|later, earlier| {
        let meets = later.start <= earlier.end;
        earlier.end = if meets { earlier.end.max(later.end) } else { earlier.end };
        meets
    });
    ranges
}
