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

/// More than the directories of a few batches of a walk.
const MAX_WITHOUT_DOT_FILES: usize = 2048;

/// Why a path is opened.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    /// To show it. Only what is on disk is served.
    Content,
    /// To take exclusion rules from it. Those also count where they are committed but not checked out.
    Rules,
}

pub struct Checkout {
    pub open: Arc<OpenRoot>,
    pub files: Confined,
    /// The directories down to the one asked about last, each with the repository whose top it is.
    nested: Mutex<Vec<(String, Option<Arc<OpenRoot>>)>>,
    /// Directories that were just listed, and hold no name that starts with a dot. The core is about to look
    /// in each for its exclusion files and its `.git`, which then takes no system call.
    without_dot_files: Mutex<HashSet<String>>,
}

impl Checkout {
    pub fn new(open: Arc<OpenRoot>) -> Result<Self, Fault> {
        let top = open.root.open_directory(&open.top).map_err(io_fault)?;
        Ok(Self { open, files: Confined::new(top), nested: Mutex::default(), without_dot_files: Mutex::default() })
    }

    /// As [`Snapshot::open`](repo_reader_source::Snapshot::open), for one path.
    pub fn look_up(self: &Arc<Self>, path: &str, purpose: Purpose) -> Result<Opened, Fault> {
        self.open.clock.check()?;
        if path.is_empty() {
            return Ok(Opened::Directory);
        }
        if purpose == Purpose::Rules && split(path).1.starts_with('.') && self.lacks_dot_files(split(path).0) {
            return self.absent(path, split(path).0, purpose);
        }
        // `met` is the path itself, or else the name above it that would not open as a directory.
        let (parent, met, refusal) = match self.files.descend(split(path).0) {
            Ok(parent) => (parent, path, None),
            Err(Stop { parent, path, error }) => (parent, path, Some(error)),
        };
        let (directory, name) = split(met);
        let kind = match parent.stat(name) {
            // Rules need no reason for a file's absence, and several are looked for in each directory.
            Err(error) if is_absent(&error) && purpose == Purpose::Rules => {
                return self.absent(path, directory, purpose);
            }
            Err(error) if is_absent(&error) => {
                return self.absent_submodule(directory)?.map_or_else(|| self.absent(path, directory, purpose), Ok);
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
        !self.lacks_dot_files(directory) && self.files.stat(&join(directory, ".git")).is_ok()
    }

    fn lacks_dot_files(&self, directory: &str) -> bool {
        lock(&self.without_dot_files).contains(directory)
    }

    /// What to say of a path that is not on disk, below a `directory` that is.
    fn absent(&self, path: &str, directory: &str, purpose: Purpose) -> Result<Opened, Fault> {
        let (top, open) = self.innermost(directory);
        let own_path = path[top.len()..].trim_start_matches('/');
        let committed = || match open.head() {
            Ok(head) => Ok(head.open(&[own_path.to_owned()]).remove(0)),
            Err(fault) if fault.kind == FaultKind::RefNotFound => Ok(Opened::Missing),
            Err(fault) => Err(fault),
        };
        let index = open.sparse_index()?;
        let left_out = index.and_then(|index| prefixes(own_path).find(|above| index.left_out.contains(*above)));
        // The core looks in the project's own HEAD by itself, but it cannot name a nested repository's.
        if purpose == Purpose::Rules && (left_out.is_some() || !top.is_empty()) {
            return Ok(match committed()? {
                Opened::Symlink { path, target } => Opened::Symlink { path: join(top, &path), target },
                Opened::Submodule { .. } => Opened::Missing,
                opened => opened,
            });
        }
        // A sparse index does not say what a left-out directory holds, but HEAD does.
        if left_out.is_none() || (left_out != Some(own_path) && matches!(committed()?, Opened::Missing)) {
            return Ok(Opened::Missing);
        }
        Err(Fault::unreadable(if top.is_empty() {
            "The sparse checkout leaves this out. Give HEAD as ref to read it, or add it with git sparse-checkout add."
        } else {
            "A nested repository's sparse checkout leaves this out. Add it there with git sparse-checkout add."
        }))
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
    pub fn children(&self, path: &str, limit: usize) -> Result<Option<Vec<Child>>, Fault> {
        let directory = match self.files.directory(path) {
            Err(error) if is_absent(&error) => return Ok(None),
            opened => opened.map_err(io_fault)?,
        };
        let entries = directory.entries().map_err(io_fault)?.enumerate().map(|(position, entry)| {
            if position % 256 == 255 {
                self.open.clock.check()?;
            }
            entry.map_err(io_fault)
        });
        let children = walk::children(entries, limit)?;
        if children.iter().all(|child| !child.name.starts_with('.')) {
            let mut known = lock(&self.without_dot_files);
            if known.len() == MAX_WITHOUT_DOT_FILES {
                known.clear();
            }
            known.insert(path.to_owned());
        }
        Ok(Some(children))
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
