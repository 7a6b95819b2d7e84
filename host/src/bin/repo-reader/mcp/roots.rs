//! The roots that a client offers, for a server that was started outside any repository.

use std::sync::Arc;
use std::time::Duration;

use repo_reader::Service;
use repo_reader_protocol::Notice;
use tokio::sync::watch;
use url::Url;

use super::streams::Output;

/// How long a call waits for a client that said it has roots.
const PATIENCE: Duration = Duration::from_secs(5);

pub struct ClientRoots {
    /// The projects to serve if the client names none that may be served.
    fallback: Arc<Service>,
    state: watch::Sender<State>,
}

#[derive(Default)]
struct State {
    /// How often the roots have become unknown. It is also the id of the request for them, so that
    /// an answer from before a change is not taken.
    version: u64,
    is_asked: bool,
    /// None while the roots are unknown.
    service: Option<Arc<Service>>,
}

impl ClientRoots {
    pub fn new(fallback: Arc<Service>) -> Self {
        let state = watch::Sender::new(State { service: Some(fallback.clone()), ..State::default() });
        Self { fallback, state }
    }

    pub fn hear(&self, notice: &Notice) {
        let version = self.state.borrow().version;
        match notice {
            Notice::Initialized(true) | Notice::RootsChanged => {
                self.state.send_replace(State { version: version + 1, ..State::default() });
            }
            Notice::Roots((id, uris)) if *id == version.to_string() => {
                let path =
                    |uri: &String| Url::parse(uri).ok().filter(|url| url.scheme() == "file")?.to_file_path().ok();
                let roots = self.fallback.roots().offered(&uris.iter().filter_map(path).collect::<Vec<_>>());
                let served = roots.paths().count();
                tracing::info!(offered = uris.len(), served, "took the client's roots");
                let service =
                    if served > 0 { Arc::new(self.fallback.with_roots(roots)) } else { self.fallback.clone() };
                self.state.send_modify(|state| state.service = Some(service));
            }
            _ => {}
        }
    }

    /// The service for a call. If the roots are unknown, it asks the client first.
    pub async fn service(&self, output: &Output) -> Arc<Service> {
        let mut changes = self.state.subscribe();
        let learning = async {
            loop {
                if let Some(service) = changes.borrow_and_update().service.clone() {
                    return service;
                }
                if self.state.send_if_modified(|state| !std::mem::replace(&mut state.is_asked, true)) {
                    let id = self.state.borrow().version;
                    output.send(format!(r#"{{"jsonrpc":"2.0","id":{id},"method":"roots/list"}}"#)).await;
                }
                _ = changes.changed().await;
            }
        };
        tokio::time::timeout(PATIENCE, learning).await.unwrap_or_else(|_| {
            tracing::warn!("the client did not give its roots");
            self.fallback.clone()
        })
    }
}
