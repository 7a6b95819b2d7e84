//! `A..B` and `A...B` in `ref`.

use crate::error::{Code, Error, Result, echo};

/// The note for a range that is empty since its tip is an ancestor of its base.
pub const REVERSED: &str = "The base already has every commit of ref. If the two are swapped, put the older first.";

/// The two ends that a request names.
pub struct Range {
    pub base: Option<String>,
    pub tip: Option<String>,
    /// Written with three dots.
    pub is_symmetric: bool,
}

impl Range {
    /// No ref's name holds two dots. As in git, an end that is left out of a range is `HEAD`.
    pub fn parse(base: Option<String>, git_ref: Option<String>) -> Result<Self> {
        let (range, other) = match (&base, &git_ref) {
            (_, Some(range)) if range.contains("..") => (range, &base),
            (Some(range), _) if range.contains("..") => (range, &git_ref),
            _ => return Ok(Self { base, tip: git_ref, is_symmetric: false }),
        };
        if other.is_some() {
            return Code::InvalidRequest.fail("A range names both sides. Give it as ref, and leave base out.");
        }
        let (left, right) = range.split_once("...").or_else(|| range.split_once("..")).unwrap_or_default();
        let end = |name: &str| Some(if name.trim().is_empty() { "HEAD" } else { name.trim() }.to_owned());
        Ok(Self { base: end(left), tip: end(right), is_symmetric: range.contains("...") })
    }
}

/// Says that an error is about `base`, and not about `ref`.
pub fn about_base(base: &str) -> impl FnOnce(Error) -> Error {
    about_field("base", base)
}

pub fn about_field(field: &str, value: &str) -> impl FnOnce(Error) -> Error {
    move |error| match error.code {
        Code::RefNotFound => {
            let message = error.message.replace("Correct ref,", &format!("Correct {field},"));
            error.code.error(format!("{field} '{}': {message}", echo(value)))
        }
        _ => error,
    }
}
