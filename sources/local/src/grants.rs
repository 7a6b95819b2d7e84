//! The directories that a WASI runtime grants, each a project.

use std::path::Path;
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

/// The directories that the runtime grants, as a [`Source`].
pub struct Grants {
    roots: Vec<Arc<Root>>,
    held_limit: u64,
}

impl Grants {
    /// Takes every preopened directory that is not inside a `.git`. One that is granted as `PATH/.git/..`
    /// is reached as `PATH` but is no project, which lets a host grant what git needs without serving it.
    /// One named `alias:PATH` gives another spelling of the grant before it.
    /// The error says which of the operator's values is wrong.
    pub fn from_runtime(values: &Values) -> Result<Self, String> {
        let (preopens, mut roots) = (Arc::new(Preopens::from_runtime()), Vec::<Arc<Root>>::new());
        let paths: Vec<_> =
            preopens.paths().map(|path| if path == "/" { path } else { path.trim_end_matches('/') }).collect();
        for (position, &path) in paths.iter().enumerate() {
            let is_project = !path.ends_with("/.git/..") && !path.starts_with("alias:");
            if is_project && roots.iter().all(|root| !root.has_path(path)) {
                let aliases = paths[position + 1..].iter().map_while(|next| Some(next.strip_prefix("alias:")?.into()));
                let (platform, is_bare) =
                    (Box::new(Sandbox(preopens.clone())), root::is_bare(&*preopens, Path::new(path)));
                roots
                    .extend(Root::new(platform, path.into(), aliases.collect(), is_bare, Arc::default()).map(Arc::new));
            }
        }
        let held_limit =
            values.text(&LIMIT_HELD_BYTES).map_or(Ok(DEFAULT_HELD_LIMIT), |_| values.number(&LIMIT_HELD_BYTES))?;
        Ok(Self { roots, held_limit })
    }
}

impl Source for Grants {
    fn open_project(&self, name: Option<&str>) -> Result<Box<dyn Project>, Fault> {
        if self.roots.is_empty() {
            let message = "No directory is granted. The operator can grant one in the runtime's policy.";
            return Err(Fault::new(FaultKind::ProjectNotFound, message));
        }
        Ok(Box::new(LocalProject::new(names::choose(&self.roots, name)?.clone(), self.held_limit)))
    }

    fn has_history(&self) -> bool {
        root::may_have_history(&self.roots)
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
