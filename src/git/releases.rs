//! The first of some tags that has each commit, for the commits of a log as it goes back in time.
//!
//! One walk goes down from all tags, newest commit first, and hands each parent the earliest tag of its
//! children. Like `git describe --contains`, it trusts that no clock was wrong by over a day.

use std::collections::HashMap;

use repo_reader_source::history::{History, Need, ObjectId};

use super::context::Context;
use super::queue::{CLOCK_ERROR_SECONDS, MAX_MARKED, Queue, ShortId, short_id};
use crate::error::Result;

#[derive(Default)]
pub struct ReleaseSearch {
    /// Each commit with its parents.
    queue: Queue<(ObjectId, Vec<ObjectId>)>,
    /// For each commit met, the place of the earliest tag that is known to have it.
    earliest: HashMap<ShortId, u32>,
}

impl ReleaseSearch {
    /// `tags` are their commits, the earliest tag's first.
    pub fn new(history: &dyn History, tags: &[ObjectId]) -> Result<Self> {
        history.expect(Need::Commits, &Vec::from_iter(tags.iter().rev().copied()));
        let mut search = Self::default();
        tags.iter().enumerate().rev().try_for_each(|(place, &id)| search.reach(history, id, place as u32))?;
        Ok(search)
    }

    /// Walks on until the commits from `time` on are settled. False if it ran short of time or memory.
    pub fn walk_back_to(&mut self, context: &Context<'_>, time: i64) -> Result<bool> {
        while self.queue.next_time() >= Some(time.saturating_sub(CLOCK_ERROR_SECONDS)) {
            if self.earliest.len() > MAX_MARKED || (context.running_short)() {
                return Ok(false);
            }
            let Some((id, parents)) = self.queue.pop() else { break };
            let place = self.earliest[&short_id(id)];
            parents.into_iter().try_for_each(|parent| self.reach(context.history, parent, place))?;
        }
        Ok(true)
    }

    /// The place of the first tag that has this commit.
    pub fn first_tag(&self, id: ObjectId) -> Option<usize> {
        self.earliest.get(&short_id(id)).map(|&place| place as usize)
    }

    fn reach(&mut self, history: &dyn History, id: ObjectId, place: u32) -> Result<()> {
        let known = self.earliest.entry(short_id(id)).or_insert(u32::MAX);
        if place < *known {
            *known = place;
            let commit = history.commit(id)?;
            self.queue.push(commit.time, (id, commit.parents));
        }
        Ok(())
    }
}
