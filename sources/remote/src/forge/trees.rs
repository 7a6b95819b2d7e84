//! Chooses which listings to fetch, so that paths are found in as few requests as the forge allows.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use futures_util::future::join_all;
use repo_reader_source::{EntryKind, Fault, FaultKind};

use super::api::Api;
use super::listing::{ListOptions, Listed, Lister, Listing, MAX_LISTING_ENTRIES, room};
use super::routes::Directory;
use super::tree_cache::{Found, TreeCache, ancestors};
use crate::Kind;
use crate::net::Purpose;
use crate::object_id::ObjectId;

/// The longest listing, in GitLab's pages of 100. A forge that is broken could promise pages for ever.
const MAX_DIRECTORY_PAGES: usize = MAX_LISTING_ENTRIES / 100;

/// Past this many pages of one directory, GitLab's unpaged deep listing is the shorter way.
const MAX_GITLAB_PAGES: usize = 5;

/// The fewest subdirectories for which many pages of a deep listing may beat a listing of each.
const MANY_SUBDIRECTORIES: usize = 32;

/// The most pages of a whole tree to read when it would only save requests or improve a suggestion.
pub const QUICK_PAGES: usize = 3;

pub struct Trees {
    api: Arc<Api>,
    pub cache: TreeCache,
    held_entries: AtomicUsize,
}

impl Trees {
    pub fn new(api: Arc<Api>) -> Self {
        Self { api, cache: TreeCache::default(), held_entries: AtomicUsize::new(0) }
    }

    /// Empties the cache if the largest listing would not fit. Call it before looking for a path, and
    /// never on the way down one: that would lose the listings that led there.
    pub fn make_room(&self) {
        if room(&self.held_entries) < MAX_LISTING_ENTRIES {
            self.cache.clear();
            self.held_entries.store(0, Relaxed);
        }
    }

    /// Finds each path. Each round asks the cache how far every path gets, and fetches together the
    /// listings that they stop at. A round either gets further or records a failure, so the loop ends.
    pub async fn find(&self, commit: ObjectId, paths: &[&str], purpose: Purpose) -> Vec<Result<Found, Fault>> {
        if paths.iter().any(|path| self.cache.find(commit, path).is_err()) {
            self.make_room();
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
            let list = async |directory: &Directory| match self.api.routes.kind {
                Kind::GitHub | Kind::Gitea if !directory.path.is_empty() => {
                    self.deep_or_own(directory, 1, purpose).await
                }
                _ => self.own_entries(directory, purpose).await,
            };
            let results = join_all(wanted.iter().map(|directory| list(directory))).await;
            failed.extend(wanted.into_iter().zip(results).filter_map(|(it, result)| Some((it.clone(), result.err()?))));
        }
    }

    /// What the cache says of `path`, or else the directory to list next.
    fn next_step(&self, commit: ObjectId, path: &str) -> Result<Found, Directory> {
        self.cache.find(commit, path).map_err(|first| {
            if self.api.routes.kind != Kind::GitLab {
                return first;
            }
            // GitLab lists any path, so start at the bottom and go up only past what is not there.
            let lowest =
                ancestors(path).find(|above| self.cache.covering(commit, above).is_none()).unwrap_or(&first.path);
            Directory { commit, path: lowest.to_owned(), id: commit }
        })
    }

    /// The directory at `path`, if that is one.
    pub async fn directory(&self, commit: ObjectId, path: &str, purpose: Purpose) -> Result<Option<Directory>, Fault> {
        if path.is_empty() || self.api.routes.kind == Kind::GitLab {
            return Ok(Some(Directory { commit, path: path.to_owned(), id: commit }));
        }
        Ok(match self.find(commit, &[path], purpose).await.remove(0)? {
            Some(entry) if entry.kind == EntryKind::Directory => {
                Some(Directory { commit, path: path.to_owned(), id: entry.id })
            }
            _ => None,
        })
    }

    /// A listing that holds at least the directory's own entries.
    pub async fn own_entries(&self, directory: &Directory, purpose: Purpose) -> Result<Arc<Listing>, Fault> {
        if let Some(listing) = self.cache.covering(directory.commit, &directory.path) {
            return Ok(listing);
        }
        let all_pages = ListOptions { deep: false, max_pages: MAX_DIRECTORY_PAGES, purpose };
        let mut attempts = vec![all_pages];
        if self.api.routes.kind == Kind::GitLab {
            attempts.splice(
                0..0,
                [
                    ListOptions { max_pages: MAX_GITLAB_PAGES, ..all_pages },
                    ListOptions { deep: true, max_pages: 1, purpose },
                ],
            );
        }
        for options in attempts {
            if let Ok(listing) = self.fetch(directory, options).await? {
                return Ok(listing);
            }
        }
        Err(Fault::new(
            FaultKind::TooLarge,
            "A directory here has more entries than can be listed from a forge. Use a clone.",
        ))
    }

    /// All that is below the directory if that takes at most `max_pages`, else its own entries. If
    /// those show many more subdirectories than the deep listing has pages, it is fetched after all.
    pub async fn deep_or_own(
        &self,
        directory: &Directory,
        max_pages: usize,
        purpose: Purpose,
    ) -> Result<Arc<Listing>, Fault> {
        let held = self.cache.covering(directory.commit, &directory.path);
        if let Some(listing) = held.filter(|listing| listing.is_deep) {
            return Ok(listing);
        }
        let pages = match self.fetch(directory, ListOptions { deep: true, max_pages, purpose }).await {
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
            Some(max_pages) => {
                Ok(self.fetch(directory, ListOptions { deep: true, max_pages, purpose }).await?.unwrap_or(own))
            }
            None => Ok(own),
        }
    }

    /// Lists a directory into the cache.
    async fn fetch(&self, directory: &Directory, options: ListOptions) -> Result<Listed<Arc<Listing>>, Fault> {
        let listed = Lister { api: &self.api, directory, options, held: &self.held_entries }.list().await?;
        Ok(listed.map(Arc::new).inspect(|listing| self.cache.insert(directory, listing.clone())))
    }
}
