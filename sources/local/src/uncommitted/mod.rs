//! The history of a local project: what is committed, and the index and the working tree as trees.
//!
//! Those two trees are made as `git write-tree` would make them, but only in memory. A directory that
//! has not changed so gets the id that it has in `HEAD`, and a comparison passes over it.

mod content;
mod conversion;
mod overlay;
mod scan;
mod snapshot;
mod staged;
mod submodule;

use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};

use repo_reader_source::history::{
    self as api, Change, Commit, Description, Entry, History, Overview, Peeled, Reference, Uncommitted,
};
use repo_reader_source::{Fault, File, Snapshot, join};

use self::overlay::Overlay;
use self::scan::Scan;
use self::snapshot::IndexSnapshot;
use self::staged::Staged;
use crate::git::{CommitSnapshot, CommittedHistory, GitDirectory, Repository, from_api, operation_under_way, to_api};
use crate::open_root::OpenRoot;

/// A local repository during one call, with the objects that the call has made.
pub struct LocalRepository {
    open: Arc<OpenRoot>,
    overlay: Arc<Overlay>,
    /// Reads through `overlay`.
    repository: Repository,
    index: OnceLock<Result<Uncommitted, Fault>>,
}

/// What to bring up to date of a working tree.
enum Part<'a> {
    /// All at or below this path, though files may be left unread.
    WhileTimeLasts(&'a str),
    All,
    Tracked,
    /// These files, and the tree has no others.
    Files(BTreeSet<String>),
}

impl LocalRepository {
    pub fn open(open: Arc<OpenRoot>) -> Result<Arc<Self>, Fault> {
        let overlay = Arc::new(Overlay::new(open.repository()?));
        let repository = Repository::new(overlay.clone(), open.git()?, open.root.spools.clone());
        Ok(Arc::new(Self { repository: repository.within(open.clock.clone()), open, overlay, index: OnceLock::new() }))
    }

    pub fn history(self: Arc<Self>) -> Box<dyn History> {
        let committed = CommittedHistory::new(self.repository.clone(), self.open.prefix.clone());
        Box::new(LocalHistory { committed, local: self })
    }

    /// What is staged, with paths from the repository's top.
    pub fn index_snapshot(&self) -> Result<Box<dyn Snapshot>, Fault> {
        let Uncommitted { tree, conflicts, .. } = self.index()?;
        let (tree, theirs) = (from_api(tree)?, operation_under_way(&self.repository).and_then(|(_, theirs)| theirs));
        let files = CommitSnapshot::new(self.repository.clone(), self.overlay.add_commit(tree)?, api::INDEX.into())?;
        Ok(Box::new(IndexSnapshot { files, conflicts, theirs }))
    }

    fn git(&self) -> Result<Arc<GitDirectory>, Fault> {
        self.open.git()?.filter(|_| !self.open.root.is_bare).ok_or_else(Fault::no_worktree)
    }

    fn index(&self) -> Result<Uncommitted, Fault> {
        let make = || {
            let staged = Staged::read(&*self.git()?, &*self.open.clock, &|_| true)?;
            let entries = staged.entries.iter().filter(|(_, entry)| staged::is_staged(entry));
            let tree = self.overlay.add_trees(entries.map(|(path, entry)| (&**path, entry.mode, entry.id)))?;
            Ok(Uncommitted { conflicts: staged.conflicts, ..Uncommitted::plain(to_api(&tree)) })
        };
        self.index.get_or_init(make).clone()
    }

