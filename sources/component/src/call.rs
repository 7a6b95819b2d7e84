//! The call under way: its source and its clock.

use std::cell::RefCell;
use std::sync::Arc;
use std::time::Duration;

use repo_reader_settings::{LIMIT_SECONDS, Values};
use repo_reader_source::{Allowance, Clock, Credentials, Fault, FaultKind, Source};
use wasip2::clocks::monotonic_clock;

use crate::bindings::exports::repo_reader::reader::setup::Root;
use crate::sources;

struct Call {
    source: Box<dyn Source>,
    clock: Arc<dyn Clock>,
}

thread_local! {
    static CURRENT: RefCell<Option<Call>> = const { RefCell::new(None) };
}

struct WasiClock {
    started: monotonic_clock::Instant,
    limit: Duration,
}

impl Clock for WasiClock {
    fn limit(&self) -> Duration {
        self.limit
    }

    fn remaining(&self) -> Duration {
        self.limit.saturating_sub(Duration::from_nanos(monotonic_clock::now().saturating_sub(self.started)))
    }
}

pub fn begin(variables: &[(String, String)], credentials: Credentials, roots: Vec<Root>) -> Result<(), String> {
    // First, so that a failure never leaves the previous caller's credentials in place.
    CURRENT.set(None);
    let values = Values::from_variables(variables);
    let clock = Arc::new(WasiClock { started: monotonic_clock::now(), limit: values.seconds(&LIMIT_SECONDS)? });
    let source = sources::for_call(sources::local(variables, roots)?, &values, credentials, &*clock)?;
    CURRENT.set(Some(Call { source, clock }));
    Ok(())
}

pub fn with_source<T>(work: impl FnOnce(&dyn Source, &Arc<dyn Clock>) -> Result<T, Fault>) -> Result<T, Fault> {
    CURRENT.with_borrow(|current| match current {
        Some(Call { source, clock }) => work(&**source, clock),
        None => Err(Fault::new(FaultKind::Other, "The host must call setup.begin-call before each tool call.")),
    })
}

pub fn time_left() -> Allowance {
    with_source(|source, clock| Ok(clock.time_left().max(source.time_left()))).unwrap_or(Allowance::Plenty)
}

/// A component cannot interrupt itself, so the time limit is held at each read and each step of a walk.
pub fn check_time() -> Result<(), Fault> {
    with_source(|_, clock| clock.check())
}
