//! One directory that the operator serves.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use repo_reader_source::{Clock, Fault, FaultKind, is_vcs_directory};

use crate::fs::{Confined, Directory, FileSystem};
use crate::git::index::Index;
use crate::git::{GitDirectory, ObjectStore, Spools};
use crate::sync::Cached;

/// What differs between a native host and the sandbox.
pub trait Platform: Send + Sync {
    fn files(&self) -> Arc<dyn FileSystem>;

    /// `held_limit` is for [`ObjectStore::held_limit`].
    fn open_store(
        &self,
        git: &Arc<GitDirectory>,
        held_limit: u64,
        clock: Arc<dyn Clock>,
    ) -> Result<Arc<dyn ObjectStore>, Fault>;
}

/// A working tree, a bare repository or a plain directory. It lasts from call to call.
pub struct Root {
    pub platform: Arc<dyn Platform>,
    pub path: PathBuf,
    /// Other spellings of `path`, such as the operator's.
    pub aliases: Vec<PathBuf>,
    pub is_bare: bool,
    pub spools: Arc<Spools>,
    /// By the file's version.
    pub index: Cached<Vec<u8>, Arc<Index>>,
    pub enclosing: Option<Enclosing>,
}

/// The operator's root that a linked worktree lies in.
pub struct Enclosing {
    pub root: Arc<Root>,
    /// The worktree's path from that root.
    pub path: String,
}

impl Root {
    /// None for a directory inside `.git` or its kin, which is never served.
    pub fn new(
        platform: Arc<dyn Platform>,
        path: PathBuf,
        aliases: Vec<PathBuf>,
        is_bare: bool,
        spools: Arc<Spools>,
    ) -> Option<Self> {
        let is_served = is_bare || !path.iter().filter_map(|name| name.to_str()).any(is_vcs_directory);
        is_served.then(|| Self { platform, path, aliases, is_bare, spools, index: Cached::default(), enclosing: None })
    }

    /// Opens the root, or a directory above or in it. The operator did not name a linked worktree, so it is
    /// reached from the root that they did name, where no symlink can lead elsewhere.
    pub fn open_directory(&self, path: &Path) -> io::Result<Arc<dyn Directory>> {
        match self.enclosing.as_ref().filter(|_| path == self.path) {
            Some(Enclosing { root, path }) => Confined::new(root.open_directory(&root.path)?).directory(path),
            None => self.platform.files().open_ambient_directory(path),
        }
    }

    fn spellings(&self) -> impl Iterator<Item = &PathBuf> {
        [&self.path].into_iter().chain(&self.aliases)
    }

    /// Whether this is its path, less any final `/`.
    pub fn has_path(&self, path: &str) -> bool {
        let path = Path::new(if path.is_empty() { "/" } else { path });
        self.spellings().any(|own| own == path)
            || self.platform.files().real_path(path).is_some_and(|real| real == self.path)
    }

    pub fn has_directory_name(&self, name: &str) -> bool {
        let names = self.spellings().filter_map(|path| path.file_name()?.to_str());
        names.flat_map(|own| [own, own.trim_end_matches(".git")]).any(|own| own == name && !own.is_empty())
    }

    /// As [`Project::directories`](repo_reader_source::Project::directories).
    pub fn directories(&self) -> Vec<String> {
        absolute_spellings(self.spellings().cloned())
    }

    /// The top of the working tree that holds the root, and its git directory. As git does, this looks in
    /// each directory above. A root that is in no repository is its own top.
    pub fn find_repository(&self) -> (&Path, Result<GitDirectory, Fault>) {
        let files = self.platform.files();
        if self.is_bare {
            return (&self.path, GitDirectory::open(files, self.path.clone()));
        }
        let found =
            self.path.ancestors().find_map(|top| Some((top, GitDirectory::of_worktree(&files, top).transpose()?)));
        found.unwrap_or((&self.path, Err(Fault::no_refs())))
    }

    /// False for a plain directory, and where the git directory is gone or outside a sandbox's grants.
    pub fn is_in_repository(&self) -> bool {
        !self.find_repository().1.is_err_and(|fault| fault.kind == FaultKind::Unsupported)
    }
}

/// The absolute ones of `paths`, with `/` between their names.
pub fn absolute_spellings(paths: impl Iterator<Item = PathBuf>) -> Vec<String> {
    let portable = |path: PathBuf| path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
    // In a component, `Path` does not know a Windows drive for a root.
    let is_absolute = |path: &String| path.starts_with(['/', '~']) || path.get(1..3) == Some(":/");
    let mut spellings: Vec<_> = paths.map(portable).filter(is_absolute).collect();
    spellings.dedup();
    spellings
}

/// Whether any root is in a repository. If there is no root yet, an MCP client may still give one that is.
pub fn may_have_history(roots: &[Arc<Root>]) -> bool {
    roots.is_empty() || roots.iter().any(|root| root.is_in_repository())
}

/// Whether `path` is itself a git directory.
pub fn is_bare(files: &dyn FileSystem, path: &Path) -> bool {
    let Ok(directory) = files.open_ambient_directory(path) else { return false };
    let has_directory = |name| files.open_ambient_directory(&path.join(name)).is_ok();
    directory.stat(".git").is_err()
        && directory.stat("HEAD").is_ok()
        && has_directory("objects")
        && has_directory("refs")
}
