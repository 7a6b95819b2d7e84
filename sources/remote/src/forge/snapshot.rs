//! A project's commits, as the core sees them.

use std::cell::Cell;
use std::collections::BTreeSet;
use std::sync::Arc;

use repo_reader_source::{
    Child, EntryKind, Fault, FaultKind, LazyFile, MAX_CHILDREN, MAX_PATHS_NAMED, Opened, Revision, Snapshot, Sweep,
    Walk, split,
};

use super::open::Opener;
use super::probe::Prober;
use super::refs::HEAD;
use super::repository::{Repository, out_of_requests};
use super::routes::Directory;
use super::sweep::ArchiveSweep;
use super::trees::QUICK_PAGES;
use super::walk::TreeWalk;
use crate::net::{MaxAge, Purpose, block_on};
use crate::object_id::ObjectId;

/// This many symlinks are followed even with no requests to spare, so that a page gets past its first entry.
const MIN_LINKS_FOLLOWED: u32 = 8;

impl Repository {
    pub fn resolve(self: &Arc<Self>, revision: Revision<'_>) -> Result<Box<dyn Snapshot>, Fault> {
        let commit = match revision {
            Revision::Default => block_on(self.refs.commit_named(HEAD, MaxAge::Fresh)),
            Revision::Named(name) => block_on(self.refs.commit_at(name)),
            Revision::Rules | Revision::Worktree => block_on(self.refs.commit_named(HEAD, MaxAge::Recent)),
        };
        Ok(Box::new(Commit {
            repository: self.clone(),
            commit: commit?.ok_or_else(|| Fault::new(FaultKind::RefNotFound, ""))?,
            prober: Prober::default(),
            links_followed: Cell::new(None),
            has_asked_for_whole_tree: Cell::new(false),
        }))
    }
}

struct Commit {
    repository: Arc<Repository>,
    commit: ObjectId,
    prober: Prober,
    /// Counted once a walk has begun.
    links_followed: Cell<Option<u32>>,
    has_asked_for_whole_tree: Cell<bool>,
}

impl Commit {
    /// The core follows each symlink that a walk shows, at a request apiece. Deferring one ends the page.
    fn defers_link(&self, path: &str) -> bool {
        let Some(followed) = self.links_followed.get() else { return false };
        if !self.repository.trees.cache.shows(self.commit, path, EntryKind::Symlink) {
            return false;
        }
        self.links_followed.set(Some(followed + 1));
        followed >= MIN_LINKS_FOLLOWED && !self.repository.api.client.limits.has_spare_requests()
    }
}

impl Snapshot for Commit {
    fn name(&self) -> String {
        self.repository.default_branch.clone()
    }

    fn commit(&self) -> Option<String> {
        Some(self.commit.to_string())
    }

    fn open(&self, paths: &[String]) -> Vec<Opened> {
        if matches!(paths, [path] if self.defers_link(path)) {
            return vec![Opened::Failed(out_of_requests())];
        }
        let (repository, commit, owned) = (self.repository.clone(), self.commit, paths.to_vec());
        let open = move || block_on(Opener::for_batch(&repository, commit, owned.len()).open(&owned));
        match paths {
            // A name that is not UTF-8 is listed with U+FFFD, and may not open by it.
            [path]
                if self.repository.trees.cache.shows(commit, path, EntryKind::File) && !path.contains('\u{FFFD}') =>
            {
                vec![Opened::File(Box::new(LazyFile::new(move || open().remove(0).into_file())))]
            }
            _ => open(),
        }
    }

    fn open_rule_files(&self, paths: &[String]) -> Vec<Opened> {
        block_on(self.prober.open(&self.repository, self.commit, paths))
    }

    fn children(&self, path: &str) -> Result<Vec<Child>, Fault> {
        let repository = &self.repository;
        let listing = match repository.trees.cache.covering(self.commit, path) {
            Some(listing) => listing,
            None => block_on(async {
                repository.api.require_spare_requests()?;
                let directory = repository.trees.directory(self.commit, path, Purpose::Optional).await?;
                let directory = directory.ok_or_else(|| Fault::unreadable("That is not a directory."))?;
                repository.trees.own_entries(&directory, Purpose::Optional).await
            })?,
        };
        let own = || listing.entries.iter().filter(|entry| split(entry.path()).0 == path);
        if own().count() > MAX_CHILDREN {
            return Err(Fault::new(FaultKind::TooLarge, "This directory has too many entries to list."));
        }
        Ok(own().map(|entry| Child { name: split(entry.path()).1.to_owned(), kind: entry.kind }).collect())
    }

    fn paths_named(&self, name: &str) -> Result<Vec<String>, Fault> {
        let Repository { api, trees, .. } = &*self.repository;
        if api.require_spare_requests().is_ok() && !self.has_asked_for_whole_tree.replace(true) {
            // If this fails, the listings that are already held are still worth a look.
            let _ = block_on(trees.deep_or_own(&Directory::top(self.commit), QUICK_PAGES, Purpose::Optional));
        }
        let listings = trees.cache.listings(self.commit);
        let entries = listings.iter().flat_map(|listing| &listing.entries);
        let files = entries.filter(|entry| matches!(entry.kind, EntryKind::File | EntryKind::Symlink));
        let named: BTreeSet<_> =
            files.map(|entry| entry.path()).filter(|path| split(path).1.eq_ignore_ascii_case(name)).collect();
        Ok(named.into_iter().take(MAX_PATHS_NAMED).map(str::to_owned).collect())
    }

    fn walk(&self, directory: &str, depth: Option<u32>, first_key: &str) -> Result<Box<dyn Walk>, Fault> {
        self.links_followed.set(Some(0));
        Ok(Box::new(block_on(TreeWalk::start(self.repository.clone(), self.commit, directory, depth, first_key))?))
    }

    fn sweep(&self) -> Option<Box<dyn Sweep>> {
        Some(Box::new(ArchiveSweep::new(self.repository.clone(), self.commit)))
    }
}
