//! A root during one call: the repository that it is in, with each part opened only if the call needs it.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use repo_reader_source::{Clock, Fault, FaultKind};

use crate::clock::CallClock;
use crate::fs::spelling;
use crate::git::index::Index;
use crate::git::{CommitSnapshot, GitDirectory, Repository};
use crate::root::Root;

pub struct OpenRoot {
    pub root: Arc<Root>,
    pub clock: Arc<CallClock>,
    /// The top of the working tree, which may be above the root.
    pub top: PathBuf,
    /// The root's path from `top`.
    pub prefix: String,
    /// The fault is `Unsupported` if there is no repository to be had, as in a plain directory.
    git: Result<Arc<GitDirectory>, Fault>,
    held_limit: u64,
    repository: OnceLock<Result<Repository, Fault>>,
    index: OnceLock<Arc<Index>>,
    head: OnceLock<Result<CommitSnapshot, Fault>>,
}

impl OpenRoot {
    /// The repository is looked for in each call, since `git init` may come later.
    pub fn new(root: Arc<Root>, held_limit: u64, clock: Arc<dyn Clock>) -> Self {
        let (top, git) = root.find_repository();
        let below = root.path.strip_prefix(top).into_iter().flatten();
        let prefix = Vec::from_iter(below.map(|name| spelling::to_text(name.as_encoded_bytes()))).join("/");
        Self::at(root.clone(), Arc::new(CallClock::new(clock)), top.to_owned(), prefix, git, held_limit)
    }

    fn at(
        root: Arc<Root>,
        clock: Arc<CallClock>,
        top: PathBuf,
        prefix: String,
        git: Result<GitDirectory, Fault>,
        held_limit: u64,
    ) -> Self {
        let (repository, index, head) = Default::default();
        Self { root, clock, top, prefix, git: git.map(Arc::new), held_limit, repository, index, head }
    }

    /// The submodule, linked worktree or clone at this path from `top`, if there is one that opens.
    pub fn nested(&self, path: &str) -> Option<Self> {
        let top = self.top.join(path);
        let git = GitDirectory::of_worktree(&self.root.platform.files(), &top).ok()??;
        Some(Self::at(self.root.clone(), self.clock.clone(), top, String::new(), Ok(git), self.held_limit))
    }

    /// None if the files are served as a plain directory.
    pub fn git(&self) -> Result<Option<Arc<GitDirectory>>, Fault> {
        match &self.git {
            Err(fault) if fault.kind == FaultKind::Unsupported => Ok(None),
            git => git.clone().map(Some),
        }
    }

    pub fn repository(&self) -> Result<Repository, Fault> {
        let open = || {
            let git = self.git.clone()?;
            let store = self.root.platform.open_store(&git, self.held_limit, self.clock.clone())?;
            Ok(Repository::new(store, Some(git), self.root.spools.clone()).within(self.clock.clone()))
        };
        self.repository.get_or_init(open).clone()
    }

    /// The commit that is checked out, with paths from `top`.
    pub fn head(&self) -> Result<&CommitSnapshot, Fault> {
        self.head.get_or_init(|| CommitSnapshot::at(self.repository()?, "HEAD".into())).as_ref().map_err(Fault::clone)
    }

    /// Empty in a plain directory. Calls share it for as long as the file stays the same.
    pub fn index(&self) -> Result<Arc<Index>, Fault> {
        if let Some(index) = self.index.get() {
            return Ok(index.clone());
        }
        let Ok(git) = &self.git else { return Ok(self.index.get_or_init(Arc::default).clone()) };
        let read = || Index::read(git, &*self.clock).map(Arc::new);
        let index = match Index::version(git) {
            Some(version) if self.root.path.starts_with(&self.top) => self.root.index.get_or_make(version, read)?,
            // That of a nested repository must not push out the root's own.
            _ => read()?,
        };
        Ok(self.index.get_or_init(|| index).clone())
    }

    /// The index, if this is a sparse checkout. Others are spared reading it.
    pub fn sparse_index(&self) -> Result<Option<Arc<Index>>, Fault> {
        self.git.as_ref().is_ok_and(|git| git.is_sparse()).then(|| self.index()).transpose()
    }
}
