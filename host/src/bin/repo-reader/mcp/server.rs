//! What both transports share: it runs the tools that a request asks for, and logs each call.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use repo_reader::{Answer, Deadline, Service};
use repo_reader_protocol::{Call, Head, Notice, Plan, Response, Router};
use tokio::sync::{Semaphore, broadcast};

use super::subject::Subject;

/// How long a stopping server waits for slow readers, after its last call must have ended.
const DELIVERY_TIME: Duration = Duration::from_secs(5);

/// A call that waits for its turn while more cancellations than this go by misses its own, and is answered.
const KEPT_CANCELLATIONS: usize = 1024;

/// A session and a request's id. Ids repeat between clients, so the id alone would not do.
type RequestKey = (String, String);

pub struct Server {
    router: Router,
    /// Takes over once a client offers roots. Only a server that may ask for them has it.
    router_for_client_roots: Option<Router>,
    has_client_roots: AtomicBool,
    pub service: Arc<Service>,
    /// One for each request that is under way.
    pub permits: Semaphore,
    cancellations: broadcast::Sender<RequestKey>,
}

/// A request that has been read and not yet answered.
pub struct Request {
    head: Option<Head>,
    body: Vec<u8>,
    /// Without one, its calls cannot be cancelled by notification.
    session: Option<String>,
    /// Each call has the cancellations that came after it.
    pub calls: Vec<(Call, broadcast::Receiver<RequestKey>)>,
    pub notices: Vec<Notice>,
}

struct CancelOnDrop(Deadline);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.cancel();
    }
}

impl Server {
    pub fn new(
        (router, router_for_client_roots): (Router, Option<Router>),
        service: Service,
        call_limit: usize,
    ) -> Arc<Self> {
        let (permits, cancellations) = (Semaphore::new(call_limit), broadcast::Sender::new(KEPT_CANCELLATIONS));
        let (service, has_client_roots) = (Arc::new(service), AtomicBool::new(false));
        Arc::new(Self { router, router_for_client_roots, has_client_roots, service, permits, cancellations })
    }

    /// Whether the projects are the roots that the client offers.
    pub fn follows_client(&self) -> bool {
        self.router_for_client_roots.is_some() && self.has_client_roots.load(Ordering::Relaxed)
    }

    pub fn router(&self) -> &Router {
        self.router_for_client_roots.as_ref().filter(|_| self.follows_client()).unwrap_or(&self.router)
    }

    /// The longest that a stopping server has reason to wait.
    pub fn grace(&self) -> Duration {
        self.service.reader().options().time_limit.saturating_add(DELIVERY_TIME)
    }

    /// Takes in a request, and ends at once any call that it cancels.
    pub fn read(&self, session: Option<String>, head: Option<Head>, body: Vec<u8>) -> Request {
        let Plan { calls, notices } = self.router().plan(head.as_ref(), &body);
        let calls = calls.into_iter().map(|call| (call, self.cancellations.subscribe())).collect();
        for notice in &notices {
            match (notice, &session) {
                (Notice::Cancelled(id), Some(session)) => _ = self.cancellations.send((session.clone(), id.clone())),
                (Notice::Initialized(true), _) => self.has_client_roots.store(true, Ordering::Relaxed),
                _ => {}
            }
        }
        Request { head, body, session, calls, notices }
    }

    /// Runs the request's calls in turn. With no `service` they are refused, as the server is stopping.
    /// Dropping the future cancels the call that is running.
    pub async fn answer(&self, request: Request, service: Option<&Arc<Service>>) -> Response {
        let mut answers = Vec::new();
        for (call, mut cancellations) in request.calls {
            let key = request.session.clone().zip(call.id.clone());
            let cancelled =
                async { while !cancellations.recv().await.is_ok_and(|cancelled| Some(&cancelled) == key.as_ref()) {} };
            answers.push(tokio::select! {
                biased;
                () = cancelled => None,
                answer = self.run(service, call) => Some(answer),
            });
        }
        self.router().respond(request.head.as_ref(), &request.body, answers)
    }

    async fn run(&self, service: Option<&Arc<Service>>, Call { tool, arguments, credentials, .. }: Call) -> Answer {
        let reader = self.service.reader();
        let Some(service) = service.cloned() else {
            return reader.refuse("unavailable", "The server is stopping. Try again.", &arguments);
        };
        let deadline = reader.deadline();
        let _cancel = CancelOnDrop(deadline.clone());
        let work = move || {
            let started = Instant::now();
            let answer = service.call(&tool, &arguments, &credentials, &deadline);
            let outcome = format!("{:?}", answer.outcome).to_lowercase();
            let outcome = if deadline.is_cancelled() { "cancelled" } else { &outcome };
            let (bytes, micros) = (answer.text.len(), started.elapsed().as_micros());
            // The router lets only the catalog's names through, so `tool` is safe to log.
            tracing::info!(%outcome, code = answer.code, bytes, micros, "{tool}{}", Subject(&arguments));
            answer
        };
        let failure = |_| reader.refuse("unavailable", "The reader failed. Try again.", &[]);
        tokio::task::spawn_blocking(work).await.unwrap_or_else(failure)
    }
}
