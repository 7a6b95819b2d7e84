//! Random access to large blobs. A zlib stream can only be read from its start, so a blob that is
//! being paged through is inflated once, as far as needed, into an anonymous temporary file.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use gix_hash::ObjectId;
use repo_reader_source::{Clock, Fault};

use super::store::damaged;
use repo_reader_fs::sync::lock;

/// For all repositories together. The least recently used spool goes first.
const MAX_SPOOLED_BYTES: u64 = 1 << 30;
const MAX_SPOOLS: usize = 8;
const STEP_BYTES: u32 = 256 * 1024;

pub type Stream = Box<dyn Read + Send>;

/// A blob's bytes, front to back.
pub struct Inflating {
    id: ObjectId,
    stream: Stream,
    position: u64,
    size: u64,
}

impl Inflating {
    pub fn new(id: ObjectId, stream: Stream, size: u64) -> Self {
        Self { id, stream, position: 0, size }
    }

    pub fn position(&self) -> u64 {
        self.position
    }

    /// `offset` is not before the position.
    pub fn read_at(&mut self, offset: u64, max_bytes: u32, clock: &dyn Clock) -> Result<Vec<u8>, Fault> {
        let inflated = self.inflate(offset, max_bytes, clock);
        inflated.map_err(|error| error.downcast().unwrap_or_else(|error| damaged(self.id, &error)))
    }

    fn inflate(&mut self, offset: u64, max_bytes: u32, clock: &dyn Clock) -> io::Result<Vec<u8>> {
        let offset = offset.min(self.size);
        while self.position < offset {
            clock.check().map_err(io::Error::other)?;
            self.inflate(self.position, (offset - self.position).min(STEP_BYTES.into()) as u32, clock)?;
        }
        let mut bytes = vec![0; (self.size - offset).min(max_bytes.into()) as usize];
        self.stream.read_exact(&mut bytes)?;
        self.position = offset + bytes.len() as u64;
        // Reading on to the stream's end is what has zlib compare its checksum.
        if self.position == self.size && self.stream.read(&mut [0])? > 0 {
            return Err(io::Error::other("it is longer than its header says"));
        }
        Ok(bytes)
    }
}

/// The spools of all repositories, kept between calls.
#[derive(Default)]
pub struct Spools(Mutex<Vec<(Key, u64, SharedSpool)>>);

/// A git directory and a blob. Nothing checks an object against its id, so repositories share no spool.
type Key = (Option<PathBuf>, ObjectId);
type SharedSpool = Arc<Mutex<Spool>>;
type Start<'a> = &'a dyn Fn() -> Result<Inflating, Fault>;

struct Spool {
    file: File,
    /// None once it is all in the file.
    rest: Option<Inflating>,
}

impl Spools {
    /// Reads from the blob's spool, which `start` may begin. None means that there is none, or that
    /// no temporary file can be written, as in the sandbox: the caller then inflates by itself.
    pub(super) fn read(
        &self,
        key: Key,
        size: u64,
        offset: u64,
        max_bytes: u32,
        start: Option<Start<'_>>,
        clock: &dyn Clock,
    ) -> Result<Option<Vec<u8>>, Fault> {
        let spool = match (self.recall(&key), start) {
            (Some(spool), _) => spool,
            // In the sandbox, even asking where temporary files go would panic.
            (None, Some(start)) if size <= MAX_SPOOLED_BYTES && !cfg!(target_family = "wasm") => {
                let Ok(file) = tempfile::tempfile() else { return Ok(None) };
                self.keep(key, size, Spool { file, rest: Some(start()?) })
            }
            (None, _) => return Ok(None),
        };
        let result = lock(&spool).read(size, offset.min(size), max_bytes, clock);
        // A spool that ran out of time is sound, and the next call goes on with it.
        if !result.as_ref().map_or_else(Fault::is_out_of_time, Option::is_some) {
            lock(&self.0).retain(|(_, _, kept)| !Arc::ptr_eq(kept, &spool));
        }
        result
    }

    fn recall(&self, key: &Key) -> Option<SharedSpool> {
        let mut spools = lock(&self.0);
        let position = spools.iter().position(|(kept, ..)| kept == key)?;
        spools[position..].rotate_left(1);
        spools.last().map(|(.., spool)| spool.clone())
    }

    fn keep(&self, key: Key, size: u64, spool: Spool) -> SharedSpool {
        let (mut spools, spool) = (lock(&self.0), Arc::new(Mutex::new(spool)));
        spools.push((key, size, spool.clone()));
        while spools.len() > MAX_SPOOLS || spools.iter().map(|(_, size, _)| size).sum::<u64>() > MAX_SPOOLED_BYTES {
            spools.remove(0);
        }
        spool
    }
}

impl Spool {
    fn read(&mut self, size: u64, offset: u64, max_bytes: u32, clock: &dyn Clock) -> Result<Option<Vec<u8>>, Fault> {
        let end = size.min(offset + u64::from(max_bytes));
        // The stream is taken out while in use. After a failure the file just ends short, and a
        // call that was waiting for this spool gets None, never wrong bytes.
        while let Some(mut rest) = self.rest.take_if(|rest| rest.position() < end) {
            let position = rest.position();
            let bytes = rest.read_at(position, STEP_BYTES, clock)?;
            if self.file.seek(SeekFrom::Start(position)).and_then(|_| self.file.write_all(&bytes)).is_err() {
                return Ok(None);
            }
            self.rest = (rest.position() < size).then_some(rest);
            clock.check()?;
        }
        let mut bytes = vec![0; (end - offset) as usize];
        Ok(self.file.seek(SeekFrom::Start(offset)).and_then(|_| self.file.read_exact(&mut bytes)).ok().map(|()| bytes))
    }
}
