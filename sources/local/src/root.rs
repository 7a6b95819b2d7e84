//! One directory that the operator serves, and what a call opens in it.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use repo_reader_source::Fault;

use crate::fs::FileSystem;
use crate::git::index::Index;
use crate::git::{GitDirectory, ObjectStore, Repository, Spools};

/// What differs between a native host and the sandbox.
pub trait Platform: Send + Sync {
    fn files(&self) -> Arc<dyn FileSystem>;

    /// `held_limit` is for [`ObjectStore::held_limit`].
    fn open_store(&self, git: &Arc<GitDirectory>, held_limit: u64) -> Result<Arc<dyn ObjectStore>, Fault>;

    /// The user's own ignore file, and whether ignore rules disregard case.
    fn ignore_settings(&self, git: &GitDirectory) -> (Option<PathBuf>, bool) {
        (None, git.config().is_true("core.ignorecase"))
    }

    /// An absolute path with its symlinks resolved.
    fn real_path(&self, _path: &Path) -> Option<PathBuf> {
        None
    }
}

/// A working tree, a bare repository or a plain directory. It lasts from call to call.
pub struct Root {
    pub platform: Box<dyn Platform>,
    pub path: PathBuf,
    /// Other spellings of `path`, such as the operator's.
    aliases: Vec<PathBuf>,
    pub is_bare: bool,
    spools: Arc<Spools>,
}

impl Root {
    /// None for a directory inside `.git`, which is never served.
    pub fn new(platform: Box<dyn Platform>, path: PathBuf, aliases: Vec<PathBuf>, is_bare: bool) -> Option<Self> {
        let is_served = is_bare || path.iter().all(|name| name != ".git");
        is_served.then(|| Self { platform, path, aliases, is_bare, spools: Arc::default() })
    }

    fn spellings(&self) -> impl Iterator<Item = &PathBuf> {
        [&self.path].into_iter().chain(&self.aliases)
    }

    /// Whether this is its path, less any final `/`.
    pub fn has_path(&self, path: &str) -> bool {
        let path = Path::new(if path.is_empty() { "/" } else { path });
        self.spellings().any(|own| own == path) || self.platform.real_path(path).is_some_and(|real| real == self.path)
    }

    pub fn has_directory_name(&self, name: &str) -> bool {
        let names = self.spellings().filter_map(|path| path.file_name()?.to_str());
        names.flat_map(|own| [own, own.trim_end_matches(".git")]).any(|own| own == name && !own.is_empty())
    }

    /// As [`Project::directories`](repo_reader_source::Project::directories).
    pub fn directories(&self) -> Vec<String> {
        let portable = |path: &PathBuf| path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
        let mut directories: Vec<_> = self.spellings().filter(|path| path.has_root()).map(portable).collect();
        directories.dedup();
        directories
    }

    /// None for a plain directory. It is looked for in each call, since `git init` may come later.
    pub fn git_directory(&self) -> Result<Option<GitDirectory>, Fault> {
        let files = self.platform.files();
        if self.is_bare {
            return Ok(Some(GitDirectory::at(files, self.path.clone())));
        }
        GitDirectory::of_worktree(&files, &self.path)
    }
}

/// Whether `path` is itself a git directory.
#[cfg(not(target_family = "wasm"))]
pub fn is_bare(files: &dyn FileSystem, path: &Path) -> bool {
    let Ok(directory) = files.open_ambient_directory(path) else { return false };
    let has_directory = |name| files.open_ambient_directory(&path.join(name)).is_ok();
    directory.stat(".git").is_err()
        && directory.stat("HEAD").is_ok()
        && has_directory("objects")
        && has_directory("refs")
}

/// A root during one call. Each part is opened only if the call needs it.
pub struct OpenRoot {
    pub root: Arc<Root>,
    held_limit: u64,
    git: OnceLock<Result<Option<Arc<GitDirectory>>, Fault>>,
    repository: OnceLock<Result<Repository, Fault>>,
    index: OnceLock<Index>,
}

impl OpenRoot {
    pub fn new(root: Arc<Root>, held_limit: u64) -> Self {
        Self { root, held_limit, git: OnceLock::new(), repository: OnceLock::new(), index: OnceLock::new() }
    }

    pub fn git(&self) -> Result<Option<Arc<GitDirectory>>, Fault> {
        self.git.get_or_init(|| Ok(self.root.git_directory()?.map(Arc::new))).clone()
    }

    pub fn repository(&self) -> Result<Repository, Fault> {
        let open = || {
            let git = self.git()?.ok_or_else(Fault::no_refs)?;
            let store = self.root.platform.open_store(&git, self.held_limit)?;
            Ok(Repository::new(store, Some(git), self.root.spools.clone()))
        };
        self.repository.get_or_init(open).clone()
    }

    /// Empty in a plain directory.
    pub fn index(&self) -> &Index {
        self.index.get_or_init(|| self.git().ok().flatten().map(|git| Index::read(&git)).unwrap_or_default())
    }
}
