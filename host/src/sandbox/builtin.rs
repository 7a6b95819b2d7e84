//! The core that the program carries, as machine code.

use std::sync::LazyLock;

use anyhow::{Result, anyhow};
use wasmtime::component::Linker;

use super::bindings::FullCorePre;
use super::browse::link_browse;
use super::cache::link_cache;
use super::engine::engine;
use super::history::link_history;
use super::imports::{CoreState, link_source};
use super::machine_code::include_machine_code;
use super::parser::link_syntax;

/// Provides every import of `repo-reader-full.wasm`.
pub fn link_full_core(linker: &mut Linker<CoreState>) -> wasmtime::Result<()> {
    link_source(linker)?;
    link_browse(linker)?;
    link_syntax(linker)?;
    link_history(linker)?;
    link_cache(linker, |state| &state.cache)
}

/// The fastest build of the core that this CPU can run.
pub(super) fn linked_core() -> Result<&'static FullCorePre<CoreState>> {
    static CORE: LazyLock<wasmtime::Result<FullCorePre<CoreState>>> = LazyLock::new(|| {
        let (recent_cpu, any_cpu) = (include_machine_code!("core-recent.cwasm"), include_machine_code!("core.cwasm"));
        let core = recent_cpu.load().or_else(|_| any_cpu.load())?;
        let mut linker = Linker::new(engine());
        link_full_core(&mut linker)?;
        FullCorePre::new(linker.instantiate_pre(&core)?)
    });
    CORE.as_ref().map_err(|error| anyhow!("the built-in component does not load: {error:#}"))
}

/// Starts loading the built-in component on another thread. A program that does this first has
/// less to wait for in [`Reader::new`](crate::Reader::new).
pub fn preload() {
    std::thread::spawn(|| {
        // A failure shows again where the component is used.
        if let Ok(core) = linked_core() {
            _ = core.instance_pre().component().initialize_copy_on_write_image();
        }
    });
}
