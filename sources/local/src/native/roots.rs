//! The operator's directories, and the names that they answer to.

use std::path::Path;

use anyhow::Result;
use repo_reader_source::{Fault, FaultKind, Project, Source, names};

use super::root::{LocalProject, Root};

/// Git repositories and plain directories on this machine, as a [`Source`].
pub struct LocalRoots {
    roots: Vec<Root>,
    held_limit: u64,
}

impl LocalRoots {
    /// The default for [`with_held_limit`](Self::with_held_limit): 256 MiB.
    pub const DEFAULT_HELD_LIMIT: u64 = 256 << 20;

    /// Serves exactly these directories. One that lies inside a repository is a plain directory:
    /// nothing above it is read.
    pub fn open(directories: &[impl AsRef<Path>]) -> Result<Self> {
        let mut roots: Vec<Root> = Vec::new();
        for directory in directories {
            let root = Root::open(directory.as_ref())?;
            if roots.iter().all(|other| other.path != root.path) {
                roots.push(root);
            }
        }
        Ok(Self { roots, held_limit: Self::DEFAULT_HELD_LIMIT })
    }

    /// Serves the repository that `directory` is in, or else `directory` itself. If that is the home
    /// directory or above, where desktop programs start their servers, it serves nothing.
    pub fn around(directory: &Path) -> Result<Self> {
        let top = directory
            .ancestors()
            .find(|path| Root::is_repository(path) && !path.ends_with(".git"))
            .unwrap_or(directory);
        let too_wide = top.parent().is_none() || std::env::home_dir().is_some_and(|home| home.starts_with(top));
        Self::open(if too_wide { &[] } else { std::slice::from_ref(&top) })
    }

    /// Sets the largest git object that is held in memory because it cannot be streamed.
    pub fn with_held_limit(self, held_limit: u64) -> Self {
        Self { held_limit, ..self }
    }

    /// The canonical path of each root.
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.roots.iter().map(|root| root.path.as_path())
    }

    /// A sentence for a model that names the projects.
    pub fn describe(&self) -> String {
        let paths: Vec<_> = self.paths().map(|path| path.display().to_string()).collect();
        match paths.as_slice() {
            [] => "There are no local projects.".to_owned(),
            [only] => format!("The local project is {only}."),
            _ => format!("The local projects are {}. Give one as project_path.", paths.join(", ")),
        }
    }
}

impl Source for LocalRoots {
    fn open_project(&self, name: Option<&str>) -> Result<Box<dyn Project>, Fault> {
        if self.roots.is_empty() {
            let message = "No local project is served. Run repo-reader in a repository, or with --root DIR.";
            return Err(Fault::new(FaultKind::ProjectNotFound, message));
        }
        let root = names::choose(&self.roots, name)?;
        Ok(Box::new(LocalProject::new(root.clone(), self.held_limit)))
    }

    fn project_names(&self) -> Result<Vec<String>, Fault> {
        Ok(self.paths().map(|path| path.to_string_lossy().into_owned()).collect())
    }
}
