use std::time::Duration;

use crate::Fault;

/// How much of its time, and of anything else that can run out, a call has left. The later case has less.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Allowance {
    /// The work can go on.
    Plenty,
    /// A page should end with what it has.
    Short,
    /// The time is up.
    Spent,
}

/// The time that one call has. The host owns the clock, and a source looks at it in every long loop.
pub trait Clock: Send + Sync {
    /// The time that the call was given.
    fn limit(&self) -> Duration;

    /// The time left. It is zero for a call that was cancelled.
    fn remaining(&self) -> Duration;

    /// The last third of the time is short.
    fn time_left(&self) -> Allowance {
        match self.remaining() {
            Duration::ZERO => Allowance::Spent,
            remaining if remaining < self.limit() / 3 => Allowance::Short,
            _ => Allowance::Plenty,
        }
    }

    /// Whether a page should end with what it has.
    fn is_running_short(&self) -> bool {
        self.time_left() != Allowance::Plenty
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
