//! The process's one wasmtime engine, and the clock that interrupts its guests.

use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread::{self, Thread};
use std::time::Duration;

use wasmtime::{Config, Engine};

const TICK: Duration = Duration::from_millis(20);

static RUNNING_CALLS: AtomicUsize = AtomicUsize::new(0);
static TICKER: LazyLock<Thread> = LazyLock::new(|| thread::spawn(tick).thread().clone());

/// The engine that the built-in components are compiled for. It has epoch interruption on, so a
/// store needs an epoch deadline, and it holds no compiler.
pub fn engine() -> &'static Engine {
    static ENGINE: LazyLock<Engine> = LazyLock::new(|| {
        Engine::new(Config::new().epoch_interruption(true)).expect("a fixed configuration that the tests load")
    });
    &ENGINE
}

/// Keeps the epoch ticking while it lives. An idle process never wakes.
pub(crate) struct Ticking(());

impl Ticking {
    pub(crate) fn start() -> Self {
        if RUNNING_CALLS.fetch_add(1, Ordering::SeqCst) == 0 {
            TICKER.unpark();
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
