//! From the entries of a pack to objects, wherever the pack's bytes are.

use std::hash::RandomState;
use std::num::NonZeroUsize;
use std::sync::Arc;

use clru::{CLruCache, CLruCacheConfig, WeightScale};
use flate2::{Decompress, FlushDecompress, Status};
use gix_hash::ObjectId;
use gix_object::Kind;
use repo_reader_source::Clock;

use super::delta;
use super::entry::{self, Content, Entry};
use super::error::{CUT_SHORT, DOES_NOT_INFLATE, ObjectError, TOO_LONG, reserve};

const BASE_CACHE_BYTES: NonZeroUsize = NonZeroUsize::new(4 << 20).unwrap();
/// Git writes no chain longer than 4,095 now, but once did.
const MAX_CHAIN_LENGTH: usize = 10_000;
/// zlib's fast loop runs only while the output has room for the longest match.
const SPARE_OUTPUT_BYTES: usize = 320;
/// Reading the clock is a call to the host, so it is done once for this many bytes of work.
const BYTES_PER_CLOCK_CHECK: usize = 1 << 20;

/// One pack, as a [`Decoder`] reads it.
pub trait Pack {
    /// Tells this pack from every other that the same decoder reads.
    fn number(&self) -> u64;

    /// Any number of the bytes from `offset` on. There are none only past the end.
    fn bytes_at(&mut self, offset: u64) -> Result<&[u8], ObjectError>;

    /// Where an object's entry starts, for a delta that names its base by id.
    fn offset_of(&mut self, id: ObjectId) -> Result<Option<u64>, ObjectError>;
}

/// Inflates entries and applies deltas. It does not compare what it makes with an id.
///
/// Besides its cache it holds at most a base, a delta and their result, each within the limit.
pub struct Decoder {
    hash_kind: gix_hash::Kind,
    limit: u64,
    clock: Arc<dyn Clock>,
    bytes_since_clock_check: usize,
    zlib: Decompress,
    /// Objects that deltas were applied to, by pack and offset. Similar files, and the versions of
    /// one file, share most of their chains.
    bases: CLruCache<(u64, u64), (Kind, Vec<u8>), RandomState, HeapBytes>,
}

struct HeapBytes;

impl WeightScale<(u64, u64), (Kind, Vec<u8>)> for HeapBytes {
    fn weight(&self, _: &(u64, u64), (_, bytes): &(Kind, Vec<u8>)) -> usize {
        const BOOKKEEPING_BYTES: usize = 128;
        bytes.capacity() + BOOKKEEPING_BYTES
    }
}

/// The entries that make one object.
struct Chain {
    kind: Kind,
    /// The object's own entry is first, and the one that applies to the base is last.
    deltas: Vec<Entry>,
    /// The offset of an entry that is no delta, or whose object is in the cache.
    base: u64,
}

impl Decoder {
    /// `limit` is the size of the largest object or delta to hold.
    pub fn new(hash_kind: gix_hash::Kind, limit: u64, clock: Arc<dyn Clock>) -> Self {
        let bases = CLruCache::with_config(CLruCacheConfig::new(BASE_CACHE_BYTES).with_scale(HeapBytes));
        Self { hash_kind, limit, clock, bytes_since_clock_check: 0, zlib: Decompress::new(true), bases }
    }

    /// The header of the entry at `offset`.
    pub fn entry(&self, pack: &mut impl Pack, offset: u64) -> Result<Entry, ObjectError> {
        let (mut header, mut filled) = ([0; entry::MAX_HEADER_BYTES], 0);
        while filled < header.len() {
            let bytes = pack.bytes_at(offset + filled as u64)?;
            let count = bytes.len().min(header.len() - filled);
            if count == 0 {
                break;
            }
            header[filled..][..count].copy_from_slice(&bytes[..count]);
            filled += count;
        }
        Entry::parse(&header[..filled], offset, self.hash_kind)
            .ok_or(ObjectError::Damaged("its pack has no entry where one should be"))
    }

    /// The kind and size of the object at `offset`.
    pub fn header(&mut self, pack: &mut impl Pack, offset: u64) -> Result<(Kind, u64), ObjectError> {
        let kind = self.chain(pack, offset)?.kind;
        let entry = self.entry(pack, offset)?;
        if let Content::Whole(_) = entry.content {
            return Ok((kind, entry.size));
        }
        let mut start = Vec::with_capacity(delta::MAX_HEADER_BYTES);
        self.inflate_into(pack, &entry, &mut start)?;
        Ok((kind, delta::result_size(&start)?))
    }

