//! Compares an object's bytes with its id. zlib's checksum covers one entry, so only the id shows
//! that the index and the deltas led to the right ones.

use gix_hash::ObjectId;
use gix_object::Kind;
use sha1::{Digest, Sha1};

use super::error::ObjectError;

const WRONG_ID: ObjectError = ObjectError::Damaged("its bytes do not have that id");

/// Takes an object's bytes in any number of pieces.
pub struct IdCheck {
    id: ObjectId,
    hasher: Hasher,
}

#[derive(Clone)]
enum Hasher {
    /// gix's SHA-1 also looks for collision attacks, which takes half as long again in WebAssembly.
    /// Git did that when it stored the object.
    Sha1(Sha1),
    Other(gix_hash::Hasher),
}

impl Hasher {
    fn new(hash_kind: gix_hash::Kind, kind: Kind, size: u64) -> Self {
        let mut hasher = match hash_kind {
            gix_hash::Kind::Sha1 => Self::Sha1(Sha1::new()),
            other => Self::Other(gix_hash::hasher(other)),
        };
        hasher.update(&gix_object::encode::loose_header(kind, size));
        hasher
    }

    fn update(&mut self, bytes: &[u8]) {
        match self {
            Self::Sha1(hasher) => hasher.update(bytes),
            Self::Other(hasher) => hasher.update(bytes),
        }
    }

    fn finish(self) -> Result<ObjectId, ObjectError> {
        match self {
            Self::Sha1(hasher) => Ok(ObjectId::Sha1(hasher.finalize().into())),
            Self::Other(hasher) => hasher.try_finalize().map_err(|_| WRONG_ID),
        }
    }
}

/// The id of an object with these bytes.
pub fn id_of(hash_kind: gix_hash::Kind, kind: Kind, bytes: &[u8]) -> Result<ObjectId, ObjectError> {
    let mut hasher = Hasher::new(hash_kind, kind, bytes.len() as u64);
    hasher.update(bytes);
    hasher.finish()
}

impl IdCheck {
    pub fn new(id: ObjectId, kind: Kind, size: u64) -> Self {
        Self { id, hasher: Hasher::new(id.kind(), kind, size) }
    }

    /// Checks an object that is held whole.
    pub fn of_whole(id: ObjectId, kind: Kind, bytes: &[u8]) -> Result<(), ObjectError> {
        if id_of(id.kind(), kind, bytes)? == id { Ok(()) } else { Err(WRONG_ID) }
    }

    pub fn update(&mut self, bytes: &[u8]) {
        self.hasher.update(bytes);
    }

    /// Whether the bytes so far have the id.
    pub fn verdict(&self) -> Result<(), ObjectError> {
        if self.hasher.clone().finish()? == self.id { Ok(()) } else { Err(WRONG_ID) }
    }
}
