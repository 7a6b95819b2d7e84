//! The operator's directories, and the names that they answer to.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use repo_reader_settings::is_system_directory;
use repo_reader_source::{Fault, FaultKind, Project, Source};

use super::platform::Native;
use crate::fs::Disk;
use crate::git::Spools;
use crate::names;
use crate::project::LocalProject;
use crate::root::{self, Root};

/// Git repositories and plain directories on this machine, as a [`Source`].
pub struct LocalRoots {
    roots: Vec<Arc<Root>>,
    held_limit: u64,
}

impl LocalRoots {
    /// The default for [`with_held_limit`](Self::with_held_limit): 256 MiB.
    pub const DEFAULT_HELD_LIMIT: u64 = repo_reader_settings::LIMIT_HELD_BYTES.default_number();

    /// Serves exactly these directories. One that lies inside a repository has that repository's refs,
    /// and its ignore and exclusion files apply, but nothing outside the directory is served.
    pub fn open(directories: &[impl AsRef<Path>]) -> Result<Self> {
        let (mut roots, spools) = (Vec::<Arc<Root>>::new(), Arc::default());
        for directory in directories {
            let root = open_root(directory.as_ref(), &spools)?;
            if roots.iter().all(|other| other.path != root.path) {
                roots.push(Arc::new(root));
            }
        }
        Ok(Self { roots, held_limit: Self::DEFAULT_HELD_LIMIT })
    }

    /// Serves the repository that `directory` is in, or else `directory` itself. The home directory and
    /// those above it, where desktop programs start their servers, are never chosen.
    pub fn around(directory: &Path) -> Result<Self> {
        let mut allowed = directory.ancestors().take_while(|path| !is_too_wide(path));
        Self::open(allowed.clone().find(|path| is_top(path)).or_else(|| allowed.next()).as_slice())
    }

    /// Serves the directories that an MCP client offers, with this value's limits. It leaves out those that
    /// do not open, the system's directories, and the home directory and those above it.
    pub fn offered(&self, directories: &[impl AsRef<Path>]) -> Self {
        let is_off_limits =
            |path: &Path| is_too_wide(path) || is_system_directory(&path.to_string_lossy(), is_top(path));
        let is_served =
            |directory: &&Path| open_root(directory, &Arc::default()).is_ok_and(|root| !is_off_limits(&root.path));
        let served: Vec<_> = directories.iter().map(AsRef::as_ref).filter(is_served).collect();
        Self { roots: Self::open(&served).map_or(Vec::new(), |opened| opened.roots), held_limit: self.held_limit }
    }

    /// Sets the largest git object that is held in memory because it cannot be streamed.
    pub fn with_held_limit(self, held_limit: u64) -> Self {
        Self { held_limit, ..self }
    }

    /// The canonical path of each root.
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.roots.iter().map(|root| root.path.as_path())
    }

    /// Whether any root is the top of a working tree, or a bare repository.
    pub fn has_repository(&self) -> bool {
        self.paths().any(is_top)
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

fn open_root(given: &Path, spools: &Arc<Spools>) -> Result<Root> {
    let path = gix_path::realpath(given).map_err(|error| anyhow::anyhow!("{error}"));
    let path = path.with_context(|| format!("cannot open the root {}", given.display()))?;
    ensure!(path.is_dir(), "the root {} is not a directory", given.display());
    let mut aliases: Vec<_> = [given.to_owned()].into_iter().chain(std::path::absolute(given)).collect();
    // A shell that came here through a symlink spells absolute paths, as in `--exclude $PWD/a`, with that link.
    let shells = std::path::PathBuf::from(std::env::var_os("PWD").unwrap_or_default());
    let is_alias =
        |above: &&Path| above.has_root() && *above != path && gix_path::realpath(above).is_ok_and(|real| real == path);
    aliases.extend(shells.ancestors().find(is_alias).map(Path::to_owned));
    let home = std::env::home_dir().filter(|home| home.parent().is_some());
    let from_home = |path: &Path| Some(Path::new("~").join(path.strip_prefix(home.as_ref()?).ok()?));
    aliases.extend(Vec::from_iter(aliases.iter().chain([&path]).filter_map(|path| from_home(path))));
    let bare = root::is_bare(&Disk, &path);
    let root = Root::new(Arc::new(Native::default()), path, aliases, bare, spools.clone());
    root.with_context(|| format!("the root {} is inside .git or its kin, which is never served", given.display()))
}

impl Source for LocalRoots {
    fn open_project(&self, name: Option<&str>) -> Result<Box<dyn Project>, Fault> {
        if self.roots.is_empty() {
            let message = "No local project is served. Run repo-reader in a repository, or with --root DIR.";
            return Err(Fault::new(FaultKind::ProjectNotFound, message));
        }
        Ok(Box::new(LocalProject::new(names::choose(&self.roots, name)?, self.held_limit)))
    }

    fn has_history(&self) -> bool {
        root::may_have_history(&self.roots)
    }

    fn project_names(&self) -> Result<Vec<String>, Fault> {
        Ok(self.paths().map(|path| path.to_string_lossy().into_owned()).collect())
    }
}

fn is_top(path: &Path) -> bool {
    (path.join(".git").exists() || root::is_bare(&Disk, path)) && !path.ends_with(".git")
}

/// Whether a directory without symlinks in its path is the home directory, or above it.
fn is_too_wide(directory: &Path) -> bool {
    let home = std::env::home_dir().map(|home| gix_path::realpath(&home).unwrap_or(home));
    directory.parent().is_none() || home.is_some_and(|home| home.starts_with(directory))
}
