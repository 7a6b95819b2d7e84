//! The listings that a call holds, and finding paths with as few more as possible.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use repo_reader_source::{EntryKind, Fault, FaultKind};

use super::listing::{Entry, Listed, Listing, Reach};
use super::lock;
use super::net::{Purpose, tasks};
use super::object_id::ObjectId;
use super::repository::Repository;
use super::routes::Directory;
use crate::Kind;

/// An entry takes about 130 bytes, so these keep listings within 25 MiB.
const MAX_HELD_ENTRIES: usize = 190_000;
const MAX_LISTING_ENTRIES: usize = 120_000;

/// The longest listing, in GitLab's pages of 100. A forge that is broken could promise pages for ever.
const MAX_DIRECTORY_PAGES: usize = MAX_LISTING_ENTRIES / 100;

/// Past this many pages of one directory, GitLab's unpaged deep listing is the shorter way.
const MAX_GITLAB_PAGES: usize = 5;

/// The fewest subdirectories for which many pages of a deep listing may beat a listing of each.
const MANY_SUBDIRECTORIES: usize = 32;

#[derive(Default)]
pub struct Trees {
    listings: BTreeMap<(ObjectId, String), Arc<Listing>>,
    entries: usize,
    /// Commits whose whole tree has been asked for, for a suggestion.
    searched: BTreeSet<ObjectId>,
}

/// What the listings say of a path.
pub enum Found {
    /// The path's own entry, or that of a symlink or submodule above it.
    Entry(Entry),
    Missing,
}

impl Trees {
    /// How many entries the next listing may have.
    pub fn room(&self) -> usize {
        MAX_HELD_ENTRIES.saturating_sub(self.entries).min(MAX_LISTING_ENTRIES)
    }

    pub fn count(&mut self, entries: usize) {
        self.entries += entries;
    }

    /// Forgets everything if the largest listing would not fit. Never call it in mid-descent.
    pub fn make_room(&mut self) {
        if self.room() < MAX_LISTING_ENTRIES {
            *self = Self::default();
        }
    }

    /// A listing that holds all of this directory's own entries.
    pub fn covering(&self, commit: ObjectId, directory: &str) -> Option<Arc<Listing>> {
        let held = |path: &str| self.listings.get(&(commit, path.to_owned()));
        let deep_above = || ancestors(directory).find_map(|above| held(above).filter(|listing| listing.is_deep));
        held(directory).or_else(deep_above).cloned()
    }

    /// The error is the first directory on the way that is not listed yet.
    pub fn find(&self, commit: ObjectId, path: &str) -> Result<Found, Directory> {
        // A listing with entries shows that nothing but directories lies above it.
        let is_there =
            |above: &&str| self.listings.get(&(commit, (*above).to_owned())).is_some_and(|it| !it.entries.is_empty());
        let start = ancestors(path).find(is_there).unwrap_or_default();
        let mut directory = Directory { commit, path: start.to_owned(), id: commit };
        for end in path.match_indices('/').map(|(slash, _)| slash).chain([path.len()]).filter(|end| *end > start.len())
        {
            let Some(listing) = self.covering(commit, &directory.path) else { return Err(directory) };
            match listing.find(&path[..end]) {
                Some(entry) if end == path.len() || matches!(entry.kind, EntryKind::Symlink | EntryKind::Submodule) => {
                    return Ok(Found::Entry(entry.clone()));
                }
                Some(entry) if entry.kind == EntryKind::Directory => {
                    directory = Directory { commit, path: path[..end].to_owned(), id: entry.id };
                }
                _ => break,
            }
        }
        Ok(Found::Missing)
    }

    pub fn is_first_look_everywhere(&mut self, commit: ObjectId) -> bool {
        self.searched.insert(commit)
    }

    pub fn held(&self, commit: ObjectId) -> impl Iterator<Item = &Entry> {
        self.listings.iter().filter(move |((of, _), _)| *of == commit).flat_map(|(_, listing)| &listing.entries)
    }
}

/// The directories above a path, nearest first.
fn ancestors(path: &str) -> impl Iterator<Item = &str> {
    path.rmatch_indices('/').map(|(slash, _)| &path[..slash]).chain((!path.is_empty()).then_some(""))
}

