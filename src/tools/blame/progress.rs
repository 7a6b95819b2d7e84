//! How a blame goes on from page to page.
//!
//! A commit's lines are all known only once the search has stopped. So the search runs first, to its end or
//! until time is short, and then pages give out what it found. One such run is a *stretch*. The host keeps
//! each stretch for its pages, and the suspects that are left for the next stretch. The search always takes
//! the same steps, so if the host has lost these, the counts of steps in the cursor bring them back.
//!
//! A host that keeps nothing would spend every call on repeating the first stretch. There the cursor itself
//! carries the suspects, for as many lines as it has room for, and those lines are blamed before the rest.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::ops::Range;

use repo_reader_source::history::{Need, ObjectId};
use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::git::{Basis, Blame, Context, MAX_COMPARED_LINES, Origin, Run, Suspect, blame, file_in};
use crate::tools::paging::foreign_cursor;
use crate::tools::revisions::{Kept, State, Visible};

/// A line adds at most about 8 bytes to a cursor. An answer holds its cursor twice, and needs room beside it.
const BUDGET_PER_LINE: usize = 24;

/// What a blame's cursor holds.
#[derive(Clone, Serialize, Deserialize)]
pub struct Progress {
    pub state: State,
    /// The commits that the working tree or the index was on.
    pub parents: Vec<ObjectId>,
    pub path: String,
    /// Of the file's id, to notice that a working tree's file has changed.
    pub checksum: u32,
    pub lines: Range<u32>,
    pub start: Start,
    /// How many steps this stretch has, once it is known not to be the last.
    pub steps: Option<u64>,
    /// How many of its ranges have been given.
    pub given: u64,
}

/// Where a stretch starts.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Start {
    /// How many steps the earlier stretches took. The lines that those steps blamed have been given.
    settled_steps: u64,
    /// Where the cursor carries suspects: the first line whose suspect it has not carried yet.
    carried_below: u32,
    /// The suspects that the cursor carries, all for lines before `carried_below`.
    carried: Vec<Saved>,
}

/// A suspect's commit, path and lines.
type Saved = (ObjectId, String, Vec<Run>);

#[derive(Default, Serialize, Deserialize)]
pub struct Stretch {
    /// Newest first.
    pub origins: Vec<Origin>,
    pub steps: Option<u64>,
    pub next: Option<Start>,
    pub seen_through: usize,
    basis: Basis,
}

pub struct Search<'a> {
    pub context: &'a Context<'a>,
    pub visible: &'a Visible,
    pub kept: &'a Kept,
    pub ignored: &'a HashSet<ObjectId>,
    /// The file as asked for, with no lines.
    pub file: &'a Suspect,
    pub budget: usize,
}

impl Progress {
    pub fn at(&self, start: Start) -> Self {
        Self { start, steps: None, given: 0, ..self.clone() }
    }
}

