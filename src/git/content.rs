//! A blob as text whose lines can be compared.

use std::borrow::Cow;

use repo_reader_source::File;
use repo_reader_source::history::{History, MAX_COMPARED_BYTES, ObjectId};

use crate::error::{Code, Result};
use crate::text::{count_newlines, decode_whole, has_nul};

/// With [`MAX_COMPARED_BYTES`], this keeps a comparison within about 30 MB.
pub const MAX_COMPARED_LINES: u64 = 100_000;

/// Enough of a large file to tell whether it is binary.
const HEAD_BYTES: u64 = 8192;

pub enum Content {
    /// The stored bytes, since two versions could be decoded differently. Only [wide](is_wide) text is decoded.
    Text(Vec<u8>),
    Binary,
    TooLarge,
}

impl Content {
    pub fn of_blob(history: &dyn History, id: ObjectId) -> Result<Self> {
        let mut file = history.blob(id)?;
        let is_large = file.size().is_some_and(|size| size > MAX_COMPARED_BYTES);
        let bytes = read_start(&mut *file, if is_large { HEAD_BYTES } else { MAX_COMPARED_BYTES + 1 })?;
        let is_large = is_large || bytes.len() as u64 > MAX_COMPARED_BYTES;
        let text = match (has_nul(&bytes) || !is_utf8(&bytes)).then(|| decode_whole(&bytes)).transpose() {
            Err(error) if error.code == Code::Binary => return Ok(Self::Binary),
            decoded => decoded?.filter(|_| is_wide(&bytes)).map(Cow::into_owned).map_or(bytes, String::into_bytes),
        };
        let is_large = is_large || text.len() as u64 > MAX_COMPARED_BYTES || count_newlines(&text) > MAX_COMPARED_LINES;
        Ok(if is_large { Self::TooLarge } else { Self::Text(text) })
    }
}

pub fn is_utf8(bytes: &[u8]) -> bool {
    simdutf8::basic::from_utf8(bytes).is_ok()
}

/// Whether a text is in UTF-16 or UTF-32, whose lines cannot be told by their bytes.
pub fn is_wide(stored: &[u8]) -> bool {
    has_nul(stored) || matches!(stored, [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..])
}

/// A text that is not [wide](is_wide), in UTF-8 and line for line. A line that is UTF-8 already stays as it
/// is. Where another does not decode, each stray byte becomes U+FFFD and two hex digits, as in a file's
/// name, so that lines which differ also look different.
pub fn readable(stored: &[u8]) -> Cow<'_, [u8]> {
    if is_utf8(stored) {
        return Cow::Borrowed(stored);
    }
    let decoded = decode_whole(stored).ok().filter(|text| count_newlines(text.as_bytes()) == count_newlines(stored));
    let (mut decoded, mut text) = (decoded.as_deref().unwrap_or_default().split_inclusive('\n'), String::new());
    for line in stored.split_inclusive(|&byte| byte == b'\n') {
        match decoded.next().filter(|decoded| !is_utf8(line) && !decoded.contains('\u{FFFD}')) {
            Some(decoded) => text += decoded,
            None => line.utf8_chunks().for_each(|chunk| {
                text += chunk.valid();
                text.extend(chunk.invalid().iter().map(|byte| format!("\u{FFFD}{byte:02X}")));
            }),
        }
    }
    Cow::Owned(text.into_bytes())
}

/// The whole file, or its first `max_bytes`.
pub fn read_start(file: &mut dyn File, max_bytes: u64) -> Result<Vec<u8>> {
    let (mut bytes, wanted) = (Vec::new(), file.size().map_or(max_bytes, |size| size.min(max_bytes)));
    while (bytes.len() as u64) < wanted {
        match file.read(bytes.len() as u64, (wanted - bytes.len() as u64) as u32)? {
            piece if piece.is_empty() => break,
            piece if bytes.is_empty() => bytes = piece,
            piece => bytes.extend_from_slice(&piece),
        }
    }
    Ok(bytes)
}