    /// The paths in `part` and in the result are from the repository's top.
    fn worktree(&self, part: Part<'_>) -> Result<Uncommitted, Fault> {
        let git = self.git()?;
        let is_wanted = |path: &str| if let Part::Files(paths) = &part { paths.contains(path) } else { true };
        let mut staged = Staged::read(&git, &*self.open.clock, &is_wanted)?;
        let mut scan = Scan::new(&self.open, git, &self.overlay)?;
        let (within, new_paths) = match part {
            Part::WhileTimeLasts(within) => {
                scan.unread = Some(Vec::new());
                (within, scan.untracked(&staged, within)?)
            }
            Part::All => ("", scan.untracked(&staged, "")?),
            Part::Tracked => ("", Vec::new()),
            Part::Files(mut paths) => {
                scan.are_all_named = true;
                staged.entries.iter().for_each(|(path, _)| _ = paths.remove(&**path));
                ("", paths.into_iter().collect())
            }
        };
        scan.update_all(&mut staged, within, new_paths)?;
        let tree =
            self.overlay.add_trees(staged.entries.iter().map(|(path, entry)| (&**path, entry.mode, entry.id)))?;
        let (Scan { filtered, dirty_submodules, unread, .. }, conflicts) = (scan, staged.conflicts);
        Ok(Uncommitted {
            tree: to_api(&tree),
            conflicts,
            filtered,
            dirty_submodules,
            unread: unread.unwrap_or_default(),
        })
    }

    fn within_project(&self, mut state: Uncommitted) -> Uncommitted {
        let key = join(&self.open.prefix, "");
        for paths in [&mut state.conflicts, &mut state.filtered, &mut state.dirty_submodules, &mut state.unread] {
            *paths = paths.iter().filter_map(|path| Some(path.strip_prefix(&key)?.to_owned())).collect();
        }
        state
    }
}

struct LocalHistory {
    committed: CommittedHistory,
    local: Arc<LocalRepository>,
}

impl History for LocalHistory {
    fn overview(&self) -> Result<Overview, Fault> {
        self.committed.overview()
    }

    fn commit(&self, id: api::ObjectId) -> Result<Commit, Fault> {
        self.committed.commit(id)
    }

    fn description(&self, id: api::ObjectId) -> Result<Description, Fault> {
        self.committed.description(id)
    }

    fn abbreviate(&self, id: api::ObjectId) -> String {
        self.committed.abbreviate(id)
    }

    fn entry(&self, tree: api::ObjectId, path: &str) -> Result<Option<Entry>, Fault> {
        self.committed.entry(tree, path)
    }

    fn changes(
        &self,
        old: Option<api::ObjectId>,
        new: api::ObjectId,
        path: &str,
        limit: u32,
    ) -> Result<Vec<Change>, Fault> {
        self.committed.changes(old, new, path, limit)
    }

    fn changes_outside(
        &self,
        old: Option<api::ObjectId>,
        new: api::ObjectId,
        limit: u32,
    ) -> Result<Vec<Change>, Fault> {
        self.committed.changes_outside(old, new, limit)
    }

    fn blob(&self, id: api::ObjectId) -> Result<Box<dyn File>, Fault> {
        match self.local.overlay.content(from_api(id)?)? {
            Some(content) => content.open(&self.local.open),
            None => self.committed.blob(id),
        }
    }

    fn refs(&self) -> Result<Vec<Reference>, Fault> {
        self.committed.refs()
    }

    fn peel(&self, target: api::ObjectId) -> Result<Option<Peeled>, Fault> {
        self.committed.peel(target)
    }

    fn index(&self) -> Result<Uncommitted, Fault> {
        Ok(self.local.within_project(self.local.index()?))
    }

    fn worktree(&self, path: &str) -> Result<Uncommitted, Fault> {
        Ok(self.local.within_project(self.local.worktree(Part::WhileTimeLasts(&self.committed.full_path(path)))?))
    }

    fn worktree_files(&self, paths: &[String]) -> Result<Uncommitted, Fault> {
        let paths = paths.iter().map(|path| self.committed.full_path(path)).collect();
        Ok(self.local.within_project(self.local.worktree(Part::Files(paths))?))
    }

    fn upstream(&self, branch: &str) -> Result<Option<String>, Fault> {
        Ok(self.local.repository.directory().and_then(|git| git.config().upstream(branch)))
    }
}
