//! What goes into a tool call, and what comes out, wherever the core runs.

/// Whose forge token a call may use. It has no `Debug`, so that a token cannot be printed by accident.
#[derive(Clone, PartialEq, Eq)]
pub enum Credentials {
    /// The operator's, for any allowed project.
    Operator,
    /// The operator's, but only for projects listed as public.
    Anonymous,
    /// The caller's own.
    Caller(String),
}

/// What a tool said.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Answer {
    /// What to show the model.
    pub text: String,
    /// `application/json`, `application/xml` or `text/plain`.
    pub media_type: String,
    /// How much was served.
    pub outcome: Outcome,
    /// The error code of a refusal. If every entry failed, that of the first which is no [miss](is_miss), or else
    /// of the first.
    pub code: Option<String>,
}

impl Answer {
    /// An answer from its parts.
    pub fn new(text: String, media_type: impl Into<String>, outcome: Outcome, code: Option<String>) -> Self {
        Self { text, media_type: media_type.into(), outcome, code }
    }
}

/// How much of a request was served.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// Everything.
    Served,
    /// Some entries were served and some failed.
    Partial,
    /// Every entry failed.
    Failed,
    /// The request was refused as a whole.
    Refused,
}

/// Whether an error code only tells what the repository does or does not hold, as an ordinary answer does. Any
/// other says that the request was at fault, or that the source failed.
pub fn is_miss(code: &str) -> bool {
    let misses = ["not_found", "ref_not_found", "no_match", "invalid_range"];
    misses.contains(&code) || ["is_directory", "binary", "lfs_pointer", "submodule"].contains(&code)
}
