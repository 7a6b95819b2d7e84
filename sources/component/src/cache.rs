//! The native host's cache, as the forge source's [`ObjectCache`].

use repo_reader::cache::objects;
use repo_reader_remote::ObjectCache;

wit_bindgen::generate!({ path: "wit", world: "caching" });

pub struct HostCache;

impl ObjectCache for HostCache {
    fn has(&self, key: &[u8]) -> bool {
        objects::has(key)
    }

    fn get(&self, key: &[u8]) -> Option<Vec<u8>> {
        objects::get(key)
    }

    fn put(&self, key: &[u8], value: &[u8]) {
        objects::put(key, value);
    }
}
