//! Requests and responses as plain data.

use serde_json::json;

/// A request without its body. It has no `Debug`, since it holds tokens.
#[derive(Clone, Default)]
pub struct Head {
    /// Such as `POST`.
    pub method: String,
    /// The path, with or without a query.
    pub path: String,
    /// The host and port that the request was sent to.
    pub authority: String,
    /// Names may be in any case.
    pub headers: Vec<(String, String)>,
}

impl Head {
    pub(crate) fn values(&self, name: &str) -> impl Iterator<Item = &str> {
        self.headers.iter().filter(move |(found, _)| found.eq_ignore_ascii_case(name)).map(|(_, value)| value.trim())
    }

    /// The first value of a header.
    pub fn header(&self, name: &str) -> Option<&str> {
        self.values(name).next()
    }

    pub(crate) fn bare_path(&self) -> &str {
        self.path.split_once('?').map_or(&self.path, |(path, _)| path)
    }
}

/// A whole response.
#[derive(Clone, Debug)]
pub struct Response {
    /// The HTTP status.
    pub status: u16,
    /// Names are in lower case.
    pub headers: Vec<(&'static str, String)>,
    /// Empty when there is none.
    pub body: String,
}

impl Response {
    pub(crate) fn empty(status: u16) -> Self {
        Self { status, headers: Vec::new(), body: String::new() }
    }

    pub(crate) fn json(status: u16, body: String) -> Self {
        Self::typed(status, "application/json", body)
    }

    pub(crate) fn typed(status: u16, media_type: &str, body: String) -> Self {
        let charset = if media_type == "application/json" { "" } else { "; charset=utf-8" };
        Self { status, headers: vec![("content-type", [media_type, charset].concat())], body }
    }

    pub(crate) fn with(mut self, name: &'static str, value: &str) -> Self {
        self.headers.push((name, value.to_owned()));
        self
    }
}

/// Why a request reached no tool.
#[derive(Clone, Debug)]
pub struct Refusal {
    pub(crate) status: u16,
    pub(crate) code: &'static str,
    pub(crate) message: String,
}

impl Refusal {
    /// `code` is one of the tools' error codes, and `message` gives the cause and the way out.
    pub fn new(status: u16, code: &'static str, message: impl Into<String>) -> Self {
        Self { status, code, message: message.into() }
    }

    /// The body could not be read to its end.
    pub fn broken_body() -> Self {
        Self::new(400, "invalid_request", "The body broke off before its end. Send it again.")
    }

    /// The shape of a tool's own refusal. It is always JSON: the format is asked for in the body,
    /// which has not been read.
    pub(crate) fn to_json(&self) -> String {
        json!({ "error": { "code": self.code, "message": self.message } }).to_string()
    }
}

/// A caller's text, quoted and cut short for a message.
pub(crate) fn quoted(text: &str) -> String {
    format!("{:?}", text.chars().take(100).collect::<String>())
}
