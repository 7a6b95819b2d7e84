//! A tool's answer, and the HTTP status that it earns.

pub use repo_reader_source::Outcome;

/// What the core's `tools.call` returned.
#[derive(Clone, Debug)]
pub struct Answer {
    /// What to show the model.
    pub text: String,
    /// The media type of `text`, without a charset.
    pub media_type: String,
    /// How much was served.
    pub outcome: Outcome,
    /// The error code of a refusal.
    pub code: Option<String>,
}

impl Answer {
    /// Entries that failed are part of a good answer; only a refusal is an HTTP error.
    pub(crate) fn status(&self) -> u16 {
        if self.outcome != Outcome::Refused {
            return 200;
        }
        match self.code.as_deref().unwrap_or_default() {
            "unauthorized" => 401,
            "excluded" => 403,
            "project_not_found" | "not_found" | "ref_not_found" => 404,
            "limit_exceeded" | "too_large" => 413,
            "rate_limited" => 429,
            "unavailable" | "unreadable" | "deferred" => 503,
            _ => 400,
        }
    }
}
