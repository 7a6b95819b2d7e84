use std::cell::LazyCell;

use crate::{Fault, File};

type Opening = Result<Box<dyn File>, Fault>;

/// A [`File`] that is opened at first use. The core opens a whole batch before it reads one, and
/// opens some files only to learn that they are not symlinks.
pub struct LazyFile<F>(LazyCell<Opening, F>);

impl<F: FnOnce() -> Opening> LazyFile<F> {
    /// `open` runs at most once.
    pub fn new(open: F) -> Self {
        Self(LazyCell::new(open))
    }
}

impl<F: FnOnce() -> Opening + Send> File for LazyFile<F> {
    fn size(&self) -> Option<u64> {
        self.0.as_ref().ok()?.size()
    }

    fn content_id(&self) -> Option<String> {
        self.0.as_ref().ok()?.content_id()
    }

    fn read(&mut self, offset: u64, max_bytes: u32) -> Result<Vec<u8>, Fault> {
        self.0.as_mut().map_err(|fault| fault.clone())?.read(offset, max_bytes)
    }

    fn lfs_object(&self, oid: &str, size: u64) -> Opening {
        self.0.as_ref().map_err(Fault::clone)?.lfs_object(oid, size)
    }
}
