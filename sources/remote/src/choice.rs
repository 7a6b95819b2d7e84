//! Whether a project's files are read over git's protocol or through its forge's API.
//!
//! Git comes first, with a token or without: it takes a handful of requests however many files are
//! read, and no forge counts them against its API quota. The API serves only where git is refused or
//! throttled, or would have to send a whole commit because it has no filters. History always goes over git.

use std::sync::Arc;

use repo_reader_source::Fault;

use crate::forge::{self, Api, Supplement};
use crate::git::{self, ObjectCache, Refusal, ScopedCache, Server};
use crate::net::{CallLimits, Client, block_on};
use crate::{Forge, Kind, Settings};

/// One caller's way to one forge.
pub struct Access {
    pub forge: Forge,
    pub token: Option<String>,
    /// What to tell a caller whom the API refuses, and one whom git does.
    pub advice: [String; 2],
    pub settings: Arc<Settings>,
    pub limits: Arc<CallLimits>,
    pub cache: Option<Arc<dyn ObjectCache>>,
}

#[derive(Clone)]
pub enum Route {
    Git(git::Remote),
    Api(Arc<forge::Repository>),
}

pub fn choose(access: &Access, path: &str) -> Result<Route, Fault> {
    let Some(kind) = access.forge.kind else { return access.open_git(path).map(Route::Git) };
    let api = |path: &str| Api::new(access.client(false), kind, path);
    // Git knows no project by number, and takes a wiki for one. GitHub and GitLab serve it a project that has moved without saying
    // so, and a token must not read one by a name that the operator's lists no longer cover.
    let needs_true_name = !path.contains('/')
        || path.ends_with(".wiki")
        || (kind != Kind::Gitea && access.token.is_some() && access.settings.has_project_lists());
    let path = if needs_true_name { block_on(api(path).about())?.full_name } else { path.to_owned() };

    let cache = access.cache_for(&path);
    if !cache.was_refused_lately() {
        match Server::connect(access.client(true), &path) {
            Ok(server) if server.has_filters() => {
                let supplement = Supplement::new(api(&server.path));
                return Ok(Route::Git(access.remote(server, Some(supplement))));
            }
            // The API too would hide the project from a caller who has no token.
            Err(Refusal::NeedsToken) => return Err(access.client(false).no_project(&path)),
            Err(Refusal::Unreachable(fault)) if access.forge.api.origin == access.forge.web.origin => {
                return Err(fault);
            }
            // A firewall may let through only the host of the API.
            Err(Refusal::Denied(_) | Refusal::Unreachable(_)) => cache.note_refusal(),
            Ok(_) | Err(Refusal::NotFound | Refusal::Failed(_)) => {}
        }
    }
    access.open_api(kind, &path)
}

/// The route to take after a step on `route` has failed, if there is a better one.
pub fn choose_again(access: &Access, route: &Route) -> Option<Result<Route, Fault>> {
    let (Route::Git(git), Some(kind)) = (route, access.forge.kind) else { return None };
    git.was_refused().then(|| {
        access.cache_for(git.path()).note_refusal();
        access.open_api(kind, git.path())
    })
}

impl Access {
    fn open_api(&self, kind: Kind, path: &str) -> Result<Route, Fault> {
        let api = Api::new(self.client(false), kind, path);
        Ok(Route::Api(Arc::new(block_on(forge::Repository::open(api, &self.settings))?)))
    }

    /// Reads a project over git's protocol alone.
    pub fn open_git(&self, path: &str) -> Result<git::Remote, Fault> {
        match Server::connect(self.client(true), path) {
            Ok(server) => Ok(self.remote(server, None)),
            Err(Refusal::NotFound | Refusal::NeedsToken) => Err(self.client(true).no_project(path)),
            Err(Refusal::Denied(fault) | Refusal::Unreachable(fault) | Refusal::Failed(fault)) => Err(fault),
        }
    }

    fn remote(&self, server: Server, supplement: Option<Supplement>) -> git::Remote {
        let cache = self.cache_for(&server.path);
        git::Remote::new(server, cache, supplement)
    }

    /// Git and the API each have a client, since a spent quota stops only the one.
    fn client(&self, for_git: bool) -> Client {
        let advice = self.advice[usize::from(for_git)].clone();
        Client::new(self.forge.clone(), self.token.clone(), advice, self.limits.clone())
    }

    fn cache_for(&self, path: &str) -> ScopedCache {
        ScopedCache::new(self.cache.clone(), &self.forge.clone_url(path), self.token.as_deref())
    }
}
