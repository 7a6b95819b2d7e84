//! The typed `read-repository-files`.

use super::imports::HOST;
use crate::bindings::exports::repo_reader::reader::reader as wit;
use crate::bindings::{Core, pairs};
use crate::error::Error;
use crate::render::{self, Escaping, Out};
use crate::settings::Settings;
use crate::tools::read::answer::{FileEntry, Metadata};
use crate::tools::read::request::{Asked, FileRequest, Request};
use crate::tools::read::{budget, fetch};

impl wit::Guest for Core {
    fn read_repository_files(
        request: wit::Request,
        settings: Vec<wit::Setting>,
    ) -> Result<Vec<wit::FileResult>, wit::Error> {
        let settings = Settings::parse(&pairs(settings))?;
        let project_path = request.project_path.filter(|project| !project.is_empty());
        settings.limits.check_length("project_path", project_path.as_deref())?;
        let request = Request {
            project_path,
            files: request.files.into_iter().map(|file| Asked { file: file.into(), mistake: None }).collect(),
            include_metadata: request.include_metadata,
            max_bytes: settings.max_bytes,
            ..Request::default()
        };
        let request = request.checked(&settings.limits)?;
        let entries = fetch::fetch(HOST, &request, &settings)?;
        let (fitted, _) = budget::fit(&entries, &request)?;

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
            let FileEntry { metadata, content, system_instruction, error, .. } = fitted.entry;
            let mut text = Vec::new();
            if let Some(lines) = content {
                Out::to(&mut text).escaped_part(Escaping::Plain, lines.text, lines.part);
            }
            let (metadata, system_instruction) = (metadata.map(Into::into), system_instruction.map(|hint| hint.0));
            let page = wit::Page { content: render::into_string(text), metadata, system_instruction, next };
            let outcome = error.map_or(Ok(page), |error| Err(typed_error(error.code, error.message)));
            wit::FileResult { path: entry.path.clone(), ref_: entry.git_ref.clone(), outcome }
        });
        Ok(results.collect())
    }
}

impl From<wit::FileRequest> for FileRequest {
    fn from(file: wit::FileRequest) -> Self {
        let given = |number: Option<i64>| number.filter(|&number| number != 0);
        let signed = |number: Option<u64>| given(number.map(|number| number.try_into().unwrap_or(i64::MAX)));
        Self {
            path: Some(file.path),
            r#ref: file.ref_.filter(|name| !name.is_empty()),
            line_start: given(file.line_start),
            line_end: given(file.line_end),
            max_lines: signed(file.max_lines),
            column_start: signed(file.column_start),
            ..Self::default()
        }
    }
}

impl From<Metadata<'_>> for wit::Metadata {
    fn from(metadata: Metadata<'_>) -> Self {
        Self {
            total_lines: metadata.total_lines,
            returned_lines: wit::LineRange { start: metadata.returned_lines.start, end: metadata.returned_lines.end },
            truncated: metadata.truncated,
            size_bytes: metadata.size_bytes,
            encoding: metadata.encoding.map(str::to_owned),
            bom: metadata.bom.is_some(),
            lossy: metadata.lossy.is_some(),
            symlink_target: metadata.symlink_target.map(str::to_owned),
        }
    }
}

impl From<Error> for wit::Error {
    fn from(error: Error) -> Self {
        typed_error(error.code.name(), &error.message)
    }
}

fn typed_error(code: &str, message: &str) -> wit::Error {
    let code = match code {
        "invalid_request" => wit::ErrorCode::InvalidRequest,
        "project_not_found" => wit::ErrorCode::ProjectNotFound,
        "limit_exceeded" => wit::ErrorCode::LimitExceeded,
        "deferred" => wit::ErrorCode::Deferred,
        "not_found" => wit::ErrorCode::NotFound,
        "ref_not_found" => wit::ErrorCode::RefNotFound,
        "invalid_path" => wit::ErrorCode::InvalidPath,
        "invalid_range" => wit::ErrorCode::InvalidRange,
        "is_directory" => wit::ErrorCode::IsDirectory,
        "binary" => wit::ErrorCode::Binary,
        "lfs_pointer" => wit::ErrorCode::LfsPointer,
        "submodule" => wit::ErrorCode::Submodule,
        "excluded" => wit::ErrorCode::Excluded,
        "unreadable" => wit::ErrorCode::Unreadable,
        "unsupported" => wit::ErrorCode::Unsupported,
        "too_large" => wit::ErrorCode::TooLarge,
        "unauthorized" => wit::ErrorCode::Unauthorized,
        "rate_limited" => wit::ErrorCode::RateLimited,
        "unavailable" => wit::ErrorCode::Unavailable,
        _ => wit::ErrorCode::Other,
    };
    wit::Error { code, message: message.to_owned() }
}
