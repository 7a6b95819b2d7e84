//! Takes in a pack as it arrives, and indexes it.
//!
//! A pack does not name its objects. Each is hashed, and is found only under the id that its bytes
//! have. A delta comes after its base, so the start of a pack is of use without the rest: where a pack
//! would pass a limit, the download stops there, and what is still missing can be asked for again.

use std::collections::HashMap;
use std::io::{self, BufRead, Read};

use gix_hash::ObjectId;
use gix_object::Kind;
use repo_reader_git::paged::{self, Content, Decoder, ObjectError, id_of};
use repo_reader_source::Fault;

use super::cache::ScopedCache;
use super::packets::{Packets, ReplyError};
use crate::object_id::Verifier;

/// No further entry is read once a pack takes this much memory.
const MAX_PACK_BYTES: usize = 8 << 20;
/// Or once its objects add up to this, each of which had to be made and hashed.
const MAX_DECODED_BYTES: u64 = 96 << 20;
/// The largest tree or commit.
pub const MAX_OBJECT_BYTES: u64 = 8 << 20;
/// A longer blob is streamed.
const MAX_BLOB_BYTES: u64 = 4 << 20;
/// About what one object takes in the index.
const INDEX_ENTRY_BYTES: usize = 128;
const PAGE_BYTES: usize = 16 << 10;
const HEADER_BYTES: u64 = 12;

pub struct Pack {
    number: u64,
    /// In pages, so that growing never copies it. All but the last are full.
    pages: Vec<Vec<u8>>,
    pub index: HashMap<ObjectId, Slot>,
}

#[derive(Clone, Copy)]
pub struct Slot {
    pub offset: u32,
    pub kind: Kind,
    pub size: u32,
}

/// Where the reading of a pack stopped.
pub enum End {
    Complete,
    AtLimit,
    /// The very first object, or the only blob, is too large to hold. Its zlib stream comes next.
    AtLarge {
        kind: Kind,
        size: u64,
        rest: Box<dyn BufRead + Send>,
    },
}

pub enum PackError {
    Reply(ReplyError),
    OutOfTime(Fault),
}

impl Pack {
    /// The memory that it takes.
    pub fn weight(&self) -> usize {
        self.length() as usize + self.index.len() * INDEX_ENTRY_BYTES
    }

    fn length(&self) -> u64 {
        self.pages.last().map_or(0, |last| (self.pages.len() - 1) * PAGE_BYTES + last.len()) as u64
    }

    fn append(&mut self, mut bytes: &[u8]) {
        while !bytes.is_empty() {
            match self.pages.last_mut().filter(|last| last.len() < PAGE_BYTES) {
                Some(last) => {
                    last.extend(bytes.split_off(..bytes.len().min(PAGE_BYTES - last.len())).unwrap_or_default())
                }
                None => self.pages.push(Vec::with_capacity(PAGE_BYTES)),
            }
        }
    }

    /// The pieces that make up a range of it.
    fn pieces(&self, mut start: u64, end: u64) -> impl Iterator<Item = &[u8]> {
        std::iter::from_fn(move || {
            let page = self.pages.get(start as usize / PAGE_BYTES)?.get(start as usize % PAGE_BYTES..)?;
            let piece = &page[..page.len().min(end.saturating_sub(start) as usize)];
            start += piece.len() as u64;
            (!piece.is_empty()).then_some(piece)
        })
    }

    fn copy(&self, start: u64, end: u64) -> Vec<u8> {
        self.pieces(start, end).flatten().copied().collect()
    }
}

impl paged::Pack for Pack {
    fn number(&self) -> u64 {
        self.number
    }

    fn bytes_at(&mut self, offset: u64) -> Result<&[u8], ObjectError> {
        Ok(self.pieces(offset, self.length()).next().unwrap_or_default())
    }

    fn offset_of(&mut self, id: ObjectId) -> Result<Option<u64>, ObjectError> {
        Ok(self.index.get(&id).map(|slot| slot.offset.into()))
    }
}

/// A pack that downloads as far as the decoder reads.
struct Arriving {
    pack: Pack,
    packets: Packets,
    has_ended: bool,
    /// To the decoder, a broken download looks like a pack that ends too soon.
    error: Option<ReplyError>,
}

impl paged::Pack for Arriving {
    fn number(&self) -> u64 {
        self.pack.number
    }

    fn bytes_at(&mut self, offset: u64) -> Result<&[u8], ObjectError> {
        // A zlib stream can go on for ever without making a byte.
        if offset > (MAX_PACK_BYTES as u64 + MAX_OBJECT_BYTES) * 9 / 8 {
            return Err(ObjectError::TooLarge(offset));
        }
        while self.pack.length() <= offset && !self.has_ended {
            match self.packets.pack_bytes() {
                Ok(Some(bytes)) => self.pack.append(bytes),
                end => (self.has_ended, self.error) = (true, end.err()),
            }
        }
        self.pack.bytes_at(offset)
    }

    fn offset_of(&mut self, id: ObjectId) -> Result<Option<u64>, ObjectError> {
        self.pack.offset_of(id)
    }
}

