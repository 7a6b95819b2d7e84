//! Runs tools for async code, a limited number at once, and logs each call.

use std::sync::Arc;
use std::time::{Duration, Instant};

use repo_reader::{Answer, Credentials, Deadline, Service};
use tokio::sync::Semaphore;

use super::subject::Subject;

/// How long after the last call must have ended a stopping server waits for slow readers.
const DELIVERY_TIME: Duration = Duration::from_secs(5);

pub struct Calls {
    service: Arc<Service>,
    permits: Arc<Semaphore>,
}

struct CancelOnDrop(Deadline);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.cancel();
    }
}

impl Calls {
    pub fn new(service: Service, limit: usize) -> Arc<Self> {
        Arc::new(Self { service: Arc::new(service), permits: Arc::new(Semaphore::new(limit)) })
    }

    /// The longest that a stopping server has reason to wait.
    pub fn grace(&self) -> Duration {
        self.service.reader().options().time_limit.saturating_add(DELIVERY_TIME)
    }

    /// Refuses the calls that are waiting for their turn, and all later ones.
    pub fn stop(&self) {
        self.permits.close();
    }

    /// Dropping the future cancels the call. `tool` must be in the catalog, since it is logged as it is.
    pub async fn run(&self, tool: String, arguments: Vec<u8>, credentials: Credentials) -> Answer {
        let Ok(permit) = self.permits.clone().acquire_owned().await else {
            return self.service.reader().refuse("unavailable", "The server is stopping. Try again.", &arguments);
        };
        let (service, deadline) = (self.service.clone(), self.service.reader().deadline());
        let _cancel = CancelOnDrop(deadline.clone());
        let work = move || {
            let started = Instant::now();
            let answer = service.call(&tool, &arguments, &credentials, &deadline);
            let outcome = if deadline.is_cancelled() {
                "cancelled".into()
            } else {
                format!("{:?}", answer.outcome).to_lowercase()
            };
            let (bytes, micros) = (answer.text.len(), started.elapsed().as_micros());
            drop(permit);
            tracing::info!(%outcome, code = answer.code, bytes, micros, "{tool}{}", Subject(&arguments));
            answer
        };
        let failure = |_| self.service.reader().refuse("unavailable", "The reader failed. Try again.", &[]);
        tokio::task::spawn_blocking(work).await.unwrap_or_else(failure)
    }
}
