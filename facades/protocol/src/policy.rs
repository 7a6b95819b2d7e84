//! The operator's rules for who may call.

use crate::message::quoted;

const DEFAULT_REQUEST_LIMIT: usize = 1 << 20;

/// Room for the JSON-RPC around a tool's arguments.
const ENVELOPE_BYTES: usize = 64 << 10;

/// What kind of server the routes are part of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Deployment {
    /// It listens on loopback, so a request for any other host comes from a rebound DNS name.
    Loopback,
    /// Its source serves whoever gets through, so an access token, once set, is always required.
    OpenSource,
    /// Its only source is a forge, which goes by each call's [`Credentials`](crate::Credentials).
    /// Callers without the access token get in with their own forge token, or as anonymous.
    ForgeOnly,
}

/// The guards' settings. It has no `Debug`, since it holds the access token.
#[derive(Clone)]
pub struct Policy {
    pub(crate) deployment: Deployment,
    pub(crate) access_token: Option<String>,
    pub(crate) requires_access_token: bool,
    pub(crate) origins: Vec<String>,
    pub(crate) hosts: Vec<String>,
    pub(crate) structured_content: bool,
    request_limit: usize,
}

impl Policy {
    /// Reads the `REPO_READER_*` variables that concern HTTP. The last value of a name wins, and
    /// an empty one is no value. The error says which is wrong.
    pub fn new(variables: &[(String, String)], deployment: Deployment) -> Result<Self, String> {
        let variables = Variables(variables);
        let access_token = variables.get("REPO_READER_ACCESS_TOKEN");
        if access_token.is_some_and(|token| !is_token(token)) {
            return Err("REPO_READER_ACCESS_TOKEN must be printable ASCII without spaces.".to_owned());
        }
        let required = variables.switch("REPO_READER_REQUIRE_ACCESS_TOKEN")?;
        if required && access_token.is_none() {
            return Err("REPO_READER_REQUIRE_ACCESS_TOKEN needs REPO_READER_ACCESS_TOKEN to be set.".to_owned());
        }
        Ok(Self {
            deployment,
            access_token: access_token.map(str::to_owned),
            requires_access_token: required || (access_token.is_some() && deployment != Deployment::ForgeOnly),
            origins: variables.list("REPO_READER_ALLOWED_ORIGINS", "https://app.example.com", is_origin)?,
            hosts: variables.list("REPO_READER_ALLOWED_HOSTS", "reader.example.com", is_authority)?,
            structured_content: variables.switch("REPO_READER_STRUCTURED_CONTENT")?,
            request_limit: variables.number("REPO_READER_LIMIT_REQUEST_BYTES")?.unwrap_or(DEFAULT_REQUEST_LIMIT),
        })
    }

    /// Whether the operator has set an access token.
    pub fn has_access_token(&self) -> bool {
        self.access_token.is_some()
    }

    /// The longest body. The core holds the arguments in it to the exact limit.
    pub fn body_limit(&self) -> usize {
        self.request_limit.saturating_add(ENVELOPE_BYTES)
    }
}

struct Variables<'a>(&'a [(String, String)]);

impl Variables<'_> {
    fn get(&self, name: &str) -> Option<&str> {
        let (_, value) = self.0.iter().rfind(|(found, _)| found == name)?;
        Some(value.trim()).filter(|value| !value.is_empty())
    }

    fn switch(&self, name: &str) -> Result<bool, String> {
        match self.get(name).map(str::to_ascii_lowercase).as_deref() {
            None | Some("false" | "0") => Ok(false),
            Some("true" | "1") => Ok(true),
            Some(_) => Err(format!("{name} must be true or false.")),
        }
    }

    fn number(&self, name: &str) -> Result<Option<usize>, String> {
        let parse = |text: &str| text.parse::<u64>().map(|number| usize::try_from(number).unwrap_or(usize::MAX));
        self.get(name).map(parse).transpose().map_err(|_| format!("{name} must be a whole number."))
    }

    fn list(&self, name: &str, example: &str, is_valid: fn(&str) -> bool) -> Result<Vec<String>, String> {
        let entries = self.get(name).unwrap_or_default().split(|c: char| c == ',' || c.is_whitespace());
        let check = |entry: &str| match entry.trim_end_matches('/').to_ascii_lowercase() {
            entry if is_valid(&entry) => Ok(entry),
            _ => Err(format!("{name} holds {}. Write each entry like {example}, with commas between.", quoted(entry))),
        };
        entries.filter(|entry| !entry.is_empty()).map(check).collect()
    }
}

pub(crate) fn is_token(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_graphic())
}

fn is_origin(text: &str) -> bool {
    text.split_once("://").is_some_and(|(scheme, authority)| is_authority(scheme) && is_authority(authority))
}

fn is_authority(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b".-_:[]".contains(&byte))
}
