//! Which of some commits have a given one among their ancestors, as `git tag --contains` finds them.
//!
//! The walk goes down from all of them, newest first, and records each commit's parents. The ancestors
//! of the target cannot lead to it, so the walk ends when only those are waiting, whatever the times are.
//! Nor can a commit of a lower generation, where the source knows those. The recorded links are then followed
//! up from the target.

use std::collections::HashSet;

use repo_reader_source::history::{Commit, History, Need, ObjectId};
use serde::{Deserialize, Serialize};

use super::queue::{CLOCK_ERROR_SECONDS, MAX_MARKED, Marks, Queue, ShortId, short_id};
use crate::error::Result;

const QUEUED: u16 = 1;
const TAKEN: u16 = 2;
const BELOW_TARGET: u16 = 4;

#[derive(Serialize, Deserialize)]
pub struct DescendantSearch {
    target: ObjectId,
    target_time: i64,
    target_generation: Option<u64>,
    /// The commits asked about that have yet to be queued, the newest last.
    tips: Vec<ObjectId>,
    /// Each commit with its parents.
    queue: Queue<(ObjectId, Vec<ObjectId>)>,
    /// How many waiting commits are not known to be below the target.
    undecided: usize,
    marks: Marks,
    /// Each parent with its child.
    links: Vec<(ShortId, ShortId)>,
}

impl DescendantSearch {
    /// `tips` should come oldest first.
    pub fn new(history: &dyn History, target: ObjectId, mut tips: Vec<ObjectId>) -> Result<Self> {
        tips.push(target);
        history.expect(Need::Commits, &Vec::from_iter(tips.iter().rev().copied()));
        let (queue, undecided, marks, links) = Default::default();
        let Commit { time: target_time, generation: target_generation, .. } = history.commit(target)?;
        Ok(Self { target, target_time, target_generation, tips, queue, undecided, marks, links })
    }

    pub fn is_finished(&self) -> bool {
        self.tips.is_empty() && self.undecided == 0
    }

    pub fn is_full(&self) -> bool {
        self.marks.len() > MAX_MARKED
    }

    /// Whether only a wrong clock could make a waiting commit lead to the target.
    pub fn has_passed_target(&self) -> bool {
        self.tips.is_empty() && self.queue.next_time() < Some(self.target_time.saturating_sub(CLOCK_ERROR_SECONDS))
    }

    pub fn step(&mut self, history: &dyn History) -> Result<()> {
        if let Some(tip) = self.tips.pop() {
            return self.reach(history, tip, 0);
        }
        let Some((id, parents)) = self.queue.pop() else { return Ok(()) };
        let is_below = self.marks.add(id, TAKEN) & BELOW_TARGET != 0;
        self.undecided -= usize::from(!is_below);
        for parent in parents {
            if is_below || id == self.target {
                self.reach(history, parent, BELOW_TARGET)?;
            } else {
                self.links.push((short_id(parent), short_id(id)));
                self.reach(history, parent, 0)?;
            }
        }
        Ok(())
    }

    fn reach(&mut self, history: &dyn History, id: ObjectId, flags: u16) -> Result<()> {
        match self.marks.add(id, QUEUED | flags) {
            0 => {
                let commit = history.commit(id)?;
                if commit.generation.zip(self.target_generation).is_some_and(|(own, target)| own < target) {
                    self.marks.add(id, TAKEN);
                } else {
                    self.queue.push(commit.time, (id, commit.parents));
                    self.undecided += usize::from(flags == 0);
                }
            }
            QUEUED => self.undecided -= usize::from(flags == BELOW_TARGET),
            _ => {}
        }
        Ok(())
    }

    /// A test of whether a commit is the target, or has been found to lead to it.
    pub fn into_test(mut self) -> impl Fn(ObjectId) -> bool {
        self.links.sort_unstable();
        let (mut descendants, mut pending) = (HashSet::new(), vec![short_id(self.target)]);
        while let Some(id) = pending.pop() {
            if descendants.insert(id) {
                let links = &self.links[self.links.partition_point(|(parent, _)| *parent < id)..];
                pending.extend(links.iter().take_while(|(parent, _)| *parent == id).map(|(_, child)| child));
            }
        }
        move |id| descendants.contains(&short_id(id))
    }
}
