//! A root as a [`Project`].

use std::sync::Arc;

use repo_reader_source::{Child, Clock, Directive, Fault, Project, Revision, Snapshot, join};

use crate::fs::is_absent;
use crate::git::{CommitSnapshot, revision};
use crate::open_root::OpenRoot;
use crate::root::Root;
use crate::subtree::Subtree;
use crate::worktree::Worktree;

/// Every call passes these to the core, so there must be few.
const MAX_LEFT_OUT: usize = 1000;

pub struct LocalProject(Arc<OpenRoot>);

impl LocalProject {
    pub fn new(root: Arc<Root>, held_limit: u64, clock: Arc<dyn Clock>) -> Self {
        Self(Arc::new(OpenRoot::new(root, held_limit, clock)))
    }

    /// `git clone --no-checkout` writes no index, and leaves out all that `HEAD` has.
    fn not_checked_out(&self) -> Option<Vec<Child>> {
        let git = self.0.git().ok()?.filter(|_| !self.0.root.is_bare)?;
        git.files.open_ambient_file(&git.path.join("index")).err().filter(is_absent)?;
        let root = git.files.open_ambient_directory(&self.0.root.path).ok()?;
        let mut children = self.0.head().ok()?.children(&self.0.prefix).ok()?;
        children.retain(|child| root.stat(&child.name).is_err());
        Some(children)
    }

    fn whole_repository_at(&self, revision: Revision<'_>) -> Result<Box<dyn Snapshot>, Fault> {
        let name = match revision {
            Revision::Named(name) => name.to_owned(),
            _ if !self.0.root.is_bare => return Ok(Box::new(Worktree::open(self.0.clone())?)),
            Revision::Worktree => return Err(Fault::no_worktree()),
            Revision::Default | Revision::Rules => revision::default_name(&self.0.repository()?)?,
        };
        Ok(Box::new(CommitSnapshot::at(self.0.repository()?, name)?))
    }
}

impl Project for LocalProject {
    fn resolve(&self, revision: Revision<'_>) -> Result<Box<dyn Snapshot>, Fault> {
        Ok(Box::new(Subtree::new(self.whole_repository_at(revision)?, self.0.prefix.clone(), self.0.clock.clone())))
    }

    fn directories(&self) -> Vec<String> {
        self.0.root.directories()
    }

    fn ref_names(&self) -> Result<Vec<String>, Fault> {
        let repository = self.0.repository()?;
        self.0.clock.for_suggestions(|| revision::short_names(&repository))
    }

    fn exclusion_rules(&self) -> Result<Vec<String>, Fault> {
        let (prefix, index) = (&self.0.prefix, self.0.sparse_index()?.unwrap_or_default());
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
