//! Projects in the directories that a WASI runtime grants.

use std::path::PathBuf;
use std::sync::Arc;

use repo_reader_settings::{LIMIT_HELD_BYTES, Values};
use repo_reader_source::{Clock, Fault, FaultKind, Project, Source};

use crate::fs::{FileSystem, Preopens};
use crate::git::{GitDirectory, ObjectStore, PagedStore};
use crate::names;
use crate::project::LocalProject;
use crate::root::{self, Platform, Root};

/// Applying a delta holds three objects, and they must fit in the 64 MiB that the shipped policy grants.
const DEFAULT_HELD_LIMIT: u64 = 12 << 20;

/// Directories within the runtime's grants, as a [`Source`].
pub struct Grants {
    preopens: Arc<Preopens>,
    roots: Vec<Arc<Root>>,
    /// The roots that are served only if their repository is within the grants too.
    need_repository: Vec<PathBuf>,
    held_limit: u64,
}

impl Grants {
    /// Serves nothing yet. The error says which of the operator's environment variables is wrong.
    pub fn from_runtime(variables: &[(String, String)]) -> Result<Self, String> {
        let values = Values::from_variables(variables);
        let held_limit =
            values.text(&LIMIT_HELD_BYTES).map_or(Ok(DEFAULT_HELD_LIMIT), |_| values.number(&LIMIT_HELD_BYTES))?;
        let preopens = Arc::new(Preopens::from_runtime(variables));
        Ok(Self { preopens, roots: Vec::new(), need_repository: Vec::new(), held_limit })
    }

    /// Serves a directory, unless it is inside `.git`. `wit/setup.wit` explains the parameters.
    pub fn serve(&mut self, path: &str, aliases: Vec<String>, may_stand_alone: bool) -> Result<(), String> {
        // Through a symlink, the rules above the root would be matched against the wrong path.
        let path = self.preopens.plain_directory(path.as_ref()).map_err(|_| {
            format!(
                "The root {path} is not a granted directory, nor one that a grant holds without a symlink on the way."
            )
        })?;
        if self.roots.iter().all(|root| root.path != path) {
            self.need_repository.extend((!may_stand_alone).then(|| path.clone()));
            let (platform, is_bare) = (Arc::new(Sandbox(self.preopens.clone())), root::is_bare(&*self.preopens, &path));
            let aliases = aliases.into_iter().map(PathBuf::from).collect();
            self.roots.extend(Root::new(platform, path, aliases, is_bare, Arc::default()).map(Arc::new));
        }
        Ok(())
    }

    fn choose(&self, name: Option<&str>) -> Result<Arc<Root>, Fault> {
        if self.roots.is_empty() {
            let message = "No directory is served. The operator can grant one, or name one as the root.";
            return Err(Fault::new(FaultKind::ProjectNotFound, message));
        }
        let root = names::choose(&self.roots, name)?;
        if self.need_repository.contains(&root.path) && !root.is_in_repository() {
            return Err(Fault::unreadable(format!(
                "The exclusion rules of {path} cannot be known, since no repository that holds it is wholly granted. \
                 The operator can grant the repository's top, and for a linked worktree or a submodule its main \
                 clone, and set REPO_READER_ROOT={path}. A grant that is itself named there is taken to stand alone.",
                path = root.path.display()
            )));
        }
        Ok(root)
    }
}

impl Source for Grants {
    fn open_project(&self, name: Option<&str>) -> Result<Box<dyn Project>, Fault> {
        Ok(Box::new(LocalProject::new(self.choose(name)?, self.held_limit)))
    }

    fn has_history(&self) -> bool {
        // A root that is refused may be in a repository, and every tool should say why it is refused.
        !self.need_repository.is_empty() || root::may_have_history(&self.roots)
    }

    fn project_names(&self) -> Result<Vec<String>, Fault> {
        Ok(self.roots.iter().map(|root| root.path.display().to_string()).collect())
    }
}

struct Sandbox(Arc<Preopens>);

impl Platform for Sandbox {
    fn files(&self) -> Arc<dyn FileSystem> {
        self.0.clone()
    }

    fn open_store(
        &self,
        git: &Arc<GitDirectory>,
        held_limit: u64,
        clock: Arc<dyn Clock>,
    ) -> Result<Arc<dyn ObjectStore>, Fault> {
        Ok(Arc::new(PagedStore::open(git.clone(), held_limit, clock)?))
    }
}
