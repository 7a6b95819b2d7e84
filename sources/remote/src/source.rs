//! The configured forges as a [`Source`]: which project a name means, and whose token reads it.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use repo_reader_source::{Allowance, Credentials, Fault, FaultKind, Location, Project, Source};

use crate::choice::{self, Access};
use crate::git::ObjectCache;
use crate::lock::lock;
use crate::net::CallLimits;
use crate::project::RemoteProject;
use crate::{Address, Forge, Kind, Settings, locate};

/// The configured forges and git servers, for the length of one call.
pub struct Forges {
    settings: Arc<Settings>,
    credentials: Credentials,
    limits: Arc<CallLimits>,
    cache: Option<Arc<dyn ObjectCache>>,
    /// By the names asked for. A pasted URL opens its project before the core does.
    opened: Mutex<Vec<(Address, RemoteProject)>>,
}

impl Forges {
    /// Starts a call that has `time` to run. Nothing is sent until a project is opened.
    pub fn for_call(settings: Arc<Settings>, credentials: Credentials, time: Duration) -> Self {
        let limits = Arc::new(CallLimits::starting_now(time, settings.request_limit));
        Self { settings, credentials, limits, cache: None, opened: Mutex::default() }
    }

    /// Keeps git's objects there for later calls.
    pub fn with_cache(self, cache: Arc<dyn ObjectCache>) -> Self {
        Self { cache: Some(cache), ..self }
    }

    fn project(&self, name: Option<&str>) -> Result<RemoteProject, Fault> {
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
        let asked = forge.clone_url(path);
        if let Some((_, known)) = lock(&self.opened).iter().find(|(url, _)| *url == asked) {
            return Ok(known.clone());
        }

        let access = Access {
            forge: forge.clone(),
            token: self.token(forge, path)?,
            advice: [false, true].map(|for_git| self.token_advice(forge, for_git)),
            settings: self.settings.clone(),
            limits: self.limits.clone(),
            cache: self.cache.clone(),
        };
        let project = RemoteProject::new(choice::choose(&access, path)?, access);
        // A project that has moved, or was asked for by number, must pass under its true name too.
        if !self.settings.allows(forge, project.path()) {
            let message = "That project has moved to a name that the operator has not allowed.";
            return Err(Fault::new(FaultKind::ProjectNotFound, message));
        }
        self.token(forge, project.path())?;
        lock(&self.opened).push((asked, project.clone()));
        Ok(project)
    }

    fn token(&self, forge: &Forge, path: &str) -> Result<Option<String>, Fault> {
        let unauthorized = |message: String| Fault::new(FaultKind::Unauthorized, message);
        match &self.credentials {
            Credentials::Caller(token) => {
                forge.check_token(token).map_err(|problem| unauthorized(format!("Your forge token {problem}")))?;
                Ok(Some(token.clone()).filter(|token| !token.is_empty()))
            }
            Credentials::Anonymous if forge.token.is_some() && !self.settings.is_public(forge, path) => {
                Err(unauthorized(
                    "This project is not open to anonymous callers. Send your own forge token in X-Forge-Token or \
                     this service's access token, or have the operator list the project in REPO_READER_PUBLIC_PROJECTS."
                        .to_owned(),
                ))
            }
            Credentials::Operator | Credentials::Anonymous => Ok(forge.token.clone()),
        }
    }

    fn token_advice(&self, forge: &Forge, for_git: bool) -> String {
        let variable = forge.token_variable();
        let right = match forge.kind {
            Some(Kind::GitLab) if for_git => "the read_repository scope",
            Some(Kind::GitLab) => "the read_api scope",
            Some(Kind::GitHub) => "read access to contents",
            Some(Kind::Gitea) => "the read:repository scope",
            None => "the right to clone",
        };
        let rest = match forge.kind {
            Some(_) => "",
            None => " Some hosts need GIT_USERNAME too. Both go only to the first address of --git.",
        };
        match (&self.credentials, &forge.token) {
            (Credentials::Caller(_), _) => format!("Check that your token is valid for this project and has {right}."),
            (Credentials::Anonymous, None) => {
                format!("For a private project, send a token with {right} in X-Forge-Token.")
            }
            (_, None) => format!("For a private project, set {variable} to a token with {right}.{rest}"),
            (_, Some(_)) => format!("Check that {variable} is valid for this project and has {right}.{rest}"),
        }
    }
}

impl Source for Forges {
    fn open_project(&self, name: Option<&str>) -> Result<Box<dyn Project>, Fault> {
        Ok(Box::new(self.project(name)?))
    }

    fn has_history(&self) -> bool {
        !self.settings.forges().is_empty()
    }

    /// Git's objects are fetched deep inside an algorithm, which can pause only between its own steps.
    fn time_left(&self) -> Allowance {
        let uses_git = || lock(&self.opened).iter().any(|(_, project)| project.uses_git());
        match self.limits.has_timed_out() {
            true => Allowance::Spent,
            false if !self.limits.has_spare_requests() && uses_git() => Allowance::Short,
            false => Allowance::Plenty,
        }
    }

    fn locate(&self, url: &str) -> Result<Location, Fault> {
        locate::locate(url, &self.settings, |project| self.project(Some(project)))
    }
}
