//! What to ask of a forge.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use crate::Address;

/// Percent-encodes any text as one path segment or query value.
pub fn encode(text: &str) -> String {
    const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');
    utf8_percent_encode(text, RESERVED).to_string()
}

/// How old a cached response may be. It goes out as `Cache-Control: max-age`, which a host's cache obeys.
#[derive(Clone, Copy, PartialEq)]
pub enum MaxAge {
    /// Only a new one.
    Fresh,
    /// Only a new one, which is not to be kept either.
    Never,
    /// One of the last minute: settings and rules. This also bounds how long a revoked token works.
    Recent,
    /// Any, since the URL names an object by its hash.
    Forever,
}

impl MaxAge {
    pub fn directive(self) -> &'static str {
        match self {
            Self::Fresh => "max-age=0",
            Self::Never => "max-age=0, no-store",
            Self::Recent => "max-age=60",
            Self::Forever => "max-age=31536000",
        }
    }
}

/// What a request is for, which decides where it may be redirected and how long it may take.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    /// An answer of the API itself.
    Api,
    /// The same, but the call can do without it, as for a suggestion: one brief try.
    Optional,
    /// An LFS object, which may come from another host.
    Download,
    /// The same, but the forge may take long to make it, and the next page will want it too.
    Archive,
    /// A step of git's protocol.
    Git,
}

#[derive(Clone)]
pub struct Request {
    pub address: Address,
    pub accept: &'static str,
    pub max_age: MaxAge,
    pub purpose: Purpose,
    /// A media type and a body make it a POST.
    pub body: Option<(&'static str, String)>,
    /// Headers to send in place of the token, to `address`'s origin alone.
    pub credentials: Option<Vec<(String, String)>>,
}

impl Request {
    pub fn get(address: Address, accept: &'static str, max_age: MaxAge) -> Self {
        Self { address, accept, max_age, purpose: Purpose::Api, body: None, credentials: None }
    }

    pub fn post(address: Address, media_type: &'static str, body: &serde_json::Value, max_age: MaxAge) -> Self {
        Self { body: Some((media_type, body.to_string())), ..Self::get(address, media_type, max_age) }
    }

    pub fn for_purpose(self, purpose: Purpose) -> Self {
        Self { purpose, ..self }
    }

    pub fn is_download(&self) -> bool {
        matches!(self.purpose, Purpose::Download | Purpose::Archive)
    }
}
