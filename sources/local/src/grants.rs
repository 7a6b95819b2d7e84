//! The directories that the runtime grants, each a project.

mod git;
mod handle;
mod index;
mod worktree;

use repo_reader_source::names::{self, LocalNames};
use repo_reader_source::{Fault, FaultKind, Project, Source, split};
use wasip2::filesystem::preopens;

use handle::Directory;
use worktree::Worktree;

/// The directories that the runtime grants, as a [`Source`].
pub struct Grants(Vec<Worktree>);

impl Grants {
    /// Takes every preopened directory that is not inside a `.git`.
    pub fn from_runtime() -> Self {
        let mut grants: Vec<Worktree> = Vec::new();
        for (descriptor, path) in preopens::get_directories() {
            let path = if path == "/" { &path } else { path.trim_end_matches('/') };
            let is_inside_git = path.split('/').any(|name| name == ".git");
            if !is_inside_git && grants.iter().all(|grant| grant.path() != path) {
                grants.push(Worktree::new(path.to_owned(), Directory::new(descriptor)));
            }
        }
        Self(grants)
    }
}

impl Source for Grants {
    fn open_project(&self, name: Option<&str>) -> Result<Box<dyn Project>, Fault> {
        if self.0.is_empty() {
            let message = "No directory is granted. The operator can grant one in the runtime's policy.";
            return Err(Fault::new(FaultKind::ProjectNotFound, message));
        }
        Ok(Box::new(names::choose(&self.0, name)?.clone()))
    }

    fn project_names(&self) -> Result<Vec<String>, Fault> {
        Ok(self.0.iter().map(|grant| grant.path().to_owned()).collect())
    }
}

impl LocalNames for Worktree {
    fn has_path(&self, path: &str) -> bool {
        self.path().trim_end_matches('/') == path
    }

    fn has_directory_name(&self, name: &str) -> bool {
        split(self.path()).1 == name
    }

    fn origin_url(&self) -> Option<String> {
        self.git().origin_url()
    }
}
