//! A call's time, of which suggestions get a small share.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use repo_reader_source::Clock;

use crate::sync::lock;

/// The host's clock, less any time that is held back for the rest of the call.
pub struct CallClock {
    host: Arc<dyn Clock>,
    held_back: Mutex<Duration>,
}

impl CallClock {
    pub fn new(host: Arc<dyn Clock>) -> Self {
        Self { host, held_back: Mutex::default() }
    }

    /// Runs `work`, for which the time is up after a twentieth of the limit or a quarter of what is left.
    pub fn for_suggestions<T>(&self, work: impl FnOnce() -> T) -> T {
        let remaining = self.host.remaining();
        *lock(&self.held_back) = remaining - (self.limit() / 20).min(remaining / 4);
        let result = work();
        *lock(&self.held_back) = Duration::ZERO;
        result
    }
}

impl Clock for CallClock {
    fn limit(&self) -> Duration {
        self.host.limit()
    }

    fn remaining(&self) -> Duration {
        self.host.remaining().saturating_sub(*lock(&self.held_back))
    }
}
