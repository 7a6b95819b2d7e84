//! One project on a forge, and what a call has learnt about it.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;

use futures_util::future::join3;
use repo_reader_source::{Fault, FaultKind};
use serde::Deserialize;

use super::api::Api;
use super::duo;
use super::refs::{self, Refs};
use super::routes::Routes;
use super::trees::Trees;
use crate::net::{Client, MaxAge};
use crate::settings::is_project_path;
use crate::{Kind, Settings};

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

#[derive(Deserialize)]
struct About {
    #[serde(alias = "path_with_namespace")]
    full_name: String,
    default_branch: Option<String>,
}

impl Repository {
    /// Asks at once for all that every call needs, whichever ref it reads.
    pub async fn open(client: Client, path: &str, settings: &Settings) -> Result<Self, Fault> {
        let kind = client.forge.kind;
        let asked = Routes::new(&client.forge, path);
        let rules = async |routes: &Routes| match kind {
            // GraphQL knows no project by number, so such a one is asked about below, by its path.
            Kind::GitLab if settings.duo_exclusions && routes.path.contains('/') => {
                duo::exclusion_rules(&client, routes).await
            }
            _ => Ok(Vec::new()),
        };
        let project = asked.project();
        let head = refs::look_up(&client, &asked, refs::HEAD, MaxAge::Recent);
        let (about, head, mut exclusion_rules) = join3(client.json::<About>(&project), head, rules(&asked)).await;

        let about = about?.ok_or_else(|| {
            let message = format!(
                "{} has no project {path}, or hides it. Check the name. {}",
                client.forge.web, client.token_advice
            );
            Fault::new(FaultKind::ProjectNotFound, message)
        })?;
        if !is_project_path(kind, &about.full_name) || !about.full_name.contains('/') {
            return Err(client.unavailable("gave this project a name that cannot be used in a request."));
        }
        let routes = Routes::new(&client.forge, &about.full_name);
        if !routes.path.eq_ignore_ascii_case(path) {
            // GraphQL knows a project only by its present path.
            exclusion_rules = rules(&routes).await;
        }
        let api = Arc::new(Api { client, routes });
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
