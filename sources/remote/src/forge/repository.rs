//! One project on a forge, and what a call has learnt about it.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;

use futures_util::future::join3;
use repo_reader_source::{Fault, FaultKind};

use super::api::Api;
use super::duo;
use super::refs::{self, Refs};
use super::trees::Trees;
use crate::Settings;
use crate::net::MaxAge;

/// How many bytes of files one call fetches before the core reads them.
const PREFETCH_BYTES: usize = 12 << 20;

pub struct Repository {
    pub api: Arc<Api>,
    pub default_branch: String,
    pub exclusion_rules: Result<Vec<String>, Fault>,
    pub refs: Refs,
    pub trees: Trees,
    pub prefetch_left: AtomicUsize,
}

impl Repository {
    /// Asks at once for all that every call needs, whichever ref it reads.
    pub async fn open(asked: Api, settings: &Settings) -> Result<Self, Fault> {
        let head = refs::look_up(&asked.client, &asked.routes, refs::HEAD, MaxAge::Recent);
        let rules = duo::exclusion_rules(&asked, settings.duo_exclusions);
        let (about, head, exclusion_rules) = join3(asked.about(), head, rules).await;
        let about = about?;
        let api = Arc::new(asked.renamed(&about.full_name));
        Ok(Self {
            default_branch: about.default_branch.unwrap_or_else(|| refs::HEAD.to_owned()),
            refs: Refs::new(api.clone(), head?),
            trees: Trees::new(api.clone()),
            prefetch_left: AtomicUsize::new(PREFETCH_BYTES),
            exclusion_rules,
            api,
        })
    }
}

/// Ends a page of a listing or a search.
pub fn out_of_requests() -> Fault {
    Fault::new(FaultKind::Deferred, "This call has used its requests. Ask again to go on.")
}
