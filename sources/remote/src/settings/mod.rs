//! What the operator configured.

mod address;
mod forge;
mod projects;

use repo_reader_settings::{self as table, Values};
use repo_reader_source::{Fault, FaultKind};

pub use address::{Address, Origin};
pub(crate) use forge::without_git;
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
        // The operator's token is for the first address alone.
        let git_servers = values.list(&table::GIT).enumerate().map(|(index, url)| {
            let if_first = |setting| values.text(setting).filter(|_| index == 0);
            Forge::git_server(url, if_first(&table::GIT_TOKEN), if_first(&table::GIT_USERNAME))
        });
        let count = |setting| values.number(setting).map(|count| count.try_into().unwrap_or(u32::MAX));
        Ok(Self {
            forges: Kind::ALL.into_iter().filter_map(forge).chain(git_servers).collect::<Result<_, _>>()?,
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

    /// GitLab, GitHub, Gitea and then git servers, as far as they are configured.
    pub fn forges(&self) -> &[Forge] {
        &self.forges
    }

    /// Whether the operator lets this project be read at all.
    pub fn allows(&self, forge: &Forge, path: &str) -> bool {
        self.allowed.entries().is_empty() || self.allowed.holds(forge.kind, forge.listed_name(path))
    }

    /// Whether the operator's token may read this project for anyone who asks.
    pub fn is_public(&self, forge: &Forge, path: &str) -> bool {
        self.public.holds(forge.kind, forge.listed_name(path))
    }

    /// Whether a project's name can decide if it is served.
    pub fn has_project_lists(&self) -> bool {
        !self.allowed.entries().is_empty() || !self.public.entries().is_empty()
    }

    /// Whether a project's name says which forge it is on.
    pub fn says_forge(&self, name: &str) -> bool {
        self.by_host(name).is_some() || split_prefix(name).0.is_some()
    }

    pub(crate) fn could_be_remote(&self, name: Option<&str>) -> bool {
        name.or(self.only_project()).is_some_and(|name| {
            if split_ssh_address(name).is_some() {
                return true;
            }
            let path = self.by_host(name).map_or(split_prefix(name).1, |(_, path)| path);
            !name.starts_with('/') && self.forges.iter().any(|forge| is_project_path(forge.kind, tidy(forge, path)))
        })
    }

    /// The forge and the project's path there, for what a caller gave as `project_path`.
    pub fn find<'a>(&'a self, name: Option<&'a str>) -> Result<(&'a Forge, &'a str), Fault> {
        let not_found = |cause: &str| Fault::new(FaultKind::ProjectNotFound, format!("{cause} {}", self.describe()));
        if let Some((host, _)) = name.filter(|name| self.by_host(name).is_none()).and_then(split_ssh_address) {
            return Err(not_found(&format!(
                "That SSH address is below no configured address, and projects are read over HTTPS. The operator can give \
                 --git https://{host}, or that URL to --gitlab, --github or --gitea."
            )));
        }
        if self.forges.is_empty() {
            return Err(Fault::new(FaultKind::ProjectNotFound, self.describe()));
        }
        let name = name.or(self.only_project()).ok_or_else(|| not_found("No project was named."))?;
        let (kind, path) = split_prefix(name);
        let of_kind = self.forges.iter().filter(|forge| kind.is_none() || kind == forge.kind);
        let mut places: Vec<_> = match self.by_host(name) {
            Some(place) => vec![place],
            None => of_kind.map(|forge| (forge, tidy(forge, path))).collect(),
        };
        places.first().ok_or_else(|| not_found("That forge is not configured."))?;
        places.retain(|(forge, path)| is_project_path(forge.kind, path));
        places.first().ok_or_else(|| not_found("That is not the name of a project."))?;
        let allowed = places.into_iter().find(|(forge, path)| self.allows(forge, path));
        allowed.ok_or_else(|| not_found("The operator has not allowed that project."))
    }

    /// Tells a model how to name a project on a forge.
    pub fn describe(&self) -> String {
        let form = |forge: &Forge| {
            let Some(kind) = forge.kind else {
                return format!("the clone URL of a repository at or below {}", forge.web);
            };
            let prefix = if self.forges.len() > 1 { format!("{}:", kind.prefix()) } else { String::new() };
            let shape = if kind == Kind::GitLab { "group/project" } else { "owner/repo" };
            format!("{prefix}{shape} for a project on {}", forge.web)
        };
        let forms: Vec<_> = self.forges.iter().map(form).collect();
        if forms.is_empty() {
            return "No forge is configured. The operator can give --gitlab, --github, --gitea or --git, or set \
                    REPO_READER_GITLAB_URL, REPO_READER_GITHUB_URL, REPO_READER_GITEA_URL or REPO_READER_GIT_URL."
                .to_owned();
        }
        let has_pages = self.forges.iter().any(|forge| forge.kind.is_some());
        let pasting = if has_pages { ", or paste a project's or a file's URL" } else { "" };
        format!("Give project_path as {}{pasting}.", forms.join(", "))
    }

    /// As [`describe`](Self::describe), with the allowed projects if not all are.
    pub fn describe_with_allowed(&self) -> String {
        match self.allowed.entries() {
            [] => self.describe(),
            allowed => format!("{} Allowed there: {}.", self.describe(), allowed.join(", ")),
        }
    }

    fn only_project(&self) -> Option<&str> {
        // An address that ends in `.git` is a repository's own, which the empty path names.
        match (self.allowed.entries(), &self.forges[..]) {
            (_, [only]) if only.kind.is_none() && only.web.target.ends_with(".git") => Some(""),
            ([only], _) if !only.ends_with('*') => Some(only),
            _ => None,
        }
    }

    /// Reads a clone URL, `HOST/group/project` and an SSH address. Of two addresses
    /// that hold the project, the longer is meant.
    fn by_host<'a>(&self, name: &'a str) -> Option<(&Forge, &'a str)> {
        let path_on = |forge: &Forge| {
            let origin = &forge.web.origin;
            if let Some((host, path)) = split_ssh_address(name) {
                origin.authority.split(':').next().filter(|own| own.eq_ignore_ascii_case(host))?;
                // A forge leaves its URL prefix out of such a name.
                return if forge.kind.is_some() { Some(tidy(forge, path)) } else { forge.project_at(path) };
            }
            // A short host name may be a group's name too.
            let bare = || name.strip_prefix(&origin.authority).filter(|_| origin.authority.contains(['.', ':']));
            forge.project_at(name.strip_prefix(&origin.to_string()).or_else(bare)?.strip_prefix('/')?)
        };
        let places = self.forges.iter().filter_map(|forge| Some((forge, path_on(forge)?)));
        places.min_by_key(|(_, path)| without_git(path).len())
    }
}

/// The host and the path of `ssh://[USER@]HOST[:PORT]/PATH` or `USER@HOST:PATH`.
fn split_ssh_address(name: &str) -> Option<(&str, &str)> {
    let (authority, path) = match name.strip_prefix("ssh://") {
        Some(rest) => rest.split_once('/')?,
        None => name.split_once(':').filter(|(start, _)| start.contains('@') && !start.contains('/'))?,
    };
    let host = authority.rsplit('@').next()?.split(':').next()?;
    host.bytes().all(|byte| byte.is_ascii_alphanumeric() || b".-_".contains(&byte)).then_some((host, path))
}

fn tidy<'a>(forge: &Forge, path: &'a str) -> &'a str {
    let path = path.trim_matches('/');
    if forge.kind.is_some() { without_git(path) } else { path }
}
