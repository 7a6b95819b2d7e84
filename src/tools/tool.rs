//! What a tool is, and what it is given.

use repo_reader_source::Source;

use crate::error::Result;
use crate::request::{Declared, Fields};

/// What the core is given to work with.
#[derive(Clone, Copy)]
pub struct Host<'a> {
    /// Where the bytes come from.
    pub source: &'a dyn Source,
    /// Whether a listing or search should answer now with what it has.
    pub running_short: &'a dyn Fn() -> bool,
}

/// How much of a request that was not refused was served.
pub enum Outcome {
    Served,
    Partial,
    /// Every entry failed, and this is the gravest of their codes.
    Failed(String),
}

/// One tool: its definition for a model, and its code.
pub struct Tool {
    pub name: &'static str,
    pub title: &'static str,
    pub description: &'static str,
    pub fields: &'static [Declared],
    pub output_schema: fn() -> serde_json::Value,
    /// Gives the rendered answer.
    pub run: fn(Host<'_>, &Fields<'_>) -> Result<(String, Outcome)>,
}

impl Tool {
    /// What the program's command for it is called.
    pub fn short_name(&self) -> &'static str {
        if self.name.ends_with("_refs") { "refs" } else { self.name.split('_').next().unwrap_or_default() }
    }
}
