//! The objects that can be had without a request: in the packs of this call, or in the host's cache.

use std::sync::Arc;

use gix_hash::{ObjectId, Prefix};
use gix_object::Kind;
use repo_reader_git::paged::Decoder;
use repo_reader_source::{Clock, Fault};

use super::cache::ScopedCache;
use super::pack::{self, End, MAX_OBJECT_BYTES, Pack, PackError};
use super::packets::Packets;

/// The packs that are kept while another comes in.
const MAX_HELD_BYTES: usize = 12 << 20;

pub struct Objects {
    /// Each with whether it added nothing but blobs. The one that was used last is last.
    packs: Vec<(Pack, bool)>,
    packs_received: u64,
    hash_kind: gix_hash::Kind,
    decoder: Decoder,
    pub cache: ScopedCache,
}

impl Objects {
    pub fn new(hash_kind: gix_hash::Kind, cache: ScopedCache, clock: Arc<dyn Clock>) -> Self {
        let decoder = Decoder::new(hash_kind, MAX_OBJECT_BYTES, clock);
        Self { packs: Vec::new(), packs_received: 0, hash_kind, decoder, cache }
    }

    pub fn has(&self, id: ObjectId) -> bool {
        self.position(id).is_some() || self.cache.has(id)
    }

    pub fn header(&self, id: ObjectId) -> Option<(Kind, u64)> {
        let in_pack = self.position(id).map(|position| self.packs[position].0.index[&id]);
        let in_cache = || self.cache.get(id).map(|(kind, bytes)| (kind, bytes.len() as u64));
        in_pack.map(|slot| (slot.kind, slot.size.into())).or_else(in_cache)
    }

    pub fn object(&mut self, id: ObjectId) -> Result<Option<(Kind, Vec<u8>)>, Fault> {
        let Some(position) = self.position(id) else { return Ok(self.cache.get(id)) };
        self.packs[position..].rotate_left(1);
        let Some((pack, _)) = self.packs.last_mut() else { return Ok(None) };
        let offset = pack.index[&id].offset;
        self.decoder.object(pack, offset.into()).map(Some).map_err(|error| error.about(id))
    }

    pub fn commits_with_prefix(&self, prefix: Prefix) -> Vec<ObjectId> {
        let held = self.packs.iter().flat_map(|(pack, _)| &pack.index);
        let commits = held.filter(|(_, slot)| slot.kind == Kind::Commit).map(|(id, _)| *id);
        commits.chain(self.cache.commits_like(prefix.as_oid())).filter(|id| prefix.cmp_oid(id).is_eq()).collect()
    }

    /// Reads the reply to a `fetch`, and says how many objects came.
    pub fn receive(&mut self, packets: Packets, stops_at_blobs: bool) -> Result<(usize, End), PackError> {
        // Blobs are mostly read once, while trees and commits are come back to.
        while self.packs.iter().map(|(pack, _)| pack.weight()).sum::<usize>() > MAX_HELD_BYTES {
            self.packs.remove(self.packs.iter().position(|(_, adds_only_blobs)| *adds_only_blobs).unwrap_or(0));
        }
        self.packs_received += 1;
        let (pack, end) = pack::receive(
            packets,
            self.packs_received,
            self.hash_kind,
            &mut self.decoder,
            &self.cache,
            stops_at_blobs,
        )?;
        let adds_only_blobs =
            pack.index.iter().all(|(id, slot)| slot.kind == Kind::Blob || self.position(*id).is_some());
        let count = pack.index.len();
        self.packs.push((pack, adds_only_blobs));
        Ok((count, end))
    }

    fn position(&self, id: ObjectId) -> Option<usize> {
        self.packs.iter().rposition(|(pack, _)| pack.index.contains_key(&id))
    }
}
