//! Runs tools, and logs each call.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::{Duration, Instant};

use repo_reader::{Credentials, Deadline, Outcome, Service};
use repo_reader_protocol as routes;
use tokio::sync::Semaphore;

use super::subject::Subject;

/// How long after the last call must have ended a stopping server waits for slow readers.
const DELIVERY_TIME: Duration = Duration::from_secs(5);

/// For async code: limited in number, and cancelled when dropped.
pub struct Calls {
    service: Arc<Service>,
    slots: Arc<Semaphore>,
}

struct CancelOnDrop(Deadline);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.cancel();
    }
}

impl Calls {
    pub fn new(service: Arc<Service>, limit: usize) -> Self {
        Self { service, slots: Arc::new(Semaphore::new(limit)) }
    }

    /// The longest that a stopping server has reason to wait.
    pub fn grace(&self) -> Duration {
        self.service.reader().options().time_limit.saturating_add(DELIVERY_TIME)
    }

    pub async fn run(&self, tool: String, arguments: Vec<u8>, credentials: Credentials) -> routes::Answer {
        let slot = self.slots.clone().acquire_owned().await;
        let (service, deadline) = (self.service.clone(), self.service.reader().deadline());
        let _cancel = CancelOnDrop(deadline.clone());
        let work = move || {
            let _slot = slot;
            run(&service, &tool, &arguments, &credentials, &deadline, |answer| answer)
        };
        tokio::task::spawn_blocking(work).await.unwrap_or_else(|_| for_routes(failure(&self.service)))
    }
}

/// The answer goes to `deliver` before the call is logged, so that the caller does not wait for
/// that. `tool` must be in the catalog, since it is logged as it is.
pub fn run<T>(
    service: &Service,
    tool: &str,
    arguments: &[u8],
    credentials: &Credentials,
    deadline: &Deadline,
    deliver: impl FnOnce(routes::Answer) -> T,
) -> T {
    let started = Instant::now();
    let answer = catch_unwind(AssertUnwindSafe(|| service.call(tool, arguments, credentials, deadline)));
    let answer = answer.unwrap_or_else(|_| failure(service));
    let outcome = if deadline.is_cancelled() { "cancelled" } else { word(answer.outcome) };
    let (code, bytes, micros) = (answer.code.clone(), answer.text.len(), started.elapsed().as_micros());
    let delivered = deliver(for_routes(answer));
    tracing::info!(%outcome, code, bytes, micros, "{tool}{}", Subject(arguments));
    delivered
}

fn failure(service: &Service) -> repo_reader::Answer {
    service.reader().refuse("unavailable", "The reader failed. Try again.", &[])
}

fn word(outcome: Outcome) -> &'static str {
    match outcome {
        Outcome::Served => "served",
        Outcome::Partial => "partial",
        Outcome::Failed => "failed",
        Outcome::Refused => "refused",
    }
}

pub fn for_routes(answer: repo_reader::Answer) -> routes::Answer {
    routes::Answer { text: answer.text, media_type: answer.media_type, outcome: answer.outcome, code: answer.code }
}
