//! Git object ids, and checking bytes against them.

use std::fmt;

use hex::FromHex;
use serde::{Deserialize, Deserializer};
use sha1::{Digest, Sha1};
use sha2::Sha256;

/// A full SHA-1 or SHA-256. Only hex digits parse as one, so it is safe in a URL.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum ObjectId {
    Sha1([u8; 20]),
    Sha256([u8; 32]),
}

impl ObjectId {
    pub fn parse(hex: &str) -> Option<Self> {
        FromHex::from_hex(hex).map(Self::Sha1).or_else(|_| FromHex::from_hex(hex).map(Self::Sha256)).ok()
    }

    pub fn is_blob_of(self, bytes: &[u8]) -> bool {
        Verifier::blob(self, bytes.len() as u64).matches_after(bytes)
    }
}

impl From<gix_hash::ObjectId> for ObjectId {
    fn from(id: gix_hash::ObjectId) -> Self {
        Self::parse(&id.to_string()).expect("git has no third hash function")
    }
}

impl fmt::Display for ObjectId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&match self {
            Self::Sha1(bytes) => hex::encode(bytes),
            Self::Sha256(bytes) => hex::encode(bytes),
        })
    }
}

impl<'de> Deserialize<'de> for ObjectId {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::parse(&String::deserialize(deserializer)?).ok_or_else(|| serde::de::Error::custom("not an object id"))
    }
}

/// A running hash, and the id that it must equal at the end.
pub enum Verifier {
    Sha1(Sha1, [u8; 20]),
    Sha256(Sha256, [u8; 32]),
}

impl Verifier {
    /// Of the bytes alone, as Git LFS names objects.
    pub fn plain(id: ObjectId) -> Self {
        match id {
            ObjectId::Sha1(expected) => Self::Sha1(Sha1::new(), expected),
            ObjectId::Sha256(expected) => Self::Sha256(Sha256::new(), expected),
        }
    }

    pub fn blob(id: ObjectId, size: u64) -> Self {
        let mut check = Self::plain(id);
        check.update(format!("blob {size}\0").as_bytes());
        check
    }

    pub fn update(&mut self, bytes: &[u8]) {
        match self {
            Self::Sha1(hasher, _) => hasher.update(bytes),
            Self::Sha256(hasher, _) => hasher.update(bytes),
        }
    }

    pub fn matches_after(mut self, last_bytes: &[u8]) -> bool {
        self.update(last_bytes);
        match self {
            Self::Sha1(hasher, expected) => hasher.finalize()[..] == expected,
            Self::Sha256(hasher, expected) => hasher.finalize()[..] == expected,
        }
    }
}
