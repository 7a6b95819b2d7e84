//! A root as a [`Project`].

use std::sync::Arc;

use repo_reader_source::{Fault, Project, Revision, Snapshot};

use crate::git::{CommitSnapshot, revision};
use crate::root::{OpenRoot, Root};
use crate::worktree::Worktree;

pub struct LocalProject(Arc<OpenRoot>);

impl LocalProject {
    pub fn new(root: Arc<Root>, held_limit: u64) -> Self {
        Self(Arc::new(OpenRoot::new(root, held_limit)))
    }
}

impl Project for LocalProject {
    fn resolve(&self, revision: Revision<'_>) -> Result<Box<dyn Snapshot>, Fault> {
        let name = match revision {
            Revision::Named(name) => name.to_owned(),
            _ if !self.0.root.is_bare => return Ok(Box::new(Worktree::open(self.0.clone())?)),
            Revision::Worktree => return Err(Fault::no_worktree()),
            Revision::Default | Revision::Rules => revision::default_name(&self.0.repository()?)?,
        };
        let repository = self.0.repository()?;
        let commit = revision::resolve(&repository, &name)?;
        Ok(Box::new(CommitSnapshot::new(repository, commit, name)?))
    }

    fn directories(&self) -> Vec<String> {
        self.0.root.directories()
    }

    fn ref_names(&self) -> Result<Vec<String>, Fault> {
        revision::short_names(&self.0.repository()?)
    }
}
