//! A changed file as an answer shows it, whole or in pieces.
//!
//! A place in a file is a byte offset in its patch, or else the number of its symbols that have been given.

use std::ops::Range;

use repo_reader_source::history::{Entry, Mode};

use super::answer::{FileNode, SymbolNode};
use super::compare::Compared;
use super::file::ChangedFile;
use super::piece::piece_end;
use super::symbols::{Status, SymbolChange};
use crate::error::Result;
use crate::git::{Patch, PatchText, checksum};
use crate::render::{Escaping, Format, Items};
use crate::text::{line_end, starts_char};

/// A page's notes give way to the first line of its patch, or to this much of a longer one.
const MIN_PIECE_BYTES: usize = 100;

/// What the text format adds to a piece that starts or ends inside a line, so that a file's text never
/// starts a line.
const BEFORE_REST_OF_LINE: &str = "…";
const AFTER_PART_OF_LINE: &str = "\n\\ No newline here\n";

pub struct ShownFile<'a> {
    file: &'a ChangedFile,
    compared: &'a Result<Compared>,
    /// The commits that a submodule was and is at.
    commits: [Option<String>; 2],
    patch: Option<PatchText>,
    symbols: Option<&'a [SymbolChange]>,
}

impl<'a> ShownFile<'a> {
    pub fn new(file: &'a ChangedFile, compared: &'a Result<Compared>) -> Self {
        let commits = [(file.old, file.is_dirty[0]), (file.new, file.is_dirty[1])].map(|(side, is_dirty)| {
            let commit = side.filter(|entry| entry.mode == Mode::Submodule)?.id;
            Some(format!("{commit}{}", if is_dirty { "-dirty" } else { "" }))
        });
        let known = compared.as_ref().ok();
        let patch = known.and_then(|compared| compared.patch.as_ref()).map(Patch::render);
        Self { file, compared, commits, patch, symbols: known.and_then(|compared| compared.symbols.as_deref()) }
    }

    /// The place after its last piece.
    pub fn end(&self) -> usize {
        self.patch.as_ref().map_or(self.symbols.unwrap_or_default().len(), |patch| patch.text.len())
    }

    /// Tells a later page whether it cuts the same text.
    pub fn checksum(&self) -> u32 {
        let symbols = || postcard::to_allocvec(&self.symbols).unwrap_or_default();
        self.patch.as_ref().map_or_else(|| checksum(&symbols()), |patch| checksum(&patch.text))
    }

    /// Whether a piece other than the first may start here.
    pub fn can_resume_at(&self, place: usize) -> bool {
        place < self.end() && self.patch.as_ref().is_none_or(|patch| starts_char(patch.text[place]))
    }

    /// The room that a piece from `start` needs to be of use.
    pub fn least_bytes(&self, start: usize, items: &Items<FileNode<'_>>) -> usize {
        let first_line = |patch: &PatchText| (line_end(&patch.text, start) - start).min(MIN_PIECE_BYTES);
        self.frame_bytes(start, items) + self.patch.as_ref().map_or(0, first_line)
    }

    /// Where a piece from `start` ends, if it may take `room` bytes in `items`. That is `start` if it had
    /// better wait for the next page. The first piece of a page `must_advance`, even if it then does not fit.
    pub fn piece_end(
        &self,
        start: usize,
        items: &Items<FileNode<'_>>,
        room: usize,
        budget: usize,
        must_advance: bool,
    ) -> usize {
        if let Some(patch) = &self.patch {
            let (room, escaping) =
                (room.saturating_sub(self.frame_bytes(start, items)), Escaping::of_content(items.format));
            return piece_end(&patch.text, &patch.hunk_starts, start, room, escaping, budget / 2, must_advance);
        }
        let ends = Vec::from_iter(start + 1..=self.end());
        let fitting =
            ends.partition_point(|&end| items.cost(&self.node(start..end, items.format).tree(items.format)) <= room);
        (start + fitting.max(must_advance.into())).min(self.end())
    }

    fn frame_bytes(&self, start: usize, items: &Items<FileNode<'_>>) -> usize {
        let marks = if self.patch.is_some() { BEFORE_REST_OF_LINE.len() + AFTER_PART_OF_LINE.len() } else { 0 };
        items.cost(&self.node(start..start, items.format).tree(items.format)) + marks
    }

    pub fn node(&self, piece: Range<usize>, format: Format) -> FileNode<'_> {
        let (file, compared) = (self.file, self.compared.as_ref().ok());
        let status = match (file.old, file.new) {
            (None, _) => "added",
            (_, None) => "deleted",
            _ if file.old_path.is_some() => "renamed",
            _ => "modified",
        };
        // Modes show where the patch alone would mislead.
        let has_modes = match [file.old, file.new].map(|side| side.map(|entry| entry.mode)) {
            [Some(old), Some(new)] => old != new || old == Mode::Symlink,
            [old, new] => matches!(old.or(new), Some(Mode::Executable | Mode::Symlink)),
        };
        let mode = |side: Option<Entry>| side.filter(|_| has_modes).map(|entry| entry.mode.octal());
        let (added, removed) = compared.and_then(|compared| compared.counts).unzip();
        let symbols = self.symbols.map(|symbols| symbols[piece.clone()].iter());
        let names = symbols.clone().into_iter().flatten().filter(|change| change.is_of_body());
        FileNode {
            path: &file.path,
            old_path: file.old_path.as_deref(),
            status,
            old_mode: mode(file.old),
            new_mode: mode(file.new),
            old_commit: self.commits[0].as_deref(),
            new_commit: self.commits[1].as_deref(),
            added,
            removed,
            omitted: compared.and_then(|compared| compared.omitted),
            continued: (piece.start > 0).then_some(true),
            patch: self.patch.as_ref().map(|patch| marked(&patch.text, piece, format)),
            symbols: symbols.map(|all| all.filter(|change| !change.is_of_body()).map(symbol_node).collect()),
            modified: Some(Vec::from_iter(names.map(|change| &*change.symbol))).filter(|names| !names.is_empty()),
            error: self.compared.as_ref().err().map(Into::into),
        }
    }
}

fn marked(patch: &[u8], piece: Range<usize>, format: Format) -> Vec<u8> {
    let mark = |at: usize, mark: &'static str| {
        let is_inside_line = patch[..at].last().is_some_and(|&byte| byte != b'\n');
        if format == Format::Text && is_inside_line && !piece.is_empty() { mark.as_bytes() } else { &[] }
    };
    [mark(piece.start, BEFORE_REST_OF_LINE), &patch[piece.clone()], mark(piece.end, AFTER_PART_OF_LINE)].concat()
}

fn symbol_node(change: &SymbolChange) -> SymbolNode<'_> {
    let status = match change.status {
        Status::Deleted => "deleted",
        Status::Added => "added",
        Status::Moved => "moved",
        Status::Modified => "modified",
    };
    let (old_path, old_symbol) = change.origin.as_ref().map(|(path, symbol)| (&**path, &**symbol)).unzip();
    let SymbolChange { symbol, kind, signature, old_signature, .. } = change;
    SymbolNode { symbol, kind, status, old_path, old_symbol, old_signature: old_signature.as_deref(), signature }
}
