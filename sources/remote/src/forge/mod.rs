//! A forge's REST API as a source.
//!
//! Each layer imports only those before it: `routes` and `api` make requests; `listing`, `trees`,
//! `refs` and `blob` fetch one kind of thing each; `repository` holds them for one project; `open`,
//! `probe`, `walk` and `sweep` serve the core from it; and `snapshot` puts the source traits on top.

mod api;
mod archive;
mod blob;
mod content;
mod duo;
mod lfs;
mod listing;
mod locate;
mod open;
mod probe;
mod refs;
mod repository;
mod routes;
mod snapshot;
mod sweep;
mod tree_cache;
mod trees;
mod walk;

use std::sync::{Arc, Mutex};
use std::time::Duration;

use repo_reader_source::{Credentials, Fault, FaultKind, Location, Project, Source};

use crate::lock::lock;
use crate::net::{CallLimits, Client, block_on};
use crate::{Forge, Kind, Settings};
use repository::Repository;
use snapshot::ForgeProject;

/// The configured forges, for the length of one call.
pub struct Forges {
    settings: Arc<Settings>,
    credentials: Credentials,
    limits: Arc<CallLimits>,
    /// By the names asked for. A pasted URL opens its project before the core does.
    opened: Mutex<Vec<(Kind, String, Arc<Repository>)>>,
}

impl Forges {
    /// Starts a call that has `time` to run. Nothing is sent until a project is opened.
    pub fn for_call(settings: Arc<Settings>, credentials: Credentials, time: Duration) -> Self {
        let limits = Arc::new(CallLimits::starting_now(time, settings.request_limit));
        Self { settings, credentials, limits, opened: Mutex::default() }
    }

    fn repository(&self, name: Option<&str>) -> Result<Arc<Repository>, Fault> {
        let (forge, path) = self.settings.find(name)?;
        let has_several = self.settings.forges().len() > 1;
        if matches!(self.credentials, Credentials::Caller(_))
            && has_several
            && name.is_some_and(|name| !self.settings.says_forge(name))
        {
            let message =
                format!("Say which forge your token is for, so that no other gets it. {}", self.settings.describe());
            return Err(Fault::new(FaultKind::ProjectNotFound, message));
        }
        if let Some((.., known)) =
            lock(&self.opened).iter().find(|(kind, asked, _)| *kind == forge.kind && asked == path)
        {
            return Ok(known.clone());
        }

        let token = self.token(forge, path)?;
        let client = Client::new(forge.clone(), token, self.token_advice(forge), self.limits.clone());
        let repository = Arc::new(block_on(Repository::open(client, path, &self.settings))?);
        // A project that has moved, or was asked for by number, must pass under its true name too.
        if !self.settings.allows(forge.kind, &repository.api.routes.path) {
            let message = "That project has moved to a name that the operator has not allowed.";
            return Err(Fault::new(FaultKind::ProjectNotFound, message));
        }
        self.token(forge, &repository.api.routes.path)?;
        lock(&self.opened).push((forge.kind, path.to_owned(), repository.clone()));
        Ok(repository)
    }

    fn token(&self, forge: &Forge, path: &str) -> Result<Option<String>, Fault> {
        let unauthorized = |message: String| Fault::new(FaultKind::Unauthorized, message);
        match &self.credentials {
            Credentials::Caller(token) => {
                forge.check_token(token).map_err(|problem| unauthorized(format!("Your forge token {problem}")))?;
                Ok(Some(token.clone()).filter(|token| !token.is_empty()))
            }
            Credentials::Anonymous if forge.token.is_some() && !self.settings.is_public(forge.kind, path) => {
                Err(unauthorized(
                    "This project is not open to anonymous callers. Send your own forge token in X-Forge-Token or \
                     this service's access token, or have the operator list the project in REPO_READER_PUBLIC_PROJECTS."
                        .to_owned(),
                ))
            }
            Credentials::Operator | Credentials::Anonymous => Ok(forge.token.clone()),
        }
    }

    fn token_advice(&self, forge: &Forge) -> String {
        let variable = forge.kind.token_variable();
        let right = match forge.kind {
            Kind::GitLab => "the read_api scope",
            Kind::GitHub => "read access to contents",
            Kind::Gitea => "the read:repository scope",
        };
        match (&self.credentials, &forge.token) {
            (Credentials::Caller(_), _) => format!("Check that your token is valid for this project and has {right}."),
            (Credentials::Anonymous, None) => {
                format!("For a private project, send a token with {right} in X-Forge-Token.")
            }
            (_, None) => format!("For a private project, set {variable} to a token with {right}."),
            (_, Some(_)) => format!("Check that {variable} is valid for this project and has {right}."),
        }
    }
}

impl Source for Forges {
    fn open_project(&self, name: Option<&str>) -> Result<Box<dyn Project>, Fault> {
        Ok(Box::new(ForgeProject { repository: self.repository(name)?, file_limit: self.settings.file_limit }))
    }

    fn locate(&self, url: &str) -> Result<Location, Fault> {
        locate::locate(url, &self.settings, |project| self.repository(Some(project)))
    }
}
