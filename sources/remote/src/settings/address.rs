//! URLs, read strictly enough that no HTTP client can take one to mean another place.

use std::fmt;
use std::net::IpAddr;

use http::Uri;

/// A scheme, host and port.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Origin {
    /// Whether the scheme is `https`.
    pub secure: bool,
    /// The host in lower case, and the port unless it is the scheme's own.
    pub authority: String,
}

impl Origin {
    /// The origin of an `http` or `https` URI that holds no user name.
    pub fn of(uri: &Uri) -> Option<Self> {
        let (secure, usual_port) = match uri.scheme_str()?.to_ascii_lowercase().as_str() {
            "https" => (true, 443),
            "http" => (false, 80),
            _ => return None,
        };
        let given = uri.authority()?;
        let host = given.host().to_ascii_lowercase();
        if host.is_empty() || given.as_str().contains('@') {
            return None;
        }
        let port = if given.as_str().len() == host.len() { usual_port } else { given.port_u16()? };
        Some(Self { secure, authority: if port == usual_port { host } else { format!("{host}:{port}") } })
    }

    /// Whether requests to it stay on this machine.
    pub fn is_loopback(&self) -> bool {
        let host = match self.authority.strip_prefix('[') {
            Some(bracketed) => bracketed.split(']').next(),
            None => self.authority.split(':').next(),
        };
        host.is_some_and(|host| host == "localhost" || host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback()))
    }

    /// Whether a token sent there is safe from the network.
    pub fn keeps_secrets(&self) -> bool {
        self.secure || self.is_loopback()
    }

    pub(crate) fn https(host: &str) -> Self {
        Self { secure: true, authority: host.to_owned() }
    }

    pub(crate) fn subdomain(&self, label: &str) -> Self {
        Self { secure: self.secure, authority: format!("{label}.{}", self.authority) }
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}://{}", if self.secure { "https" } else { "http" }, self.authority)
    }
}

/// An origin and what follows it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Address {
    /// Where requests go.
    pub origin: Origin,
    /// The path and query as written: empty, or starting with `/` or `?`.
    pub target: String,
}

impl Address {
    /// Reads an `http` or `https` URL. Refuses a user name, and a `.` or `..` in the path.
    pub fn parse(url: &str) -> Option<Self> {
        let url = url.split('#').next()?;
        let host_start = url.find("://")? + 3;
        let (origin, target) = url.split_at(url[host_start..].find(['/', '?']).map_or(url.len(), |at| host_start + at));
        let address = Self { origin: Origin::of(&origin.parse().ok()?)?, target: target.to_owned() };
        let climbs = |segment: &str| matches!(segment.to_ascii_lowercase().replace("%2e", ".").as_str(), "." | "..");
        let is_plain = !address.path().split(['/', '\\']).any(climbs);
        is_plain.then_some(address)
    }

    /// The target without its query.
    pub fn path(&self) -> &str {
        self.target.split('?').next().unwrap_or_default()
    }

    /// The rest of the path, if this address is `base` or lies below it.
    pub fn below(&self, base: &Self) -> Option<&str> {
        let rest = self.path().strip_prefix(&base.target).filter(|_| self.origin == base.origin)?;
        if rest.is_empty() { Some(rest) } else { rest.strip_prefix('/') }
    }

    /// This address with more on its end.
    pub fn join(&self, suffix: &str) -> Self {
        Self { origin: self.origin.clone(), target: [&self.target, suffix].concat() }
    }
}

impl From<Origin> for Address {
    fn from(origin: Origin) -> Self {
        Self { origin, target: String::new() }
    }
}

impl fmt::Display for Address {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}{}", self.origin, self.target)
    }
}
