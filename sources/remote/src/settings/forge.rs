//! One configured forge, or plain git server.

use repo_reader_settings::{self as table, Setting};

use super::{Address, Origin};

/// Where github.com sends archives and LFS objects from.
const GITHUB_DOWNLOAD_HOSTS: [&str; 3] =
    ["codeload.github.com", "github-cloud.githubusercontent.com", "github-cloud.s3.amazonaws.com"];

/// Which API a forge speaks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// gitlab.com and self-managed GitLab.
    GitLab,
    /// github.com and GitHub Enterprise.
    GitHub,
    /// Gitea and Forgejo.
    Gitea,
}

impl Kind {
    /// In the order that decides where a name without a prefix goes.
    pub const ALL: [Self; 3] = [Self::GitLab, Self::GitHub, Self::Gitea];

    /// The flag's name, and the prefix of a project's name.
    pub fn prefix(self) -> &'static str {
        self.url_setting().name
    }

    /// The address of the makers' own service.
    pub fn public_url(self) -> String {
        format!("https://{}.com", self.prefix())
    }

    /// The setting that turns this forge on.
    pub fn url_setting(self) -> &'static Setting {
        [&table::GITLAB, &table::GITHUB, &table::GITEA][self as usize]
    }

    /// The variable that turns this forge on.
    pub fn url_variable(self) -> String {
        self.url_setting().variable()
    }

    pub(super) fn token_setting(self) -> &'static Setting {
        [&table::GITLAB_TOKEN, &table::GITHUB_TOKEN, &table::GITEA_TOKEN][self as usize]
    }

    /// The variable that holds the operator's token.
    pub fn token_variable(self) -> String {
        self.token_setting().variable()
    }

    fn api_path(self) -> &'static str {
        match self {
            Self::GitLab => "/api/v4",
            Self::GitHub => "/api/v3",
            Self::Gitea => "/api/v1",
        }
    }
}

/// One forge. It has no `Debug`, so that its token cannot be printed by accident.
#[derive(Clone)]
pub struct Forge {
    /// Its API. A plain git server has none.
    pub kind: Option<Kind>,
    /// Its home page, or the address that a git server's repositories lie below. It has no `/` at the end.
    pub web: Address,
    /// The base of its REST API.
    pub api: Address,
    /// Other origins that it may send a download on to. They never get a token.
    pub download_origins: Vec<Origin>,
    /// The operator's token.
    pub token: Option<String>,
    /// The name that goes with a token over git's protocol.
    pub username: String,
}

impl Forge {
    pub(super) fn new(kind: Kind, url: &str, token: Option<&str>, download_origins: &[Origin]) -> Result<Self, String> {
        let web = home_page(kind, url).ok_or_else(|| {
            format!(
                "--{} ({}) must be a URL such as {}, with no user name or query.",
                kind.prefix(),
                kind.url_variable(),
                kind.public_url()
            )
        })?;
        let mut forge = Self {
            kind: Some(kind),
            api: web.join(kind.api_path()),
            web,
            download_origins: download_origins.to_vec(),
            token: None,
            username: if kind == Kind::GitLab { "oauth2" } else { "x-access-token" }.to_owned(),
        };
        if kind == Kind::GitHub {
            forge.add_github_hosts();
        }
        forge.with_token(token)
    }

    pub(super) fn git_server(url: &str, token: Option<&str>, username: Option<&str>) -> Result<Self, String> {
        let web = base_address(url).ok_or_else(|| {
            let variable = table::GIT.variable();
            format!(
                "--git ({variable}) must be a URL such as https://git.example.com/team, with no user name or query. \
                 SSH is not spoken: give the repository's HTTPS address."
            )
        })?;
        // Bitbucket takes an access token under no other name.
        let usual = if web.origin.authority == "bitbucket.org" { "x-token-auth" } else { "git" };
        let username = username.unwrap_or(usual).to_owned();
        if username.contains(':') {
            return Err("GIT_USERNAME holds a colon. Give the name alone, and the token in GIT_TOKEN.".to_owned());
        }
        Self { kind: None, api: web.clone(), web, download_origins: Vec::new(), token: None, username }
            .with_token(token)
    }

