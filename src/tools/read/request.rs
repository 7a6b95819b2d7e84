//! The request of `read_repository_files`.

use serde_json::value::RawValue;

use super::window::Window;
use crate::error::{Code, Error, Result, echo};
use crate::render::{FileFrame, Format};
use crate::repository::is_url;
use crate::request::{self, FORMAT, Field, Fields, Kind, MAX_BYTES, PROJECT_PATH, REF};
use crate::settings::{Limits, Settings};
use crate::text::Encoding;

const FILE_FIELDS: &[Field] = &[
    Field::text("path", "From the repository's top.").required(),
    REF,
    Field::integer("line_start", "First line, counted from 1. Default 1. -200 is the last 200 lines."),
    Field::integer("line_end", "Last line, inclusive. -1 is the file's last."),
    Field::integer("max_lines", "Most lines to return. Default {lines} without line_end."),
    Field::text("find", "Start 5 lines above the first line, from line_start on, that holds this exact text."),
    Field::integer("column_start", "First character of the first line, to continue a cut line. Default 1."),
    Field::text("encoding", "WHATWG label. Default: detected."),
];

pub const FIELDS: &[Field] = &[
    PROJECT_PATH,
    Field::new("files", Kind::List(FILE_FIELDS), "1 to {files} windows.").required(),
    Field::flag("include_metadata", "Default true."),
    Field::flag("include_commit", "Add metadata.commit, to pin later pages to. Default false."),
    FORMAT,
    Field::flag("line_numbers", "Prefix lines, as in 12|text. Default false."),
    MAX_BYTES,
];

pub struct Request {
    pub project: Option<String>,
    pub files: Vec<FileRequest>,
    pub include_commit: bool,
    pub frame: FileFrame,
    pub max_bytes: usize,
}

#[derive(Default)]
pub struct FileRequest {
    /// Empty if none was given.
    pub path: String,
    pub git_ref: Option<String>,
    pub window: Window,
    pub encoding: Option<Encoding>,
    /// Why this entry alone cannot be served.
    pub mistake: Option<Error>,
}

impl Request {
    pub fn parse(fields: &Fields<'_>, format: Format, settings: &Settings) -> Result<Self> {
        let project = fields.project_path(&settings.limits)?;
        let files = match fields.raw("files") {
            Some(files) => parse_files(files, &settings.limits)?,
            None => Vec::new(),
        };
        let frame = FileFrame {
            format,
            include_metadata: fields.flag("include_metadata")?.unwrap_or(true),
            line_numbers: fields.flag("line_numbers")?.unwrap_or(false),
        };
        let include_commit = fields.flag("include_commit")?.unwrap_or(false);
        Self { project, files, include_commit, frame, max_bytes: fields.budget(settings)? }.checked(&settings.limits)
    }

    /// Applies the rules that hold however the request was written.
    pub fn checked(mut self, limits: &Limits) -> Result<Self> {
        check_count(self.files.len(), limits)?;
        if self.files.is_empty() {
            if !self.project.as_deref().is_some_and(is_url) {
                return Code::InvalidRequest.fail(r#"files is missing or empty. Give it as [{"path": "README.md"}]."#);
            }
            // The URL may name a file.
            self.files.push(FileRequest::default());
        }
        for file in &mut self.files {
            for (name, value) in
                [("path", Some(&mut file.path)), ("ref", file.git_ref.as_mut()), ("find", file.window.find.as_mut())]
            {
                if let Some(value) = value
                    && let Err(error) = limits.check_length(name, Some(value))
                {
                    *value = echo(value);
                    file.mistake.get_or_insert(error);
                }
            }
        }
        Ok(self)
    }
}

fn check_count(count: usize, limits: &Limits) -> Result<()> {
    let limit = limits.files;
    if count > limit {
        return Code::LimitExceeded
            .fail(format!("files has {count} entries, over the limit of {limit}. Split the request."));
    }
    Ok(())
}

fn parse_files(files: &RawValue, limits: &Limits) -> Result<Vec<FileRequest>> {
    // A string holds JSON, unless it is a path that merely starts like JSON, such as `[id].tsx`.
    let holds_json = |text: &String| {
        let mut start = text.chars().filter(|character| !character.is_whitespace());
        matches!((start.next(), start.next()), (Some('['), Some('{' | '"' | ']')) | (Some('{'), Some('"')))
    };
    let inner = serde_json::from_str::<String>(files.get()).ok().filter(holds_json);
    let files = inner.as_deref().map_or(Ok(files), |text| request::parse(text, limits))?;
    if !files.get().starts_with(['[', '{', '"']) {
        return Code::InvalidRequest
            .fail(format!("files must be a list of objects with a path, not {}.", echo(files.get())));
    }
    let entries: Vec<&RawValue> = serde_json::from_str(files.get()).unwrap_or_else(|_| vec![files]);
    check_count(entries.len(), limits)?;
    Ok(entries.into_iter().map(FileRequest::parse).collect())
}

impl FileRequest {
    fn parse(entry: &RawValue) -> Self {
        let mut file = Self::default();
        match serde_json::from_str(entry.get()) {
            Ok(path) => file.path = path,
            Err(_) => file.mistake = file.fill(entry).err(),
        }
        file
    }

    fn fill(&mut self, entry: &RawValue) -> Result<()> {
        let fields = Fields::parse(entry, FILE_FIELDS)?;
        let (path, git_ref) = (fields.text("path"), fields.text("ref"));
        self.path = path.clone().ok().flatten().unwrap_or_default();
        self.git_ref = git_ref.clone().ok().flatten();
        fields.check().and(path).and(git_ref)?;
        self.window = Window {
            line_start: fields.integer("line_start")?,
            line_end: fields.integer("line_end")?,
            max_lines: fields.integer("max_lines")?,
            column_start: fields.integer("column_start")?,
            find: fields.text_or_digits("find")?,
        };
        let unknown = |label: &str| {
            let message = format!(
                "encoding '{}' is not a WHATWG label. Use one such as windows-1252, or leave it out.",
                echo(label)
            );
            Code::InvalidRequest.error(message)
        };
        self.encoding = fields
            .text("encoding")?
            .map(|label| Encoding::for_label(&label).ok_or_else(|| unknown(&label)))
            .transpose()?;
        if let Some(text) = &self.window.find {
            if text.contains('\n') {
                return Code::InvalidRequest
                    .fail("find looks within one line, so it cannot hold a line break. Give one line.");
            }
            if self.window.column() > 1 {
                return Code::InvalidRequest.fail("find chooses where the window starts, so leave column_start out.");
            }
        }
        Ok(())
    }
}
