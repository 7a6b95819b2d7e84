//! The core that the program carries, as machine code.

use std::sync::LazyLock;

use anyhow::{Result, anyhow};
use wasmtime::component::Linker;

use super::bindings::FullCorePre;
use super::engine::{engine, start_ticker_after};
use super::history::link_history;
use super::imports::{CoreState, link_browse, link_source};
use super::machine_code::include_machine_code;
use super::parser::link_syntax;

/// The fastest build of the core that this CPU can run.
pub(super) fn linked_core() -> Result<&'static FullCorePre<CoreState>> {
    static CORE: LazyLock<wasmtime::Result<FullCorePre<CoreState>>> = LazyLock::new(|| {
        let (recent_cpu, any_cpu) = (include_machine_code!("core-recent.cwasm"), include_machine_code!("core.cwasm"));
        let core = recent_cpu.load().or_else(|_| any_cpu.load())?;
        let mut linker = Linker::new(engine());
        link_source(&mut linker)?;
        link_browse(&mut linker)?;
        link_syntax(&mut linker)?;
        link_history(&mut linker)?;
        FullCorePre::new(linker.instantiate_pre(&core)?)
    });
    CORE.as_ref().map_err(|error| anyhow!("the built-in component does not load: {error:#}"))
}

/// Starts loading the built-in component on another thread. A program that does this first has
/// less to wait for in [`Reader::new`](crate::Reader::new).
pub fn preload() {
    start_ticker_after(|| {
        // A failure shows again where the component is used.
        if let Ok(core) = linked_core() {
            _ = core.instance_pre().component().initialize_copy_on_write_image();
        }
    });
}
