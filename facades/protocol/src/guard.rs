//! The checks on a request's head, and the headers that every response carries.

use std::net::IpAddr;

use subtle::ConstantTimeEq;

use crate::message::quoted;
use crate::policy::is_token;
use crate::{Credentials, Deployment, Head, Policy, Refusal};

/// A proxy in front might go by another of two values than we do.
const SINGLE_HEADERS: &[&str] =
    &["authorization", "x-forge-token", "origin", "host", "mcp-protocol-version", "mcp-method", "mcp-name"];

impl Policy {
    /// Refuses what a web page could send without the operator's leave.
    pub(crate) fn check_sender(&self, head: &Head) -> Result<(), Refusal> {
        if let Some(name) = SINGLE_HEADERS.iter().find(|name| head.values(name).count() > 1) {
            return Err(Refusal::new(400, "invalid_request", format!("Send the {name} header only once.")));
        }
        let forbid = |what: &str, value: &str, variable: &str| {
            let message =
                format!("The {what} {} is not allowed. The operator can add it to {variable}.", quoted(value));
            Err(Refusal::new(403, "unauthorized", message))
        };
        let authority = head.authority.to_ascii_lowercase();
        if !self.allows_host(&authority) {
            return forbid("host", &authority, "REPO_READER_ALLOWED_HOSTS");
        }
        let Some(origin) = head.header("origin") else { return Ok(()) };
        // A rebound name is its own origin too, so only loopback earns trust by matching.
        let is_own = is_loopback(&authority) && origin.strip_prefix("http://") == Some(&authority);
        if is_own || self.listed_origin(head).is_some() {
            return Ok(());
        }
        forbid("origin", origin, "REPO_READER_ALLOWED_ORIGINS")
    }

    pub(crate) fn credentials(&self, head: &Head) -> Result<Credentials, Refusal> {
        let is_operator = match (&self.access_token, head.header("authorization")) {
            (Some(token), Some(authorization)) if bears(authorization, token) => true,
            (Some(_), Some(_)) => {
                let message = "The access token is wrong. Send REPO_READER_ACCESS_TOKEN's value as \
                               `Authorization: Bearer TOKEN`; a forge token goes in X-Forge-Token.";
                return Err(Refusal::new(401, "unauthorized", message));
            }
            _ => false,
        };
        if self.requires_access_token && !is_operator {
            let message = "This server needs its access token. Send REPO_READER_ACCESS_TOKEN's value as \
                           `Authorization: Bearer TOKEN`.";
            return Err(Refusal::new(401, "unauthorized", message));
        }
        match head.header("x-forge-token").filter(|token| !token.is_empty()) {
            Some(token) if is_token(token) => Ok(Credentials::Caller(token.to_owned())),
            Some(_) => {
                Err(Refusal::new(400, "invalid_request", "X-Forge-Token must be the bare token, without spaces."))
            }
            None if is_operator => Ok(Credentials::Operator),
            None => Ok(Credentials::Anonymous),
        }
    }

    /// The headers for any response to this request.
    pub(crate) fn response_headers(&self, head: &Head) -> Vec<(&'static str, String)> {
        let mut headers = protective_headers();
        if let Some(origin) = self.listed_origin(head) {
            headers.push(("access-control-allow-origin", origin.to_owned()));
            headers.push(("access-control-expose-headers", "Mcp-Session-Id, Retry-After".to_owned()));
            headers.push(("vary", "Origin".to_owned()));
        }
        headers
    }

    fn listed_origin(&self, head: &Head) -> Option<&str> {
        let origin = head.header("origin")?;
        self.origins.iter().map(String::as_str).find(|listed| listed.eq_ignore_ascii_case(origin))
    }

    fn allows_host(&self, authority: &str) -> bool {
        let is_listed = self.hosts.iter().any(|listed| listed == authority || listed == without_port(authority));
        match self.deployment {
            Deployment::Loopback => is_listed || is_loopback(authority),
            Deployment::Exposed | Deployment::ForgeOnly => is_listed || self.hosts.is_empty(),
        }
    }
}

/// An answer holds a repository's text, for one caller: no browser may run it, and no cache keep it.
pub(crate) fn protective_headers() -> Vec<(&'static str, String)> {
    let headers = [
        ("x-content-type-options", "nosniff"),
        ("cache-control", "private, no-store"),
        ("content-security-policy", "default-src 'none'; frame-ancestors 'none'"),
    ];
    headers.map(|(name, value)| (name, value.to_owned())).into()
}

fn bears(authorization: &str, token: &str) -> bool {
    authorization.split_once(' ').is_some_and(|(scheme, shown)| {
        scheme.eq_ignore_ascii_case("bearer") && bool::from(shown.trim().as_bytes().ct_eq(token.as_bytes()))
    })
}

fn without_port(authority: &str) -> &str {
    match authority.rsplit_once(':') {
        Some((host, port)) if port.bytes().all(|byte| byte.is_ascii_digit()) => host,
        _ => authority,
    }
}

fn is_loopback(authority: &str) -> bool {
    let host = without_port(authority);
    host == "localhost" || host.trim_matches(['[', ']']).parse::<IpAddr>().is_ok_and(|address| address.is_loopback())
}
