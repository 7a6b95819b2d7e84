//! The operator's directories, and the names that they answer to.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use repo_reader_source::{Fault, FaultKind, Project, Source};

use super::root::{LocalProject, Root};

/// Git repositories and plain directories on this machine, as a [`Source`].
pub struct LocalRoots {
    roots: Vec<Arc<Root>>,
    held_limit: u64,
}

impl LocalRoots {
    /// The default for [`with_held_limit`](Self::with_held_limit): 256 MiB.
    pub const DEFAULT_HELD_LIMIT: u64 = 256 << 20;

    /// Serves exactly these directories. One that lies inside a repository is a plain directory:
    /// nothing above it is read.
    pub fn open(directories: &[impl AsRef<Path>]) -> Result<Self> {
        let mut roots: Vec<Arc<Root>> = Vec::new();
        for directory in directories {
            let root = Root::open(directory.as_ref())?;
            if roots.iter().all(|other| other.path != root.path) {
                roots.push(Arc::new(root));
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

    fn find(&self, name: &str) -> Result<&Arc<Root>, Fault> {
        let name = name.trim_end_matches('/');
        let path = Path::new(name);
        let path = if path.is_absolute() {
            path.canonicalize().unwrap_or_else(|_| path.to_owned())
        } else {
            PathBuf::from(name)
        };
        let tests: [&dyn Fn(&Root) -> bool; 4] = [
            &|root| name == "." && root.path == self.roots[0].path,
            &|root| root.path == path || root.given == path,
            &|root| root.has_directory_name(name),
            &|root| root.origin().is_some_and(|origin| origin.eq_ignore_ascii_case(name.trim_end_matches(".git"))),
        ];
        for test in tests {
            let mut matching = self.roots.iter().filter(|root| test(root));
            match (matching.next(), matching.next()) {
                (Some(root), None) => return Ok(root),
                (Some(_), Some(_)) => {
                    return Err(not_found("Several projects have this name. Give a path as project_path."));
                }
                (None, _) => {}
            }
        }
        Err(not_found(""))
    }
}

fn not_found(message: &str) -> Fault {
    Fault::new(FaultKind::ProjectNotFound, message)
}

impl Source for LocalRoots {
    fn open_project(&self, name: Option<&str>) -> Result<Box<dyn Project>, Fault> {
        let root = match (name, self.roots.as_slice()) {
            (_, []) => {
                return Err(not_found(
                    "No local project is served. Run repo-reader in a repository, or with --root DIR.",
                ));
            }
            (Some(name), _) => self.find(name)?,
            (None, [only]) => only,
            (None, _) => return Err(not_found("")),
        };
        Ok(Box::new(LocalProject::new(root.clone(), self.held_limit)))
    }

    fn project_names(&self) -> Result<Vec<String>, Fault> {
        Ok(self.paths().map(|path| path.to_string_lossy().into_owned()).collect())
    }
}
