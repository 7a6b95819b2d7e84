//! Which commit last changed each line, as `git blame` finds it.
//!
//! A *suspect* is a version of the file, with the lines that it may have brought in. The newest suspect
//! is compared with each of its parents in turn. A line that a parent also has passes to that parent,
//! and the lines that no parent takes are the suspect's own. A commit that is to be ignored also passes
//! on each line that resembles one of a parent's.
//!
//! Invariant: each line asked about is in exactly one run, of one suspect or one origin.

use std::collections::{HashMap, HashSet};

use repo_reader_source::history::{Commit, ObjectId};
use serde::{Deserialize, Serialize};

use super::context::Context;
use super::lines::{Comparison, Edit};
use super::queue::Queue;
use super::similar_lines::likely_origins;
use super::versions::{Texts, file_in, file_in_parent};
use crate::error::Result;

/// Neighbouring lines, counted from 0.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Run {
    /// Where they start in the file that was asked about.
    pub start: u32,
    /// Where they start in the suspect's version.
    pub start_here: u32,
    pub length: u32,
}

impl Run {
    /// What is left after its first `count` lines.
    pub fn after(self, count: u32) -> Self {
        Self { start: self.start + count, start_here: self.start_here + count, length: self.length - count }
    }
}

#[derive(Clone)]
pub struct Suspect {
    /// None for the working tree or the index.
    pub id: Option<ObjectId>,
    pub commit: Commit,
    pub path: String,
    pub blob: ObjectId,
    pub runs: Vec<Run>,
}

/// A commit, and the lines that it last changed.
#[derive(Serialize, Deserialize)]
pub struct Origin {
    pub id: Option<ObjectId>,
    /// In order. Neighbours have been joined.
    pub runs: Vec<Run>,
}

pub struct Blame {
    /// In the order that they were found.
    pub origins: Vec<Origin>,
    /// Empty unless the search was paused.
    pub suspects: Vec<Suspect>,
    /// How many suspects were examined.
    pub steps: u64,
    /// How many ignored commits passed on lines that they had changed.
    pub seen_through: usize,
}

/// Pauses after `max_steps` if that is given, and otherwise when time runs short.
pub fn blame(
    context: &Context<'_>,
    suspects: Vec<Suspect>,
    ignored: &HashSet<ObjectId>,
    max_steps: Option<u64>,
) -> Result<Blame> {
    let (queue, texts, seen_through) = Default::default();
    let mut search = Search { context, ignored, queue, texts, seen_through };
    suspects.into_iter().for_each(|suspect| search.queue(suspect));
    let (mut origins, mut places, mut steps) = (Vec::<Origin>::new(), HashMap::new(), 0);
    while steps == 0 || max_steps.map_or_else(|| !(context.running_short)(), |max_steps| steps < max_steps) {
        let Some(mut suspect) = search.queue.pop() else { break };
        steps += 1;
        search.pass_to_parents(&mut suspect)?;
        if !suspect.runs.is_empty() {
            context.gaps.shallow.update(|shallow| shallow || suspect.commit.is_shallow);
            let place = *places.entry(suspect.id).or_insert(origins.len());
            origins.extend((place == origins.len()).then(|| Origin { id: suspect.id, runs: Vec::new() }));
            origins[place].runs.append(&mut suspect.runs);
        }
    }
    origins.iter_mut().for_each(|origin| join_neighbours(&mut origin.runs, |_, _| true));
    let suspects = std::iter::from_fn(|| search.queue.pop()).collect();
    Ok(Blame { origins, suspects, steps, seen_through: search.seen_through.len() })
}

/// Sorts runs, and joins each to the one before if it follows that in the file asked about and `may_join`.
fn join_neighbours(runs: &mut Vec<Run>, may_join: fn(&Run, &Run) -> bool) {
    runs.sort_unstable_by_key(|run| run.start);
    runs.dedup_by(|later, earlier| {
        let follows = earlier.start + earlier.length == later.start && may_join(earlier, later);
        earlier.length += if follows { later.length } else { 0 };
        follows
    });
}

struct Search<'a> {
    context: &'a Context<'a>,
    ignored: &'a HashSet<ObjectId>,
    queue: Queue<Suspect>,
    texts: Texts,
    seen_through: HashSet<ObjectId>,
}

