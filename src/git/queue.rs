//! The commits that a walk has yet to visit, and what it remembers of those that it has met.

use std::collections::{HashMap, VecDeque};

use repo_reader_source::history::ObjectId;
use serde::{Deserialize, Serialize};

/// The most commits that a walk remembers. They take about 15 MB.
pub const MAX_MARKED: usize = 400_000;

/// How far wrong a committer's clock is taken to be at most, where a walk has no time to make sure.
pub const CLOCK_ERROR_SECONDS: i64 = 24 * 60 * 60;

/// Newest first, by the committer's time. Equal times keep the order that they came in, as in git.
#[derive(Serialize, Deserialize)]
pub struct Queue<T>(VecDeque<(i64, T)>);

impl<T> Default for Queue<T> {
    fn default() -> Self {
        Self(VecDeque::new())
    }
}

impl<T> Queue<T> {
    pub fn push(&mut self, time: i64, item: T) {
        self.0.insert(self.0.partition_point(|(other, _)| *other >= time), (time, item));
    }

    pub fn pop(&mut self) -> Option<T> {
        self.0.pop_front().map(|(_, item)| item)
    }

    pub fn next_time(&self) -> Option<i64> {
        self.0.front().map(|(time, _)| *time)
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &T> {
        self.0.iter().map(|(_, item)| item)
    }

    pub fn find_mut(&mut self, is_wanted: impl Fn(&T) -> bool) -> Option<&mut T> {
        self.0.iter_mut().map(|(_, item)| item).find(|item| is_wanted(item))
    }
}

/// Twelve bytes of an id tell commits apart, in a third of the memory.
pub type ShortId = [u8; 12];

pub fn short_id(id: ObjectId) -> ShortId {
    id.as_bytes().first_chunk().copied().unwrap_or_default()
}

/// Sixteen flags for each commit.
#[derive(Default, Serialize, Deserialize)]
pub struct Marks(HashMap<ShortId, u16>);

impl Marks {
    pub fn get(&self, id: ObjectId) -> u16 {
        self.0.get(&short_id(id)).copied().unwrap_or(0)
    }

    /// Sets flags, and gives those that were set before.
    pub fn add(&mut self, id: ObjectId, flags: u16) -> u16 {
        let own = self.0.entry(short_id(id)).or_insert(0);
        std::mem::replace(own, *own | flags)
    }

    /// Gives every commit that has been met just these flags.
    pub fn reset(&mut self, flags: u16) {
        self.0.values_mut().for_each(|own| *own = flags);
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }
}
