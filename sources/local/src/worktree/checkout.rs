//! The files of a working tree as they stand, and what the index says of those that are not there.

use std::collections::HashSet;
use std::sync::{Arc, Mutex};

use repo_reader_source::{Child, Clock, EntryKind, Fault, FaultKind, File, LazyFile, Opened, Snapshot, join, split};

use crate::fs::{Confined, Stop, StoredFile, io_fault, is_absent, special_file};
use crate::git::index::prefixes;
use crate::git::lfs;
use crate::open_root::OpenRoot;
use crate::sync::lock;
use crate::walk;

/// What a walk gives for the entries of a directory that it cannot list. It fails to open, so that a
/// search reports the directory as not searched.
pub const UNLISTED: &str = "*";

/// More than the directories of one batch of a walk.
const MAX_WITHOUT_GIT: usize = 1024;

pub struct Checkout {
    pub open: Arc<OpenRoot>,
    pub files: Confined,
    /// The directories down to the one asked about last, each with the repository whose top it is.
    nested: Mutex<Vec<(String, Option<Arc<OpenRoot>>)>>,
    /// Directories lately found to have no `.git`. The core asks that of each directory, just after this has.
    without_git: Mutex<HashSet<String>>,
}

impl Checkout {
    pub fn new(open: Arc<OpenRoot>) -> Result<Self, Fault> {
        let top = open.root.platform.files().open_ambient_directory(&open.top).map_err(io_fault)?;
        Ok(Self { open, files: Confined::new(top), nested: Mutex::default(), without_git: Mutex::default() })
    }

    /// As [`Snapshot::open`](repo_reader_source::Snapshot::open), for one path. A probe is the core's look for
    /// an exclusion file.
    pub fn look_up(self: &Arc<Self>, path: &str, is_probe: bool) -> Result<Opened, Fault> {
        self.open.clock.check()?;
        if path.is_empty() {
            return Ok(Opened::Directory);
        }
        if matches!(split(path), (directory, ".git") if lock(&self.without_git).contains(directory)) {
            return Ok(Opened::Missing);
        }
        // `met` is the path itself, or else the name above it that would not open as a directory.
        let (parent, met, refusal) = match self.files.descend(split(path).0) {
            Ok(parent) => (parent, path, None),
            Err(Stop { parent, path, error }) => (parent, path, Some(error)),
        };
        let (directory, name) = split(met);
        let kind = match parent.stat(name) {
            // A probe needs no reason for a file's absence, and there are several for each directory walked.
            Err(error) if is_absent(&error) && is_probe => return self.absent(path, directory, is_probe),
            Err(error) if is_absent(&error) => {
                return self.absent_submodule(directory)?.map_or_else(|| self.absent(path, directory, is_probe), Ok);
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
            (Some(EntryKind::Directory), None) => Ok(self.absent_submodule(path)?.unwrap_or(Opened::Directory)),
            (Some(_), None) => Ok(Opened::File(self.file(path))),
            (None, None) => Err(io_fault(special_file())),
        }
    }

    /// Git leaves an empty directory where a submodule is not checked out.
    fn absent_submodule(&self, path: &str) -> Result<Option<Opened>, Fault> {
        let is_empty = || Some(self.files.directory(path).ok()?.entries().ok()?.next().is_none());
        if path.is_empty() || is_empty() != Some(true) {
            return Ok(None);
        }
        let commit = self.open.index()?.submodule_commit(path);
        Ok(commit.map(|commit| Opened::Submodule { path: path.to_owned(), commit: commit.to_string() }))
    }

    /// The innermost repository that holds `directory`, and the path of its top.
    pub fn innermost<'a>(&self, directory: &'a str) -> (&'a str, Arc<OpenRoot>) {
        let (mut latest, mut innermost) = (lock(&self.nested), ("", self.open.clone()));
        for (level, path) in prefixes(directory).filter(|path| path.len() > self.open.prefix.len()).enumerate() {
            if latest.get(level).is_none_or(|(known, _)| known != path) {
                let nested = self.has_git(path).then(|| self.open.nested(path)).flatten();
                latest.truncate(level);
                latest.push((path.to_owned(), nested.map(Arc::new)));
            }
            innermost = latest[level].1.clone().map_or(innermost, |nested| (path, nested));
        }
        innermost
    }

