//! `outline_repository`.

use repo_reader_source::Matching;
use repo_reader_syntax::{Definition, Kind};

use super::paging::{CURSOR, Cursor, End, Head, Results};
use super::scope::{GLOB, PATH, Scan, Scope, Selection, Visit, Visitor, Wanted, needles};
use super::tool::{Host, Outcome, Tool};
use crate::error::{Code, Error, Result, shorten};
use crate::render::{Format, Items, Node, Place, Value, answer};
use crate::request::{FORMAT, Fields, MAX_BYTES, PROJECT_PATH, REF, integer, request, text};
use crate::settings::Limits;
use crate::symbols::{Batch, Loaded, MAX_SHOWN_CHARS, Outline, Outlined, SourceFile, lines_in_doubt, unknown_language};
use crate::text::TextFile;

/// Text indents no further than this many levels.
const MAX_INDENT: usize = 16;

pub const TOOL: Tool = Tool {
    name: "outline_repository",
    title: "Outline repository",
    description: "List the functions, types and headings of a file or directory at any git ref, with their lines \
        and signatures. To read one, give its symbol to read_repository_files.",
    fields: Request::FIELDS,
    output_schema: Results::<Outlines>::schema,
    run,
};

request! {
    struct Request {
        project_path: Option<String> = PROJECT_PATH,
        r#ref: Option<String> = REF,
        path: Vec<String> = PATH,
        glob: Option<String> = GLOB,
        name: Option<String> = text("Only names that hold this text, in any case.").mistaken_for("symbol query pattern search"),
        depth: Option<i64> = integer("Levels of nesting; -1 is all. Default: all for a file or with name, else 1.")
            .mistaken_for("max_depth levels"),
        cursor: Cursor = CURSOR,
        format: Format = FORMAT,
        max_bytes: usize = MAX_BYTES,
    }
}

answer! {
    struct Outlines<'a>("repository_outline", "==> @ {ref}\n{*}") {
        r#ref: &'a str = Attribute,
    }
}

impl<'a> Head for Outlines<'a> {
    type Item = FileOutline<'a>;
    const LIST: &'static str = "files";
    const UNFINISHED: &'static str = "Outline truncated";
    const SKIPS: bool = true;
}

answer! {
    struct FileOutline<'a>("file", "==> {path} total_lines={total_lines}\n{*}") {
        path: &'a str = Attribute,
        total_lines: u64 = Attribute,
        symbols: Items<Symbol<'a>> = Element,
    }
}

answer! {
    struct Symbol<'a>("symbol", "{indent}{line_start}-{line_end} {symbol}: {signature}\n") {
        symbol: &'a str = Attribute,
        kind: &'a str = Attribute,
        line_start: u64 = Attribute,
        line_end: u64 = Attribute,
        signature: &'a str = Body,
    }
}

struct Outliner<'a> {
    results: Results<Outlines<'a>>,
    scope: &'a Scope,
    limits: &'a Limits,
    /// In lower case.
    name: Option<String>,
    depth: Option<i64>,
    /// Its `line` counts the definitions of its file that have been dealt with.
    start: &'a Cursor,
    batch: Batch,
    /// For each file of this page whose parse left doubts, its lines.
    in_doubt: Vec<String>,
}

