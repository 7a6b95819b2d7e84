//! The process's one wasmtime engine, and the clock that interrupts its guests.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{LazyLock, OnceLock};
use std::thread::{self, Thread};
use std::time::Duration;

use anyhow::{Context, Result};
use wasmtime::component::Component;
use wasmtime::{Config, Engine};

const TICK: Duration = Duration::from_millis(20);

static RUNNING_CALLS: AtomicUsize = AtomicUsize::new(0);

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

/// Loads the fastest build of the core that this CPU can run.
pub(crate) fn load_core() -> Result<Component> {
    static RECENT_CPU: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/core-recent.cwasm"));
    static ANY_CPU: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/core.cwasm"));
    // SAFETY: the build script made both with this same version of wasmtime.
    unsafe { Component::deserialize(engine(), RECENT_CPU).or_else(|_| Component::deserialize(engine(), ANY_CPU)) }
        .map_err(anyhow::Error::from)
        .context("loading the built-in component")
}

/// Keeps the epoch ticking while it lives. An idle process never wakes.
pub(crate) struct Ticking(());

impl Ticking {
    pub(crate) fn start() -> Self {
        static TICKER: OnceLock<Thread> = OnceLock::new();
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