    fn has_git(&self, directory: &str) -> bool {
        let stat = self.files.stat(&join(directory, ".git"));
        if stat.as_ref().is_err_and(is_absent) {
            let mut without_git = lock(&self.without_git);
            if without_git.len() == MAX_WITHOUT_GIT {
                without_git.clear();
            }
            without_git.insert(directory.to_owned());
        }
        stat.is_ok()
    }

    /// What to say of a path that is not on disk, below a `directory` that is.
    ///
    /// It may be an exclusion file, and those count when committed. The core takes the project's own from
    /// `HEAD`, but it cannot name the `HEAD` of a nested repository, so for a probe that one is given here.
    fn absent(&self, path: &str, directory: &str, is_probe: bool) -> Result<Opened, Fault> {
        let (top, open) = self.innermost(directory);
        let own_path = path[top.len()..].trim_start_matches('/');
        let committed = || match open.head() {
            Ok(head) => Ok(head.open(&[own_path.to_owned()]).pop()),
            Err(fault) if fault.is_out_of_time() => Err(fault),
            Err(_) => Ok(None),
        };
        if is_probe && !top.is_empty() {
            match committed()? {
                Some(Opened::Symlink { path, target }) => {
                    return Ok(Opened::Symlink { path: join(top, &path), target });
                }
                Some(opened @ (Opened::File(_) | Opened::Failed(_))) => return Ok(opened),
                _ => {}
            }
        }
        let Some(index) = open.sparse_index()? else { return Ok(Opened::Missing) };
        let Some(left_out) = prefixes(own_path).find(|above| index.left_out.contains(*above)) else {
            return Ok(Opened::Missing);
        };
        // A sparse index does not say what a left-out directory holds, but HEAD does.
        if left_out != own_path && matches!(committed()?, Some(Opened::Missing)) {
            return Ok(Opened::Missing);
        }
        let nested =
            "A nested repository's sparse checkout leaves this out. Add it there with git sparse-checkout add.";
        Err(if top.is_empty() { Fault::left_out() } else { Fault::unreadable(nested) })
    }

    /// If `path` stands in for the entries of a directory, why they could not be listed.
    pub fn why_unlisted(&self, path: &str) -> Option<Fault> {
        let (directory, name) = split(path);
        (name == UNLISTED)
            .then(|| self.children(directory, 0).err().filter(|fault| fault.kind == FaultKind::Unreadable))?
    }

    /// Opened at first use, so that a large batch does not hold a descriptor for each file.
    pub fn file(self: &Arc<Self>, path: &str) -> Box<dyn File> {
        let (checkout, path) = (self.clone(), path.to_owned());
        Box::new(LazyFile::new(move || {
            let opened = checkout.files.file(&path);
            let stored = StoredFile(opened.map_err(|error| checkout.why_unlisted(&path).unwrap_or(io_fault(error)))?);
            Ok(Box::new(CheckedOutFile { stored, open: checkout.open.clone() }))
        }))
    }

    /// A directory's entries, if there are at most `limit`. None if it is not there.
    pub fn children(&self, directory: &str, limit: usize) -> Result<Option<Vec<Child>>, Fault> {
        let directory = match self.files.directory(directory) {
            Err(error) if is_absent(&error) => return Ok(None),
            opened => opened.map_err(io_fault)?,
        };
        let entries = directory.entries().map_err(io_fault)?.enumerate().map(|(position, entry)| {
            if position % 256 == 255 {
                self.open.clock.check()?;
            }
            entry.map_err(io_fault)
        });
        walk::children(entries, limit).map(Some)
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
