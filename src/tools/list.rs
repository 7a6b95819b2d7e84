//! `list_repository_files`.

use repo_reader_source::EntryKind;

use super::paging::{CURSOR, Cursor, End, Head, Results};
use super::scope::{GLOB, PATH, Scan, Scope, Selection, Visit, Visitor, Wanted};
use super::tool::{Host, Outcome, Tool};
use crate::error::{Error, Result, shorten};
use crate::render::{Format, Node, answer};
use crate::request::{FORMAT, Fields, MAX_BYTES, PROJECT_PATH, REF, flag, integer, request};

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
        include_metadata: Option<bool> = flag("False leaves out sizes."),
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
    let Request { project_path, r#ref, path, glob, depth, include_metadata, cursor, format, max_bytes } =
        Request::parse(fields)?;
    let scope = Scope::open(host, Selection { project_path, r#ref, path, glob }, fields.settings)?;
    let depth = depth.map_or(scope.globs.is_empty().then_some(1), |depth| u32::try_from(depth).ok());
    let wanted = Wanted::All { depth };
    let results = Results::new(Listing { r#ref: &scope.git_ref }, fields, format, max_bytes);
    let mut lister = Lister { results, wants_sizes: include_metadata != Some(false) };
    let scan = Scan { scope: &scope, wanted, start: &cursor, needles: None, running_short: host.running_short };
    let end = scan.run(&mut lister)?.end;
    lister.results.finish(end)
}

struct Lister<'a> {
    results: Results<Listing<'a>>,
    /// Each costs a system call, or a look into a pack.
    wants_sizes: bool,
}

impl Lister<'_> {
    fn add(&mut self, entry: &Entry<'_>, key: &str) -> Option<End> {
        self.results.add(&entry.value(), Cursor::after(key)).err().map(|full| End::Before(full, None))
    }
}

impl Visitor for Lister<'_> {
    fn visit(&mut self, visit: &mut Visit<'_>) -> Result<Option<End>> {
        let (r#type, size_bytes) = match visit.entry.kind {
            EntryKind::File => ("file", self.wants_sizes.then(|| visit.size()).flatten()),
            EntryKind::Directory => ("directory", None),
            EntryKind::Symlink => ("symlink", None),
            EntryKind::Submodule => ("submodule", None),
        };
        Ok(self.add(&Entry { path: &visit.entry.path, r#type, size_bytes }, &visit.entry.key()))
    }

    fn skip(&mut self, path: &str, error: Error) -> Result<Option<End>> {
        self.results.note("unreadable", format!("{}: {}", shorten(path, 100), error.message));
        Ok(self.add(&Entry { path, r#type: "file", size_bytes: None }, path))
    }

    fn note(&mut self, topic: &'static str, text: String) -> bool {
        self.results.note(topic, text)
    }
}
