use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::time::{Duration, Instant};

use repo_reader_source::Clock;

/// When one call must end. Clones share the cancellation, so another thread can end it early.
#[derive(Clone, Debug)]
pub struct Deadline {
    started: Instant,
    limit: Duration,
    cancelled: Arc<AtomicBool>,
    /// Time that does not count, since the call spent it waiting for its turn.
    paused_micros: Arc<AtomicU64>,
    is_cpu_bound: Arc<AtomicBool>,
}

impl Deadline {
    /// A deadline `limit` from now.
    pub fn after(limit: Duration) -> Self {
        let (cancelled, paused_micros, is_cpu_bound) = Default::default();
        Self { started: Instant::now(), limit, cancelled, paused_micros, is_cpu_bound }
    }

    /// Ends the call as soon as it next looks.
    pub fn cancel(&self) {
        self.cancelled.store(true, Ordering::Relaxed);
    }

    /// Whether [`cancel`](Self::cancel) was called.
    pub fn is_cancelled(&self) -> bool {
        self.cancelled.load(Ordering::Relaxed)
    }

    /// The time that the call was given.
    pub fn limit(&self) -> Duration {
        self.limit
    }

    /// The time left; none once cancelled.
    pub fn remaining(&self) -> Duration {
        let paused = Duration::from_micros(self.paused_micros.load(Ordering::Relaxed));
        let spent = self.started.elapsed().saturating_sub(paused);
        if self.is_cancelled() { Duration::ZERO } else { self.limit.saturating_sub(spent) }
    }

    /// Whether the call takes turns at the processors. One that waits for a network must not, as it would
    /// hold a processor that it does not use.
    pub(crate) fn is_cpu_bound(&self) -> bool {
        self.is_cpu_bound.load(Ordering::Relaxed)
    }

    pub(crate) fn set_cpu_bound(&self, is_cpu_bound: bool) {
        self.is_cpu_bound.store(is_cpu_bound, Ordering::Relaxed);
    }

    /// Runs `wait` off the clock.
    pub(crate) fn paused<T>(&self, wait: impl FnOnce() -> T) -> T {
        let started = Instant::now();
        let result = wait();
        self.paused_micros.fetch_add(started.elapsed().as_micros() as u64, Ordering::Relaxed);
        result
    }
}

impl Clock for Deadline {
    fn limit(&self) -> Duration {
        self.limit
    }

    fn remaining(&self) -> Duration {
        self.remaining()
    }
}
