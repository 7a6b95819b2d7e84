//! One entry of a request, from what was asked to its page.

use repo_reader_source::Source;

use super::capture::Capture;
use super::find::Finding;
use super::hint::HintContext;
use super::page::{Entry, Page};
use super::request::{Asked, FileRequest};
use super::symbol::Chosen;
use super::window::{Span, invalid_range};
use crate::error::{Code, Result, shorten};
use crate::repository::{Pasted, Repository};
use crate::settings::Settings;
use crate::symbols;
use crate::text::Facts;

/// About what one of `other_definitions` takes beside its path and name.
const OTHER_DEFINITION_BYTES: usize = 70;

/// The state of one entry while it is read.
pub struct Job {
    pub request: FileRequest,
    /// What to read, once any URL has been taken apart.
    pub project: Option<String>,
    pub path: String,
    pub git_ref: Option<String>,
    pub default_ref: String,
    pub symlink_target: Option<String>,
    pub commit: Option<String>,
    pub definition: Option<Chosen>,
    pub outcome: Option<Result<Scanned>>,
}

pub struct Scanned {
    pub facts: Facts,
    pub span: Span,
    pub column: u64,
    pub finding: Option<Finding>,
}

impl Job {
    pub fn new(source: &dyn Source, asked: Asked, project: &Option<String>, project_url: Option<&Pasted>) -> Self {
        let Asked { file: mut request, mut mistake } = asked;
        let (mut project, mut git_ref) = (project.clone(), request.r#ref.clone());
        let mut path = request.path.clone().unwrap_or_default();
        let own_url = if mistake.is_none() { Pasted::from_path(source, &path) } else { Ok(None) };
        let own_url = own_url.unwrap_or_else(|error| {
            mistake = Some(error);
            None
        });
        if let Some(Pasted { location, lines }) = own_url.as_ref().or(project_url) {
            project = Some(location.project.clone());
            git_ref = git_ref.or_else(|| location.git_ref.clone());
            if own_url.is_some() || path.is_empty() {
                path = location.path.clone().unwrap_or_else(|| ".".to_owned());
                lines.iter().for_each(|&lines| request.default_to(lines));
            }
        }
        if request.symbol.is_some() {
            mistake = mistake.or(symbols::require().err());
        } else if path.is_empty() {
            let message = "This entry has no path. Give one, from the repository's top.";
            mistake.get_or_insert(Code::InvalidRequest.error(message));
        }
        let project = project.or_else(|| Repository::holding(source, &path));
        let (default_ref, symlink_target, commit) = Default::default();
        Self {
            request,
            project,
            path,
            git_ref,
            default_ref,
            symlink_target,
            commit,
            definition: None,
            outcome: mistake.map(Err),
        }
    }

    /// Turns the entry into a range of the file that has its definition. The other definitions are
    /// listed on the first page only, as far as `room` bytes allow.
    pub fn take_definition(&mut self, mut chosen: Chosen, room: usize) -> Result<()> {
        let is_first_page = self.request.line_start.is_none_or(|line| line.unsigned_abs() <= chosen.best.line_start)
            && self.request.column() == 1;
        self.request.confine_to(chosen.best.line_start, chosen.best.line_end)?;
        let mut bytes = 0;
        chosen.others.retain(|other| {
            bytes += OTHER_DEFINITION_BYTES + other.path.len() + other.symbol.len();
            is_first_page && bytes <= room
        });
        chosen.best.symbol = shorten(&chosen.best.symbol, symbols::MAX_SHOWN_CHARS);
        self.path.clone_from(&chosen.best.path);
        self.definition = Some(chosen);
        Ok(())
    }

    pub fn into_entry(self, capture: Capture, include_commit: bool, settings: &Settings) -> Entry {
        let FileRequest { path, r#ref: git_ref, find, encoding, symbol, .. } = self.request;
        let asked = path.filter(|path| !path.is_empty());
        let asked = asked.unwrap_or_else(|| if symbol.is_some() { ".".to_owned() } else { self.path.clone() });
        let path = if self.definition.is_some() { self.path } else { asked.clone() };
        let outcome = self.outcome.unwrap_or_else(|| Code::Unreadable.fail("The source gave no result."));
        let page = outcome.and_then(|Scanned { facts, span, column, finding }| {
            if capture.column_past_line {
                return Err(invalid_range("column_start is past the end of its line", facts.total_lines));
            }
            let (style, default_lines) = (settings.hint_style, settings.default_lines);
            let (had_column, had_find) = (column > 1, find.is_some());
            Ok(Page {
                text: capture.text,
                clipped: capture.clipped,
                span,
                column,
                facts,
                symlink_target: self.symlink_target,
                commit: self.commit.filter(|_| include_commit),
                finding,
                definition: self.definition,
                hint: HintContext {
                    style,
                    default_lines,
                    path: asked,
                    git_ref,
                    symbol,
                    encoding,
                    had_column,
                    had_find,
                },
            })
        });
        Entry { path, git_ref: self.git_ref.unwrap_or(self.default_ref), page }
    }
}
