//! The commits that a walk has yet to visit, and what it remembers of those that it has met.

use std::collections::{HashMap, VecDeque};

use repo_reader_source::history::ObjectId;

/// A walk pauses, or gives up, once it remembers this many commits, which take about 15 MB.
pub const MAX_MARKED: usize = 400_000;

/// Newest first, by the committer's time. Equal times keep the order that they came in, as in git.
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

/// Eight flags for each commit. Twelve bytes of an id tell commits apart, in a third of the memory.
#[derive(Default)]
pub struct Marks(HashMap<[u8; 12], u8>);

impl Marks {
    pub fn get(&self, id: ObjectId) -> u8 {
        self.0.get(&key(id)).copied().unwrap_or(0)
    }

    /// Sets flags, and gives those that were set before.
    pub fn add(&mut self, id: ObjectId, flags: u8) -> u8 {
        let own = self.0.entry(key(id)).or_insert(0);
        std::mem::replace(own, *own | flags)
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }
}

fn key(id: ObjectId) -> [u8; 12] {
    id.as_bytes().first_chunk().copied().unwrap_or_default()
}
