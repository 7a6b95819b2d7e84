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

use repo_reader_source::is_miss;

use self::answer::Files;
use self::request::Request;
use super::tool::{Host, Outcome, Tool};
use crate::error::Result;
use crate::render::{Node, render};
use crate::request::Fields;

pub const TOOL: Tool = Tool {
    name: "read_repository_files",
    title: "Read repository files",
    description: "Read several files, line ranges or definitions by name in one call, each at any git ref. A file \
        gives {lines} lines by default, and then system_instruction says how to read on. A file that cannot be \
        read gets its own error.",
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
    let failed = Vec::from_iter(repository_files.iter().filter_map(|entry| Some(entry.error.as_ref()?.code)));
    let outcome = match failed.iter().min_by_key(|code| is_miss(code)) {
        None => Outcome::Served,
        Some(_) if failed.len() < repository_files.len() => Outcome::Partial,
        Some(&gravest) => Outcome::Failed(gravest.to_owned()),
    };
    Ok((render(request.format, &Files { repository_files }.value(), length), outcome))
}
