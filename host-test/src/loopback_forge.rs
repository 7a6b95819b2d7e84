//! Stand-ins for GitLab and GitHub, which cannot be installed. Each serves real git repositories
//! through the routes that the forge source uses, as the vendors document them, and through `git http-backend`.

mod git;
mod github;
mod gitlab;
mod project;
mod server;

use std::collections::BTreeMap;
use std::sync::{Arc, RwLock, RwLockWriteGuard};

pub use git::Git;
pub use project::Project;
pub use server::{Delivery, Reply, Request, Server};

use crate::conformance::Repositories;

/// Reads every project.
pub const TOKEN: &str = "member-token-5d1c";
/// Valid, but reads only public projects.
pub const OUTSIDER_TOKEN: &str = "outsider-token-77e0";

/// What a forge holds, and how it is set up.
#[derive(Clone)]
pub struct State {
    pub projects: BTreeMap<String, Project>,
    /// The forges refuse git unless a test says otherwise, which leaves their API to do everything.
    pub git: Git,
    /// GitLab's free edition has no Duo settings.
    pub has_duo: bool,
    /// Whether GitLab knows `pagination=none`.
    pub has_unpaged_trees: bool,
    /// GitHub truncates a recursive tree past this many entries.
    pub tree_limit: usize,
    storage_url: String,
}

pub struct LoopbackForge {
    pub server: Server,
    /// Another origin, for archives and LFS objects.
    pub storage: Server,
    state: Arc<RwLock<State>>,
    name: &'static str,
    prefix: &'static str,
}

impl LoopbackForge {
    /// A self-managed GitLab under a URL prefix.
    pub fn gitlab() -> Self {
        Self::start("GITLAB", gitlab::PREFIX, gitlab::answer)
    }

    /// A GitHub Enterprise Server.
    pub fn github() -> Self {
        Self::start("GITHUB", "", github::answer)
    }

    /// A host that has no API.
    pub fn git(git: Git) -> Self {
        Self::start("GIT", "/scm", |_, _| Reply::new(404, "text/plain", "Not Found")).serving(git)
    }

    pub fn serving(self, git: Git) -> Self {
        self.state().git = git;
        self
    }

    fn start(name: &'static str, prefix: &'static str, answer: fn(&State, &Request) -> Reply) -> Self {
        let state = State {
            projects: BTreeMap::new(),
            git: Git::Refused,
            has_duo: true,
            has_unpaged_trees: true,
            tree_limit: 100_000,
            storage_url: String::new(),
        };
        let state = Arc::new(RwLock::new(state));
        let serve = |answer: fn(&State, &Request) -> Reply| {
            let state = state.clone();
            Server::start(move |request| {
                let state = state.read().unwrap();
                git::answer(&state, prefix, request).unwrap_or_else(|| answer(&state, request))
            })
        };
        let (server, storage) = (serve(answer), serve(download));
        state.write().unwrap().storage_url = storage.url();
        Self { server, storage, state, name, prefix }
    }

    pub fn url(&self) -> String {
        self.server.url() + self.prefix
    }

    pub fn state(&self) -> RwLockWriteGuard<'_, State> {
        self.state.write().unwrap()
    }

    pub fn add(&self, path: &str, project: Project) {
        self.state().projects.insert(path.to_owned(), project);
    }

    /// Adds each of the conformance table's repositories as `table/NAME`.
    pub fn add_table(&self, repositories: &Repositories) {
        for name in repositories.names() {
            self.add(&format!("table/{name}"), Project::at(&repositories.path(name)));
        }
    }

    /// The environment variables that point a product here, with [`TOKEN`].
    pub fn variables(&self) -> Vec<(String, String)> {
        vec![
            (format!("REPO_READER_{}_URL", self.name), self.url()),
            (format!("{}_TOKEN", self.name), TOKEN.to_owned()),
            ("REPO_READER_DOWNLOAD_ORIGINS".to_owned(), self.storage.url()),
        ]
    }
}

/// A project that the caller may see.
struct Visible<'a> {
    number: usize,
    path: &'a str,
    project: &'a Project,
    has_moved: bool,
}

impl State {
    /// By number, path or former path.
    fn find(&self, name: &str, is_member: bool) -> Option<Visible<'_>> {
        (1..).zip(&self.projects).find_map(|(number, (path, project))| {
            let has_moved = project.former_paths.iter().any(|former| former == name);
            let is_named = has_moved || path.eq_ignore_ascii_case(name) || name.parse() == Ok(number);
            (is_named && (is_member || project.is_public)).then_some(Visible { number, path, project, has_moved })
        })
    }

    fn download_url(&self, project: &Visible, kind: &str, id: &str) -> String {
        format!("{}/{}/{kind}/{id}?signature=temporary", self.storage_url, project.number)
    }
}

/// Whether the caller may read private projects. None for a token that is not valid.
fn is_member(request: &Request) -> Option<bool> {
    match request.header("authorization").map(|value| value.strip_prefix("Bearer ")) {
        None | Some(Some(OUTSIDER_TOKEN)) => Some(false),
        Some(Some(TOKEN)) => Some(true),
        _ => None,
    }
}

fn download(state: &State, request: &Request) -> Reply {
    let segments = request.segments();
    let found = state.find(&segments[0], true).filter(|_| request.query("signature").is_some());
    let bytes = found.and_then(|Visible { project, .. }| match &segments[1..] {
        [kind, commit] if kind == "archive" => project.archive(commit),
        [kind, oid] if kind == "lfs" => project.lfs_objects.get(oid).cloned(),
        _ => None,
    });
    bytes.map_or_else(
        || Reply::new(404, "text/plain", "Not Found"),
        |bytes| Reply::new(200, "application/octet-stream", bytes),
    )
}
