//! Keeps git's objects for the forge component, under keys that it makes from their ids.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use lru::LruCache;
use wasmtime::Result;
use wasmtime::component::{HasSelf, Linker};

use bindings::repo_reader::cache::objects as wit;

mod bindings {
    wasmtime::component::bindgen!({ path: "../sources/component/wit", world: "caching" });
}

/// About what an entry's key and bookkeeping take.
const ENTRY_OVERHEAD: usize = 200;

/// All clones are one cache, in memory. The least recently used object goes first.
#[derive(Clone)]
pub(super) struct ObjectCache(Arc<Mutex<State>>);

struct State {
    entries: LruCache<Vec<u8>, Vec<u8>>,
    used: usize,
    capacity: usize,
}

impl ObjectCache {
    pub fn new(capacity: u64) -> Self {
        let capacity = capacity.try_into().unwrap_or(usize::MAX);
        Self(Arc::new(Mutex::new(State { entries: LruCache::unbounded(), used: 0, capacity })))
    }

    pub fn link<T>(linker: &mut Linker<T>, cache: fn(&mut T) -> &mut Self) -> Result<()> {
        wit::add_to_linker::<_, HasSelf<_>>(linker, cache)
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl wit::Host for ObjectCache {
    fn has(&mut self, key: Vec<u8>) -> bool {
        self.lock().entries.get(&key).is_some()
    }

    fn get(&mut self, key: Vec<u8>) -> Option<Vec<u8>> {
        self.lock().entries.get(&key).cloned()
    }

    fn put(&mut self, key: Vec<u8>, value: Vec<u8>) {
        let weight = |value: &Vec<u8>| value.len() + ENTRY_OVERHEAD;
        let mut state = self.lock();
        if weight(&value) > state.capacity {
            return;
        }
        state.used += weight(&value);
        state.used -= state.entries.put(key, value).as_ref().map_or(0, weight);
        while state.used > state.capacity
            && let Some((_, oldest)) = state.entries.pop_lru()
        {
            state.used -= weight(&oldest);
        }
    }
}
