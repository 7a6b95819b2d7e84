//! The directories that a WASI runtime grants, each a project.

use std::sync::Arc;

use repo_reader_source::{Clock, Fault, FaultKind, Project, Source, Unlimited};

use crate::fs::{FileSystem, Preopens};
use crate::git::{GitDirectory, ObjectStore};
use crate::names;
use crate::project::LocalProject;
use crate::root::{Platform, Root};

/// The directories that the runtime grants, as a [`Source`].
pub struct Grants(Vec<Arc<Root>>);

impl Grants {
    /// Takes every preopened directory that is not inside a `.git`.
    pub fn from_runtime() -> Self {
        let (preopens, mut roots) = (Arc::new(Preopens::from_runtime()), Vec::<Arc<Root>>::new());
        for path in preopens.paths().map(|path| if path == "/" { path } else { path.trim_end_matches('/') }) {
            if roots.iter().all(|root| !root.has_path(path)) {
                roots.extend(
                    Root::new(Box::new(Sandbox(preopens.clone())), path.into(), Vec::new(), false, Arc::default())
                        .map(Arc::new),
                );
            }
        }
        Self(roots)
    }
}

impl Source for Grants {
    fn open_project(&self, name: Option<&str>) -> Result<Box<dyn Project>, Fault> {
        self.open_project_within(name, &(Arc::new(Unlimited) as _))
    }

    fn open_project_within(&self, name: Option<&str>, clock: &Arc<dyn Clock>) -> Result<Box<dyn Project>, Fault> {
        if self.0.is_empty() {
            let message = "No directory is granted. The operator can grant one in the runtime's policy.";
            return Err(Fault::new(FaultKind::ProjectNotFound, message));
        }
        Ok(Box::new(LocalProject::new(names::choose(&self.0, name)?.clone(), 0, clock.clone())))
    }

    fn project_names(&self) -> Result<Vec<String>, Fault> {
        Ok(self.0.iter().map(|root| root.path.display().to_string()).collect())
    }
}

struct Sandbox(Arc<Preopens>);

impl Platform for Sandbox {
    fn files(&self) -> Arc<dyn FileSystem> {
        self.0.clone()
    }

    fn open_store(
        &self,
        _git: &Arc<GitDirectory>,
        _held_limit: u64,
        _clock: Arc<dyn Clock>,
    ) -> Result<Arc<dyn ObjectStore>, Fault> {
        Err(Fault::no_refs())
    }
}
