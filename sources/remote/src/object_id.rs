//! Git object ids, and checking bytes against them.

use std::fmt;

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
        decode(hex).map(Self::Sha1).or_else(|| decode(hex).map(Self::Sha256))
    }

    pub fn is_blob_of(self, bytes: &[u8]) -> bool {
        Check::blob(self, bytes.len() as u64).passes_with(bytes)
    }
}

fn decode<const N: usize>(hex: &str) -> Option<[u8; N]> {
    if hex.len() != 2 * N {
        return None;
    }
    let digit = |digit: u8| char::from(digit).to_digit(16).map(|value| value as u8);
    let mut bytes = [0; N];
    for (byte, pair) in bytes.iter_mut().zip(hex.as_bytes().chunks(2)) {
        *byte = digit(pair[0])? << 4 | digit(pair[1])?;
    }
    Some(bytes)
}

impl fmt::Display for ObjectId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let bytes: &[u8] = match self {
            Self::Sha1(bytes) => bytes,
            Self::Sha256(bytes) => bytes,
        };
        bytes.iter().try_for_each(|byte| write!(formatter, "{byte:02x}"))
    }
}

impl<'de> Deserialize<'de> for ObjectId {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::parse(&String::deserialize(deserializer)?).ok_or_else(|| serde::de::Error::custom("not an object id"))
    }
}

/// A hash under way, and what it must come to.
#[derive(Clone)]
pub enum Check {
    Sha1(Sha1, [u8; 20]),
    Sha256(Sha256, [u8; 32]),
}

impl Check {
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

    pub fn passes_with(mut self, last_bytes: &[u8]) -> bool {
        self.update(last_bytes);
        match self {
            Self::Sha1(hasher, expected) => hasher.finalize()[..] == expected,
            Self::Sha256(hasher, expected) => hasher.finalize()[..] == expected,
        }
    }
}
