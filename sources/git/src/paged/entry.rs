//! The header of a pack entry. gix-pack parses one too, but it makes zlib-rs refer to C's allocator,
//! which a component cannot import.

use gix_hash::ObjectId;
use gix_object::Kind;

/// A type with a size, and the SHA-256 id of a base.
pub const MAX_HEADER_BYTES: usize = 42;

/// Where an entry is, and what its compressed data inflates to.
pub struct Entry {
    /// Where its header starts.
    pub offset: u64,
    /// Where its zlib stream starts.
    pub data_offset: u64,
    /// The length of its data, which for a delta is not that of the object.
    pub size: u64,
    /// What its data is.
    pub content: Content,
}

/// An object, or a delta against one that is named in either of two ways.
#[derive(Clone, Copy)]
pub enum Content {
    /// The object itself.
    Whole(Kind),
    /// The base's entry starts this many bytes before this one.
    OffsetDelta(u64),
    /// The base has this id.
    RefDelta(ObjectId),
}

impl Entry {
    /// Parses the bytes that start at `offset` of a pack.
    pub(super) fn parse(bytes: &[u8], offset: u64, hash_kind: gix_hash::Kind) -> Option<Self> {
        // The first byte has a bit for "more follows", three of type, and the lowest four of the size.
        let (&first, mut rest) = bytes.split_first()?;
        let high_bits = if first < 0x80 { 0 } else { take_size(&mut rest)? };
        let size = high_bits.checked_mul(16)? | u64::from(first & 0xf);
        let content = match first >> 4 & 7 {
            1 => Content::Whole(Kind::Commit),
            2 => Content::Whole(Kind::Tree),
            3 => Content::Whole(Kind::Blob),
            4 => Content::Whole(Kind::Tag),
            6 => Content::OffsetDelta(take_distance(&mut rest)?),
            7 => Content::RefDelta(rest.split_off(..hash_kind.len_in_bytes())?.try_into().ok()?),
            _ => return None,
        };
        Some(Self { offset, data_offset: offset + (bytes.len() - rest.len()) as u64, size, content })
    }
}

/// Seven bits a byte, the lowest first. A byte's top bit says that another follows.
pub fn take_size(bytes: &mut &[u8]) -> Option<u64> {
    let mut size = 0;
    for shift in (0..63).step_by(7) {
        let byte = *bytes.split_off_first()?;
        size |= u64::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            return Some(size);
        }
    }
    None
}

/// Seven bits a byte, the highest first. Each further byte also adds one, so that no number has two spellings.
fn take_distance(bytes: &mut &[u8]) -> Option<u64> {
    let mut distance = 0;
    loop {
        let byte = *bytes.split_off_first()?;
        distance |= u64::from(byte & 0x7f);
        if byte < 0x80 {
            return Some(distance);
        }
        distance = distance.checked_add(1)?.checked_mul(0x80)?;
    }
}