impl Repository {
    /// Finds each path, listing the directories on the way together, a round at a time.
    pub async fn find(&self, commit: ObjectId, paths: &[&str], purpose: Purpose) -> Vec<Result<Found, Fault>> {
        if paths.iter().any(|path| lock(&self.trees).find(commit, path).is_err()) {
            lock(&self.trees).make_room();
        }
        let mut failed: BTreeMap<Directory, Fault> = BTreeMap::new();
        loop {
            let steps: Vec<_> = paths.iter().map(|path| self.next_step(commit, path)).collect();
            let wanted: BTreeSet<_> =
                steps.iter().filter_map(|step| step.as_ref().err()).filter(|it| !failed.contains_key(it)).collect();
            if wanted.is_empty() {
                return steps.into_iter().map(|step| step.map_err(|directory| failed[&directory].clone())).collect();
            }
            // Where trees are found by id, one deep listing saves a round trip for each level. The
            // choice rests on the directory alone, so that a later page finds it in the host's cache.
            let list = async |directory: &Directory| match self.routes.kind {
                Kind::GitHub | Kind::Gitea if !directory.path.is_empty() => {
                    self.deep_or_own(directory, 1, purpose).await
                }
                _ => self.own_entries(directory, purpose).await,
            };
            let results = tasks::all(wanted.iter().map(|directory| list(directory))).await;
            failed.extend(wanted.into_iter().zip(results).filter_map(|(it, result)| Some((it.clone(), result.err()?))));
        }
    }

    fn next_step(&self, commit: ObjectId, path: &str) -> Result<Found, Directory> {
        let trees = lock(&self.trees);
        trees.find(commit, path).map_err(|first| {
            if self.routes.kind != Kind::GitLab {
                return first;
            }
            // GitLab lists any path, so start at the bottom and go up only past what is not there.
            let lowest = ancestors(path).find(|above| trees.covering(commit, above).is_none()).unwrap_or(&first.path);
            Directory { commit, path: lowest.to_owned(), id: commit }
        })
    }

    /// The directory at `path`, if that is one.
    pub async fn directory(&self, commit: ObjectId, path: &str, purpose: Purpose) -> Result<Option<Directory>, Fault> {
        if path.is_empty() || self.routes.kind == Kind::GitLab {
            return Ok(Some(Directory { commit, path: path.to_owned(), id: commit }));
        }
        Ok(match self.find(commit, &[path], purpose).await.remove(0)? {
            Found::Entry(entry) if entry.kind == EntryKind::Directory => {
                Some(Directory { commit, path: path.to_owned(), id: entry.id })
            }
            _ => None,
        })
    }

    /// A listing that holds at least the directory's own entries.
    pub async fn own_entries(&self, directory: &Directory, purpose: Purpose) -> Result<Arc<Listing>, Fault> {
        if let Some(listing) = lock(&self.trees).covering(directory.commit, &directory.path) {
            return Ok(listing);
        }
        let all_pages = Reach { deep: false, max_pages: MAX_DIRECTORY_PAGES, purpose };
        let mut ways = vec![all_pages];
        if self.routes.kind == Kind::GitLab {
            ways.splice(
                0..0,
                [Reach { max_pages: MAX_GITLAB_PAGES, ..all_pages }, Reach { deep: true, max_pages: 1, purpose }],
            );
        }
        for reach in ways {
            if let Ok(listing) = self.hold(directory, reach).await? {
                return Ok(listing);
            }
        }
        Err(Fault::new(
            FaultKind::TooLarge,
            "A directory here has more entries than can be listed from a forge. Use a clone.",
        ))
    }

    /// All that is below the directory if that takes few requests, else its own entries.
    pub async fn deep_or_own(
        &self,
        directory: &Directory,
        max_pages: usize,
        purpose: Purpose,
    ) -> Result<Arc<Listing>, Fault> {
        let held = lock(&self.trees).covering(directory.commit, &directory.path);
        if let Some(listing) = held.filter(|listing| listing.is_deep) {
            return Ok(listing);
        }
        let pages = match self.hold(directory, Reach { deep: true, max_pages, purpose }).await {
            Ok(Ok(listing)) => return Ok(listing),
            Ok(Err(pages)) => pages,
            // A forge may run out of time on a vast tree.
            Err(fault) if fault.kind == FaultKind::Unavailable && purpose == Purpose::Api => None,
            Err(fault) => return Err(fault),
        };
        let own = self.own_entries(directory, purpose).await?;
        let subdirectories = own.entries.iter().filter(|entry| entry.kind == EntryKind::Directory).count();
        let may_page = max_pages > 1 && purpose == Purpose::Api;
        match pages.filter(|pages| may_page && subdirectories >= MANY_SUBDIRECTORIES.max(pages * 4)) {
            Some(max_pages) => Ok(self.hold(directory, Reach { deep: true, max_pages, purpose }).await?.unwrap_or(own)),
            None => Ok(own),
        }
    }

    /// Lists and keeps a directory. The inner error is how many pages it would take.
    async fn hold(&self, directory: &Directory, reach: Reach) -> Result<Result<Arc<Listing>, Option<usize>>, Fault> {
        Ok(match self.list(directory, reach).await? {
            Listed::TooBig { pages } => Err(pages),
            Listed::Whole(listing) => {
                let listing = Arc::new(listing);
                lock(&self.trees).listings.insert((directory.commit, directory.path.clone()), listing.clone());
                Ok(listing)
            }
        })
    }
}
