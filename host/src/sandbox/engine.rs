//! The process's one wasmtime engine, and the clock that interrupts its guests.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{LazyLock, OnceLock};
use std::thread::{self, Thread};
use std::time::Duration;

use wasmtime::{Config, Engine};

use super::machine_code::allow_running_in_place;

const TICK: Duration = Duration::from_millis(20);

static RUNNING_CALLS: AtomicUsize = AtomicUsize::new(0);
static TICKER: OnceLock<Thread> = OnceLock::new();

/// The engine that the built-in components are compiled for. It has epoch interruption on, so a
/// store needs an epoch deadline, and it holds no compiler.
pub fn engine() -> &'static Engine {
    static ENGINE: LazyLock<Engine> = LazyLock::new(|| {
        let mut config = Config::new();
        config.epoch_interruption(true);
        allow_running_in_place(&mut config);
        Engine::new(&config).expect("a fixed configuration that the tests load")
    });
    &ENGINE
}

/// The thread that ticks. If this call starts it, it does `first_job` before anything else.
pub(super) fn start_ticker_after(first_job: fn()) -> &'static Thread {
    let run = move || {
        first_job();
        tick();
    };
    TICKER.get_or_init(|| thread::spawn(run).thread().clone())
}

/// Keeps the epoch ticking while it lives. An idle process never wakes.
pub(crate) struct Ticking(());

impl Ticking {
    pub(crate) fn start() -> Self {
        if RUNNING_CALLS.fetch_add(1, Ordering::SeqCst) == 0 {
            start_ticker_after(|| ()).unpark();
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