    fn with_token(self, token: Option<&str>) -> Result<Self, String> {
        let problem = token.and_then(|token| self.check_token(token).err());
        match problem {
            Some(problem) => Err(format!("{} {problem}", self.token_variable())),
            None => Ok(Self { token: token.map(str::to_owned), ..self }),
        }
    }

    /// The variable that holds the operator's token.
    pub fn token_variable(&self) -> String {
        self.kind.map_or_else(|| table::GIT_TOKEN.variable(), Kind::token_variable)
    }

    /// Where git would clone a project from.
    pub fn clone_url(&self, path: &str) -> Address {
        match self.kind {
            Some(_) => self.web.join(&format!("/{path}.git")),
            None if path.is_empty() => self.web.clone(),
            None => self.web.join(&format!("/{path}")),
        }
    }

    /// The project whose clone URL has this path. On a git server, a project keeps its `.git`, which
    /// may tell it from another, and it is empty if the server's address is itself a repository's.
    pub fn project_at<'a>(&self, url_path: &'a str) -> Option<&'a str> {
        let (path, base) = (url_path.trim_matches('/'), self.web.target.trim_start_matches('/'));
        if self.kind.is_none() && without_git(path) == without_git(base) {
            return Some("");
        }
        let below = if base.is_empty() { path } else { path.strip_prefix(base)?.strip_prefix('/')? };
        Some(if self.kind.is_some() { without_git(below) } else { below })
    }

    /// What the operator's lists call a project.
    pub(super) fn listed_name<'a>(&'a self, path: &'a str) -> &'a str {
        without_git(if path.is_empty() { self.web.target.rsplit('/').next().unwrap_or_default() } else { path })
    }

    /// Says why this token cannot be sent here, as the rest of a sentence about it.
    pub fn check_token(&self, token: &str) -> Result<(), String> {
        if !token.bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err("holds a space or a character that is not ASCII. Give the token alone.".to_owned());
        }
        if !self.web.origin.keeps_secrets() {
            return Err(format!("would travel to {} unencrypted. Use an https URL, or no token.", self.web.origin));
        }
        Ok(())
    }

    /// Whether a request for this forge may go there.
    pub fn reaches(&self, origin: &Origin) -> bool {
        *origin == self.web.origin || *origin == self.api.origin || self.download_origins.contains(origin)
    }

    /// Whether this is the makers' own service.
    pub fn is_public_service(&self) -> bool {
        self.kind.is_some_and(|kind| self.web.to_string() == kind.public_url())
    }

    fn add_github_hosts(&mut self) {
        let origin = &self.web.origin;
        if self.is_public_service() {
            self.download_origins.extend(GITHUB_DOWNLOAD_HOSTS.map(Origin::https));
        } else if origin.secure && !origin.is_loopback() {
            // Enterprise Server's subdomain isolation.
            self.download_origins.extend(["codeload", "media"].map(|label| origin.subdomain(label)));
        }
        if self.is_public_service() || origin.authority.ends_with(".ghe.com") {
            self.api = origin.subdomain("api").into();
        }
    }
}

pub(crate) fn without_git(path: &str) -> &str {
    path.strip_suffix(".git").unwrap_or(path)
}

fn base_address(url: &str) -> Option<Address> {
    let Address { origin, target } = Address::parse(url)?;
    let is_plain = !target.contains('?') && target.bytes().all(|byte| byte.is_ascii_graphic());
    is_plain.then(|| Address { origin, target: target.trim_end_matches('/').to_owned() })
}

/// Takes the API's address as well, which people often give instead.
fn home_page(kind: Kind, url: &str) -> Option<Address> {
    let mut web = base_address(url)?;
    web.target = web.target.strip_suffix(kind.api_path()).unwrap_or(&web.target).to_owned();
    if kind == Kind::GitHub && web.origin.authority == "api.github.com" {
        web.origin.authority = "github.com".to_owned();
    }
    Some(web)
}