/// Reads the reply to a `fetch`. `number` is one that `decoder` has not seen. Each object is offered to `cache`.
///
/// Git writes commits first, so `stops_at_blobs` saves the rest where a server without filters is asked for those.
pub fn receive(
    mut packets: Packets,
    number: u64,
    hash_kind: gix_hash::Kind,
    decoder: &mut Decoder,
    cache: &ScopedCache,
    stops_at_blobs: bool,
) -> Result<(Pack, End), PackError> {
    let mut pack = Pack { number, pages: Vec::new(), index: HashMap::new() };
    pack.append(packets.first_pack_bytes().map_err(PackError::Reply)?);
    let mut arriving = Arriving { pack, packets, has_ended: false, error: None };
    let stop = arriving.index(hash_kind, decoder, cache, stops_at_blobs);
    let Arriving { mut pack, mut packets, error, has_ended } = arriving;
    let end = match (stop, error) {
        (_, Some(error)) => return Err(PackError::Reply(error)),
        (Err(ObjectError::Failed(fault)), _) => return Err(PackError::OutOfTime(fault)),
        (Err(ObjectError::Damaged(_)), _) => return Err(PackError::Reply(ReplyError::Malformed)),
        (Err(ObjectError::TooLarge(_)) | Ok(Stop::Limit), _) => End::AtLimit,
        (Ok(Stop::End), _) => packets.finish().map(|()| End::Complete).map_err(PackError::Reply)?,
        (Ok(Stop::Large { kind, size, data_offset }), _) => {
            packets.park();
            let rest = Rest { bytes: pack.copy(data_offset, pack.length()), position: 0, packets, has_ended };
            End::AtLarge { kind, size, rest: Box::new(rest) }
        }
    };
    pack.pages.last_mut().map(Vec::shrink_to_fit);
    Ok((pack, end))
}

enum Stop {
    End,
    Limit,
    Large { kind: Kind, size: u64, data_offset: u64 },
}

impl Arriving {
    fn index(
        &mut self,
        hash_kind: gix_hash::Kind,
        decoder: &mut Decoder,
        cache: &ScopedCache,
        stops_at_blobs: bool,
    ) -> Result<Stop, ObjectError> {
        const MALFORMED: ObjectError = ObjectError::Damaged("it is not a whole pack");
        paged::Pack::bytes_at(self, HEADER_BYTES)?;
        let [b'P', b'A', b'C', b'K', 0, 0, 0, 2, count @ ..] = &self.pack.copy(0, HEADER_BYTES)[..] else {
            return Err(MALFORMED);
        };
        let (mut offset, mut decoded) = (HEADER_BYTES, 0);
        for later_entries in (0..u32::from_be_bytes(count.try_into().map_err(|_| MALFORMED)?)).rev() {
            if self.pack.weight() > MAX_PACK_BYTES || decoded > MAX_DECODED_BYTES {
                return Ok(Stop::Limit);
            }
            let entry = decoder.entry(self, offset)?;
            if stops_at_blobs && matches!(entry.content, Content::Whole(Kind::Blob)) {
                return Ok(Stop::Limit);
            }
            if let Content::Whole(kind) = entry.content
                && entry.size > if kind == Kind::Blob { MAX_BLOB_BYTES } else { MAX_OBJECT_BYTES }
            {
                let large = Stop::Large { kind, size: entry.size, data_offset: entry.data_offset };
                let is_only_blob =
                    kind == Kind::Blob && later_entries == 0 && self.pack.index.values().all(|slot| slot.kind != kind);
                return Ok(if offset == HEADER_BYTES || is_only_blob { large } else { Stop::Limit });
            }
            let (kind, bytes, next) = decoder.next_object(self, &entry)?;
            let id = id_of(hash_kind, kind, &bytes)?;
            self.pack.index.insert(id, Slot { offset: offset as u32, kind, size: bytes.len() as u32 });
            (offset, decoded) = (next, decoded + bytes.len() as u64);
            cache.put(id, kind, bytes);
        }

        // All that is left is a hash of the rest.
        let end = offset + hash_kind.len_in_bytes() as u64;
        let has_more = !paged::Pack::bytes_at(self, end)?.is_empty();
        let stated = ObjectId::try_from(&self.pack.copy(offset, end)[..]).ok().filter(|id| id.kind() == hash_kind);
        let mut checksum = Verifier::plain(stated.ok_or(MALFORMED)?.into());
        self.pack.pieces(0, offset).for_each(|piece| checksum.update(piece));
        if checksum.matches_after(&[]) && !has_more { Ok(Stop::End) } else { Err(MALFORMED) }
    }
}

/// What is left of a pack, in constant memory.
struct Rest {
    bytes: Vec<u8>,
    position: usize,
    packets: Packets,
    has_ended: bool,
}

impl BufRead for Rest {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        while self.position == self.bytes.len() && !self.has_ended {
            let next = self.packets.pack_bytes().map_err(|_| io::ErrorKind::UnexpectedEof)?;
            (self.position, self.has_ended) = (0, next.is_none());
            next.unwrap_or_default().clone_into(&mut self.bytes);
        }
        Ok(&self.bytes[self.position..])
    }

    fn consume(&mut self, count: usize) {
        self.position += count;
    }
}

impl Read for Rest {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.fill_buf()?.read(buffer).inspect(|count| self.consume(*count))
    }
}
