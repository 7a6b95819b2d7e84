//! A root as a [`Project`].

use std::sync::{Arc, OnceLock};

use repo_reader_source::history::{History, INDEX};
use repo_reader_source::{Clock, Fault, Layout, Project, Revision, Snapshot};

use crate::counter::{Reopen, Thread};
use crate::git::{CommitSnapshot, revision};
use crate::open_root::OpenRoot;
use crate::root::{Root, absolute_spellings};
use crate::subtree::Subtree;
use crate::uncommitted::LocalRepository;
use crate::worktree::Worktree;

pub struct LocalProject {
    open: Arc<OpenRoot>,
    /// Shared, so that a call which both reads and compares the index makes its trees once.
    local: OnceLock<Result<Arc<LocalRepository>, Fault>>,
}

impl LocalProject {
    pub fn new(root: Arc<Root>, held_limit: u64) -> Self {
        Self { open: Arc::new(OpenRoot::new(root, held_limit)), local: OnceLock::new() }
    }

    fn local(&self) -> Result<Arc<LocalRepository>, Fault> {
        self.local.get_or_init(|| LocalRepository::open(self.open.clone())).clone()
    }

    /// A commit, or with none the working tree.
    fn reopen(&self, commit: Option<String>) -> Reopen {
        let open = self.open.clone();
        Arc::new(move |thread| {
            let whole: Box<dyn Snapshot> = match commit.clone() {
                None => Box::new(Worktree::open(open.clone())?),
                Some(id) if thread == Thread::Calling => Box::new(CommitSnapshot::at(open.repository()?, id)?),
                Some(id) => Box::new(CommitSnapshot::at(open.open_repository()?, id)?),
            };
            Ok(Box::new(Subtree::new(whole, open.prefix.clone(), open.clock.clone())))
        })
    }

    fn whole_repository_at(&self, revision: Revision<'_>) -> Result<Box<dyn Snapshot>, Fault> {
        let name = match revision {
            Revision::Named(INDEX) => return self.local()?.index_snapshot(),
            Revision::Named(name) => name.to_owned(),
            _ if !self.open.root.is_bare => return Ok(Box::new(Worktree::open(self.open.clone())?)),
            Revision::Worktree => return Err(Fault::no_worktree()),
            Revision::Default | Revision::Rules => revision::default_name(&self.open.repository()?)?,
        };
        Ok(Box::new(CommitSnapshot::at(self.open.repository()?, name)?))
    }
}

impl Project for LocalProject {
    fn resolve(&self, revision: Revision<'_>) -> Result<Box<dyn Snapshot>, Fault> {
        let whole = self.whole_repository_at(revision)?;
        let commit = whole.commit();
        let mut subtree = Subtree::new(whole, self.open.prefix.clone(), self.open.clock.clone());
        subtree.ignores_case = self.open.ignores_case();
        subtree.reopen = (revision != Revision::Named(INDEX)).then(|| self.reopen(commit));
        Ok(Box::new(subtree))
    }

    fn set_clock(&self, clock: &Arc<dyn Clock>) {
        self.open.clock.set(clock.clone());
    }

    fn layout(&self) -> Result<Layout, Fault> {
        let (OpenRoot { root, top, prefix, .. }, git) = (&*self.open, self.open.git().ok().flatten());
        let others = git.map(|git| root.other_worktrees(top, &git)).unwrap_or_default();
        Ok(Layout {
            prefix: prefix.clone(),
            ignores_case: self.open.ignores_case(),
            enclosing_project: root.enclosing.as_ref().map(|enclosing| enclosing.root.path.display().to_string()),
            other_worktrees: absolute_spellings(others.iter().flat_map(|other| root.respellings(other))),
            ..Layout::default()
        })
    }

    fn directories(&self) -> Vec<String> {
        self.open.root.directories()
    }

    fn ref_names(&self) -> Result<Vec<String>, Fault> {
        let repository = self.open.repository()?;
        self.open.clock.for_suggestions(|| revision::short_names(&repository))
    }

    fn history(&self) -> Result<Box<dyn History>, Fault> {
        let plain = || Fault::unsupported("This directory is in no git repository, so it has no history or index.");
        Ok(self.local().map_err(|fault| if fault == Fault::no_refs() { plain() } else { fault })?.history())
    }
}
