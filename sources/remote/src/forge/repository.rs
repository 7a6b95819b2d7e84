//! One project on a forge, and what a call has learnt about it.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::sync::atomic::AtomicUsize;

use repo_reader_source::{Fault, FaultKind};
use serde::Deserialize;

use super::duo;
use super::net::{Client, Keep, tasks};
use super::refs::{self, Lookup};
use super::routes::Routes;
use super::trees::Trees;
use crate::settings::is_project_path;
use crate::{Kind, Settings};

/// How many bytes of files one call fetches before the core reads them.
const PREFETCH_BYTES: usize = 12 << 20;

pub struct Repository {
    pub client: Client,
    pub routes: Routes,
    pub default_branch: String,
    pub exclusion_rules: Result<Vec<String>, Fault>,
    pub lookups: Mutex<BTreeMap<String, Lookup>>,
    pub trees: Mutex<Trees>,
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
            Kind::GitLab if settings.duo_exclusions => duo::exclusion_rules(&client, routes).await,
            _ => Ok(Vec::new()),
        };
        let ((about, head), mut exclusion_rules) = tasks::both(
            tasks::both(
                client.json::<About>(&asked.project()),
                refs::look_up(&client, &asked, refs::HEAD, Keep::Recent),
            ),
            rules(&asked),
        )
        .await;

        let about = about?.ok_or_else(|| {
            let message = format!(
                "{} has no project {path}, or hides it. Check the name. {}",
                client.forge.web,
                client.token_advice()
            );
            Fault::new(FaultKind::ProjectNotFound, message)
        })?;
        if !is_project_path(kind, &about.full_name) {
            return Err(client.unavailable("gave this project a name that cannot be used in a request."));
        }
        let routes = Routes::new(&client.forge, &about.full_name);
        if !routes.path.eq_ignore_ascii_case(path) {
            // GraphQL knows a project only by its present path.
            exclusion_rules = rules(&routes).await;
        }
        Ok(Self {
            default_branch: about.default_branch.unwrap_or_else(|| refs::HEAD.to_owned()),
            lookups: Mutex::new([(refs::HEAD.to_owned(), head?)].into()),
            trees: Mutex::default(),
            prefetch_left: AtomicUsize::new(PREFETCH_BYTES),
            exclusion_rules,
            routes,
            client,
        })
    }

    /// For what only makes an answer kinder.
    pub fn require_spare_requests(&self) -> Result<(), Fault> {
        if self.client.allowance.has_spare_requests() {
            return Ok(());
        }
        Err(Fault::unsupported("This call has no requests to spare."))
    }

    /// For an object that the forge has named and then does not have.
    pub fn vanished(&self) -> Fault {
        Fault::unreadable(format!(
            "{} lists this object but does not serve it. Try again later.",
            self.client.forge.web
        ))
    }
}

/// Ends a page of a listing or a search.
pub fn out_of_requests() -> Fault {
    Fault::new(FaultKind::Deferred, "This call has used its requests. Ask again to go on.")
}
