//! The operator's rules for who may call.

use repo_reader_settings::{self as table, Setting, Values};

use crate::message::quoted;

/// Room for the JSON-RPC around a tool's arguments.
const ENVELOPE_BYTES: usize = 64 << 10;

/// A line this far over the limit is still parsed, so that its refusal can carry the request's id.
const TOLERATED_EXCESS_BYTES: usize = 8 << 20;

/// What kind of server the routes are part of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Deployment {
    /// It listens on loopback, so a request for any other host comes from a rebound DNS name.
    Loopback,
    /// Others can reach it, and its source serves whoever gets in. So an access token, once set, is
    /// always required.
    Exposed,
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
    /// The error says which value is wrong.
    pub fn new(values: &Values, deployment: Deployment) -> Result<Self, String> {
        let access_token = values.text(&table::ACCESS_TOKEN);
        if access_token.is_some_and(|token| !is_token(token)) {
            return Err("REPO_READER_ACCESS_TOKEN must be printable ASCII without spaces.".to_owned());
        }
        let required = values.switch(&table::REQUIRE_ACCESS_TOKEN)?;
        if required && access_token.is_none() {
            return Err("REPO_READER_REQUIRE_ACCESS_TOKEN needs REPO_READER_ACCESS_TOKEN to be set.".to_owned());
        }
        Ok(Self {
            deployment,
            access_token: access_token.map(str::to_owned),
            requires_access_token: required || (access_token.is_some() && deployment != Deployment::ForgeOnly),
            origins: checked_list(values, &table::ALLOWED_ORIGINS, "https://app.example.com", is_origin)?,
            hosts: checked_list(values, &table::ALLOWED_HOSTS, "reader.example.com", is_authority)?,
            structured_content: values.switch(&table::STRUCTURED_CONTENT)?,
            request_limit: values.size(&table::LIMIT_REQUEST_BYTES)?,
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

    /// The longest line on standard streams.
    pub fn line_limit(&self) -> usize {
        self.request_limit.saturating_add(TOLERATED_EXCESS_BYTES)
    }
}

fn checked_list(
    values: &Values,
    setting: &Setting,
    example: &str,
    is_valid: fn(&str) -> bool,
) -> Result<Vec<String>, String> {
    let name = setting.variable();
    let check = |entry: &str| match entry.trim_end_matches('/').to_ascii_lowercase() {
        entry if is_valid(&entry) => Ok(entry),
        _ => Err(format!("{name} holds {}. Write each entry like {example}, with commas between.", quoted(entry))),
    };
    values.list(setting).map(check).collect()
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
