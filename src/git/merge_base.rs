//! Where two commits parted.
//!
//! The ancestors of each side are painted, newest first, and those that get both paints are candidates.
//! Where times are equal or out of order, one candidate may lie below another unnoticed. So each is
//! then painted against the rest.

use repo_reader_source::history::{History, ObjectId};
use serde::{Deserialize, Serialize};

use super::queue::{MAX_MARKED, Marks, Queue};
use crate::error::{Code, Result};

const FROM_LEFT: u16 = 1;
const FROM_RIGHT: u16 = 2;
/// An ancestor of a common ancestor, and so not one of the nearest.
const STALE: u16 = 4;

/// The common ancestors that are not ancestors of another, in git's order, which is newest first. There
/// are none if the two histories are unrelated, and several after merges that cross.
pub fn merge_bases(history: &dyn History, left: ObjectId, right: ObjectId) -> Result<Vec<ObjectId>> {
    let mut search = MergeBaseSearch::new(history, left, right)?;
    loop {
        if let Some(bases) = search.step(history)? {
            return Ok(bases);
        }
    }
}

/// [`merge_bases`], one commit at a time, so that it can be put aside and taken up in a later call.
#[derive(Default, Serialize, Deserialize)]
pub struct MergeBaseSearch {
    /// Has every commit that the search has read.
    pub marks: Marks,
    /// Each commit with its time and its parents.
    queue: Queue<(ObjectId, i64, Vec<ObjectId>)>,
    /// The commits that the first painting has given both paints.
    common: Queue<ObjectId>,
    candidates: Vec<ObjectId>,
    /// The candidates that have been painted against the rest, or are being so.
    checked: Vec<ObjectId>,
}

impl MergeBaseSearch {
    pub fn new(history: &dyn History, left: ObjectId, right: ObjectId) -> Result<Self> {
        let mut search = Self::default();
        search.paint(history, &[left], FROM_LEFT)?;
        search.paint(history, &[right], FROM_RIGHT)?;
        Ok(search)
    }

    /// Gives the merge bases once they are known.
    pub fn step(&mut self, history: &dyn History) -> Result<Option<Vec<ObjectId>>> {
        let is_unfinished = self.queue.iter().any(|(id, ..)| self.marks.get(*id) & STALE == 0);
        let Some((id, time, parents)) = self.queue.pop().filter(|_| is_unfinished) else {
            return self.check_next_candidate(history);
        };
        let mut flags = self.marks.get(id);
        if flags == FROM_LEFT | FROM_RIGHT {
            if self.checked.is_empty() && self.common.iter().all(|other| *other != id) {
                self.common.push(time, id);
            }
            flags |= STALE;
        }
        self.paint(history, &parents, flags).map(|()| None)
    }

    fn paint(&mut self, history: &dyn History, commits: &[ObjectId], flags: u16) -> Result<()> {
        for &id in commits {
            if self.marks.add(id, flags) & flags != flags {
                let commit = history.commit(id)?;
                self.queue.push(commit.time, (id, commit.time, commit.parents));
            }
        }
        if self.marks.len() > MAX_MARKED {
            return Code::LimitExceeded
                .fail(format!("base and ref parted over {MAX_MARKED} commits ago. Give a nearer commit as base."));
        }
        Ok(())
    }

    /// Takes the result of the painting that has just ended, and starts the next.
    fn check_next_candidate(&mut self, history: &dyn History) -> Result<Option<Vec<ObjectId>>> {
        let marks = &self.marks;
        match self.checked.last() {
            None => self.candidates.extend(self.common.iter().filter(|id| marks.get(**id) & STALE == 0)),
            Some(left) => {
                self.candidates.retain(|id| marks.get(*id) & if id == left { FROM_RIGHT } else { FROM_LEFT } == 0);
            }
        }
        let unchecked = self.candidates.iter().find(|id| !self.checked.contains(id));
        let Some(&left) = unchecked.filter(|_| self.candidates.len() > 1) else {
            return Ok(Some(self.candidates.clone()));
        };
        self.checked.push(left);
        self.marks.reset(0);
        self.queue = Queue::default();
        self.paint(history, &[left], FROM_LEFT)?;
        let others = Vec::from_iter(self.candidates.iter().copied().filter(|id| *id != left));
        self.paint(history, &others, FROM_RIGHT).map(|()| None)
    }
}
