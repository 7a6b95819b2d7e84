//! How much of one file is in another, measured as git does to find renames.
//!
//! A file is cut into chunks that end at a line's end or after 64 bytes. Two files share the bytes of
//! the chunks that both have, wherever those stand. The score is that share of the larger file.

use crate::text::has_nul;

/// The score of two equal files.
pub const FULL_SCORE: u64 = 60_000;

const CHUNK_BYTES: u32 = 64;

pub struct Signature {
    size: u64,
    /// The hash of each distinct chunk, in order, and how many bytes of the file are such chunks.
    chunks: Vec<(u32, u32)>,
}

impl Signature {
    pub fn of(bytes: &[u8]) -> Self {
        let (is_text, mut chunks) = (!has_nul(bytes), Vec::new());
        let (mut hash, mut length) = (FNV_BASIS, 0);
        for (at, &byte) in bytes.iter().enumerate() {
            // A change of line endings alone leaves a text the same.
            if byte == b'\r' && is_text && bytes.get(at + 1) == Some(&b'\n') {
                continue;
            }
            (hash, length) = (fnv(hash, byte), length + 1);
            if byte == b'\n' || length == CHUNK_BYTES || at + 1 == bytes.len() {
                // A file of very short lines would otherwise need many times its size.
                if chunks.len() == chunks.capacity() && chunks.len() >= 1 << 16 {
                    merge_equal(&mut chunks);
                    chunks.reserve(chunks.len());
                }
                chunks.push((hash, length));
                (hash, length) = (FNV_BASIS, 0);
            }
        }
        merge_equal(&mut chunks);
        chunks.shrink_to_fit();
        Self { size: bytes.len() as u64, chunks }
    }

    /// The memory that it takes.
    pub fn bytes(&self) -> usize {
        size_of_val(self.chunks.as_slice())
    }

    pub fn score(&self, other: &Self) -> u64 {
        let (mut left, mut right, mut shared) = (0, 0, 0);
        while let (Some(ours), Some(theirs)) = (self.chunks.get(left), other.chunks.get(right)) {
            shared += if ours.0 == theirs.0 { u64::from(ours.1.min(theirs.1)) } else { 0 };
            left += usize::from(ours.0 <= theirs.0);
            right += usize::from(ours.0 >= theirs.0);
        }
        shared * FULL_SCORE / self.size.max(other.size).max(1)
    }
}

fn merge_equal(chunks: &mut Vec<(u32, u32)>) {
    chunks.sort_unstable_by_key(|(hash, _)| *hash);
    chunks.dedup_by(|later, earlier| {
        earlier.1 += if later.0 == earlier.0 { later.1 } else { 0 };
        later.0 == earlier.0
    });
}

/// Whether two files of these sizes could reach `score` at all.
pub fn sizes_allow(left: u64, right: u64, score: u64) -> bool {
    left.min(right) * FULL_SCORE >= left.max(right) * score
}

const FNV_BASIS: u32 = 0x811C_9DC5;

/// One step of FNV-1a. Unlike the standard library's hasher, it is the same in every build.
fn fnv(hash: u32, byte: u8) -> u32 {
    (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193)
}

/// A short hash that is the same in every build, so that a cursor can hold it.
pub fn checksum(bytes: &[u8]) -> u32 {
    bytes.iter().copied().fold(FNV_BASIS, fnv)
}
