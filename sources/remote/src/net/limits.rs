//! The time and the requests that one call has.

use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};
use std::time::Duration;

use repo_reader_source::{Clock, Fault};

use super::executor;

/// Requests kept back for what a call must still do after its last optional one.
const RESERVED_REQUESTS: u32 = 10;

pub struct CallLimits {
    started: Duration,
    pub(super) time: Duration,
    request_limit: u32,
    pub(super) requests: AtomicU32,
    timed_out: AtomicBool,
}

impl CallLimits {
    pub fn starting_now(time: Duration, request_limit: u32) -> Self {
        Self {
            started: executor::now(),
            time,
            request_limit,
            requests: AtomicU32::new(0),
            timed_out: AtomicBool::new(false),
        }
    }

    /// When this many tenths of the time have passed.
    pub fn after_tenths(&self, tenths: u32) -> Duration {
        self.started.saturating_add(self.time / 10 * tenths)
    }

    /// The last tenth is for answering with what there is.
    pub(super) fn deadline(&self) -> Duration {
        self.after_tenths(9)
    }

    /// Gives up waiting, a little before the host's clock runs out.
    pub fn out_of_time(&self) -> Fault {
        self.timed_out.store(true, Relaxed);
        Fault::out_of_time(self.limit())
    }

    /// While the time counts as spent, the core reports `unavailable` as `limit_exceeded`.
    pub(super) fn forget_timeout(&self) {
        self.timed_out.store(false, Relaxed);
    }

    pub fn has_timed_out(&self) -> bool {
        self.timed_out.load(Relaxed)
    }

    pub(super) fn has_time_for(&self, wait: Duration) -> bool {
        executor::now() + wait + self.time / 30 < self.deadline()
    }

    pub fn has_spare_requests(&self) -> bool {
        self.requests.load(Relaxed) + RESERVED_REQUESTS < self.request_limit
    }
}

impl Clock for CallLimits {
    /// A host passes on what is left of the limit, which is a moment less than the operator set.
    fn limit(&self) -> Duration {
        Duration::try_from_secs_f64((self.time.as_secs_f64() * 10.0).ceil() / 10.0).unwrap_or(self.time)
    }

    fn remaining(&self) -> Duration {
        self.after_tenths(10).saturating_sub(executor::now())
    }
}
