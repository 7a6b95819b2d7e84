//! The call under way: its source and its clock.

use std::cell::RefCell;
use std::time::Duration;

use repo_reader_source::{Fault, FaultKind, Source};
use wasip2::clocks::monotonic_clock;

use crate::bindings::exports::repo_reader::reader::setup::Credentials;
use crate::sources;

const TIME_LIMIT_VARIABLE: &str = "REPO_READER_LIMIT_SECONDS";
const DEFAULT_TIME_LIMIT: Duration = Duration::from_secs(30);

thread_local! {
    static CURRENT: RefCell<Option<(Box<dyn Source>, Clock)>> = const { RefCell::new(None) };
}

/// The time that one call has.
#[derive(Clone, Copy)]
pub struct Clock {
    started: monotonic_clock::Instant,
    limit: Duration,
}

impl Clock {
    fn start(variables: &[(String, String)]) -> Result<Self, String> {
        let given = variables.iter().rfind(|(name, value)| name == TIME_LIMIT_VARIABLE && !value.is_empty());
        let limit = match given {
            None => DEFAULT_TIME_LIMIT,
            Some((_, seconds)) => (seconds.trim().parse().ok())
                .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok())
                .filter(|limit| !limit.is_zero())
                .ok_or_else(|| format!("{TIME_LIMIT_VARIABLE} must be a number of seconds above 0."))?,
        };
        Ok(Self { started: monotonic_clock::now(), limit })
    }

    pub fn remaining(self) -> Duration {
        self.limit.saturating_sub(Duration::from_nanos(monotonic_clock::now().saturating_sub(self.started)))
    }
}

pub fn begin(variables: &[(String, String)], credentials: Credentials) -> Result<(), String> {
    // First, so that a failure never leaves the previous caller's credentials in place.
    CURRENT.set(None);
    let clock = Clock::start(variables)?;
    CURRENT.set(Some((sources::for_call(variables, credentials, clock)?, clock)));
    Ok(())
}

pub fn with_source<T>(work: impl FnOnce(&dyn Source) -> Result<T, Fault>) -> Result<T, Fault> {
    CURRENT.with_borrow(|current| match current {
        Some((source, _)) => work(&**source),
        None => Err(Fault::new(FaultKind::Other, "The host must call setup.begin-call before each tool call.")),
    })
}

pub fn running_short() -> bool {
    clock().is_some_and(|clock| clock.remaining() < clock.limit / 3)
}

/// A component cannot interrupt itself, so the time limit is held between one read and the next.
pub fn check_time() -> Result<(), Fault> {
    match clock() {
        Some(clock) if clock.remaining().is_zero() => {
            let seconds = clock.limit.as_secs_f64();
            let message = format!(
                "The call passed its time limit of {seconds} s. Ask for less at once, or have the operator raise it."
            );
            Err(Fault::new(FaultKind::Unavailable, message))
        }
        _ => Ok(()),
    }
}

fn clock() -> Option<Clock> {
    CURRENT.with_borrow(|current| current.as_ref().map(|(_, clock)| *clock))
}
