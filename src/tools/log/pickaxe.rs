//! Whether a change to a file bears on a `pattern`, as git's `-S` and `-G` judge it.

use std::borrow::Cow;
use std::cell::RefCell;
use std::collections::HashMap;
use std::ops::Range;

use memchr::memmem::Finder;
use regex_automata::meta::Regex;
use repo_reader_source::history::{Entry, MAX_COMPARED_BYTES, Mode, ObjectId};

use crate::error::{Code, Result};
use crate::git::{Comparison, Content, Context, Edit, is_wide, read_start, readable};
use crate::text::{decode_whole, without_terminator};
use crate::tools::search::compile_regex;

/// The counts take about 10 MB at this many.
const MAX_COUNTED_BLOBS: usize = 100_000;

enum Pattern {
    Text(Box<Finder<'static>>),
    /// For one line, and for a text of many.
    Regex(Regex, Regex),
}

pub struct Pickaxe {
    pattern: Pattern,
    /// A commit's old version of a file is the new one of an earlier commit, so each is read only once.
    counts: RefCell<HashMap<ObjectId, Option<usize>>>,
}

impl Pickaxe {
    pub fn new(pattern: &str, is_regex: bool) -> Result<Self> {
        let compile = |regex: &str| compile_regex("pattern", regex, true, false);
        let pattern = match is_regex {
            true => Pattern::Regex(compile(pattern)?, compile(&format!("(?mR){pattern}"))?),
            false => Pattern::Text(Finder::new(pattern).into_owned().into()),
        };
        Ok(Self { pattern, counts: RefCell::default() })
    }

    /// Whether the text occurs more or less often afterwards, or the regex matches a line that came or went.
    pub fn matches(&self, context: &Context<'_>, old: Option<Entry>, new: Option<Entry>) -> Result<bool> {
        let [old, new] = [old, new].map(|side| side.filter(|it| it.mode != Mode::Submodule).map(|entry| entry.id));
        if old == new {
            return Ok(false);
        }
        let (Some(after), Some(before)) = (self.count_in(context, new)?, self.count_in(context, old)?) else {
            context.gaps.unsearched.set(true);
            return Ok(false);
        };
        if matches!(self.pattern, Pattern::Text(_)) || before + after == 0 {
            return Ok(before != after);
        }
        let content =
            |blob: Option<_>| blob.map_or(Ok(Content::Text(Vec::new())), |id| Content::of_blob(context.history, id));
        match (content(old)?, content(new)?) {
            (Content::Text(old), Content::Text(new)) => {
                let comparison = Comparison::new(&old, &new);
                Ok(comparison.edits.iter().any(|edit| self.matches_edit(&comparison, edit)))
            }
            (Content::Binary, _) | (_, Content::Binary) => Ok(false),
            _ => {
                context.gaps.unsearched.set(true);
                Ok(false)
            }
        }
    }

    /// As [`Self::matches`], for one edit. A text of several lines may reach into those around it.
    pub fn matches_edit(&self, comparison: &Comparison<'_>, edit: &Edit) -> bool {
        let text = match &self.pattern {
            Pattern::Text(text) => text,
            Pattern::Regex(regex, _) => {
                let removed = edit.before.clone().map(|line| comparison.old_line(line));
                let mut lines = removed.chain(edit.after.clone().map(|line| comparison.new_line(line)));
                return lines.any(|line| regex.is_match(without_terminator(line)));
            }
        };
        let reach = memchr::memchr_iter(b'\n', text.needle()).count() as u32;
        let old_lines = |lines: Range<u32>| Vec::from_iter(lines.map(|line| comparison.old_line(line))).concat();
        let above = old_lines(edit.before.start.saturating_sub(reach)..edit.before.start);
        let below = old_lines(edit.before.end..comparison.old_line_count().min(edit.before.end + reach));
        let count = |lines: Vec<u8>| text.find_iter(&[&above[..], &lines, &below].concat()).count();
        count(old_lines(edit.before.clone()))
            != count(Vec::from_iter(edit.after.clone().map(|line| comparison.new_line(line))).concat())
    }

    /// How often the text occurs in a blob, or 1 if the regex may. None if the blob cannot be searched.
    fn count_in(&self, context: &Context<'_>, blob: Option<ObjectId>) -> Result<Option<usize>> {
        let (Some(blob), mut counts) = (blob, self.counts.borrow_mut()) else { return Ok(Some(0)) };
        if let Some(&count) = counts.get(&blob) {
            return Ok(count);
        }
        let read = || read_start(&mut *context.history.blob(blob)?, MAX_COMPARED_BYTES + 1);
        let count = match read() {
            Err(error) if !matches!(error.code, Code::Unreadable | Code::TooLarge) => return Err(error),
            stored => {
                stored.ok().filter(|bytes| bytes.len() as u64 <= MAX_COMPARED_BYTES).map(|bytes| self.count(&bytes))
            }
        };
        if counts.len() == MAX_COUNTED_BLOBS {
            counts.clear();
        }
        counts.insert(blob, count);
        Ok(count)
    }

    fn count(&self, stored: &[u8]) -> usize {
        // A binary file is searched as it is stored, as in git.
        let text = match is_wide(stored) {
            true => decode_whole(stored).map_or(Cow::Borrowed(stored), |text| text.into_owned().into_bytes().into()),
            false => readable(stored),
        };
        let bytes = &*text;
        match &self.pattern {
            Pattern::Text(text) => text.find_iter(bytes).count(),
            Pattern::Regex(_, in_text) => in_text.is_match(bytes).into(),
        }
    }
}
