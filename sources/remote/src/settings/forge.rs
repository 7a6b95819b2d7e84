//! One configured forge.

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
    /// Its API.
    pub kind: Kind,
    /// Its home page, with no `/` at the end.
    pub web: Address,
    /// The base of its REST API.
    pub api: Address,
    /// Other origins that it may send a download on to. They never get a token.
    pub download_origins: Vec<Origin>,
    /// The operator's token.
    pub token: Option<String>,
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
            kind,
            api: web.join(kind.api_path()),
            web,
            download_origins: download_origins.to_vec(),
            token: None,
        };
        if kind == Kind::GitHub {
            forge.add_github_hosts();
        }
        if let Some(token) = token {
            forge.check_token(token).map_err(|problem| format!("{} {problem}", kind.token_variable()))?;
            forge.token = Some(token.to_owned());
        }
        Ok(forge)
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
        self.web.to_string() == self.kind.public_url()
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

/// Takes the API's address as well, which people often give instead.
fn home_page(kind: Kind, url: &str) -> Option<Address> {
    let mut web = Address::parse(url)?;
    if web.target.contains('?') || !web.target.bytes().all(|byte| byte.is_ascii_graphic()) {
        return None;
    }
    let path = web.target.trim_end_matches('/');
    web.target = path.strip_suffix(kind.api_path()).unwrap_or(path).to_owned();
    if kind == Kind::GitHub && web.origin.authority == "api.github.com" {
        web.origin.authority = "github.com".to_owned();
    }
    Some(web)
}
