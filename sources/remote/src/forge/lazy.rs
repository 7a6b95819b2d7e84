//! A file that is fetched only if it is read.
//!
//! The core opens each path that it means to suggest, just to learn whether it is a symlink. A
//! listing at hand says that for nothing.

use std::cell::OnceCell;
use std::sync::Arc;

use repo_reader_source::{EntryKind, Fault, File};

use super::lock;
use super::net::tasks;
use super::object_id::ObjectId;
use super::open::Opener;
use super::repository::Repository;
use super::trees::Found;

pub struct LazyFile {
    repository: Arc<Repository>,
    commit: ObjectId,
    path: String,
    fetched: OnceCell<Result<Box<dyn File>, Fault>>,
}

impl LazyFile {
    /// None unless a listing at hand shows a regular file at `path`.
    pub fn if_listed(repository: &Arc<Repository>, commit: ObjectId, path: &str) -> Option<Self> {
        let listed = lock(&repository.trees).find(commit, path);
        // A name that is not UTF-8 is listed with U+FFFD, and may not open by it.
        let is_file =
            matches!(listed, Ok(Found::Entry(entry)) if entry.kind == EntryKind::File) && !path.contains('\u{FFFD}');
        is_file.then(|| Self {
            repository: repository.clone(),
            commit,
            path: path.to_owned(),
            fetched: OnceCell::new(),
        })
    }

    fn fetch(&self) -> Result<Box<dyn File>, Fault> {
        let opener = Opener::for_batch(&self.repository, self.commit, 1);
        tasks::run(opener.open(std::slice::from_ref(&self.path))).remove(0).into_file()
    }

    fn file(&self) -> Result<&dyn File, Fault> {
        self.fetched.get_or_init(|| self.fetch()).as_deref().map_err(Fault::clone)
    }
}

impl File for LazyFile {
    fn size(&self) -> Option<u64> {
        self.file().ok()?.size()
    }

    fn content_id(&self) -> Option<String> {
        self.file().ok()?.content_id()
    }

    fn read(&mut self, offset: u64, max_bytes: u32) -> Result<Vec<u8>, Fault> {
        let mut fetched = self.fetched.take().unwrap_or_else(|| self.fetch());
        let bytes = fetched.as_mut().map_err(|fault| fault.clone()).and_then(|file| file.read(offset, max_bytes));
        self.fetched = fetched.into();
        bytes
    }

    fn lfs_object(&self, oid: &str, size: u64) -> Result<Box<dyn File>, Fault> {
        self.file()?.lfs_object(oid, size)
    }
}
