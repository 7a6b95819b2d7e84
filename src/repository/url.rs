//! Pasted forge URLs. The source knows a forge's routes; the line anchor is read here.

use repo_reader_source::lines::{LineRange, anchor_lines};
use repo_reader_source::{Location, Source};

use crate::error::{Code, Result};

#[derive(Clone)]
pub struct Pasted {
    pub location: Location,
    pub lines: Option<LineRange>,
}

pub fn is_url(text: &str) -> bool {
    text.starts_with("https://") || text.starts_with("http://")
}

impl Pasted {
    /// None if `project_path` is not a URL.
    pub fn from_project(source: &dyn Source, project_path: Option<&str>) -> Result<Option<Self>> {
        Self::from_path(source, project_path.unwrap_or_default()).map_err(|error| match error.code {
            Code::Unsupported => Code::ProjectNotFound.error(error.message),
            _ => error,
        })
    }

    /// None if `path` is not a URL.
    pub fn from_path(source: &dyn Source, path: &str) -> Result<Option<Self>> {
        is_url(path).then(|| Self::locate(source, path)).transpose()
    }

    fn locate(source: &dyn Source, url: &str) -> Result<Self> {
        let (address, anchor) = url.split_once('#').unwrap_or((url, ""));
        Ok(Self { location: source.locate(address)?, lines: anchor_lines(anchor) })
    }
}
