use std::hash::RandomState;
use std::num::NonZeroUsize;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use clru::{CLruCache, CLruCacheConfig, WeightScale};

/// About what an entry's bookkeeping takes.
const ENTRY_OVERHEAD: usize = 150;

type Entries = CLruCache<Vec<u8>, Vec<u8>, RandomState, Bytes>;

/// The `cache` WIT interface, in memory. All clones are one cache. The value that was used longest ago goes first.
#[derive(Clone)]
pub struct Cache(Arc<Mutex<Entries>>);

struct Bytes;

impl WeightScale<Vec<u8>, Vec<u8>> for Bytes {
    fn weight(&self, key: &Vec<u8>, value: &Vec<u8>) -> usize {
        key.len() + value.len() + ENTRY_OVERHEAD
    }
}

impl Cache {
    /// A cache of about this many bytes.
    pub fn new(capacity: usize) -> Self {
        let config = CLruCacheConfig::new(NonZeroUsize::new(capacity).unwrap_or(NonZeroUsize::MIN));
        Self(Arc::new(Mutex::new(CLruCache::with_config(config.with_scale(Bytes)))))
    }

    /// Whether [`get`](Self::get) would find the key now.
    pub fn has(&self, key: &[u8]) -> bool {
        self.lock().get(key).is_some()
    }

    /// The value that was put there, unless it has been dropped.
    pub fn get(&self, key: &[u8]) -> Option<Vec<u8>> {
        self.lock().get(key).cloned()
    }

    /// Offers a value. One that is larger than the whole cache is not kept.
    pub fn put(&self, key: Vec<u8>, value: Vec<u8>) {
        _ = self.lock().put_with_weight(key, value);
    }

    fn lock(&self) -> MutexGuard<'_, Entries> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