impl Search<'_> {
    fn queue(&mut self, mut suspect: Suspect) {
        match self.queue.find_mut(|other| other.id == suspect.id && other.path == suspect.path) {
            Some(same) => same.runs.append(&mut suspect.runs),
            None if suspect.runs.is_empty() => {}
            None => self.queue.push(suspect.commit.time, suspect),
        }
    }

    /// Leaves `child` with the lines that are its own.
    fn pass_to_parents(&mut self, child: &mut Suspect) -> Result<()> {
        let mut parents = self.versions_in_parents(child)?;
        if let Some(same) = parents.iter_mut().find(|parent| parent.blob == child.blob) {
            same.runs = std::mem::take(&mut child.runs);
        }
        for parent in &mut parents {
            self.pass(child, parent, |runs, comparison| divide(runs, &comparison.edits))?;
        }
        if let Some(id) = child.id.filter(|id| self.ignored.contains(id)) {
            for parent in &mut parents {
                if self.pass(child, parent, divide_by_likeness)? {
                    self.seen_through.insert(id);
                }
            }
        }
        parents.into_iter().for_each(|parent| self.queue(parent));
        Ok(())
    }

    /// Has `divide` choose which of the child's lines go to the parent, and says whether any did.
    fn pass(&mut self, child: &mut Suspect, parent: &mut Suspect, divide: Divide) -> Result<bool> {
        if child.runs.is_empty() {
            return Ok(false);
        }
        let (new, old) = (self.texts.get(self.context, child.blob)?, self.texts.get(self.context, parent.blob)?);
        let (Some(new), Some(old)) = (new, old) else { return Ok(false) };
        let passed;
        (passed, child.runs) = divide(&child.runs, &Comparison::new(&old, &new));
        parent.runs.extend(&passed);
        Ok(!passed.is_empty())
    }

    /// The file in each parent that has it. A parent that has it unchanged takes every line, so renames,
    /// which are costly to find, are looked for only if there is none.
    fn versions_in_parents(&self, child: &Suspect) -> Result<Vec<Suspect>> {
        let version = |id, commit, path, blob| Suspect { id: Some(id), commit, path, blob, runs: Vec::new() };
        let mut parents = Vec::new();
        for &id in &child.commit.parents {
            let commit = self.context.history.commit(id)?;
            if file_in(self.context.history, commit.tree, &child.path)? == Some(child.blob) {
                return Ok(vec![version(id, commit, child.path.clone(), child.blob)]);
            }
            parents.push((id, commit));
        }
        let mut versions = Vec::new();
        for (id, commit) in parents {
            let file = file_in_parent(self.context, (id, &commit), &child.commit, &child.path)?;
            versions.extend(file.map(|(path, blob)| version(id, commit, path, blob)));
        }
        Ok(versions)
    }
}

/// Parts runs into those that go to the old text, renumbered for it, and those that stay.
type Divide = fn(&[Run], &Comparison<'_>) -> (Vec<Run>, Vec<Run>);

/// The lines that `edits` leave alone go to the old text.
fn divide(runs: &[Run], edits: &[Edit]) -> (Vec<Run>, Vec<Run>) {
    let (mut unchanged, mut changed) = (Vec::new(), Vec::new());
    for &(mut rest) in runs {
        while rest.length > 0 {
            let passed = edits.partition_point(|edit| edit.after.end <= rest.start_here);
            let length = match edits.get(passed) {
                Some(edit) if edit.after.start <= rest.start_here => {
                    let length = rest.length.min(edit.after.end - rest.start_here);
                    changed.push(Run { length, ..rest });
                    length
                }
                next => {
                    let length = next.map_or(rest.length, |edit| rest.length.min(edit.after.start - rest.start_here));
                    let (old, new) = edits[..passed].last().map_or((0, 0), |edit| (edit.before.end, edit.after.end));
                    unchanged.push(Run { start: rest.start, start_here: rest.start_here - new + old, length });
                    length
                }
            };
            rest = rest.after(length);
        }
    }
    (unchanged, changed)
}

/// The changed lines that resemble an old one go to the old text.
fn divide_by_likeness(runs: &[Run], comparison: &Comparison<'_>) -> (Vec<Run>, Vec<Run>) {
    let lines = || runs.iter().flat_map(|run| (0..run.length).map(|count| Run { length: 1, ..run.after(count) }));
    let wanted: HashSet<_> = lines().map(|line| line.start_here).collect();
    let origins: HashMap<_, _> = likely_origins(comparison, |line| wanted.contains(&line)).into_iter().collect();
    let (mut passed, mut kept) = (Vec::new(), Vec::new());
    for line in lines() {
        match origins.get(&line.start_here) {
            Some(&start_here) => passed.push(Run { start_here, ..line }),
            None => kept.push(line),
        }
    }
    for runs in [&mut passed, &mut kept] {
        join_neighbours(runs, |earlier, later| earlier.start_here + earlier.length == later.start_here);
    }
    (passed, kept)
}
