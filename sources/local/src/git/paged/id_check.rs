//! Compares an object's bytes with its id. zlib's checksum covers one entry, so only the id shows
//! that the index and the deltas led to the right ones.

use gix_hash::ObjectId;
use gix_object::Kind;
use sha1::{Digest, Sha1};

use super::error::ObjectError;

/// Takes an object's bytes in any number of pieces.
pub struct IdCheck {
    id: ObjectId,
    hasher: Hasher,
}

enum Hasher {
    /// gix's SHA-1 also looks for collision attacks, which takes half as long again in WebAssembly.
    /// Git did that when it stored the object.
    Sha1(Sha1),
    Other(gix_hash::Hasher),
}

impl IdCheck {
    pub fn new(id: ObjectId, kind: Kind, size: u64) -> Self {
        let hasher = match id.kind() {
            gix_hash::Kind::Sha1 => Hasher::Sha1(Sha1::new()),
            other => Hasher::Other(gix_hash::hasher(other)),
        };
        let mut check = Self { id, hasher };
        check.update(&gix_object::encode::loose_header(kind, size));
        check
    }

    /// Checks an object that is held whole.
    pub fn of_whole(id: ObjectId, kind: Kind, bytes: &[u8]) -> Result<(), ObjectError> {
        let mut check = Self::new(id, kind, bytes.len() as u64);
        check.update(bytes);
        check.verdict()
    }

    pub fn update(&mut self, bytes: &[u8]) {
        match &mut self.hasher {
            Hasher::Sha1(hasher) => hasher.update(bytes),
            Hasher::Other(hasher) => hasher.update(bytes),
        }
    }

    /// Whether the bytes so far have the id.
    pub fn verdict(&self) -> Result<(), ObjectError> {
        let matches = match &self.hasher {
            Hasher::Sha1(hasher) => hasher.clone().finalize()[..] == *self.id.as_bytes(),
            Hasher::Other(hasher) => hasher.clone().try_finalize().is_ok_and(|id| id == self.id),
        };
        if matches { Ok(()) } else { Err(ObjectError::Damaged("its bytes do not have that id")) }
    }
}
