//! The process's one wasmtime engine, and the clock that interrupts its guests.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{LazyLock, OnceLock};
use std::thread::{self, Thread};
use std::time::Duration;

use anyhow::{Result, anyhow};
use wasmtime::component::{Component, Linker};
use wasmtime::{Config, Engine};

use super::bindings::BrowsingCorePre;
use super::imports::{CoreState, link_browse, link_source};
use super::parser::link_syntax;

const TICK: Duration = Duration::from_millis(20);

static RUNNING_CALLS: AtomicUsize = AtomicUsize::new(0);
static TICKER: OnceLock<Thread> = OnceLock::new();

/// The engine that the built-in components are compiled for. It has epoch interruption on, so a
/// store needs an epoch deadline, and it holds no compiler.
pub fn engine() -> &'static Engine {
    static ENGINE: LazyLock<Engine> = LazyLock::new(|| {
        let mut config = Config::new();
        config.epoch_interruption(true);
        Engine::new(&config).expect("a fixed configuration that the tests load")
    });
    &ENGINE
}

/// The fastest build of the core that this CPU can run.
pub(super) fn linked_core() -> Result<&'static BrowsingCorePre<CoreState>> {
    static RECENT_CPU: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/core-recent.cwasm"));
    static ANY_CPU: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/core.cwasm"));
    static CORE: LazyLock<wasmtime::Result<BrowsingCorePre<CoreState>>> = LazyLock::new(|| {
        // SAFETY: the build script made both with this same version of wasmtime.
        let load = |code| unsafe { Component::deserialize(engine(), code) };
        let core = load(RECENT_CPU).or_else(|_| load(ANY_CPU))?;
        let mut linker = Linker::new(engine());
        link_source(&mut linker)?;
        link_browse(&mut linker)?;
        link_syntax(&mut linker)?;
        BrowsingCorePre::new(linker.instantiate_pre(&core)?)
    });
    CORE.as_ref().map_err(|error| anyhow!("the built-in component does not load: {error:#}"))
}

/// Starts loading the built-in component on another thread. A program that does this first has
/// less to wait for in [`Reader::new`](crate::Reader::new).
pub fn preload() {
    let load_and_tick = || {
        // A failure shows again where the component is used.
        if let Ok(core) = linked_core() {
            _ = core.instance_pre().component().initialize_copy_on_write_image();
        }
        tick();
    };
    TICKER.get_or_init(|| thread::spawn(load_and_tick).thread().clone());
}

/// Keeps the epoch ticking while it lives. An idle process never wakes.
pub(crate) struct Ticking(());

impl Ticking {
    pub(crate) fn start() -> Self {
        if RUNNING_CALLS.fetch_add(1, Ordering::SeqCst) == 0 {
            TICKER.get_or_init(|| thread::spawn(tick).thread().clone()).unpark();
        }
        Self(())
    }
}

impl Drop for Ticking {
    fn drop(&mut self) {
        RUNNING_CALLS.fetch_sub(1, Ordering::SeqCst);
    }
}

fn tick() {
    loop {
        thread::sleep(TICK);
        engine().increment_epoch();
        if RUNNING_CALLS.load(Ordering::SeqCst) == 0 {
            thread::park();
        }
    }
}
