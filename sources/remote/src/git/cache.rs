//! What a host keeps of a repository from call to call.

use std::sync::Arc;

use gix_hash::{ObjectId, oid};
use gix_object::Kind;
use sha2::{Digest, Sha256};
use wasip2::clocks::wall_clock;

use crate::Address;

const KINDS: [Kind; 4] = [Kind::Commit, Kind::Tree, Kind::Blob, Kind::Tag];

/// Only some of a server's commits are ever seen, and a shorter id would too often match the wrong one.
pub const MIN_SHORT_ID_DIGITS: usize = 7;

/// A refusal is remembered until the next multiple of this.
const REFUSAL_SECONDS: u64 = 600;

/// Values that a host may keep for later calls, and may lose at any time.
pub trait ObjectCache: Send + Sync {
    /// Whether [`get`](Self::get) would find the key now.
    fn has(&self, key: &[u8]) -> bool;

    /// The value that was put there.
    fn get(&self, key: &[u8]) -> Option<Vec<u8>>;

    /// Offers a value to keep.
    fn put(&self, key: &[u8], value: &[u8]);
}

/// The part of the cache that one token has filled from one repository. Knowing an object's id is no
/// right to read it, so no other caller and no other repository shares it.
pub struct ScopedCache {
    cache: Option<Arc<dyn ObjectCache>>,
    scope: [u8; 32],
}

impl ScopedCache {
    pub fn new(cache: Option<Arc<dyn ObjectCache>>, url: &Address, token: Option<&str>) -> Self {
        Self { cache, scope: Sha256::digest(format!("{url}\n{}", token.unwrap_or_default())).into() }
    }

    pub fn has(&self, id: ObjectId) -> bool {
        self.cache.as_ref().is_some_and(|cache| cache.has(&self.key(id.as_bytes())))
    }

    pub fn get(&self, id: ObjectId) -> Option<(Kind, Vec<u8>)> {
        let mut bytes = self.cache.as_ref()?.get(&self.key(id.as_bytes()))?;
        Some((*KINDS.get(usize::from(bytes.pop()?))?, bytes))
    }

    /// `id` has been computed from these bytes.
    pub fn put(&self, id: ObjectId, kind: Kind, mut bytes: Vec<u8>) {
        if let Some(cache) = &self.cache {
            bytes.reserve_exact(1);
            bytes.extend(KINDS.iter().position(|other| *other == kind).map(|code| code as u8));
            cache.put(&self.key(id.as_bytes()), &bytes);
            if let Some(alike) = (kind == Kind::Commit).then(|| self.commits_like(&id)).filter(|it| !it.contains(&id)) {
                let ids: Vec<_> = alike.iter().chain([&id]).map(ObjectId::to_string).collect();
                cache.put(&self.short_id_key(&id), ids.join(" ").as_bytes());
            }
        }
    }

    /// The commits that have been put here, and whose ids start with the same [`MIN_SHORT_ID_DIGITS`].
    pub fn commits_like(&self, id: &oid) -> Vec<ObjectId> {
        let ids = self.cache.as_ref().and_then(|cache| cache.get(&self.short_id_key(id))).unwrap_or_default();
        ids.split(|byte| *byte == b' ').flat_map(ObjectId::from_hex).collect()
    }

    fn short_id_key(&self, id: &oid) -> Vec<u8> {
        self.key(id.to_hex_with_len(MIN_SHORT_ID_DIGITS).to_string().as_bytes())
    }

    /// Saves later calls from knocking again, which a server may count as failed sign-ins.
    pub fn note_refusal(&self) {
        self.cache.iter().for_each(|cache| cache.put(&self.refusal_key(), &[]));
    }

    pub fn was_refused_lately(&self) -> bool {
        self.cache.as_ref().is_some_and(|cache| cache.has(&self.refusal_key()))
    }

    fn refusal_key(&self) -> Vec<u8> {
        self.key(&(wall_clock::now().seconds / REFUSAL_SECONDS).to_be_bytes())
    }

    fn key(&self, name: &[u8]) -> Vec<u8> {
        [&self.scope, name].concat()
    }
}
