//! `list_repository_files`.

use repo_reader_source::{EntryKind, Outcome, TreeEntry};

use super::paging::{CURSOR, Cursor, End, Head, Results};
use super::scope::{Entries, GLOB, PATH, Scope, ScopeNotes, Selection, Step, Wanted};
use super::tool::{Host, Tool};
use crate::error::{Result, shorten};
use crate::render::{Format, Node, answer};
use crate::request::{FORMAT, Fields, MAX_BYTES, PROJECT_PATH, REF, integer, request};

pub const TOOL: Tool = Tool {
    name: "list_repository_files",
    title: "List repository files",
    description: "List a directory of a repository at any git ref, or find files by glob. Sorted by path, in pages. \
        Excluded files never show, nor git-ignored ones unless path leads to them.",
    fields: Request::FIELDS,
    output_schema: Results::<Listing>::schema,
    run,
};

request! {
    struct Request {
        project_path: Option<String> = PROJECT_PATH,
        r#ref: Option<String> = REF,
        path: Vec<String> = PATH,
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
    let depth = depth.map_or(scope.globs.is_empty().then_some(1), |depth| u32::try_from(depth).ok());
    let wanted = Wanted::All { depth };
    let mut entries = Entries::new(&scope, wanted, &cursor, host.running_short);
    let mut results = Results::new(Listing { r#ref: &scope.git_ref }, format, max_bytes);
    let mut notes = ScopeNotes::start(&scope, wanted, &cursor, host.running_short, &mut results);
    let end = loop {
        let step = entries.next()?;
        let is_not_entered = matches!(step, Step::NotEntered { .. });
        let (entry, size_bytes) = match step {
            Step::Entry(entry) => {
                let size_bytes = (entry.kind == EntryKind::File).then(|| entries.size(&entry.path)).flatten();
                (entry, size_bytes)
            }
            Step::NotEntered { entry, is_listed: true } => (entry, None),
            Step::NotEntered { entry, .. } if notes.not_entered(&entry.path, &mut results) => continue,
            Step::NotEntered { entry, .. } => break End::At(Cursor::at(&entry.path, 0)),
            Step::Unreadable(path, error) => {
                _ = results.note("unreadable", format!("{}: {}", shorten(&path, 100), error.message));
                (TreeEntry { path, kind: EntryKind::File }, None)
            }
            Step::Paused(cursor) => break End::At(cursor),
            Step::End => {
                notes.finish(&mut results);
                break End::Last;
            }
        };
        notes.has_selected = true;
        let r#type = match entry.kind {
            EntryKind::File => "file",
            EntryKind::Directory => "directory",
            EntryKind::Symlink => "symlink",
            EntryKind::Submodule => "submodule",
        };
        if let Err(full) =
            results.add(&Entry { path: &entry.path, r#type, size_bytes }.value(), Cursor::after(&entry.key()))
        {
            break End::Before(full, None);
        }
        // Its type says as much, so here the note is added only if there is room.
        if is_not_entered {
            notes.not_entered(&entry.path, &mut results);
        }
    };
    results.finish(end)
}
