//! Serves the `cache` import, to the core and to the forge component.

use repo_reader_source::Cache;
use wasmtime::Result;
use wasmtime::component::Linker;

/// Provides the import from the cache that a store's data holds.
pub(crate) fn link_cache<T: 'static>(linker: &mut Linker<T>, cache: fn(&T) -> &Cache) -> Result<()> {
    let mut interface = linker.instance("repo-reader:reader/cache@0.1.0")?;
    interface.func_wrap("has", move |store, (key,): (Vec<u8>,)| Ok((cache(store.data()).has(&key),)))?;
    interface.func_wrap("get", move |store, (key,): (Vec<u8>,)| Ok((cache(store.data()).get(&key),)))?;
    interface.func_wrap("put", move |store, (key, value): (Vec<u8>, Vec<u8>)| {
        cache(store.data()).put(key, value);
        Ok(())
    })
}
