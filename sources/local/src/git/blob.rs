//! A git blob as a file. A large one is inflated as it is read, unless it is stored as a delta.

use std::cell::OnceCell;
use std::fs;
use std::io::{self, BufRead, BufReader, Cursor, Read, Seek, SeekFrom};
use std::path::Path;

use flate2::bufread::ZlibDecoder;
use gix::ObjectId;
use gix::odb::pack;
use repo_reader_source::{Fault, FaultKind, File, MemoryFile};

use super::git::{Git, damaged};
use super::lfs;
use super::spool::{Inflating, Stream};

/// Up to here a blob is simply loaded.
const SMALL_BYTES: u64 = 1 << 20;
const COMPRESSED_BUFFER_BYTES: usize = 64 * 1024;

pub struct Blob {
    git: Git,
    id: ObjectId,
    /// Looked up at first use, since the core opens many files before it reads one.
    size: OnceCell<Result<u64, Fault>>,
    whole: Option<MemoryFile<Vec<u8>>>,
    stream: Option<Inflating>,
}

impl Blob {
    pub fn new(git: Git, id: ObjectId) -> Self {
        Self { git, id, size: OnceCell::new(), whole: None, stream: None }
    }

    fn known_size(&self) -> Result<u64, Fault> {
        self.size.get_or_init(|| Ok(self.git.header(self.id)?.size())).clone()
    }

    fn load(&self, size: u64) -> Result<Vec<u8>, Fault> {
        let limit = self.git.held_limit;
        if size > limit {
            let message = format!(
                "The file is {size} bytes, and git stores it in a form that must be held whole, for which the limit is \
                 {limit} bytes. Read it from a working tree, or continue without it."
            );
            return Err(Fault::new(FaultKind::TooLarge, message));
        }
        self.git.object(self.id)
    }

    fn start_stream(&self, size: u64) -> Result<Inflating, Fault> {
        let repository = self.git.repository();
        let objects = repository.objects.store_ref().path().to_owned();
        let alternates = gix::odb::alternate::resolve(objects.clone(), repository.current_dir()).unwrap_or_default();
        drop(repository);
        let stored = [objects]
            .iter()
            .chain(&alternates)
            .find_map(|objects| loose(objects, self.id).or_else(|| packed(objects, self.id)));
        let stream = match stored {
            Some(stream) => stream,
            None => Box::new(Cursor::new(self.load(size)?)),
        };
        Ok(Inflating::new(stream, size))
    }

    fn read_large(&mut self, size: u64, offset: u64, max_bytes: u32) -> Result<Vec<u8>, Fault> {
        let id = self.id;
        // A reader that jumps about is paging, and will be back.
        let jumps = offset != self.stream.as_ref().map_or(0, Inflating::position);
        if let Some(bytes) =
            self.git.spools.read(id, size, offset, max_bytes, jumps.then_some(&|| self.start_stream(size)))?
        {
            return Ok(bytes);
        }
        let stream = match self.stream.take().filter(|stream| stream.position() <= offset) {
            Some(stream) => stream,
            None => self.start_stream(size)?,
        };
        self.stream.insert(stream).read_at(offset, max_bytes).map_err(|error| damaged(id, &error))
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
            return self.load(size);
        }
        if offset >= size {
            return Ok(Vec::new());
        }
        let whole = self.whole.take().map_or_else(|| self.load(size).map(MemoryFile), Ok)?;
        self.whole.insert(whole).read(offset, max_bytes)
    }

    fn lfs_object(&self, oid: &str, size: u64) -> Result<Box<dyn File>, Fault> {
        lfs::open(&self.git, oid, size)
    }
}

fn buffered(file: fs::File) -> BufReader<fs::File> {
    BufReader::with_capacity(COMPRESSED_BUFFER_BYTES, file)
}

fn loose(objects: &Path, id: ObjectId) -> Option<Stream> {
    let hex = id.to_string();
    let file = fs::File::open(objects.join(&hex[..2]).join(&hex[2..])).ok()?;
    let mut stream = BufReader::with_capacity(64, ZlibDecoder::new(buffered(file)));
    stream.by_ref().take(32).skip_until(0).ok()?;
    Some(Box::new(stream))
}

/// None if no pack has the blob whole.
fn packed(objects: &Path, id: ObjectId) -> Option<Stream> {
    let paths = fs::read_dir(objects.join("pack")).ok()?.flatten().map(|entry| entry.path());
    paths.filter(|path| path.extension().is_some_and(|extension| extension == "idx")).find_map(|path| {
        let index = pack::index::File::at(&path, id.kind()).ok()?;
        let offset = index.pack_offset_at_index(index.lookup(id)?);
        let open = || {
            let mut reader = buffered(fs::File::open(path.with_extension("pack"))?);
            reader.seek(SeekFrom::Start(offset))?;
            io::Result::Ok((pack::data::Entry::from_read(&mut reader, offset, id.kind().len_in_bytes())?, reader))
        };
        let (entry, reader) = open().ok()?;
        entry.header.is_base().then(|| Box::new(ZlibDecoder::new(reader)) as Stream)
    })
}
