//! Entries in git order, from as few listings as the forge allows.

use std::sync::Arc;

use futures_util::future::{join, join_all};
use repo_reader_source::{EntryKind, Fault, FaultKind, TreeEntry, Walk};

use super::listing::{Entry, Listing};
use super::repository::Repository;
use super::routes::Directory;
use crate::net::{MAX_OPEN, Purpose, block_on};
use crate::object_id::ObjectId;

const BATCH: usize = 2000;

/// Gitea walks the whole tree again for each page, so past this many it is quicker to go down a level.
pub const MAX_PAGES: usize = 12;

/// A forge that is broken could list directories within directories for ever.
const MAX_LEVELS: usize = 128;

pub struct TreeWalk {
    repository: Arc<Repository>,
    commit: ObjectId,
    first_key: String,
    /// The most components that a path may have.
    max_depth: usize,
    /// The listings being walked, outermost first.
    levels: Vec<Level>,
    /// A directory to go into before anything else.
    pending: Option<Directory>,
    sizes: Vec<Option<u64>>,
}

struct Level {
    listing: Arc<Listing>,
    /// The indexes left to visit.
    left: std::ops::Range<usize>,
}

fn depth_of(path: &str) -> usize {
    if path.is_empty() { 0 } else { path.split('/').count() }
}

impl TreeWalk {
    pub async fn start(
        repository: Arc<Repository>,
        commit: ObjectId,
        path: &str,
        depth: Option<u32>,
        first_key: &str,
    ) -> Result<Self, Fault> {
        let pending = repository.trees.directory(commit, path, Purpose::Api).await?.filter(|_| depth != Some(0));
        let max_depth = depth.map_or(usize::MAX, |depth| depth_of(path).saturating_add(depth as usize));
        Ok(Self {
            repository,
            commit,
            first_key: first_key.to_owned(),
            max_depth,
            levels: Vec::new(),
            pending,
            sizes: Vec::new(),
        })
    }

    /// The directory of an entry, if the walk needs what is inside.
    fn directory_to_enter(&self, entry: &Entry) -> Option<Directory> {
        let is_reached = *entry.key >= *self.first_key || self.first_key.starts_with(&*entry.key);
        (entry.kind == EntryKind::Directory && is_reached && depth_of(entry.path()) < self.max_depth)
            .then(|| Directory { commit: self.commit, path: entry.path().to_owned(), id: entry.id })
    }

    async fn list(&self, directory: &Directory) -> Result<Arc<Listing>, Fault> {
        if depth_of(&directory.path) + 1 == self.max_depth {
            return self.repository.trees.own_entries(directory, Purpose::Api).await;
        }
        self.repository.trees.deep_or_own(directory, MAX_PAGES, Purpose::Api).await
    }

    /// Puts the range of entries below `directory` on top of the stack, listing it if need be.
    async fn enter(&mut self, directory: &Directory) -> Result<(), Fault> {
        if self.levels.len() == MAX_LEVELS {
            let message = format!("The forge lists directories more than {MAX_LEVELS} deep here. Use a clone.");
            return Err(Fault::new(FaultKind::TooLarge, message));
        }
        let mut siblings = Vec::new();
        if self.repository.trees.cache.covering(self.commit, &directory.path).is_none() {
            self.repository.trees.make_room();
            let upcoming = self.levels.last().into_iter().flat_map(|level| &level.listing.entries[level.left.clone()]);
            siblings.extend(upcoming.filter_map(|entry| self.directory_to_enter(entry)).take(MAX_OPEN - 1));
        }
        // Listing the next few directories now takes no extra round trip. One that fails is tried again in its turn.
        let ahead = join_all(siblings.iter().map(|sibling| self.list(sibling)));
        let listing = join(self.list(directory), ahead).await.0?;

        let prefix = if directory.path.is_empty() { String::new() } else { format!("{}/", directory.path) };
        let entries = &listing.entries;
        let mut start = entries.partition_point(|entry| *entry.key <= *prefix);
        let end = start + entries[start..].partition_point(|entry| entry.key.starts_with(&prefix));
        if listing.is_deep {
            start += entries[start..end].partition_point(|entry| *entry.key < *self.first_key);
        }
        self.levels.push(Level { listing, left: start..end });
        Ok(())
    }
}

impl Walk for TreeWalk {
    fn next_entries(&mut self) -> Result<Vec<TreeEntry>, Fault> {
        let mut batch = Vec::new();
        self.sizes.clear();
        while batch.len() < BATCH {
            if let Some(directory) = self.pending.clone() {
                // The core may have enough already, or be short of time.
                if !batch.is_empty() {
                    break;
                }
                block_on(self.enter(&directory))?;
                self.pending = None;
            }
            let Some(level) = self.levels.last_mut() else { break };
            let Some(index) = level.left.next() else {
                self.levels.pop();
                continue;
            };
            let listing = level.listing.clone();
            let entry = &listing.entries[index];
            if *entry.key >= *self.first_key && depth_of(entry.path()) <= self.max_depth {
                batch.push(TreeEntry::new(entry.path().to_owned(), entry.kind));
                self.sizes.push(entry.size.filter(|_| entry.kind == EntryKind::File));
            }
            if !listing.is_deep {
                self.pending = self.directory_to_enter(entry);
            }
        }
        Ok(batch)
    }

    fn size(&self, index: u32) -> Option<u64> {
        *self.sizes.get(index as usize)?
    }
}
