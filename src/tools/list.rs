//! `list_repository_files`.

use repo_reader_source::{EntryKind, TreeEntry};
use serde_json::Value;

use super::cursor::{CURSOR, Cursor};
use super::results::{Frame, Results};
use super::scope::{GLOB, PATH, Scope};
use crate::error::{Code, Result};
use crate::render::{Format, Out};
use crate::request::{FORMAT, Field, Fields, MAX_BYTES, PROJECT_PATH, REF};
use crate::settings::Settings;
use crate::tools::definitions::{answer_object, list_of, of_type};
use crate::tools::{Host, Outcome, Tool};

pub const TOOL: Tool = Tool {
    name: "list_repository_files",
    title: "List repository files",
    description: "List a directory of a repository at any git ref, or find files by glob. Sorted by path, in pages.",
    fields: &[
        PROJECT_PATH,
        REF,
        PATH,
        GLOB,
        Field::integer("depth", "Levels below path; -1 is all. Default 1, or all with a glob."),
        CURSOR,
        FORMAT,
        MAX_BYTES,
    ],
    output_schema,
    run,
};

static FRAME: Frame = Frame { xml_root: "repository_entries", json_list: "entries", truncated: "Listing truncated" };

fn run(host: Host<'_>, fields: &Fields<'_>, format: Format, settings: &Settings) -> Result<(Vec<u8>, Outcome)> {
    let (budget, start, depth) = (fields.budget(settings)?, Cursor::parse(fields)?, fields.integer("depth")?);
    let scope = Scope::open(host, fields, settings)?;
    let depth = depth.map_or((!scope.has_glob()).then_some(1), |depth| u32::try_from(depth).ok());
    let mut entries = scope.entries(depth, &start)?;
    let mut results = Results::new(format, &FRAME, &scope.git_ref, budget);

    // Only what the caller may see goes into a cursor.
    let mut last_key = None;
    let mut item = Vec::new();
    let truncated = loop {
        let Some(entry) = entries.next()? else { break false };
        match scope.admits(&entry) {
            Ok(true) => {}
            Ok(false) => continue,
            Err(error) if error.code == Code::Deferred && last_key.is_some() => break true,
            Err(error) => return Err(error),
        }
        let size = (entry.kind == EntryKind::File).then(|| entries.size()).flatten();
        item.clear();
        write_entry(&mut Out::to(&mut item), format, &entry, size, results.is_empty());
        let key = entry.key();
        let fits = results.has_room(item.len(), &key);
        if !fits && last_key.is_none() {
            return Err(results.too_small(results.needed(item.len(), &key)));
        }
        if !fits || (last_key.is_some() && (host.running_short)()) {
            break true;
        }
        results.items.extend_from_slice(&item);
        last_key = Some(key);
    };
    let next = last_key.filter(|_| truncated).map(|key| Cursor::after(&key));
    Ok((results.finish(next.as_ref())?, Outcome::Served))
}

fn write_entry(out: &mut Out<'_>, format: Format, entry: &TreeEntry, size: Option<u64>, first: bool) {
    let kind = match entry.kind {
        EntryKind::File => "file",
        EntryKind::Directory => "directory",
        EntryKind::Symlink => "symlink",
        EntryKind::Submodule => "submodule",
    };
    let [before_size, after_size, end] = match format {
        Format::Json => {
            out.raw(if first { "{\"path\":" } else { ",{\"path\":" }).json(&entry.path).raw(",\"type\":").json(kind);
            [",\"size_bytes\":", "", "}"]
        }
        Format::Xml => {
            out.raw("  <entry").attribute("path", &entry.path).attribute("type", kind);
            [" size_bytes=\"", "\"", "/>\n"]
        }
        // The type comes first, so that no name can pass for a header or a hint.
        Format::Text => {
            out.raw(kind).raw(" ").word(&entry.path);
            [" ", "", "\n"]
        }
    };
    if let Some(size) = size {
        out.raw(before_size).number(size).raw(after_size);
    }
    out.raw(end);
}

fn output_schema() -> Value {
    let entry = answer_object(
        &[("path", of_type("string")), ("type", of_type("string"))],
        &[("size_bytes", of_type("integer"))],
    );
    answer_object(
        &[("ref", of_type("string")), ("entries", list_of(entry)), ("truncated", of_type("boolean"))],
        &[("system_instruction", of_type("string"))],
    )
}
