//! The listings that a call has fetched, and what they say about a path without another request.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use repo_reader_source::EntryKind;

use super::listing::{Entry, Listing};
use super::routes::Directory;
use crate::lock::lock;
use crate::object_id::ObjectId;

/// Listings by commit and directory.
#[derive(Default)]
pub struct TreeCache(Mutex<BTreeMap<(ObjectId, String), Arc<Listing>>>);

/// A path's own entry, or that of a symlink or submodule above it. None if there is no such path.
pub type Found = Option<Entry>;

impl TreeCache {
    pub fn insert(&self, directory: &Directory, listing: Arc<Listing>) {
        lock(&self.0).insert((directory.commit, directory.path.clone()), listing);
    }

    pub fn clear(&self) {
        lock(&self.0).clear();
    }

    /// Every listing of this commit.
    pub fn listings(&self, commit: ObjectId) -> Vec<Arc<Listing>> {
        lock(&self.0).iter().filter(|((of, _), _)| *of == commit).map(|(_, listing)| listing.clone()).collect()
    }

    fn get(&self, commit: ObjectId, directory: &str) -> Option<Arc<Listing>> {
        lock(&self.0).get(&(commit, directory.to_owned())).cloned()
    }

    /// A listing that holds all of this directory's own entries: its own, or a deep one from above.
    pub fn covering(&self, commit: ObjectId, directory: &str) -> Option<Arc<Listing>> {
        let deep_above = || ancestors(directory).find_map(|above| self.get(commit, above).filter(|it| it.is_deep));
        self.get(commit, directory).or_else(deep_above)
    }

    /// Goes down `path` a component at a time. The error is the first directory on the way that is not listed yet.
    pub fn find(&self, commit: ObjectId, path: &str) -> Result<Found, Directory> {
        // A directory that has entries has only directories above it, so the search can start there.
        let has_entries = |above: &&str| self.get(commit, above).is_some_and(|it| !it.entries.is_empty());
        let start = ancestors(path).find(has_entries).unwrap_or_default();
        let mut directory = Directory { commit, path: start.to_owned(), id: commit };
        for end in path.match_indices('/').map(|(slash, _)| slash).chain([path.len()]).filter(|end| *end > start.len())
        {
            let Some(listing) = self.covering(commit, &directory.path) else { return Err(directory) };
            match listing.find(&path[..end]) {
                Some(entry) if end == path.len() || matches!(entry.kind, EntryKind::Symlink | EntryKind::Submodule) => {
                    return Ok(Some(entry.clone()));
                }
                Some(entry) if entry.kind == EntryKind::Directory => {
                    directory = Directory { commit, path: path[..end].to_owned(), id: entry.id };
                }
                _ => break,
            }
        }
        Ok(None)
    }

    /// Whether the listings show that `path` leads to an entry of this kind.
    pub fn shows(&self, commit: ObjectId, path: &str, kind: EntryKind) -> bool {
        matches!(self.find(commit, path), Ok(Some(entry)) if entry.kind == kind)
    }
}

/// The directories above a path, nearest first.
pub fn ancestors(path: &str) -> impl Iterator<Item = &str> {
    path.rmatch_indices('/').map(|(slash, _)| &path[..slash]).chain((!path.is_empty()).then_some(""))
}
