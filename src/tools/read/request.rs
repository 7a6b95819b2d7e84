//! The request of `read_repository_files`.

use serde_json::value::RawValue;

use crate::error::{Code, Error, Result, echo};
use crate::render::Format;
use crate::repository::is_url;
use crate::request::{FORMAT, Field, Fields, Given, Kind, MAX_BYTES, PATH_NAMES, PROJECT_PATH, REF, STRING};
use crate::request::{flag, integer, parse_json, request, text};
use crate::settings::{Limits, Settings};
use crate::symbols;
use crate::text::Encoding;

request! {
    #[derive(Default)]
    pub struct Request {
        project_path: Option<String> = PROJECT_PATH,
        files: Vec<Asked> = Field::new(Kind::List(FileRequest::FIELDS), "1 to {files} windows.", files)
            .required()
            .mistaken_for("file paths file_paths filenames"),
        include_metadata: Option<bool> = flag("Default true."),
        include_commit: Option<bool> = flag("Add metadata.commit, to pin later pages to. Default false."),
        format: Format = FORMAT,
        line_numbers: Option<bool> = flag("Prefix lines, as in 12|text. Default false."),
        max_bytes: usize = MAX_BYTES,
    }
}

request! {
    /// No number in it is 0.
    #[derive(Clone, Default)]
    pub struct FileRequest {
        path: Option<String> = text("From the repository's top. It may end in lines: a.py:40-80.").required_if(!symbols::AVAILABLE).mistaken_for(PATH_NAMES),
        r#ref: Option<String> = REF,
        symbol: Option<String> = text("Read this whole definition, such as User.save. path may then be a directory, or absent.")
            .offered_if(symbols::AVAILABLE)
            .mistaken_for("function method class definition symbol_name"),
        line_start: Option<i64> = integer("First line, counted from 1. Default 1. -200 is the last 200 lines.")
            .alias("start_line")
            .mistaken_for("offset start from line from_line first_line tail range view_range"),
        line_end: Option<i64> = integer("Last line, inclusive. -1 is the file's last.")
            .alias("end_line")
            .mistaken_for("end to to_line last_line"),
        max_lines: Option<i64> = integer("Most lines to return. Default {lines} without line_end.")
            .mistaken_for("limit lines count length head num_lines line_count"),
        find: Option<String> =
            Field::new(STRING, "Start 5 lines above the first line, from line_start on, that holds this exact text.", find)
            .mistaken_for("search query pattern grep"),
        column_start: Option<i64> = integer("First character of the first line, to continue a cut line. Default 1.")
            .mistaken_for("column col"),
        encoding: Option<Encoding> = Field::new(STRING, "WHATWG label. Default: detected.", encoding),
    }
}

/// One entry of `files`.
#[derive(Clone, Default)]
pub struct Asked {
    pub file: FileRequest,
    /// Why this entry alone cannot be served.
    pub mistake: Option<Error>,
}

impl Request {
    /// Applies the rules that hold however the request was written.
    pub fn checked(mut self, limits: &Limits) -> Result<Self> {
        check_count(self.files.len(), limits)?;
        if self.files.is_empty() {
            if !self.project_path.as_deref().is_some_and(is_url) {
                return Code::InvalidRequest.fail(r#"files is missing or empty. Give it as [{"path": "README.md"}]."#);
            }
            // The URL may name a file.
            self.files.push(Asked::default());
        }
        for Asked { file, mistake } in &mut self.files {
            if file.find.is_some() && file.column() > 1 {
                let message = "find chooses where the window starts, so leave column_start out.";
                mistake.get_or_insert(Code::InvalidRequest.error(message));
            }
            if file.find.is_some() && file.symbol.is_some() {
                mistake.get_or_insert(
                    Code::InvalidRequest.error("symbol and find each choose the window. Give one of them."),
                );
            }
            for (name, value) in [
                ("path", &mut file.path),
                ("symbol", &mut file.symbol),
                ("ref", &mut file.r#ref),
                ("find", &mut file.find),
            ] {
                if let Err(error) = limits.check_length(name, value.as_deref()) {
                    *value = value.as_deref().map(echo);
                    mistake.get_or_insert(error);
                }
            }
        }
        Ok(self)
    }
}

impl FileRequest {
    /// Takes the lines that came with the path, unless the entry names its own, as a hint's fields do.
    pub fn default_to(&mut self, (first, last): (i64, Option<i64>)) {
        if self.line_start.is_none() && self.line_end.is_none() {
            (self.line_start, self.line_end) = (Some(first), last);
        }
    }

    pub fn column(&self) -> u64 {
        self.column_start.map_or(1, |column| column.max(1).unsigned_abs())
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

fn files(Given { value, settings, .. }: Given<'_>) -> Result<Vec<Asked>> {
    let Some(files) = value else { return Ok(Vec::new()) };
    // A string holds JSON, unless it is a path that merely starts like JSON, such as `[id].tsx`.
    let holds_json = |text: &String| {
        let mut start = text.chars().filter(|character| !character.is_whitespace());
        matches!((start.next(), start.next()), (Some('['), Some('{' | '"' | ']')) | (Some('{'), Some('"')))
    };
    let inner = serde_json::from_str::<String>(files.get()).ok().filter(holds_json);
    let files = inner.as_deref().map_or(Ok(files), |text| parse_json(text, &settings.limits))?;
    if !files.get().starts_with(['[', '{', '"']) {
        return Code::InvalidRequest
            .fail(format!("files must be a list of objects with a path, not {}.", echo(files.get())));
    }
    let entries: Vec<&RawValue> = serde_json::from_str(files.get()).unwrap_or_else(|_| vec![files]);
    check_count(entries.len(), &settings.limits)?;
    Ok(entries.into_iter().map(|json| entry(json, settings)).collect())
}

fn entry(json: &RawValue, settings: &Settings) -> Asked {
    let mut file = FileRequest { path: serde_json::from_str(json.get()).ok(), ..FileRequest::default() };
    let mut fill = || {
        let fields = Fields::parse(json, FileRequest::FIELDS, settings)?;
        // An entry that is wrong in some other way is still answered under its path and ref.
        [file.path, file.r#ref] = ["path", "ref"].map(|name| fields.get(name).text().ok().flatten());
        fields.check()?;
        FileRequest::parse(&fields).map(|parsed| file = parsed)
    };
    let is_bare_path = serde_json::from_str::<String>(json.get()).is_ok();
    Asked { mistake: if is_bare_path { None } else { fill().err() }, file }
}

fn find(given: Given<'_>) -> Result<Option<String>> {
    match given.text_or_digits()? {
        Some(text) if text.contains('\n') => {
            Code::InvalidRequest.fail("find looks within one line, so it cannot hold a line break. Give one line.")
        }
        text => Ok(text),
    }
}

fn encoding(given: Given<'_>) -> Result<Option<Encoding>> {
    let Some(label) = given.text()? else { return Ok(None) };
    let unknown =
        format!("encoding '{}' is not a WHATWG label. Use one such as windows-1252, or leave it out.", echo(&label));
    Encoding::for_label(&label).map(Some).ok_or(Code::InvalidRequest.error(unknown))
}
