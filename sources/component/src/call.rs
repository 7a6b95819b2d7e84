//! The call under way: its source and its clock.

use std::cell::RefCell;
use std::time::Duration;

use repo_reader_settings::{LIMIT_SECONDS, Values};
use repo_reader_source::{Credentials, Fault, FaultKind, Source};
use wasip2::clocks::monotonic_clock;

use crate::sources;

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
    pub fn remaining(self) -> Duration {
        self.limit.saturating_sub(Duration::from_nanos(monotonic_clock::now().saturating_sub(self.started)))
    }
}

pub fn begin(variables: &[(String, String)], credentials: Credentials) -> Result<(), String> {
    // First, so that a failure never leaves the previous caller's credentials in place.
    CURRENT.set(None);
    let values = Values::from_variables(variables);
    let clock = Clock { started: monotonic_clock::now(), limit: values.seconds(&LIMIT_SECONDS)? };
    CURRENT.set(Some((sources::for_call(&values, credentials, clock)?, clock)));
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
