//! A remote repository's history. It is a local one's, which also tells the plan what comes next.

use std::cell::{Cell, RefCell};
use std::collections::{HashMap, HashSet, VecDeque};
use std::sync::Arc;

use repo_reader_git::{CommittedHistory, ObjectStore, Repository, from_api, revision, to_api};
use repo_reader_source::history::{
    Change, Commit, Description, Entry, History, Mode, Need, ObjectId, Overview, Peeled, Reference,
};
use repo_reader_source::{Fault, File, refs};

use super::store::RemoteStore;
use crate::net::MaxAge;

/// A ref's date is in its tag or commit, and with more refs than this those are not fetched.
const MAX_DATED_REFS: usize = 2000;
/// How many of the latest commits a look for a file's older versions starts from, and how far it goes.
const RECENT_COMMITS: usize = 16;
const MAX_COMMITS_AHEAD: usize = 4096;

pub struct RemoteHistory {
    store: Arc<RemoteStore>,
    repository: Repository,
    committed: CommittedHistory,
    recent_commits: RefCell<VecDeque<ObjectId>>,
    /// The path that was last looked up in a tree, which in a blame is the file's.
    latest_path: RefCell<Option<String>>,
    /// The two trees that were compared last. A diff of several paths compares them once for each.
    compared: Cell<Option<(Option<ObjectId>, ObjectId)>>,
    /// Each ref's target with its commit, if there are too many refs for dates.
    undated: RefCell<HashMap<ObjectId, ObjectId>>,
}

impl RemoteHistory {
    pub fn new(store: Arc<RemoteStore>, repository: Repository) -> Self {
        store.state().plan.reads_history = true;
        let committed = CommittedHistory::new(repository.clone(), String::new());
        let (recent_commits, latest_path, compared, undated) = Default::default();
        Self { store, repository, committed, recent_commits, latest_path, compared, undated }
    }

    /// The blobs that `path` has in those ancestors of the recent commits that are at hand, nearest first.
    fn older_versions(&self, path: &str) -> Vec<ObjectId> {
        let mut waiting = self.recent_commits.borrow().clone();
        let (mut seen, mut versions) = (HashSet::new(), Vec::new());
        while let Some(id) = waiting.pop_front().filter(|_| seen.len() < MAX_COMMITS_AHEAD) {
            let Some(Ok(commit)) = seen.insert(id).then(|| self.committed.commit(id)) else { continue };
            let entry = self.committed.entry(commit.tree, path).ok().flatten();
            versions.extend(entry.filter(|entry| entry.mode.is_file()).map(|entry| entry.id));
            waiting.extend(commit.parents);
        }
        versions.dedup();
        versions
    }

    fn expect_files(&self, ids: impl Iterator<Item = ObjectId>) {
        self.store.state().plan.expect_files(ids.flat_map(from_api).collect());
    }
}

impl History for RemoteHistory {
    fn overview(&self) -> Result<Overview, Fault> {
        // It asks whether a tag hides the default branch, and the call's own ref is most often that branch too.
        let head = self.store.head_branch()?.unwrap_or_default();
        if let Some(branch) = head.strip_prefix("refs/heads/").filter(|name| refs::is_name(name))
            && !self.store.knows_ref(&format!("refs/tags/{branch}"))
        {
            self.store.look_up(&Vec::from_iter(revision::full_names(branch)), MaxAge::Fresh)?;
        }
        self.committed.overview()
    }

    fn commit(&self, id: ObjectId) -> Result<Commit, Fault> {
        let mut recent = self.recent_commits.borrow_mut();
        recent.push_front(id);
        recent.truncate(RECENT_COMMITS);
        // The plan may not know it: its child may have been served long ago, or in an earlier call.
        let (wanted, mut state) = (from_api(id)?, self.store.state());
        if !state.objects.has(wanted) {
            state.plan.note_parent(wanted);
        }
        drop(state);
        self.committed.commit(id)
    }

    fn description(&self, id: ObjectId) -> Result<Description, Fault> {
        self.committed.description(id)
    }

    fn entry(&self, tree: ObjectId, path: &str) -> Result<Option<Entry>, Fault> {
        self.store.state().plan.follows_path = true;
        self.latest_path.replace(Some(path.to_owned()));
        self.committed.entry(tree, path)
    }

    fn changes(&self, old: Option<ObjectId>, new: ObjectId, path: &str, limit: u32) -> Result<Vec<Change>, Fault> {
        let changes = self.committed.changes(old, new, path, limit)?;
        let entries = changes.iter().flat_map(|change| [change.old, change.new]).flatten();
        let blobs = entries.filter(|entry| entry.mode != Mode::Submodule).map(|entry| entry.id);
        if self.compared.replace(Some((old, new))) == Some((old, new)) {
            self.store.state().plan.expect_more_files(blobs.flat_map(from_api));
        } else {
            self.expect_files(blobs);
        }
        Ok(changes)
    }

    fn expect(&self, need: Need, ids: &[ObjectId]) {
        let (plan, ids) = (&mut self.store.state().plan, ids.iter().copied().flat_map(from_api));
        match need {
            Need::Commits => plan.expect_commits(ids.collect()),
            Need::Blobs => plan.expect_files(ids.collect()),
            Need::AncestryWithTrees => {
                plan.follows_path = true;
                ids.for_each(|id| plan.note_parent(id));
            }
        }
    }

    fn blob(&self, id: ObjectId) -> Result<Box<dyn File>, Fault> {
        let (store, wanted) = (&self.store, from_api(id)?);
        let is_foreseen = store.state().objects.has(wanted) || store.state().plan.expects(wanted);
        if !is_foreseen {
            let path = self.latest_path.borrow();
            let older = store.without_fetching(|| path.as_ref().map(|path| self.older_versions(path)));
            self.expect_files([id].into_iter().chain(older.into_iter().flatten()));
        }
        self.committed.blob(id)
    }

    fn refs(&self) -> Result<Vec<Reference>, Fault> {
        let refs = self.committed.refs()?;
        let mut state = self.store.state();
        if refs.len() > MAX_DATED_REFS {
            self.undated.replace(state.refs.iter().map(|(_, it)| (to_api(&it.target), to_api(&it.peeled))).collect());
        } else {
            state.plan.expect_commits(refs.iter().flat_map(|each| from_api(each.target)).collect());
        }
        Ok(refs)
    }

    fn peel(&self, target: ObjectId) -> Result<Option<Peeled>, Fault> {
        match self.undated.borrow().get(&target) {
            Some(&commit) => Ok(Some(Peeled { commit, date: None })),
            // The server has just listed this ref, so a missing object is an error and not a ref to pass over.
            None => self.repository.header(from_api(target)?).and_then(|_| self.committed.peel(target)),
        }
    }
}
