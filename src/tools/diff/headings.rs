//! The symbol that a hunk's header ends in.

use std::ops::RangeInclusive;

use repo_reader_source::history::{History, ObjectId};

use crate::error::{Code, Result, shorten};
use crate::settings::Limits;
use crate::symbols::{Loaded, Outline, SourceFile};
use crate::text::TextFile;

const MAX_HEADING_CHARS: usize = 100;

/// A blob's text, for the parser. None if it is in no known language.
pub fn load(history: &dyn History, path: &str, blob: ObjectId, limits: &Limits) -> Result<Option<Loaded>> {
    // The blob has a content id, by which the later pages of a long patch find its outline kept.
    let open = || {
        let stored = history.blob(blob)?;
        let (size, text) = (stored.size(), TextFile::open(stored, u64::MAX)?);
        if text.size() == size {
            Ok(text)
        } else {
            Code::LfsPointer.fail("The patch is of the pointer, not its object.")
        }
    };
    SourceFile::open(path, open)?.map_or(Ok(None), |mut source| source.load(limits, None))
}

/// The innermost definition that holds all these lines.
pub fn around(outline: &Outline, lines: &RangeInclusive<u32>) -> Option<String> {
    let definition =
        outline.definitions.iter().rfind(|each| each.line_start <= *lines.start() && *lines.end() <= each.line_end)?;
    Some(shorten(&definition.symbol.replace(char::is_control, " "), MAX_HEADING_CHARS))
}
