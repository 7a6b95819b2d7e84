//! One local directory, and its life as a project during a call.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result, ensure};
use repo_reader_source::names::LocalNames;
use repo_reader_source::{Fault, Project, Revision, Snapshot};

use super::commit::CommitSnapshot;
use super::git::{Git, GitCache};
use super::refs;
use super::worktree::Worktree;

#[derive(Clone)]
pub struct Root {
    pub path: PathBuf,
    /// As the operator spelled it.
    given: PathBuf,
    bare: bool,
    git: Arc<GitCache>,
}

impl Root {
    pub fn open(given: &Path) -> Result<Self> {
        let path = gix::path::realpath(given).map_err(|error| anyhow::anyhow!("{error}"));
        let path = path.with_context(|| format!("cannot open the root {}", given.display()))?;
        ensure!(path.is_dir(), "the root {} is not a directory", given.display());
        let bare = !has_dot_git(&path) && is_git_directory(&path);
        ensure!(
            bare || path.components().all(|name| name.as_os_str() != ".git"),
            "the root {} is inside .git, which is never served",
            given.display()
        );
        Ok(Self { bare, path, given: given.to_owned(), git: Arc::default() })
    }

    pub fn is_repository(path: &Path) -> bool {
        has_dot_git(path) || is_git_directory(path)
    }

    /// None for a plain directory. It is looked for each time, since `git init` may come later.
    pub fn git(&self, held_limit: u64) -> Option<Result<Git, Fault>> {
        let git_directory = if self.bare { self.path.clone() } else { self.path.join(".git") };
        (self.bare || has_dot_git(&self.path)).then(|| self.git.open(&git_directory, held_limit))
    }
}

impl LocalNames for Root {
    fn has_path(&self, path: &str) -> bool {
        let path = Path::new(path);
        self.path == path
            || self.given == path
            || (path.is_absolute() && gix::path::realpath(path).is_ok_and(|real| real == self.path))
    }

    fn has_directory_name(&self, name: &str) -> bool {
        let names = [&self.path, &self.given].into_iter().filter_map(|path| path.file_name()?.to_str());
        names.flat_map(|own| [own, own.trim_end_matches(".git")]).any(|own| own == name && !own.is_empty())
    }

    fn origin_url(&self) -> Option<String> {
        let git = self.git(super::LocalRoots::DEFAULT_HELD_LIMIT)?.ok()?;
        Some(git.repository().config_snapshot().string("remote.origin.url")?.to_string())
    }
}

fn has_dot_git(path: &Path) -> bool {
    path.join(".git").exists()
}

fn is_git_directory(path: &Path) -> bool {
    path.join("HEAD").is_file() && path.join("objects").is_dir() && path.join("refs").is_dir()
}

/// A root during one call. Its repository is opened only if the call needs it.
#[derive(Clone)]
pub struct LocalProject {
    pub root: Root,
    held_limit: u64,
    git: Arc<OnceLock<Option<Result<Git, Fault>>>>,
}

impl LocalProject {
    pub fn new(root: Root, held_limit: u64) -> Self {
        Self { root, held_limit, git: Arc::default() }
    }

    pub fn git(&self) -> Result<Option<Git>, Fault> {
        self.git.get_or_init(|| self.root.git(self.held_limit)).clone().transpose()
    }
}

impl Project for LocalProject {
    fn resolve(&self, revision: Revision<'_>) -> Result<Box<dyn Snapshot>, Fault> {
        let git = || self.git()?.ok_or_else(Fault::no_refs);
        let (git, name) = match revision {
            Revision::Named(name) => (git()?, name.to_owned()),
            _ if !self.root.bare => return Ok(Box::new(Worktree::open(self.clone())?)),
            Revision::Worktree => return Err(Fault::no_worktree()),
            Revision::Default | Revision::Rules => (git()?, refs::default_name(&git()?)),
        };
        Ok(Box::new(CommitSnapshot::new(refs::resolve(&git, &name)?, git, name)?))
    }

    fn directories(&self) -> Vec<String> {
        let given = std::path::absolute(&self.root.given).ok().filter(|given| *given != self.root.path);
        let portable = |path: &PathBuf| path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
        [&self.root.path].into_iter().chain(&given).map(portable).collect()
    }

    fn ref_names(&self) -> Result<Vec<String>, Fault> {
        Ok(self.git()?.as_ref().map(refs::short_names).unwrap_or_default())
    }
}
