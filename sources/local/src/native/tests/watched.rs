//! The machine's file system, with a test looking on.

use std::io;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use crate::fs::{Directory, Disk, FileSystem, OpenFile};

type Hook = dyn Fn(&Path) -> io::Result<()> + Send + Sync;

pub struct Watched {
    before_opening: Box<Hook>,
    pub counts: Arc<Counts>,
}

#[derive(Default)]
pub struct Counts {
    pub reads: AtomicUsize,
    pub bytes: AtomicUsize,
    pub largest_read: AtomicUsize,
    pub open_files: AtomicUsize,
}

impl Watched {
    /// `before_opening` may change the repository, or refuse the path.
    pub fn new(before_opening: impl Fn(&Path) -> io::Result<()> + Send + Sync + 'static) -> Arc<Self> {
        Arc::new(Self { before_opening: Box::new(before_opening), counts: Arc::default() })
    }

    /// Like a sandbox that was granted only `grant`.
    pub fn within(grant: &Path) -> Arc<Self> {
        let grant = grant.to_owned();
        Self::new(move |path| if path.starts_with(&grant) { Ok(()) } else { Err(io::ErrorKind::Unsupported.into()) })
    }
}

impl FileSystem for Watched {
    fn open_ambient_directory(&self, path: &Path) -> io::Result<Arc<dyn Directory>> {
        (self.before_opening)(path)?;
        Disk.open_ambient_directory(path)
    }

    fn open_ambient_file(&self, path: &Path) -> io::Result<Arc<dyn OpenFile>> {
        (self.before_opening)(path)?;
        let file = Disk.open_ambient_file(path)?;
        self.counts.open_files.fetch_add(1, Relaxed);
        Ok(Arc::new(WatchedFile(file, self.counts.clone())))
    }
}

struct WatchedFile(Arc<dyn OpenFile>, Arc<Counts>);

impl OpenFile for WatchedFile {
    fn size(&self) -> u64 {
        self.0.size()
    }

    fn read_at(&self, offset: u64, length: usize) -> io::Result<Vec<u8>> {
        self.1.reads.fetch_add(1, Relaxed);
        self.1.bytes.fetch_add(length, Relaxed);
        self.1.largest_read.fetch_max(length, Relaxed);
        self.0.read_at(offset, length)
    }
}

impl Drop for WatchedFile {
    fn drop(&mut self) {
        self.1.open_files.fetch_sub(1, Relaxed);
    }
}
