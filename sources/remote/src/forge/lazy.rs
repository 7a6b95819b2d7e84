//! A file that is fetched only if it is read.
//!
//! The core opens each path that it means to suggest, just to learn whether it is a symlink. A
//! listing that is already held answers that without a request.

use std::cell::LazyCell;

use repo_reader_source::{Fault, File};

type Fetched = Result<Box<dyn File>, Fault>;

pub struct LazyFile<F>(pub LazyCell<Fetched, F>);

impl<F: FnOnce() -> Fetched + Send> File for LazyFile<F> {
    fn size(&self) -> Option<u64> {
        self.0.as_ref().ok()?.size()
    }

    fn content_id(&self) -> Option<String> {
        self.0.as_ref().ok()?.content_id()
    }

    fn read(&mut self, offset: u64, max_bytes: u32) -> Result<Vec<u8>, Fault> {
        self.0.as_mut().map_err(|fault| fault.clone())?.read(offset, max_bytes)
    }

    fn lfs_object(&self, oid: &str, size: u64) -> Fetched {
        self.0.as_ref().map_err(Fault::clone)?.lfs_object(oid, size)
    }
}
