//! The roots that a client offers, for a server that was started with no project around it.

#![expect(deprecated, reason = "MCP is phasing roots out, but today's clients rely on them")]

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use repo_reader::Service;
use rmcp::{Peer, RoleServer};
use tokio::sync::Mutex;
use url::Url;

/// How long a call waits for a client that said it has roots.
const PATIENCE: Duration = Duration::from_secs(5);

/// The service over the roots as the client last gave them. Calls wait on the lock while it is asked.
#[derive(Default)]
pub struct ClientRoots(Mutex<Option<Arc<Service>>>);

impl ClientRoots {
    /// `rootless` with the client's roots, if it has any.
    pub async fn service(&self, rootless: &Arc<Service>, client: &Peer<RoleServer>) -> Arc<Service> {
        let mut known = self.0.lock().await;
        if known.is_none() && client.peer_info().is_some_and(|info| info.capabilities.roots.is_some()) {
            match tokio::time::timeout(PATIENCE, client.list_roots()).await {
                Ok(Ok(answer)) => {
                    let path =
                        |uri: &str| Url::parse(uri).ok().filter(|url| url.scheme() == "file")?.to_file_path().ok();
                    let offered: Vec<PathBuf> = answer.roots.iter().filter_map(|root| path(&root.uri)).collect();
                    let roots = rootless.roots().offered(&offered);
                    tracing::info!(
                        offered = answer.roots.len(),
                        served = roots.paths().count(),
                        "took the client's roots"
                    );
                    *known = Some(Arc::new(rootless.with_roots(roots)));
                }
                // The next call asks again.
                _ => tracing::warn!("the client did not give its roots"),
            }
        }
        known.as_ref().unwrap_or(rootless).clone()
    }

    /// The next call asks the client again.
    pub async fn forget(&self) {
        *self.0.lock().await = None;
    }
}
