//! The `cache` interface. The native host provides it; in every other product this component does.

#[cfg(feature = "cache")]
pub mod imported {
    use repo_reader::reader::cache;

    wit_bindgen::generate!({ path: "../../wit", world: "cache-user" });

    /// Where the forge source keeps git's objects.
    pub struct HostCache;

    impl repo_reader_remote::ObjectCache for HostCache {
        fn has(&self, key: &[u8]) -> bool {
            cache::has(key)
        }

        fn get(&self, key: &[u8]) -> Option<Vec<u8>> {
            cache::get(key)
        }

        fn put(&self, key: &[u8], value: &[u8]) {
            cache::put(key, value);
        }
    }
}

#[cfg(not(feature = "cache"))]
mod exported {
    use std::sync::LazyLock;

    use repo_reader_source::Cache;

    wit_bindgen::generate!({ path: "../../wit", world: "cache-provider" });

    /// It is small, since it counts towards the memory limit and many runtimes start each call anew.
    static CACHE: LazyLock<Cache> = LazyLock::new(|| Cache::new(4 << 20));

    struct Provider;
    export!(Provider);

    impl exports::repo_reader::reader::cache::Guest for Provider {
        fn has(key: Vec<u8>) -> bool {
            CACHE.has(&key)
        }

        fn get(key: Vec<u8>) -> Option<Vec<u8>> {
            CACHE.get(&key)
        }

        fn put(key: Vec<u8>, value: Vec<u8>) {
            CACHE.put(key, value);
        }
    }
}
