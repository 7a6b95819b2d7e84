//! A git blob as a file. A large one is inflated as it is read, unless it is stored as a delta.

use std::cell::OnceCell;
use std::io::Cursor;

use gix_hash::ObjectId;
use repo_reader_source::{Fault, File, MemoryFile};

use super::lfs;
use super::repository::Repository;
use super::spool::Inflating;

/// Up to here a blob is simply loaded.
const SMALL_BYTES: u64 = 1 << 20;

pub struct Blob {
    repository: Repository,
    id: ObjectId,
    /// Looked up at first use, since the core opens many files before it reads one.
    size: OnceCell<Result<u64, Fault>>,
    whole: Option<MemoryFile<Vec<u8>>>,
    stream: Option<Inflating>,
}

impl Blob {
    pub fn new(repository: Repository, id: ObjectId) -> Self {
        Self { repository, id, size: OnceCell::new(), whole: None, stream: None }
    }

    fn known_size(&self) -> Result<u64, Fault> {
        self.size.get_or_init(|| Ok(self.repository.header(self.id)?.1)).clone()
    }

    fn start_stream(&self, size: u64) -> Result<Inflating, Fault> {
        let stream = match self.repository.store().stream(self.id)? {
            Some(stream) => stream,
            None => Box::new(Cursor::new(self.repository.blob(self.id, size)?)),
        };
        Ok(Inflating::new(self.id, stream, size))
    }

    fn read_large(&mut self, size: u64, offset: u64, max_bytes: u32) -> Result<Vec<u8>, Fault> {
        // A reader that does not go on where it stopped is paging, and later calls will want more pages.
        let jumps = offset != self.stream.as_ref().map_or(0, Inflating::position);
        let (clock, key) =
            (self.repository.clock(), (self.repository.directory().map(|git| git.common.clone()), self.id));
        let start = || self.start_stream(size);
        if let Some(bytes) =
            self.repository.spools().read(key, size, offset, max_bytes, jumps.then_some(&start), &**clock)?
        {
            return Ok(bytes);
        }
        let stream = match self.stream.take().filter(|stream| stream.position() <= offset) {
            Some(stream) => stream,
            None => self.start_stream(size)?,
        };
        self.stream.insert(stream).read_at(offset, max_bytes, &**clock)
    }
}

impl File for Blob {
    fn size(&self) -> Option<u64> {
        self.known_size().ok()
    }

    fn content_id(&self) -> Option<String> {
        Some(format!("blob:{}", self.id))
    }

    fn read(&mut self, offset: u64, max_bytes: u32) -> Result<Vec<u8>, Fault> {
        let size = self.known_size()?;
        if size > SMALL_BYTES {
            return self.read_large(size, offset, max_bytes);
        }
        if offset == 0 && size <= max_bytes.into() {
            return self.repository.blob(self.id, size);
        }
        if offset >= size {
            return Ok(Vec::new());
        }
        let whole = self.whole.take().map_or_else(|| self.repository.blob(self.id, size).map(MemoryFile), Ok)?;
        self.whole.insert(whole).read(offset, max_bytes)
    }

    fn lfs_object(&self, oid: &str, size: u64) -> Result<Box<dyn File>, Fault> {
        lfs::open(self.repository.directory(), oid, size)
    }
}
