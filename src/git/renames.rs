//! Pairs deleted files with added ones, in git's three rounds.
//!
//! First come files with the same content. Then those whose last name is the same, and no other's, if
//! they are at least 75% alike. Last, every deleted file that is left is scored against every added one,
//! and pairs that are at least 50% alike are taken, best first.
//!
//! Invariant: the result depends only on the files, never on the time, unless the caller gives up.
//! Every page of a diff so finds the same pairs.

use std::cmp::Reverse;
use std::collections::HashMap;

use repo_reader_source::history::{Change, Entry, MAX_COMPARED_BYTES, ObjectId};
use repo_reader_source::split;

use super::content::read_start;
use super::context::{Context, MAX_CHANGES};
use super::similarity::{FULL_SCORE, Signature, sizes_allow};
use crate::error::{Code, Error, Result};

/// The last round is left out if it has more pairs to score than the square of this, as in git.
pub const RENAME_LIMIT: usize = 1000;
/// The last round holds a signature of each deleted file, of about 8 bytes a line.
const MAX_SIGNATURE_BYTES: usize = 16 << 20;
const MIN_SCORE: u64 = FULL_SCORE / 2;
const MIN_SCORE_BY_NAME: u64 = FULL_SCORE * 3 / 4;
/// For each added file, only this many of the best deleted ones are remembered.
const CANDIDATES: usize = 4;
/// Among files with the same content, only this many are looked at for one with the same name.
const MAX_IDENTICAL: usize = 100;

/// Whether to look for files that were changed as well as moved.
#[derive(Clone, Copy, PartialEq)]
pub enum Similar {
    Always,
    WhileTimeLasts,
    Never,
}

/// Each pair is the places in `changes` of a deleted file and of the added one that it became. The flag
/// is false if only files with the same content were paired, by request or for lack of time.
pub fn find_renames(
    context: &Context<'_>,
    changes: &[Change],
    similar: Similar,
) -> Result<(Vec<(usize, usize)>, bool)> {
    let file =
        |place, entry: Option<Entry>| Some(Unpaired { place, name: split(&changes[place].path).1, entry: entry? });
    let those = |side: fn(&Change) -> Option<Entry>| {
        let one_sided = changes.iter().enumerate().filter(|(_, change)| change.old.is_none() || change.new.is_none());
        one_sided.filter_map(|(place, change)| file(place, side(change))).collect()
    };
    let (deleted, added) = (those(|change| change.old), those(|change| change.new));
    let mut search =
        Search { context, similar, deleted, added, is_paired: vec![false; changes.len()], pairs: Vec::new() };
    search.pair_identical();
    let identical = search.pairs.len();
    let is_complete = similar != Similar::Never && search.pair_by_name()? && search.pair_by_score()?;
    if !is_complete {
        search.pairs.truncate(identical);
    }
    Ok((search.pairs, is_complete))
}

/// The path and entry that the file at `path` had in the commit `parent`, whose tree `old` lacks it.
/// A file that came from an excluded path counts as new.
pub fn renamed_from(
    context: &Context<'_>,
    parent: ObjectId,
    old: ObjectId,
    new: ObjectId,
    path: &str,
) -> Result<Option<(String, Entry)>> {
    let mut changes = context.history.changes(Some(old), new, "", MAX_CHANGES)?;
    if changes.len() == MAX_CHANGES as usize {
        context.gaps.rename_limit.set(true);
    }
    changes.retain(|change| change.new.is_none() || change.path == path);
    changes.sort_unstable_by(|left, right| left.path.cmp(&right.path));
    let Some(&(from, _)) = find_renames(context, &changes, Similar::Always)?.0.first() else { return Ok(None) };
    let deleted = changes.swap_remove(from);
    let is_hidden = (context.hides)(&deleted)? || (context.hid_at)(parent, &deleted.path)?;
    if is_hidden {
        return Ok(None);
    }
    context.rely_on(&deleted.path);
    Ok(Some(deleted.path).zip(deleted.old))
}

#[derive(Clone, Copy)]
struct Unpaired<'a> {
    place: usize,
    /// Its last name.
    name: &'a str,
    entry: Entry,
}

struct Search<'a> {
    context: &'a Context<'a>,
    similar: Similar,
    deleted: Vec<Unpaired<'a>>,
    added: Vec<Unpaired<'a>>,
    is_paired: Vec<bool>,
    pairs: Vec<(usize, usize)>,
}

impl<'a> Search<'a> {
    /// Pairs two files, unless either has been paired already.
    fn pair(&mut self, from: usize, to: usize) {
        if !self.is_paired[from] && !self.is_paired[to] {
            (self.is_paired[from], self.is_paired[to]) = (true, true);
            self.pairs.push((from, to));
        }
    }

    fn drop_paired(&mut self) {
        self.deleted.retain(|file| !self.is_paired[file.place]);
        self.added.retain(|file| !self.is_paired[file.place]);
    }