impl Search<'_> {
    /// The stretch that `progress` is in.
    pub fn stretch(&self, progress: &Progress) -> Result<Stretch> {
        let key = |steps| ("blame", Progress { steps, given: 0, ..progress.clone() });
        if progress.given > 0
            && let Some(stretch) = self.kept.get::<Stretch>(&key(progress.steps))
        {
            self.context.resume(&stretch.basis)?;
            return Ok(stretch);
        }
        let mut stretch = self.search(progress)?;
        stretch.basis = self.context.basis();
        self.context.history.expect(Need::Commits, &Vec::from_iter(stretch.origins.iter().filter_map(|it| it.id)));
        let mut dated = Vec::new();
        for origin in std::mem::take(&mut stretch.origins) {
            // Lines that are not yet committed are the newest.
            let date = origin.id.map(|id| self.context.history.description(id)).transpose()?.map(|it| it.date);
            dated.push((Reverse(date.map_or(i64::MAX, |date| date.seconds)), origin));
        }
        dated.sort_by_key(|(time, _)| *time);
        stretch.origins.extend(dated.into_iter().map(|(_, origin)| origin));
        self.kept.put(&key(stretch.steps), &stretch);
        Ok(stretch)
    }

    fn search(&self, progress: &Progress) -> Result<Stretch> {
        let (start, is_begun) = (&progress.start, progress.given > 0);
        let mut suspects = self.restore(&start.carried)?;
        if start.carried.is_empty() {
            let was_lost;
            (suspects, was_lost) = self.suspects_after(progress, start.settled_steps)?;
            if start.carried_below > 0 || (was_lost && !is_begun && (self.context.running_short)()) {
                return Ok(Stretch { next: self.carry(&suspects, start), ..Stretch::default() });
            }
        }
        // A stretch that has been partly given must come out as it did before, however long that takes.
        let max_steps = is_begun.then(|| progress.steps.unwrap_or(u64::MAX));
        let Blame { origins, suspects, steps, seen_through } = blame(self.context, suspects, self.ignored, max_steps)?;
        let next = match (start.carried.is_empty(), suspects.is_empty()) {
            (true, true) => None,
            (true, false) => {
                let next = Start { settled_steps: start.settled_steps.saturating_add(steps), ..Start::default() };
                self.kept.put(&("suspects", progress.at(next.clone())), &save(&suspects));
                Some(next)
            }
            (false, true) if start.carried_below >= progress.lines.end => None,
            (false, _) => Some(Start { carried: save(&suspects), ..start.clone() }),
        };
        let steps = (!suspects.is_empty()).then_some(steps);
        Ok(Stretch { origins, steps, next, seen_through, basis: Basis::default() })
    }

    /// The suspects that are left after so many steps, and whether those had to be taken again.
    fn suspects_after(&self, progress: &Progress, settled_steps: u64) -> Result<(Vec<Suspect>, bool)> {
        let Range { start, end } = progress.lines;
        let runs = checked(&[Run { start, start_here: start, length: end.saturating_sub(start) }])?;
        let first =
            vec![Suspect { runs: runs.into_iter().filter(|run| run.length > 0).collect(), ..self.file.clone() }];
        if settled_steps == 0 {
            return Ok((first, false));
        }
        match self.kept.get::<Vec<Saved>>(&("suspects", progress.at(Start { settled_steps, ..Start::default() }))) {
            Some(saved) => Ok((self.restore(&saved)?, false)),
            None => Ok((blame(self.context, first, self.ignored, Some(settled_steps))?.suspects, true)),
        }
    }

    /// A start that carries the suspects of the next lines. None if no lines are left.
    fn carry(&self, suspects: &[Suspect], start: &Start) -> Option<Start> {
        let lines = suspects.iter().flat_map(|suspect| &suspect.runs).flat_map(|run| run.start..run.start + run.length);
        let mut lines = Vec::from_iter(lines.filter(|&line| line >= start.carried_below));
        lines.sort_unstable();
        let window = *lines.first()?..lines.get(self.budget / BUDGET_PER_LINE + 1).copied().unwrap_or(u32::MAX);
        let clip = |run: &Run| {
            let (first, end) = (run.start.max(window.start), window.end.min(run.start + run.length));
            (first < end).then(|| Run { length: end - first, ..run.after(first - run.start) })
        };
        let mut carried = save(suspects);
        carried.iter_mut().for_each(|(.., runs)| *runs = runs.iter().filter_map(clip).collect());
        carried.retain(|(.., runs)| !runs.is_empty());
        Some(Start { settled_steps: start.settled_steps, carried_below: window.end, carried })
    }

    fn restore(&self, saved: &[Saved]) -> Result<Vec<Suspect>> {
        let history = self.context.history;
        history.expect(Need::AncestryWithTrees, &Vec::from_iter(saved.iter().map(|(id, ..)| *id)));
        let restore = |(id, path, runs): &Saved| {
            // Anyone can write a cursor, so a path in one is judged like a path in the request.
            if !self.visible.allows_from_cursor(path)? {
                return Err(foreign_cursor());
            }
            self.context.rely_on(path);
            let commit = history.commit(*id)?;
            let blob = file_in(history, commit.tree, path)?.ok_or_else(foreign_cursor)?;
            Ok(Suspect { id: Some(*id), commit, path: path.clone(), blob, runs: checked(runs)? })
        };
        saved.iter().map(restore).collect()
    }
}

/// Only the first suspect can lack a commit, and every stretch takes at least that one.
fn save(suspects: &[Suspect]) -> Vec<Saved> {
    suspects.iter().filter_map(|suspect| Some((suspect.id?, suspect.path.clone(), suspect.runs.clone()))).collect()
}

/// Runs from a cursor, if a file could have them.
fn checked(runs: &[Run]) -> Result<Vec<Run>> {
    let lines: u64 = runs.iter().map(|run| u64::from(run.length)).sum();
    let highest = runs.iter().map(|run| u64::from(run.start.max(run.start_here))).max().unwrap_or(0);
    if lines.max(highest) > MAX_COMPARED_LINES + 1 { Err(foreign_cursor()) } else { Ok(runs.to_vec()) }
}
