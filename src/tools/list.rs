//! `list_repository_files`.

use repo_reader_source::{EntryKind, Outcome};

use super::paging::{CURSOR, Cursor, Head, Results};
use super::scope::{GLOB, PATH, Scope, Selection};
use super::tool::{Host, Tool};
use crate::error::{Code, Result};
use crate::render::{Format, Node, answer};
use crate::request::{FORMAT, Fields, MAX_BYTES, PROJECT_PATH, REF, integer, request};

pub const TOOL: Tool = Tool {
    name: "list_repository_files",
    title: "List repository files",
    description: "List a directory of a repository at any git ref, or find files by glob. Sorted by path, in pages.",
    fields: Request::FIELDS,
    output_schema: Results::<Listing>::schema,
    run,
};

request! {
    struct Request {
        project_path: Option<String> = PROJECT_PATH,
        r#ref: Option<String> = REF,
        path: Option<String> = PATH,
        glob: Option<String> = GLOB,
        depth: Option<i64> = integer("Levels below path; -1 is all. Default 1, or all with a glob.")
            .mistaken_for("recursive max_depth"),
        cursor: Cursor = CURSOR,
        format: Format = FORMAT,
        max_bytes: usize = MAX_BYTES,
    }
}

answer! {
    struct Listing<'a>("repository_entries", "==> @ {ref}\n{*}") {
        r#ref: &'a str = Attribute,
    }
}

impl<'a> Head for Listing<'a> {
    type Item = Entry<'a>;
    const LIST: &'static str = "entries";
    const UNFINISHED: &'static str = "Listing truncated";
}

answer! {
    /// In text the type comes first, so that no name can pass for a header or a hint.
    struct Entry<'a>("entry", "{type} {path}{ size_bytes}{*}\n") {
        path: &'a str = Attribute,
        r#type: &'a str = Attribute,
        size_bytes: Option<u64> = Attribute,
    }
}

fn run(host: Host<'_>, fields: &Fields<'_>) -> Result<(String, Outcome)> {
    let Request { project_path, r#ref, path, glob, depth, cursor, format, max_bytes } = Request::parse(fields)?;
    let scope = Scope::open(host, Selection { project_path, r#ref, path, glob }, fields.settings)?;
    let depth = depth.map_or((!scope.has_glob()).then_some(1), |depth| u32::try_from(depth).ok());
    let mut entries = scope.entries(depth, &cursor)?;
    let mut results = Results::new(Listing { r#ref: &scope.git_ref }, format, max_bytes);

    // Just past the last entry shown, since only what the caller may see goes into a cursor.
    let mut reached = None;
    while let Some(entry) = entries.next()? {
        match scope.admits(&entry) {
            Ok(true) if reached.is_some() && (host.running_short)() => return results.finish(reached),
            Ok(true) => {}
            Ok(false) => continue,
            Err(error) if error.code == Code::Deferred && reached.is_some() => return results.finish(reached),
            Err(error) => return Err(error),
        }
        let (r#type, size_bytes) = match entry.kind {
            EntryKind::File => ("file", entries.size()),
            EntryKind::Directory => ("directory", None),
            EntryKind::Symlink => ("symlink", None),
            EntryKind::Submodule => ("submodule", None),
        };
        let key = entry.key();
        match results.add(&Entry { path: &entry.path, r#type, size_bytes }.value(), &key) {
            Ok(()) => reached = Some(Cursor::after(&key)),
            Err(needed) if reached.is_none() => return Err(results.too_small(needed)),
            Err(_) => return results.finish(reached),
        }
    }
    results.finish(None)
}