    /// The kind and bytes of the object at `offset`.
    pub fn object(&mut self, pack: &mut impl Pack, offset: u64) -> Result<(Kind, Vec<u8>), ObjectError> {
        let Chain { kind, deltas, mut base } = self.chain(pack, offset)?;
        // A base is lent by the cache and put back below, but the caller keeps what it asked for.
        let key = (pack.number(), base);
        let cached = if deltas.is_empty() { self.bases.get(&key).cloned() } else { self.bases.pop(&key) };
        let mut bytes = match cached {
            Some((_, bytes)) => bytes,
            None => self.entry(pack, base).and_then(|entry| self.inflate(pack, &entry))?,
        };
        for entry in deltas.iter().rev() {
            let result = delta::apply(&bytes, &self.inflate(pack, entry)?, self.limit)?;
            self.count_work(result.len())?;
            // A base that is larger than the whole cache is refused, and dropped here.
            _ = self.bases.put_with_weight((pack.number(), base), (kind, bytes));
            (bytes, base) = (result, entry.offset);
        }
        Ok((kind, bytes))
    }

    /// As [`object`](Self::object), and where the next entry starts. It is for reading a pack that has
    /// no index from front to back, so no delta has been applied to this entry yet.
    pub fn next_object(&mut self, pack: &mut impl Pack, entry: &Entry) -> Result<(Kind, Vec<u8>, u64), ObjectError> {
        let (kind, bytes) = self.object(pack, entry.offset)?;
        // An object's own entry is the last that is inflated for it.
        Ok((kind, bytes, entry.data_offset + self.zlib.total_in()))
    }

    /// Follows deltas to their base, reading only headers.
    fn chain(&mut self, pack: &mut impl Pack, mut offset: u64) -> Result<Chain, ObjectError> {
        let mut deltas = Vec::new();
        while deltas.len() <= MAX_CHAIN_LENGTH {
            if let Some(&(kind, _)) = self.bases.peek(&(pack.number(), offset)) {
                return Ok(Chain { kind, deltas, base: offset });
            }
            let entry = self.entry(pack, offset)?;
            let base = match entry.content {
                Content::Whole(kind) => return Ok(Chain { kind, deltas, base: offset }),
                Content::OffsetDelta(distance) => offset.checked_sub(distance).filter(|&base| base < offset),
                Content::RefDelta(id) => pack.offset_of(id)?,
            };
            offset = base.ok_or(ObjectError::Damaged("the base of a delta is not in its pack"))?;
            self.count_work(entry::MAX_HEADER_BYTES)?;
            deltas.push(entry);
        }
        Err(ObjectError::Damaged("its deltas form a loop, or a longer chain than git writes"))
    }

    /// The whole of an entry's data.
    fn inflate(&mut self, pack: &mut impl Pack, entry: &Entry) -> Result<Vec<u8>, ObjectError> {
        let mut bytes = reserve(entry.size, SPARE_OUTPUT_BYTES, self.limit)?;
        self.inflate_into(pack, entry, &mut bytes)?;
        match (bytes.len() as u64).cmp(&entry.size) {
            std::cmp::Ordering::Less => Err(CUT_SHORT),
            std::cmp::Ordering::Equal => Ok(bytes),
            std::cmp::Ordering::Greater => Err(TOO_LONG),
        }
    }

    /// Inflates until the entry's data ends or `output` is at its capacity.
    fn inflate_into(&mut self, pack: &mut impl Pack, entry: &Entry, output: &mut Vec<u8>) -> Result<(), ObjectError> {
        self.zlib.reset(true);
        while output.len() < output.capacity() {
            let (consumed, produced) = (self.zlib.total_in(), output.len());
            let input = pack.bytes_at(entry.data_offset + consumed)?;
            let status =
                self.zlib.decompress_vec(input, output, FlushDecompress::None).map_err(|_| DOES_NOT_INFLATE)?;
            let progress = (self.zlib.total_in() - consumed) as usize + (output.len() - produced);
            self.count_work(progress)?;
            match status {
                Status::StreamEnd => break,
                _ if progress == 0 => return Err(CUT_SHORT),
                _ => {}
            }
        }
        Ok(())
    }

    fn count_work(&mut self, bytes: usize) -> Result<(), ObjectError> {
        self.bytes_since_clock_check += bytes;
        if self.bytes_since_clock_check >= BYTES_PER_CLOCK_CHECK {
            self.bytes_since_clock_check = 0;
            self.clock.check()?;
        }
        Ok(())
    }
}
