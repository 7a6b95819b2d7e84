//! What one call has worked out, kept for later ones by the host.
//!
//! A value may be lost at any time, and the callers of one host share the cache. So a key must hold
//! everything that its value depends on, and a value must not depend on who is asking: keep what
//! content ids and commit ids decide, and apply exclusions afterwards.

use serde::Serialize;
use serde::de::DeserializeOwned;

/// The value that was kept for this `topic` and `key`. Each topic has one type of key and one of value.
pub fn get<V: DeserializeOwned>(topic: &str, key: &impl Serialize) -> Option<V> {
    postcard::from_bytes(&store::get(&postcard::to_allocvec(&(topic, key)).ok()?)?).ok()
}

pub fn put(topic: &str, key: &impl Serialize, value: &impl Serialize) {
    if let (Ok(key), Ok(value)) = (postcard::to_allocvec(&(topic, key)), postcard::to_allocvec(value)) {
        store::put(&key, &value);
    }
}

#[cfg(all(target_arch = "wasm32", feature = "full"))]
use crate::bindings::repo_reader::reader::cache as store;

/// Compiled natively, the core is its own host, with a cache for each thread.
#[cfg(not(all(target_arch = "wasm32", feature = "full")))]
mod store {
    use repo_reader_source::Cache;

    thread_local! {
        static CACHE: Cache = Cache::new(64 << 20);
    }

    pub fn get(key: &[u8]) -> Option<Vec<u8>> {
        CACHE.with(|cache| cache.get(key))
    }

    pub fn put(key: &[u8], value: &[u8]) {
        CACHE.with(|cache| cache.put(key.to_vec(), value.to_vec()));
    }
}
