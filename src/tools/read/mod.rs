//! `read_repository_files`.

pub mod answer;
pub mod budget;
mod capture;
pub mod fetch;
pub mod find;
mod hint;
mod job;
mod page;
pub mod request;
pub mod symbol;
mod window;

use repo_reader_source::Outcome;

use self::answer::Files;
use self::request::Request;
use super::tool::{Host, Tool};
use crate::error::Result;
use crate::render::{Node, render};
use crate::request::Fields;

pub const TOOL: Tool = Tool {
    name: "read_repository_files",
    title: "Read repository files",
    description: "Read windows of text files in a repository, several in one call, each at any git ref. \
        Returns {lines} lines of each by default, with exact line numbers and total_lines. When text follows, \
        system_instruction gives the fields for the next window. A file that cannot be read gets its own error, \
        and the rest are still served.",
    fields: Request::FIELDS,
    output_schema: Files::schema,
    run,
};

fn run(host: Host<'_>, fields: &Fields<'_>) -> Result<(String, Outcome)> {
    let request = Request::parse(fields)?.checked(&fields.settings.limits)?;
    let mut entries = fetch::fetch(host, &request, fields.settings)?;
    budget::keep_findings_in_view(&mut entries, &request)?;
    let (fitted, length) = budget::fit(&entries, &request)?;
    let repository_files: Vec<_> = fitted.into_iter().map(|fitted| fitted.entry).collect();
    let outcome = match repository_files.iter().filter(|entry| entry.error.is_none()).count() {
        0 => Outcome::Failed,
        served if served < repository_files.len() => Outcome::Partial,
        _ => Outcome::Served,
    };
    Ok((render(request.format, &Files { repository_files }.value(), length), outcome))
}
