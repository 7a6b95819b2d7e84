//! Cancelling by notification over HTTP, as clients do that open with `initialize`.
//!
//! Request ids repeat between clients, so each is given a session id to tell its own apart. Nothing
//! is kept for a session but its calls in flight.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use repo_reader_protocol::mcp::Frame;
use rmcp::model::{CancelledNotification, RequestId};
use tokio_util::sync::CancellationToken;

pub const SESSION_HEADER: &str = "mcp-session-id";

type Key = (String, RequestId);

#[derive(Default)]
pub struct Cancellations {
    in_flight: Mutex<HashMap<Key, CancellationToken>>,
    secret: RandomState,
    sessions_opened: AtomicU64,
}

struct Registered<'a>(&'a Cancellations, Key);

impl Drop for Registered<'_> {
    fn drop(&mut self) {
        self.0.in_flight().remove(&self.1);
    }
}

impl Cancellations {
    /// An id that another client cannot guess.
    pub fn open_session(&self) -> String {
        let number = self.sessions_opened.fetch_add(1, Ordering::Relaxed);
        format!("{:016x}{:016x}", self.secret.hash_one((number, 0)), self.secret.hash_one((number, 1)))
    }

    /// Ends the call that this frame cancels, if it cancels one.
    pub fn notice(&self, session: &str, frame: &Frame) {
        if frame.method == "notifications/cancelled"
            && let Ok(notification) = serde_json::from_str::<CancelledNotification>(frame.text())
            && let Some(id) = notification.params.request_id
            && let Some(call) = self.in_flight().get(&(session.to_owned(), id))
        {
            call.cancel();
        }
    }

    /// Gives none if the request was cancelled.
    pub async fn run<T>(&self, session: Option<&str>, frame: &Frame<'_>, work: impl Future<Output = T>) -> Option<T> {
        let id = frame.id.and_then(|id| serde_json::from_str(id.get()).ok());
        let Some(key) = session.map(str::to_owned).zip(id) else { return Some(work.await) };
        let token = CancellationToken::new();
        self.in_flight().insert(key.clone(), token.clone());
        let _registered = Registered(self, key);
        token.run_until_cancelled(work).await
    }

    fn in_flight(&self) -> MutexGuard<'_, HashMap<Key, CancellationToken>> {
        self.in_flight.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