    fn pair_identical(&mut self) {
        let key = |entry: Entry| (entry.id, (!entry.mode.is_file()).then_some(entry.mode as u8));
        // Each list is in reverse, so that taking the first from it is cheap.
        let mut by_content = HashMap::<_, Vec<_>>::new();
        self.deleted.iter().rev().for_each(|file| by_content.entry(key(file.entry)).or_default().push(*file));
        for file in self.added.clone() {
            let Some(same) = by_content.get_mut(&key(file.entry)).filter(|same| !same.is_empty()) else { continue };
            let namesake = same.iter().rev().take(MAX_IDENTICAL).position(|other| other.name == file.name);
            let from = same.remove(same.len() - 1 - namesake.unwrap_or(0));
            self.pair(from.place, file.place);
        }
        self.drop_paired();
    }

    /// False, as for the next round, if it gave up.
    fn pair_by_name(&mut self) -> Result<bool> {
        let only_of_each_name = |files: &[Unpaired<'a>]| {
            let mut by_name = HashMap::new();
            files
                .iter()
                .for_each(|file| _ = by_name.entry(file.name).and_modify(|only| *only = None).or_insert(Some(*file)));
            by_name
        };
        let (deleted, added) = (only_of_each_name(&self.deleted), only_of_each_name(&self.added));
        for from in self.deleted.clone().into_iter().filter(|file| deleted[file.name].is_some()) {
            let Some(&Some(to)) = added.get(from.name) else { continue };
            if self.gives_up() {
                return Ok(false);
            }
            if let (Some(old), Some(new)) = (self.signature(&from)?, self.signature(&to)?)
                && old.score(&new) >= MIN_SCORE_BY_NAME
            {
                self.pair(from.place, to.place);
            }
        }
        self.drop_paired();
        Ok(true)
    }

    fn pair_by_score(&mut self) -> Result<bool> {
        if self.deleted.is_empty() || self.added.is_empty() {
            return Ok(true);
        }
        if self.deleted.len().saturating_mul(self.added.len()) > RENAME_LIMIT * RENAME_LIMIT {
            self.context.gaps.rename_limit.set(true);
            return Ok(true);
        }
        // A file is read only once another is near enough to it in size.
        let mut sources = Vec::new();
        for file in &self.deleted {
            sources.extend(self.size(file)?.map(|size| (file, size, None)));
        }
        let (mut scored, mut held_bytes) = (Vec::new(), 0);
        for to in &self.added {
            let Some(size) = self.size(to)? else { continue };
            let mut near = sources.iter_mut().filter(|source| sizes_allow(source.1, size, MIN_SCORE)).peekable();
            let Some(new) = near.peek().map_or(Ok(None), |_| self.signature(to))? else { continue };
            let mut best = Vec::new();
            for (count, (from, _, signature)) in near.enumerate() {
                if count % 64 == 0 && self.gives_up() {
                    return Ok(false);
                }
                if signature.is_none() {
                    held_bytes += signature.insert(self.signature(from)?).as_ref().map_or(0, Signature::bytes);
                }
                if held_bytes > MAX_SIGNATURE_BYTES {
                    self.context.gaps.rename_limit.set(true);
                    return Ok(true);
                }
                let score = signature.iter().flatten().map(|old| old.score(&new)).find(|&score| score >= MIN_SCORE);
                best.extend(score.map(|score| (Reverse((score, from.name == to.name)), to.place, from.place)));
            }
            best.sort_unstable();
            scored.extend(best.into_iter().take(CANDIDATES));
        }
        scored.sort_unstable();
        scored.into_iter().for_each(|(_, to, from)| self.pair(from, to));
        Ok(true)
    }

    fn gives_up(&self) -> bool {
        self.similar == Similar::WhileTimeLasts && (self.context.running_short)()
    }

    /// None for a file that is not compared: one that is not regular, is too large, or cannot be read.
    fn size(&self, file: &Unpaired<'_>) -> Result<Option<u64>> {
        if !file.entry.mode.is_file() {
            return Ok(None);
        }
        let measure = || {
            let mut blob = self.context.history.blob(file.entry.id)?;
            blob.size().map_or_else(|| Ok(read_start(&mut *blob, MAX_COMPARED_BYTES + 1)?.len() as u64), Ok)
        };
        Ok(self.if_readable(measure())?.filter(|&size| size <= MAX_COMPARED_BYTES))
    }

    fn signature(&self, file: &Unpaired<'_>) -> Result<Option<Signature>> {
        let read = |size| read_start(&mut *self.context.history.blob(file.entry.id)?, size);
        let Some(size) = self.size(file)? else { return Ok(None) };
        Ok(self.if_readable(read(size))?.map(|bytes| Signature::of(&bytes)))
    }

    fn if_readable<T>(&self, result: Result<T>) -> Result<Option<T>> {
        match result {
            Err(Error { code: Code::Unreadable | Code::TooLarge, .. }) => {
                self.context.gaps.rename_unreadable.set(true);
                Ok(None)
            }
            result => result.map(Some),
        }
    }
}
