//! A root as a [`Project`].

use std::sync::{Arc, OnceLock};

use repo_reader_source::history::{History, INDEX};
use repo_reader_source::{Child, Clock, Directive, Fault, Project, Revision, Snapshot, join};

use crate::fs::is_absent;
use crate::git::{CommitSnapshot, revision};
use crate::open_root::OpenRoot;
use crate::root::Root;
use crate::subtree::Subtree;
use crate::uncommitted::LocalRepository;
use crate::worktree::Worktree;

/// Every call passes these to the core, so there must be few.
const MAX_LEFT_OUT: usize = 1000;

pub struct LocalProject {
    open: Arc<OpenRoot>,
    /// Shared, so that a call which both reads and compares the index makes its trees once.
    local: OnceLock<Result<Arc<LocalRepository>, Fault>>,
}

impl LocalProject {
    pub fn new(root: Arc<Root>, held_limit: u64, clock: Arc<dyn Clock>) -> Self {
        Self { open: Arc::new(OpenRoot::new(root, held_limit, clock)), local: OnceLock::new() }
    }

    fn local(&self) -> Result<Arc<LocalRepository>, Fault> {
        self.local.get_or_init(|| LocalRepository::open(self.open.clone())).clone()
    }

    /// `git clone --no-checkout` writes no index, and leaves out all that `HEAD` has.
    fn not_checked_out(&self) -> Option<Vec<Child>> {
        let git = self.open.git().ok()?.filter(|_| !self.open.root.is_bare)?;
        git.files.open_ambient_file(&git.path.join("index")).err().filter(is_absent)?;
        let root = git.files.open_ambient_directory(&self.open.root.path).ok()?;
        let mut children = self.open.head().ok()?.children(&self.open.prefix).ok()?;
        children.retain(|child| root.stat(&child.name).is_err());
        Some(children)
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
        Ok(Box::new(Subtree::new(
            self.whole_repository_at(revision)?,
            self.open.prefix.clone(),
            self.open.clock.clone(),
        )))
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

    fn exclusion_rules(&self) -> Result<Vec<String>, Fault> {
        let (prefix, index) = (&self.open.prefix, self.open.sparse_index()?.unwrap_or_default());
        let (key, not_checked_out) = (join(prefix, ""), self.not_checked_out().unwrap_or_default());
        let mut left_out: Vec<_> = index.left_out.iter().filter_map(|path| path.strip_prefix(&key)).collect();
        left_out.extend(not_checked_out.iter().map(|child| child.name.as_str()));
        // An older core would take what follows a line break for a rule.
        left_out.retain(|path| !path.contains('\n'));
        left_out.sort_by_cached_key(|path| path.matches('/').count());
        left_out.truncate(MAX_LEFT_OUT);
        let prefix = (!prefix.is_empty()).then_some(Directive::Prefix(prefix));
        Ok(prefix
            .into_iter()
            .chain(left_out.into_iter().map(Directive::LeftOut))
            .map(|line| line.to_string())
            .collect())
    }
}
