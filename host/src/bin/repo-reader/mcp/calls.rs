//! Runs tools for async code, a limited number at once, and logs each call.

use std::sync::Arc;
use std::time::{Duration, Instant};

use repo_reader::{Answer, Credentials, Deadline, Service};
use tokio::sync::{Semaphore, watch};

use super::subject::Subject;

/// How long after the last call must have ended a stopping server waits for slow readers.
const DELIVERY_TIME: Duration = Duration::from_secs(5);

/// No call starts while a client has this much left to read, so that answers cannot pile up.
const MAX_UNWRITTEN_BYTES: usize = 4 << 20;

pub struct Calls {
    pub service: Arc<Service>,
    permits: Arc<Semaphore>,
    /// The bytes of answers that a client on standard streams has yet to read.
    pub unwritten: watch::Sender<usize>,
}

struct CancelOnDrop(Deadline);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.cancel();
    }
}

impl Calls {
    pub fn new(service: Service, limit: usize) -> Arc<Self> {
        Arc::new(Self {
            service: Arc::new(service),
            permits: Arc::new(Semaphore::new(limit)),
            unwritten: watch::Sender::new(0),
        })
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
    pub async fn run(
        &self,
        service: Arc<Service>,
        tool: String,
        arguments: Vec<u8>,
        credentials: Credentials,
    ) -> Answer {
        let Ok(permit) = self.permits.clone().acquire_owned().await else {
            return self.service.reader().refuse("unavailable", "The server is stopping. Try again.", &arguments);
        };
        _ = self.unwritten.subscribe().wait_for(|&bytes| bytes < MAX_UNWRITTEN_BYTES).await;
        let deadline = service.reader().deadline();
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
            tracing::info!(%outcome, code = answer.code, bytes, micros, "{tool}{}", Subject(&arguments));
            (answer, permit)
        };
        let failure = |_| self.service.reader().refuse("unavailable", "The reader failed. Try again.", &[]);
        tokio::task::spawn_blocking(work).await.map_or_else(failure, |(answer, _permit)| answer)
    }
}
