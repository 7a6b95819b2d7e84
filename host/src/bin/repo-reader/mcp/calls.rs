//! Runs tools for async code: limited in number, cancelled when dropped, and logged.

use std::sync::Arc;
use std::time::{Duration, Instant};

use repo_reader::{Credentials, Deadline, Outcome, Service};
use repo_reader_routes as routes;
use tokio::sync::Semaphore;

use super::relay::Relay;
use super::subject::Subject;

/// How long after the last call must have ended a stopping server waits for slow readers.
const DELIVERY_TIME: Duration = Duration::from_secs(5);

/// Where blocking work runs.
pub enum Threads {
    /// On the runtime's own thread, for one client that waits for each answer.
    Relay(Relay),
    /// On tokio's blocking pool, for many clients on many cores.
    Pool,
}

pub struct Calls {
    service: Arc<Service>,
    threads: Threads,
    slots: Arc<Semaphore>,
}

struct CancelOnDrop(Deadline);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.cancel();
    }
}

impl Calls {
    pub fn new(service: Service, threads: Threads, limit: usize) -> Self {
        Self { service: Arc::new(service), threads, slots: Arc::new(Semaphore::new(limit)) }
    }

    /// The longest that a stopping server has reason to wait.
    pub fn grace(&self) -> Duration {
        self.service.reader().options().time_limit.saturating_add(DELIVERY_TIME)
    }

    /// `tool` must be in the catalog, since it is logged as it is.
    pub async fn run(&self, tool: String, arguments: Vec<u8>, credentials: Credentials) -> routes::Answer {
        let slot = self.slots.clone().acquire_owned().await;
        let (service, deadline) = (self.service.clone(), self.service.reader().deadline());
        let _cancel = CancelOnDrop(deadline.clone());
        let work = move || {
            let _slot = slot;
            let started = Instant::now();
            let answer = service.call(&tool, &arguments, &credentials, &deadline);
            tracing::info!(
                outcome = %if deadline.is_cancelled() { "cancelled" } else { word(answer.outcome) },
                code = answer.code.as_deref(),
                bytes = answer.text.len(),
                micros = started.elapsed().as_micros(),
                "{tool}{}",
                Subject(&arguments),
            );
            answer
        };
        let answer = match &self.threads {
            Threads::Relay(relay) => relay.run(work).await,
            Threads::Pool => tokio::task::spawn_blocking(work).await.ok(),
        };
        let panicked = || self.service.reader().refuse("unavailable", "The reader failed. Try again.", &[]);
        for_routes(answer.unwrap_or_else(panicked))
    }
}

fn word(outcome: Outcome) -> &'static str {
    match outcome {
        Outcome::Served => "served",
        Outcome::Partial => "partial",
        Outcome::Failed => "failed",
        Outcome::Refused => "refused",
    }
}

fn for_routes(answer: repo_reader::Answer) -> routes::Answer {
    let outcome = match answer.outcome {
        Outcome::Served => routes::Outcome::Served,
        Outcome::Partial => routes::Outcome::Partial,
        Outcome::Failed => routes::Outcome::Failed,
        Outcome::Refused => routes::Outcome::Refused,
    };
    routes::Answer { text: answer.text, media_type: answer.media_type, outcome, code: answer.code }
}
