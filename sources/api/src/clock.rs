use std::time::Duration;

use crate::Fault;

/// The time that one call has. The host owns the clock, and a source looks at it in every long loop.
pub trait Clock: Send + Sync {
    /// The time that the call was given.
    fn limit(&self) -> Duration;

    /// The time left. It is zero for a call that was cancelled.
    fn remaining(&self) -> Duration;

    /// Whether the last third of the time has begun, in which a page should end with what it has.
    fn is_running_short(&self) -> bool {
        self.remaining() < self.limit() / 3
    }

    /// Fails once the time is up.
    fn check(&self) -> Result<(), Fault> {
        if self.remaining().is_zero() { Err(Fault::out_of_time(self.limit())) } else { Ok(()) }
    }
}

/// The clock of a call that has no time limit.
pub struct Unlimited;

impl Clock for Unlimited {
    fn limit(&self) -> Duration {
        Duration::MAX
    }

    fn remaining(&self) -> Duration {
        Duration::MAX
    }
}
