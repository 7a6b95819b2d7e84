//! A call's time, of which suggestions get a small share.

use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use repo_reader_source::{Clock, Unlimited};

use repo_reader_fs::sync::lock;

/// The host's clock, less any time that is held back for the rest of the call.
#[derive(Default)]
pub struct CallClock {
    host: OnceLock<Arc<dyn Clock>>,
    held_back: Mutex<Duration>,
}

impl CallClock {
    pub fn new(host: Arc<dyn Clock>) -> Self {
        Self { host: host.into(), held_back: Mutex::default() }
    }

    /// Until this is called, the time has no limit.
    pub fn set(&self, host: Arc<dyn Clock>) {
        _ = self.host.set(host);
    }

    fn host(&self) -> &dyn Clock {
        self.host.get().map_or(&Unlimited, |host| &**host)
    }

    /// Runs `work`, for which the time is up after a twentieth of the limit or a quarter of what is left.
    pub fn for_suggestions<T>(&self, work: impl FnOnce() -> T) -> T {
        let remaining = self.host().remaining();
        *lock(&self.held_back) = remaining - (self.limit() / 20).min(remaining / 4);
        let result = work();
        *lock(&self.held_back) = Duration::ZERO;
        result
    }
}

impl Clock for CallClock {
    fn limit(&self) -> Duration {
        self.host().limit()
    }

    fn remaining(&self) -> Duration {
        self.host().remaining().saturating_sub(*lock(&self.held_back))
    }
}
