//! A root during one call: the repository that it is in, with each part opened only if the call needs it.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use repo_reader_source::gitignore::Case;
use repo_reader_source::{Fault, FaultKind, Snapshot, join};

use crate::clock::CallClock;
use crate::fs::{is_absent, spelling};
use crate::git::index::Index;
use crate::git::{CommitSnapshot, GitDirectory, Repository};
use crate::root::Root;
use crate::subtree::stored_name;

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
    pub fn new(root: Arc<Root>, held_limit: u64) -> Self {
        let (top, git) = root.find_repository();
        Self::at(root.clone(), Arc::default(), top.to_owned(), prefix_of(&root, top), git, held_limit)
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

    /// The submodule, linked worktree or clone at this path from `top`, if there is one. It may not open.
    pub fn nested(&self, path: &str) -> Option<Self> {
        let top = self.top.join(path);
        let git = GitDirectory::of_worktree(&self.root.platform.files(), &top).transpose()?;
        let is_plain = git.as_ref().is_err_and(|fault| fault.kind == FaultKind::Unsupported);
        (!is_plain).then(|| Self::at(self.root.clone(), self.clock.clone(), top, String::new(), git, self.held_limit))
    }

    /// Whether git takes names that differ only in case for one name here.
    pub fn ignores_case(&self) -> bool {
        self.git.as_ref().is_ok_and(|git| git.case() == Case::Fold)
    }

    /// None if the files are served as a plain directory.
    pub fn git(&self) -> Result<Option<Arc<GitDirectory>>, Fault> {
        match &self.git {
            Err(fault) if fault.kind == FaultKind::Unsupported => Ok(None),
            git => git.clone().map(Some),
        }
    }

    pub fn repository(&self) -> Result<Repository, Fault> {
        self.repository.get_or_init(|| self.open_repository()).clone()
    }

    /// With handles and caches that nothing else uses.
    pub fn open_repository(&self) -> Result<Repository, Fault> {
        let git = self.git.clone()?;
        let store = self.root.platform.open_store(&git, self.held_limit, self.clock.clone())?;
        Ok(Repository::new(store, Some(git), self.root.spools.clone()).within(self.clock.clone()))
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

    /// The topmost paths below `directory` that are tracked but not checked out. All are from `top`.
    pub fn left_out(&self, directory: &str) -> Result<Vec<String>, Fault> {
        let (index, key) = (self.sparse_index()?.unwrap_or_default(), join(directory, ""));
        let sparse = index.left_out.iter().filter(|path| path.starts_with(&key)).cloned();
        Ok(sparse.chain(self.never_checked_out(directory).unwrap_or_default()).collect())
    }

    /// `git clone --no-checkout` writes no index, and leaves out all that `HEAD` has.
    fn never_checked_out(&self, directory: &str) -> Option<Vec<String>> {
        let git = self.git.as_ref().ok()?;
        git.files.open_ambient_file(&git.path.join("index")).err().filter(is_absent)?;
        let on_disk = git.files.open_ambient_directory(&self.top.join(directory)).ok()?;
        let committed = self.head().ok()?.children(directory).ok()?.into_iter().map(|child| child.name);
        Some(committed.filter(|name| on_disk.stat(name).is_err()).map(|name| join(directory, &name)).collect())
    }
}

/// The root's path from `top`, as it is stored. A file system that ignores case opens a root that was
/// typed in another case, but the rules above it and git's trees have the stored one.
fn prefix_of(root: &Root, top: &Path) -> String {
    let (files, mut above, mut prefix) = (root.platform.files(), top.to_owned(), String::new());
    for name in root.path.strip_prefix(top).into_iter().flatten() {
        let typed = spelling::to_text(name.as_encoded_bytes());
        let children = files.open_ambient_directory(&above).and_then(|directory| directory.entries()?.collect());
        prefix = join(&prefix, &stored_name(children.unwrap_or_default(), &typed).unwrap_or(typed));
        above.push(name);
    }
    prefix
}