fn run(host: Host<'_>, fields: &Fields<'_>) -> Result<(String, Outcome)> {
    let Request { project_path, r#ref, path, glob, name, depth, cursor, format, max_bytes } = Request::parse(fields)?;
    let limits = &fields.settings.limits;
    limits.check_length("name", name.as_deref())?;
    let scope = Scope::open(host, Selection { project_path, r#ref, path, glob }, fields.settings)?;
    let results = Results::new(Outlines { r#ref: &scope.git_ref }, fields, format, max_bytes);
    let name = name.map(|name| name.trim().to_lowercase());
    // Lower case and case folding agree on ASCII. A file that is named outright is judged whatever it holds.
    let longest = name.iter().flat_map(|name| words(name)).filter(|word| word.is_ascii()).max_by_key(|word| word.len());
    let longest = longest.filter(|_| scope.roots.iter().all(|root| root.file.is_none()));
    let needles = longest.and_then(|word| needles(vec![word.to_owned()], Matching::AnyCase, limits));
    let running_short = host.running_short;
    let scan = Scan { scope: &scope, wanted: Wanted::Files, start: &cursor, needles: needles.as_ref(), running_short };
    let mut outliner = Outliner {
        results,
        scope: &scope,
        limits,
        name,
        depth,
        start: &cursor,
        batch: Batch::default(),
        in_doubt: Vec::new(),
    };
    let scanned = scan.run(&mut outliner)?;

    let (Outliner { mut results, name, .. }, end) = (outliner, scanned.end);
    if matches!(end, End::Last) && !scanned.selected_nothing && cursor.is_start() && results.is_empty() {
        let note = match name {
            Some(_) => "No symbol's own name holds the text in name. Shorten it, or search for it.",
            None => "No file here has symbols in a known language. List or search the files instead.",
        };
        results.note("symbols", note.to_owned());
    }
    results.finish(end)
}

/// The parser may drop white space or markup from a name, but not from within a word.
fn words(name: &str) -> impl Iterator<Item = &str> {
    name.split(|character: char| !character.is_alphanumeric())
}

impl Visitor for Outliner<'_> {
    fn visit(&mut self, visit: &mut Visit<'_>) -> Result<Option<End>> {
        let path = &visit.entry.path;
        match self.load(visit) {
            Ok(loaded) => Ok(loaded.and_then(|loaded| self.push(path, loaded))),
            Err(error) if error.code == Code::Binary && self.scope.names_file(path) => self.skip(path, error),
            Err(error) => Err(error),
        }
    }

    fn skip(&mut self, path: &str, error: Error) -> Result<Option<End>> {
        if error == unknown_language() && self.scope.roots.len() == 1 {
            return Err(error);
        }
        Ok(self.push(path, Loaded::Done(Err(error))))
    }

    fn note(&mut self, topic: &'static str, text: String) -> bool {
        self.results.note(topic, text)
    }

    fn flush(&mut self) -> Option<End> {
        let outlines = self.batch.finish();
        self.add_all(outlines)
    }
}

impl Outliner<'_> {
    fn load(&self, visit: &mut Visit<'_>) -> Result<Option<Loaded>> {
        let path = &visit.entry.path;
        let Some(mut source) = SourceFile::open_if_named(path, self.scope.names_file(path), || {
            TextFile::open(visit.open()?, self.limits.file_bytes)
        })?
        else {
            return if self.scope.names_file(path) { Err(unknown_language()) } else { Ok(None) };
        };
        let may_hold_name = |text: &str| {
            let text = text.to_lowercase();
            self.name.iter().flat_map(|name| words(name)).all(|word| text.contains(word))
        };
        source.load(self.limits, self.name.is_some().then_some(&may_hold_name))
    }

    /// Adds a file to the batch. If the page ends among those before it, it is not parsed.
    fn push(&mut self, path: &str, loaded: Loaded) -> Option<End> {
        let outlines = self.batch.push(path.to_owned(), loaded);
        self.add_all(outlines).inspect(|_| self.batch = Batch::default())
    }

    /// Says whether the page ends among these files.
    fn add_all(&mut self, outlines: Vec<Outlined>) -> Option<End> {
        outlines.into_iter().find_map(|(path, outline)| match outline {
            Ok(outline) => self.add(&path, &outline),
            Err(error) => {
                let full = self.results.skip(&path, &error, Cursor::after(&path)).err()?;
                Some(End::Before(full, Some(Cursor::at(&path, 0))))
            }
        })
    }

    /// Adds a file to the note on doubts. False if the page has no room, so that the file must wait for the next.
    fn note_doubts(&mut self, path: &str, outline: &Outline) -> bool {
        let Some(lines) = lines_in_doubt(path, &outline.doubts) else { return true };
        self.in_doubt.push(lines);
        self.results.note("doubts", format!("Definitions may be missing or cut in {}.", self.in_doubt.join("; ")))
    }

    fn add(&mut self, path: &str, outline: &Outline) -> Option<End> {
        if !self.note_doubts(path, outline) {
            return Some(End::At(Cursor::at(path, 0)));
        }
        let shows_all = self.scope.names_file(path) || self.name.is_some();
        let has_keys = self.name.is_none() && outline.definitions.first().is_some_and(|first| first.kind == Kind::Key);
        let default_depth = if has_keys { Some(2) } else { (!shows_all).then_some(1) };
        let depth = self.depth.map_or(default_depth, |depth| u32::try_from(depth).ok());
        let is_wanted = |definition: &Definition| {
            depth.is_none_or(|depth| definition.depth <= depth)
                && self.name.as_ref().is_none_or(|name| {
                    (if name.contains('.') { &definition.symbol } else { &definition.name })
                        .to_lowercase()
                        .contains(name)
                })
        };
        let first = if path == self.start.key { self.start.line } else { 0 };
        let wanted =
            (0..).zip(&outline.definitions).filter(|&(index, definition)| index >= first && is_wanted(definition));

        let (format, mut end) = (self.results.items.format, None);
        let mut file = FileOutline { path, total_lines: outline.total_lines, symbols: Items::new(format, 2) };
        let frame_bytes = self.results.items.cost(&file.value());
        // The symbols of this page that the next may be nested in, outermost first.
        let mut shown = Vec::new();
        for (index, definition) in wanted {
            let &Definition { kind, depth, line_start, line_end, ref signature, .. } = definition;
            let symbol = &shorten(&definition.symbol, MAX_SHOWN_CHARS);
            let node = Symbol {
                symbol,
                kind: kind.as_str(),
                line_start: line_start.into(),
                line_end: line_end.into(),
                signature,
            };
            shown.truncate(shown.partition_point(|above: &&Definition| above.depth < depth));
            let container = shown.last().filter(|above| above.line_end >= line_end).map(|above| above.symbol.as_str());
            let item = if format == Format::Text { as_text(&node, depth, container) } else { node.value() };
            shown.push(definition);
            let bytes = frame_bytes + file.symbols.bytes() + file.symbols.cost(&item);
            if let Err(full) = self.results.reserve(bytes, Cursor::at(path, index + 1)) {
                end = Some(End::Before(full, Some(Cursor::at(path, index))));
                break;
            }
            file.symbols.push(&item);
        }
        if file.symbols.bytes() > 0 {
            self.results.items.push(&file.value());
        } else if end.is_none() && first == 0 && self.name.is_none() && self.scope.names_file(path) {
            let full = self.results.add(&file.value(), Cursor::after(path)).err()?;
            return Some(End::Before(full, Some(Cursor::at(path, 0))));
        }
        end
    }
}

/// Text shows nesting by indentation, and gives the full name only where `container` and the signature do not tell it.
fn as_text<'a>(node: &'a Symbol<'a>, depth: u32, container: Option<&str>) -> Value<'a> {
    let own = container.and_then(|container| node.symbol.strip_prefix(container)?.strip_prefix('.'));
    let is_told = words(own.unwrap_or(node.symbol)).all(|word| words(node.signature).any(|said| said == word));
    let indent = &[b' '; 2 * MAX_INDENT][..2 * (depth.saturating_sub(1) as usize).min(MAX_INDENT)];
    let Value::Object(mut symbol) = node.value() else { return node.value() };
    if is_told && !node.signature.is_empty() {
        symbol.template = "{indent}{line_start}-{line_end} {signature}\n";
    }
    Value::Object(symbol.with("indent", Place::Element, Value::Marked(indent)))
}
