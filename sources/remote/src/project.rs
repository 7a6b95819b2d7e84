//! A remote project as the core sees it, whichever way it is read.

use std::sync::{Arc, Mutex, OnceLock};

use repo_reader_source::history::{History, INDEX};
use repo_reader_source::{Fault, Layout, Project, Revision, RuleSyntax, Snapshot};

use crate::choice::{self, Access, Route};
use crate::git;
use crate::lock::lock;
use crate::net::{MaxAge, block_on};
use crate::object_id::ObjectId;

#[derive(Clone)]
pub struct RemoteProject(Arc<Inner>);

struct Inner {
    path: String,
    route: Mutex<Route>,
    access: Access,
    /// Where the files come from the API, git is still asked for history.
    for_history: OnceLock<Result<git::Remote, Fault>>,
}

impl RemoteProject {
    pub fn new(route: Route, access: Access) -> Self {
        let path = match &route {
            Route::Git(git) => git.path().to_owned(),
            Route::Api(forge) => forge.api.routes.path.clone(),
        };
        Self(Arc::new(Inner { path, route: Mutex::new(route), access, for_history: OnceLock::new() }))
    }

    /// Its present path, which may not be the one that was asked for.
    pub fn path(&self) -> &str {
        &self.0.path
    }

    pub fn uses_git(&self) -> bool {
        matches!(self.route(), Route::Git(_)) || self.0.for_history.get().is_some()
    }

    /// The commit that a name without `~` or `^` stands for.
    pub fn commit_named(&self, name: &str) -> Result<Option<ObjectId>, Fault> {
        self.on_a_route(|route| match route {
            Route::Git(git) => Ok(git.commit_named(name)?.map(Into::into)),
            Route::Api(forge) => block_on(forge.refs.commit_named(name, MaxAge::Recent)),
        })
    }

    fn route(&self) -> Route {
        lock(&self.0.route).clone()
    }

    /// For the steps that can be a call's first command to git, whose refusal changes the route.
    fn on_a_route<T>(&self, step: impl Fn(&Route) -> Result<T, Fault>) -> Result<T, Fault> {
        let route = self.route();
        step(&route).or_else(|fault| {
            let other = choice::choose_again(&self.0.access, &route).ok_or(fault)??;
            *lock(&self.0.route) = other.clone();
            step(&other)
        })
    }
}

impl Project for RemoteProject {
    fn resolve(&self, revision: Revision<'_>) -> Result<Box<dyn Snapshot>, Fault> {
        self.on_a_route(|route| match (revision, route) {
            (Revision::Worktree, _) => Err(Fault::unsupported(
                "A project on a forge has no working tree. Leave ref out for its default branch.",
            )),
            (Revision::Named(INDEX), _) => Err(Fault::no_worktree()),
            (_, Route::Git(git)) => git.resolve(revision),
            (_, Route::Api(forge)) => forge.resolve(revision),
        })
    }

    /// GitLab Duo's are the only rules that any forge keeps.
    fn layout(&self) -> Result<Layout, Fault> {
        Ok(Layout { rule_syntax: RuleSyntax::Duo, ..Layout::default() })
    }

    fn file_limit(&self) -> Option<u32> {
        Some(self.0.access.settings.file_limit)
    }

    fn ref_names(&self) -> Result<Vec<String>, Fault> {
        match self.route() {
            Route::Git(git) => git.ref_names(),
            Route::Api(forge) => block_on(forge.refs.names()),
        }
    }

    fn history(&self) -> Result<Box<dyn History>, Fault> {
        let Inner { access, for_history, .. } = &*self.0;
        match self.route() {
            Route::Git(git) => Ok(git.history()),
            Route::Api(_) => Ok(for_history.get_or_init(|| access.open_git(self.path())).clone()?.history()),
        }
    }

    fn exclusion_rules(&self) -> Result<Vec<String>, Fault> {
        match self.route() {
            Route::Git(git) => git
                .supplement()
                .map_or(Ok(Vec::new()), |supplement| supplement.exclusion_rules(self.0.access.settings.duo_exclusions)),
            Route::Api(forge) => forge.exclusion_rules.clone(),
        }
    }
}
