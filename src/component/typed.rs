//! The typed `read-repository-files`.

use super::bindings::exports::repo_reader::reader::reader as wit;
use super::{Core, SOURCE, pairs};
use crate::error::{Code, Error};
use crate::render::{self, Escaping, FileFrame, Format, Metadata, Out};
use crate::settings::Settings;
use crate::tools::read::{self, FileRequest, Request, Window};

impl wit::Guest for Core {
    fn read_repository_files(
        request: wit::Request,
        settings: Vec<wit::Setting>,
    ) -> Result<Vec<wit::FileResult>, wit::Error> {
        let settings = Settings::parse(&pairs(settings))?;
        let frame = FileFrame {
            format: Format::Json,
            include_metadata: request.include_metadata.unwrap_or(true),
            line_numbers: false,
        };
        let project = request.project_path.filter(|project| !project.is_empty());
        settings.limits.check_length("project_path", project.as_deref())?;
        let files = request.files.into_iter().map(FileRequest::from).collect();
        let request = Request { project, files, include_commit: false, frame, max_bytes: settings.max_bytes };
        let entries = read::fetch(SOURCE, request.checked(&settings.limits)?, &settings)?;
        let (fitted, _) = read::fit(&entries, frame, settings.max_bytes)?;

        let results = fitted.into_iter().zip(&entries).map(|(fitted, entry)| {
            let next = entry.page.as_ref().ok().zip(fitted.cut).and_then(|(page, cut)| {
                let next = page.continuation(cut)?;
                Some(wit::FileRequest {
                    path: entry.path.clone(),
                    ref_: page.hint.git_ref.clone(),
                    line_start: next.first.try_into().ok(),
                    line_end: next.last.try_into().ok(),
                    max_lines: None,
                    column_start: Some(next.column),
                })
            });
            let outcome = fitted.entry.body.map_err(|error| error.clone().into()).map(|shown| {
                let mut content = Vec::with_capacity(shown.length);
                Out::to(&mut content).escaped_part(Escaping::Plain, shown.text, 0..shown.length);
                let metadata = frame.include_metadata.then(|| shown.metadata.into());
                wit::Page { content: render::into_string(content), metadata, system_instruction: shown.hint, next }
            });
            wit::FileResult { path: entry.path.clone(), ref_: entry.git_ref.clone(), outcome }
        });
        Ok(results.collect())
    }
}

impl From<wit::FileRequest> for FileRequest {
    fn from(file: wit::FileRequest) -> Self {
        let given = |number: Option<i64>| number.filter(|&number| number != 0);
        let signed = |number: Option<u64>| given(number.map(|number| number.try_into().unwrap_or(i64::MAX)));
        let window = Window {
            line_start: given(file.line_start),
            line_end: given(file.line_end),
            max_lines: signed(file.max_lines),
            column_start: signed(file.column_start),
            find: None,
        };
        Self { path: file.path, git_ref: file.ref_.filter(|name| !name.is_empty()), window, ..Self::default() }
    }
}

impl From<Metadata<'_>> for wit::Metadata {
    fn from(metadata: Metadata<'_>) -> Self {
        Self {
            total_lines: metadata.total_lines,
            returned_lines: wit::LineRange { start: metadata.start, end: metadata.end },
            truncated: metadata.truncated,
            size_bytes: metadata.size_bytes,
            encoding: metadata.encoding.map(str::to_owned),
            bom: metadata.bom,
            lossy: metadata.lossy,
            symlink_target: metadata.symlink_target.map(str::to_owned),
        }
    }
}

impl From<Error> for wit::Error {
    fn from(error: Error) -> Self {
        let code = match error.code {
            Code::InvalidRequest => wit::ErrorCode::InvalidRequest,
            Code::ProjectNotFound => wit::ErrorCode::ProjectNotFound,
            Code::LimitExceeded => wit::ErrorCode::LimitExceeded,
            Code::Deferred => wit::ErrorCode::Deferred,
            Code::NotFound => wit::ErrorCode::NotFound,
            Code::RefNotFound => wit::ErrorCode::RefNotFound,
            Code::InvalidPath => wit::ErrorCode::InvalidPath,
            Code::InvalidRange => wit::ErrorCode::InvalidRange,
            Code::IsDirectory => wit::ErrorCode::IsDirectory,
            Code::Binary => wit::ErrorCode::Binary,
            Code::LfsPointer => wit::ErrorCode::LfsPointer,
            Code::Submodule => wit::ErrorCode::Submodule,
            Code::Excluded => wit::ErrorCode::Excluded,
            Code::Unreadable => wit::ErrorCode::Unreadable,
            Code::Unsupported => wit::ErrorCode::Unsupported,
            Code::TooLarge => wit::ErrorCode::TooLarge,
            Code::Unauthorized => wit::ErrorCode::Unauthorized,
            Code::RateLimited => wit::ErrorCode::RateLimited,
            Code::Unavailable => wit::ErrorCode::Unavailable,
            Code::NoMatch => wit::ErrorCode::Other,
        };
        Self { code, message: error.message }
    }
}
