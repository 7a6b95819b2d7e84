//! Forges, through the forge component in a sandbox of its own.
//!
//! Nothing here starts until a call first needs a forge, so local reads pay nothing for it.

mod cache;
mod certificates;
mod guest;
mod handles;
mod history;
mod network;
mod progress;
mod spool;

use std::sync::Arc;

use anyhow::{Result, anyhow};
use repo_reader_remote::{Routed, Settings};
use repo_reader_settings::{CACHE_BYTES, FORGES};
use repo_reader_source::{Cache as ObjectCache, Credentials, Source};

use crate::deadline::Deadline;
use cache::Cache;
use handles::ForgeSource;
use network::Network;
pub use progress::Progress;

/// The operator's forges, with the connections and the cache that calls share.
pub struct Forges {
    variables: Vec<(String, String)>,
    settings: Arc<Settings>,
    network: Arc<Network>,
    objects: ObjectCache,
}

/// The native host's own choices for [`Forges`].
#[derive(Clone)]
#[non_exhaustive]
pub struct ForgeOptions {
    /// The most bytes of forges' answers to keep: 512 MiB by default, of which 96 MiB in memory.
    pub cache_bytes: u64,
    /// Hears about downloads that take more than a second.
    pub on_progress: Option<fn(Progress)>,
}

impl Default for ForgeOptions {
    fn default() -> Self {
        Self { cache_bytes: CACHE_BYTES.default_number(), on_progress: None }
    }
}

impl Forges {
    /// The environment variables that [`new`](Self::new) reads.
    pub fn variable_names() -> Vec<String> {
        FORGES.iter().map(|setting| setting.variable()).collect()
    }

    /// Configures forges from environment variables by their own names, such as
    /// `REPO_READER_GITLAB_URL` and `GITLAB_TOKEN`. It sends nothing.
    pub fn new(variables: Vec<(String, String)>, options: ForgeOptions) -> Result<Self> {
        let settings = Arc::new(Settings::from_variables(&variables).map_err(|message| anyhow!(message))?);
        let object_bytes = options.cache_bytes / 8;
        let responses = Cache::new(options.cache_bytes - object_bytes);
        let network = Arc::new(Network::new(settings.clone(), responses, options.on_progress));
        Ok(Self {
            variables,
            settings,
            network,
            objects: ObjectCache::new(object_bytes.try_into().unwrap_or(usize::MAX)),
        })
    }

    /// Whether no forge is configured.
    pub fn is_empty(&self) -> bool {
        self.settings.forges().is_empty()
    }

    /// Tells a model how to name a project on a forge, and which are allowed.
    pub fn describe(&self) -> String {
        self.settings.describe_with_allowed()
    }

    /// The source for one call: `local`, and the forges beside it.
    pub fn beside(
        &self,
        local: Arc<dyn Source>,
        credentials: &Credentials,
        deadline: &Deadline,
        memory_limit: usize,
    ) -> Arc<dyn Source> {
        let call = guest::Call {
            variables: self.variables.clone(),
            credentials: credentials.clone(),
            deadline: deadline.clone(),
            memory_limit,
            network: self.network.clone(),
            objects: self.objects.clone(),
        };
        Arc::new(Routed { local, remote: Arc::new(ForgeSource::new(call)), settings: self.settings.clone() })
    }
}
