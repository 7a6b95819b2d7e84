//! The answer of `diff_repository`.

use repo_reader_source::history::{Entry, Mode};

use super::changes::ChangedFile;
use crate::render::{ErrorNode, Format, Node, Value, answer};
use crate::tools::history::CommitNode;
use crate::tools::paging::Head;

answer! {
    pub struct Diff<'a>("repository_diff", "==> {base}..{ref} changed_files={changed_files}\n{commit}{*}") {
        base: Option<&'a str> = Attribute,
        r#ref: &'a str = Attribute,
        changed_files: u64 = Attribute,
        commit: Option<CommitNode<'a>> = Element,
    }
}

impl<'a> Head for Diff<'a> {
    type Item = FileNode<'a>;
    const LIST: &'static str = "files";
    const UNFINISHED: &'static str = "Diff not finished";
    const HAS_SHARES: bool = true;
}

answer! {
    pub struct FileNode<'a>("file", "==> {path} {status}{*}\n") {
        path: &'a str = Attribute,
        old_path: Option<&'a str> = Attribute,
        status: &'a str = Attribute,
        old_mode: Option<&'a str> = Attribute,
        new_mode: Option<&'a str> = Attribute,
        old_commit: Option<&'a str> = Attribute,
        new_commit: Option<&'a str> = Attribute,
        added: Option<u64> = Attribute,
        removed: Option<u64> = Attribute,
        omitted: Option<&'a str> = Attribute,
        continued: Option<bool> = Attribute,
        patch: Option<Vec<u8>> = Element,
        error: Option<ErrorNode<'a>> = Element,
    }
}

/// What the text format adds to a piece that starts or ends inside a line, so that a file's text never
/// starts a line.
const BEFORE_REST_OF_LINE: &str = "…";
const AFTER_PART_OF_LINE: &str = "\n\\ No newline here\n";
pub const MARK_BYTES: usize = BEFORE_REST_OF_LINE.len() + AFTER_PART_OF_LINE.len();

/// The commits that a submodule was and is at.
pub fn submodule_commits(file: &ChangedFile) -> [Option<String>; 2] {
    [(file.old, file.is_dirty[0]), (file.new, file.is_dirty[1])].map(|(side, is_dirty)| {
        let commit = side.filter(|entry| entry.mode == Mode::Submodule)?.id;
        Some(format!("{commit}{}", if is_dirty { "-dirty" } else { "" }))
    })
}

impl<'a> FileNode<'a> {
    pub fn new(file: &'a ChangedFile, [old_commit, new_commit]: &'a [Option<String>; 2]) -> Self {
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
        Self {
            path: &file.path,
            old_path: file.old_path.as_deref(),
            status,
            old_mode: mode(file.old),
            new_mode: mode(file.new),
            old_commit: old_commit.as_deref(),
            new_commit: new_commit.as_deref(),
            added: None,
            removed: None,
            omitted: None,
            continued: None,
            patch: None,
            error: None,
        }
    }

    pub fn set_piece(&mut self, patch: &[u8], piece: std::ops::Range<usize>, format: Format) {
        let mark = |at: usize, mark: &'static str| {
            let is_inside_line = patch[..at].last().is_some_and(|&byte| byte != b'\n');
            if format == Format::Text && is_inside_line && !piece.is_empty() { mark.as_bytes() } else { &[] }
        };
        self.continued = (piece.start > 0).then_some(true);
        let (before, after) = (mark(piece.start, BEFORE_REST_OF_LINE), mark(piece.end, AFTER_PART_OF_LINE));
        self.patch = Some([before, &patch[piece], after].concat());
    }

    /// In text, the patch or the error follows the header's line.
    pub fn tree(&self, format: Format) -> Value<'_> {
        match self.value() {
            Value::Object(mut header) if format == Format::Text => {
                header.members.retain(|(name, ..)| !matches!(*name, "patch" | "error"));
                Value::List(vec![Value::Object(header), self.patch.value(), self.error.value()])
            }
            tree => tree,
        }
    }
}
