//! The rest of a long list that one page has worked out, kept by the host for the pages after it.
//!
//! The list is stored in chunks, so that a page loads only what it shows, however long the list is.

use std::collections::VecDeque;
use std::ops::Range;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::kept::{Kept, Name};

const CHUNK_ITEMS: usize = 512;

#[derive(Serialize, Deserialize)]
pub struct Backlog<T> {
    /// The items that come next.
    pub items: VecDeque<T>,
    /// The name that the chunks after those were stored under, and their numbers.
    stored: (Name, Range<usize>),
}

impl<T> From<VecDeque<T>> for Backlog<T> {
    fn from(items: VecDeque<T>) -> Self {
        Self { items, stored: Default::default() }
    }
}

impl<T: Serialize + DeserializeOwned> Backlog<T> {
    /// Brings `items` up to `count`, or to the end of the list. False if the host has lost a chunk.
    pub fn load(&mut self, count: usize, kept: &Kept) -> bool {
        let (name, chunks) = &mut self.stored;
        while self.items.len() < count
            && let Some(number) = chunks.next()
        {
            let Some(chunk) = kept.get::<Vec<T>>(&("chunk", &name, number)) else { return false };
            self.items.extend(chunk);
        }
        true
    }

    pub fn is_empty(&self) -> bool {
        self.items.is_empty() && self.stored.1.is_empty()
    }

    /// Stores all but the first items, so that what is left is small. No other list may have this `name`.
    pub fn spill(&mut self, name: Name, kept: &Kept) {
        if self.items.len() > CHUNK_ITEMS && self.stored.1.is_empty() {
            let chunks = self.items.make_contiguous()[CHUNK_ITEMS..].chunks(CHUNK_ITEMS);
            let numbers = 0..chunks.len();
            chunks.enumerate().for_each(|(number, chunk)| kept.put(&("chunk", &name, number), &chunk));
            self.stored = (name, numbers);
            self.items.truncate(CHUNK_ITEMS);
        }
    }
}
