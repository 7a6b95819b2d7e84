//! An object that is one zlib stream in a file, as a loose object and a pack entry that is no delta are.

use std::io::{self, BufRead, Read};
use std::sync::Arc;

use flate2::{Decompress, FlushDecompress, Status};
use gix_hash::ObjectId;
use gix_object::Kind;
use repo_reader_source::Clock;

use super::entry::Entry;
use super::error::{CUT_SHORT, DOES_NOT_INFLATE, ObjectError, TOO_LONG, reserve};
use super::id_check::IdCheck;
use repo_reader_fs::OpenFile;

const READ_BYTES: u64 = 64 << 10;
/// The longest kind, a space, twenty digits and a NUL.
const MAX_LOOSE_HEADER_BYTES: usize = 28;

/// An object's bytes, front to back, in constant memory. The last of them are given only if all of
/// them together have the object's id.
pub struct ObjectStream {
    /// What it is.
    pub kind: Kind,
    /// Its length.
    pub size: u64,
    id: ObjectId,
    inflater: Inflater,
    remaining: u64,
    check: IdCheck,
}

impl ObjectStream {
    pub(super) fn loose(id: ObjectId, file: Arc<dyn OpenFile>, clock: Arc<dyn Clock>) -> Result<Self, ObjectError> {
        let (mut inflater, mut header) = (Inflater::of_file(file, 0, clock), Vec::new());
        while header.last() != Some(&0) && header.len() < MAX_LOOSE_HEADER_BYTES {
            let mut byte = [0];
            inflater.fill(&mut byte)?;
            header.push(byte[0]);
        }
        let parsed = gix_object::decode::loose_header(&header);
        let (kind, size, _) = parsed.map_err(|_| ObjectError::Damaged("its header is malformed"))?;
        Ok(Self::new(id, kind, size, inflater))
    }

    /// An entry of the pack in `file` that is no delta.
    pub(super) fn packed(
        id: ObjectId,
        kind: Kind,
        entry: &Entry,
        file: Arc<dyn OpenFile>,
        clock: Arc<dyn Clock>,
    ) -> Self {
        Self::new(id, kind, entry.size, Inflater::of_file(file, entry.data_offset, clock))
    }

    /// An entry that is no delta, whose zlib stream is at the start of `input`.
    pub fn arriving(
        id: ObjectId,
        kind: Kind,
        size: u64,
        input: Box<dyn BufRead + Send>,
        clock: Arc<dyn Clock>,
    ) -> Self {
        Self::new(id, kind, size, Inflater::new(input, clock))
    }

    fn new(id: ObjectId, kind: Kind, size: u64, inflater: Inflater) -> Self {
        Self { kind, size, id, inflater, remaining: size, check: IdCheck::new(id, kind, size) }
    }

    /// All of the object, unless it is larger than `limit`.
    pub fn into_bytes(mut self, limit: u64) -> Result<Vec<u8>, ObjectError> {
        let mut bytes = reserve(self.size, 0, limit)?;
        bytes.resize(self.size as usize, 0);
        self.fill(&mut bytes)?;
        Ok(bytes)
    }

    /// `buffer` is no longer than what remains.
    fn fill(&mut self, buffer: &mut [u8]) -> Result<(), ObjectError> {
        self.inflater.fill(buffer)?;
        self.check.update(buffer);
        self.remaining -= buffer.len() as u64;
        if self.remaining == 0 {
            if self.inflater.inflate(&mut [0])? > 0 {
                return Err(TOO_LONG);
            }
            self.check.verdict()?;
        }
        Ok(())
    }
}

impl Read for ObjectStream {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.remaining.min(buffer.len() as u64) as usize;
        self.fill(&mut buffer[..count]).map_err(|error| io::Error::other(error.about(self.id)))?;
        Ok(count)
    }
}

/// flate2's own reader would not look at the clock while a stream of empty blocks gives it nothing.
struct Inflater {
    input: Box<dyn BufRead + Send>,
    zlib: Decompress,
    has_ended: bool,
    clock: Arc<dyn Clock>,
}

impl Inflater {
    fn new(input: Box<dyn BufRead + Send>, clock: Arc<dyn Clock>) -> Self {
        Self { input, zlib: Decompress::new(true), has_ended: false, clock }
    }

    fn of_file(file: Arc<dyn OpenFile>, offset: u64, clock: Arc<dyn Clock>) -> Self {
        let step = file.size().min(READ_BYTES) as usize;
        Self::new(Box::new(file.reader(offset, step)), clock)
    }

    fn fill(&mut self, buffer: &mut [u8]) -> Result<(), ObjectError> {
        if self.inflate(buffer)? < buffer.len() { Err(CUT_SHORT) } else { Ok(()) }
    }

    /// Inflates until `buffer` is full or the stream has ended, and gives the number of bytes.
    fn inflate(&mut self, buffer: &mut [u8]) -> Result<usize, ObjectError> {
        let mut filled = 0;
        while filled < buffer.len() && !self.has_ended {
            let (total_in, total_out) = (self.zlib.total_in(), self.zlib.total_out());
            let status = self.zlib.decompress(self.input.fill_buf()?, &mut buffer[filled..], FlushDecompress::None);
            self.has_ended = status.map_err(|_| DOES_NOT_INFLATE)? == Status::StreamEnd;
            let (consumed, produced) = (self.zlib.total_in() - total_in, self.zlib.total_out() - total_out);
            if consumed + produced == 0 && !self.has_ended {
                return Err(CUT_SHORT);
            }
            self.input.consume(consumed as usize);
            filled += produced as usize;
            // Once for each read of the file, and for as many bytes of output.
            if (total_in + total_out) / READ_BYTES != (self.zlib.total_in() + self.zlib.total_out()) / READ_BYTES {
                self.clock.check()?;
            }
        }
        Ok(filled)
    }
}
