//! The symbol that a hunk's header ends in.

use std::ops::Range;
use std::rc::Rc;

use repo_reader_source::MemoryFile;

use crate::error::shorten;
use crate::history::Comparison;
use crate::settings::Limits;
use crate::symbols::{Outline, SourceFile};
use crate::text::TextFile;

const MAX_HEADING_CHARS: usize = 100;

/// The definitions of a file's new text. A file that cannot be parsed has none, and its patch is as good.
pub struct Headings(Option<Rc<Outline>>);

impl Headings {
    pub const NONE: Self = Self(None);

    pub fn of(path: &str, text: &[u8], limits: &Limits) -> Self {
        let file = || TextFile::open(Box::new(MemoryFile(text.to_vec())), u64::MAX);
        Self(SourceFile::open(path, file).ok().flatten().and_then(|source| source.outline(limits).ok()))
    }

    /// The innermost definition around an edit that made these lines, which count from 0.
    pub fn of_edit(&self, comparison: &Comparison<'_>, lines: Range<u32>) -> Option<String> {
        let outline = self.0.as_ref()?;
        // Blank lines and removed ones belong to a definition only if the lines on both sides do.
        let written = lines.clone().find(|&index| !comparison.new_line(index).trim_ascii().is_empty());
        let (first, last) = written.map_or((lines.start, lines.end + 1), |index| (index + 1, index + 1));
        let definition = outline.definitions.iter().rfind(|each| each.line_start <= first && last <= each.line_end)?;
        Some(shorten(&definition.symbol.replace(char::is_control, " "), MAX_HEADING_CHARS))
    }
}
