//! A repository's own directory: where it is, and its small files.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use repo_reader_source::Fault;

use super::config::Config;
use super::store::cause;
use crate::fs::{FileSystem, is_absent};

const MAX_SMALL_FILE_BYTES: u64 = 16 << 20;

/// A `.git` directory or a bare repository, for the length of one call.
pub struct GitDirectory {
    /// What the paths below are opened through.
    pub files: Arc<dyn FileSystem>,
    /// Holds what belongs to one working tree, such as `HEAD` and the index.
    pub path: PathBuf,
    /// Holds the objects, refs and configuration. It differs from `path` in a linked worktree.
    pub common: PathBuf,
    config: OnceLock<Config>,
}

impl GitDirectory {
    /// The git directory at `path`.
    pub fn at(files: Arc<dyn FileSystem>, path: PathBuf) -> Self {
        let common = read_path(&*files, &path.join("commondir"), "").map_or(path.clone(), |common| path.join(common));
        Self { files, path, common, config: OnceLock::new() }
    }

    /// The git directory of the working tree at `top`. None if there is no `.git` there.
    pub fn of_worktree(files: &Arc<dyn FileSystem>, top: &Path) -> Result<Option<Self>, Fault> {
        let dot_git = top.join(".git");
        let path = match files.open_ambient_directory(&dot_git) {
            // A linked worktree or a submodule has a file that says where the directory is.
            Err(error) if error.kind() == ErrorKind::NotADirectory => {
                read_path(&**files, &dot_git, "gitdir: ").map(|path| top.join(path))
            }
            Err(error) if is_absent(&error) => return Ok(None),
            opened => opened.map(|_| dot_git),
        };
        Ok(Some(Self::at(files.clone(), path.map_err(|error| does_not_open(&error))?)))
    }

    /// The bytes of one of git's small files.
    pub fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.files.open_ambient_file(path)?.read_start(MAX_SMALL_FILE_BYTES)
    }

    /// The repository's own configuration. It is empty if it cannot be read.
    pub fn config(&self) -> &Config {
        let bytes = || self.read(&self.common.join("config")).unwrap_or_default();
        self.config.get_or_init(|| Config::parse(&String::from_utf8_lossy(&bytes())))
    }

    /// The hash function of the repository's ids.
    pub fn hash_kind(&self) -> gix_hash::Kind {
        let is_sha256 = self.config().get("extensions.objectformat") == Some("sha256");
        if is_sha256 { gix_hash::Kind::Sha256 } else { gix_hash::Kind::Sha1 }
    }

    /// Whether the refs are in reftable, and not in files.
    pub fn uses_reftable(&self) -> bool {
        self.config().get("extensions.refstorage") == Some("reftable")
    }
}

/// Reads a file that holds one path after `label`.
fn read_path(files: &dyn FileSystem, file: &Path, label: &str) -> io::Result<PathBuf> {
    let bytes = files.open_ambient_file(file)?.read_start(MAX_SMALL_FILE_BYTES)?;
    let text = String::from_utf8_lossy(&bytes);
    let path = text.strip_prefix(label).ok_or_else(|| io::Error::other("its .git file names no directory"))?;
    Ok(path.trim_end_matches(['\r', '\n']).into())
}

/// The fault for a repository that cannot be opened.
pub fn does_not_open(error: &dyn std::error::Error) -> Fault {
    Fault::unreadable(format!("The git repository does not open: {}.", cause(error)))
}
