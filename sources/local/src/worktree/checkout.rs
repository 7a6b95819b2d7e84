//! The files of a working tree as they stand, and what the index says of those that are not there.

use std::sync::{Arc, OnceLock};

use repo_reader_source::{Child, EntryKind, Fault, File, LazyFile, Opened, split};

use crate::fs::{Confined, Stop, StoredFile, io_fault, is_absent, special_file};
use crate::git::lfs;
use crate::root::OpenRoot;
use crate::walk;

pub struct Checkout {
    pub open: Arc<OpenRoot>,
    pub files: Confined,
    is_sparse: OnceLock<bool>,
}

impl Checkout {
    pub fn new(open: Arc<OpenRoot>) -> Result<Self, Fault> {
        let top = open.root.platform.files().open_ambient_directory(&open.root.path).map_err(io_fault)?;
        Ok(Self { open, files: Confined::new(top), is_sparse: OnceLock::new() })
    }

    /// As [`Snapshot::open`](repo_reader_source::Snapshot::open), for one path.
    pub fn look_up(self: &Arc<Self>, path: &str) -> Result<Opened, Fault> {
        if path.is_empty() {
            return Ok(Opened::Directory);
        }
        // `met` is the path itself, or else the name above it that would not open as a directory.
        let (parent, met, refusal) = match self.files.descend(split(path).0) {
            Ok(parent) => (parent, path, None),
            Err(Stop { parent, path, error }) => (parent, path, Some(error)),
        };
        let (directory, name) = split(met);
        let kind = match parent.stat(name) {
            Err(error) if is_absent(&error) => {
                return self.absent_submodule(directory).map_or_else(|| self.absent(path), Ok);
            }
            stat => stat.map_err(io_fault)?.0,
        };
        match (kind, refusal) {
            (Some(EntryKind::Symlink), _) => {
                // A withheld target is outside the grant, so the core is given one that leads out.
                let target = parent.link_target(name).map_err(io_fault)?;
                let target = target.unwrap_or_else(|| "../".repeat(met.split('/').count()));
                Ok(Opened::Symlink { path: met.to_owned(), target })
            }
            (Some(EntryKind::Directory), Some(error)) => Err(io_fault(error)),
            (_, Some(_)) => Ok(Opened::Missing),
            (Some(EntryKind::Directory), None) => Ok(self.absent_submodule(path).unwrap_or(Opened::Directory)),
            (Some(_), None) => Ok(Opened::File(self.file(path))),
            (None, None) => Err(io_fault(special_file())),
        }
    }

    /// Git leaves an empty directory where a submodule is not checked out.
    fn absent_submodule(&self, path: &str) -> Option<Opened> {
        let is_empty = !path.is_empty() && self.files.directory(path).ok()?.entries().ok()?.next().is_none();
        let commit = is_empty.then(|| self.open.index().submodule_commit(path))??;
        Some(Opened::Submodule { path: path.to_owned(), commit: commit.to_string() })
    }

    /// A file that a sparse checkout leaves out exists all the same, which matters if it holds
    /// exclusion rules.
    fn absent(&self, path: &str) -> Result<Opened, Fault> {
        let is_sparse = || {
            let git = self.open.git().ok().flatten();
            git.is_some_and(|git| git.files.open_ambient_file(&git.path.join("info/sparse-checkout")).is_ok())
        };
        if *self.is_sparse.get_or_init(is_sparse) && self.open.index().leaves_out(path) {
            return Err(Fault::unreadable(
                "The sparse checkout leaves this file out. Add it with git sparse-checkout add.",
            ));
        }
        Ok(Opened::Missing)
    }

    /// Opened at first use, so that a large batch does not hold a descriptor for each file.
    pub fn file(self: &Arc<Self>, path: &str) -> Box<dyn File> {
        let (checkout, path) = (self.clone(), path.to_owned());
        Box::new(LazyFile::new(move || {
            let stored = StoredFile(checkout.files.file(&path).map_err(io_fault)?);
            Ok(Box::new(CheckedOutFile { stored, open: checkout.open.clone() }))
        }))
    }

    /// A directory's entries, if there are at most `limit`. None if it is not there.
    pub fn children(&self, directory: &str, limit: usize) -> Result<Option<Vec<Child>>, Fault> {
        let directory = match self.files.directory(directory) {
            Err(error) if is_absent(&error) => return Ok(None),
            opened => opened.map_err(io_fault)?,
        };
        walk::children(directory.entries().map_err(io_fault)?.map(|entry| entry.map_err(io_fault)), limit).map(Some)
    }
}

/// A file that may be a Git LFS pointer.
struct CheckedOutFile {
    stored: StoredFile,
    open: Arc<OpenRoot>,
}

impl File for CheckedOutFile {
    fn size(&self) -> Option<u64> {
        self.stored.size()
    }

    fn content_id(&self) -> Option<String> {
        self.stored.content_id()
    }

    fn read(&mut self, offset: u64, max_bytes: u32) -> Result<Vec<u8>, Fault> {
        self.stored.read(offset, max_bytes)
    }

    fn lfs_object(&self, oid: &str, size: u64) -> Result<Box<dyn File>, Fault> {
        lfs::open(self.open.git()?.as_deref(), oid, size)
    }
}
