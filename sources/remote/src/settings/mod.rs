//! What the operator configured.

mod address;
mod forge;
mod projects;

use repo_reader_settings::{self as table, Values};
use repo_reader_source::{Fault, FaultKind};

pub use address::{Address, Origin};
pub use forge::{Forge, Kind};
pub(crate) use projects::is_project_path;
use projects::{ProjectList, split_prefix};

/// The forges, and which of their projects may be read.
#[derive(Clone)]
pub struct Settings {
    forges: Vec<Forge>,
    /// Empty allows every project.
    allowed: ProjectList,
    public: ProjectList,
    /// Whether to apply GitLab's Duo context exclusions.
    pub duo_exclusions: bool,
    /// The most distinct files that one call reads.
    pub file_limit: u32,
    /// A call sends nothing that it can do without once it is near this many requests.
    pub request_limit: u32,
}

impl Settings {
    /// The error says which value is wrong, and never quotes it.
    pub fn new(values: &Values) -> Result<Self, String> {
        let projects = |setting| ProjectList::parse(&table::Setting::variable(setting), values.list(setting));
        let allowed = projects(&table::ALLOWED_PROJECTS)?;
        if values.text(&table::ALLOWED_PROJECTS).is_some() && allowed.entries().is_empty() {
            let name = table::ALLOWED_PROJECTS.variable();
            return Err(format!("{name} names no project. Name one, or leave it unset to allow all."));
        }
        let origin = |url| Address::parse(url).filter(|it| matches!(&*it.target, "" | "/")).map(|it| it.origin);
        let download_origins: Option<Vec<_>> = values.list(&table::DOWNLOAD_ORIGINS).map(origin).collect();
        let download_origins = download_origins.ok_or_else(|| {
            format!("{} takes origins such as https://storage.example.com.", table::DOWNLOAD_ORIGINS.variable())
        })?;
        let forge = |kind: Kind| {
            Some(Forge::new(
                kind,
                values.text(kind.url_setting())?,
                values.text(kind.token_setting()),
                &download_origins,
            ))
        };
        let count = |setting| values.number(setting).map(|count| count.try_into().unwrap_or(u32::MAX));
        Ok(Self {
            forges: Kind::ALL.into_iter().filter_map(forge).collect::<Result<_, _>>()?,
            allowed,
            public: projects(&table::PUBLIC_PROJECTS)?,
            duo_exclusions: values.switch(&table::DUO_EXCLUSIONS)?,
            file_limit: count(&table::LIMIT_FORGE_FILES)?,
            request_limit: count(&table::LIMIT_FORGE_REQUESTS)?,
        })
    }

    /// As [`new`](Self::new), from environment variables by their own names.
    pub fn from_variables(variables: &[(String, String)]) -> Result<Self, String> {
        Self::new(&Values::from_variables(variables))
    }

    /// GitLab, GitHub and Gitea in that order, as far as they are configured.
    pub fn forges(&self) -> &[Forge] {
        &self.forges
    }

    /// Whether the operator lets this project be read at all.
    pub fn allows(&self, kind: Kind, path: &str) -> bool {
        self.allowed.entries().is_empty() || self.allowed.holds(kind, path)
    }

    /// Whether the operator's token may read this project for anyone who asks.
    pub fn is_public(&self, kind: Kind, path: &str) -> bool {
        self.public.holds(kind, path)
    }

    /// Whether a project's name says which forge it is on.
    pub fn says_forge(&self, name: &str) -> bool {
        self.split_forge(name).0.is_some()
    }

    pub(crate) fn could_be_remote(&self, name: Option<&str>) -> bool {
        name.or(self.only_project()).is_some_and(|name| {
            !name.starts_with('/') && self.forges.iter().any(|it| is_project_path(it.kind, self.split_forge(name).1))
        })
    }

    /// The forge and the project's path there, for what a caller gave as `project_path`.
    pub fn find<'a>(&'a self, name: Option<&'a str>) -> Result<(&'a Forge, &'a str), Fault> {
        let not_found = |cause: &str| Fault::new(FaultKind::ProjectNotFound, format!("{cause} {}", self.describe()));
        if self.forges.is_empty() {
            return Err(Fault::new(FaultKind::ProjectNotFound, self.describe()));
        }
        let name = name.or(self.only_project()).ok_or_else(|| not_found("No project was named."))?;
        let (kind, path) = self.split_forge(name);
        let mut forges = self.forges.iter().filter(|forge| kind.is_none_or(|kind| kind == forge.kind)).peekable();
        forges.peek().ok_or_else(|| not_found("That forge is not configured."))?;
        let mut forges = forges.filter(|forge| is_project_path(forge.kind, path)).peekable();
        forges.peek().ok_or_else(|| not_found("That is not the name of a project."))?;
        let forge = forges.find(|forge| self.allows(forge.kind, path));
        Ok((forge.ok_or_else(|| not_found("The operator has not allowed that project."))?, path))
    }

    /// Tells a model how to name a project on a forge.
    pub fn describe(&self) -> String {
        let form = |forge: &Forge| {
            let prefix = if self.forges.len() > 1 { format!("{}:", forge.kind.prefix()) } else { String::new() };
            let shape = if forge.kind == Kind::GitLab { "group/project" } else { "owner/repo" };
            format!("{prefix}{shape} for a project on {}", forge.web)
        };
        let forms: Vec<_> = self.forges.iter().map(form).collect();
        if forms.is_empty() {
            return "No forge is configured. The operator can give --gitlab, --github or --gitea, or set \
                    REPO_READER_GITLAB_URL, REPO_READER_GITHUB_URL or REPO_READER_GITEA_URL."
                .to_owned();
        }
        format!("Give project_path as {}, or paste a project's or a file's URL.", forms.join(", "))
    }

    /// As [`describe`](Self::describe), with the allowed projects if not all are.
    pub fn describe_with_allowed(&self) -> String {
        match self.allowed.entries() {
            [] => self.describe(),
            allowed => format!("{} Allowed there: {}.", self.describe(), allowed.join(", ")),
        }
    }

    fn only_project(&self) -> Option<&str> {
        match self.allowed.entries() {
            [only] if !only.ends_with('*') => Some(only),
            _ => None,
        }
    }

    /// Reads `gitlab:group/project`, `HOST/group/project` and `git@HOST:group/project.git`.
    fn split_forge<'a>(&self, name: &'a str) -> (Option<Kind>, &'a str) {
        let by_host = |forge: &Forge| {
            let authority = &forge.web.origin.authority;
            let rest = match name.strip_prefix("git@") {
                Some(remote) => remote.strip_prefix(authority.split(':').next()?)?.strip_prefix(':')?,
                // A short host name may be a group's name too.
                None if !authority.contains(['.', ':']) => return None,
                None => name.strip_prefix(authority)?.strip_prefix(&forge.web.target)?.strip_prefix('/')?,
            };
            Some((Some(forge.kind), rest))
        };
        let (kind, path) = self.forges.iter().find_map(by_host).unwrap_or_else(|| split_prefix(name));
        let path = path.trim_matches('/');
        (kind, path.strip_suffix(".git").unwrap_or(path))
    }
}
