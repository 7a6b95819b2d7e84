//! A blob as text whose lines can be compared.

use repo_reader_source::File;
use repo_reader_source::history::{History, MAX_COMPARED_BYTES, ObjectId};

use crate::error::{Code, Result};
use crate::text::{count_newlines, decode_whole, has_nul};

/// With [`MAX_COMPARED_BYTES`], this keeps a comparison within about 30 MB.
pub const MAX_COMPARED_LINES: u64 = 100_000;

/// Enough of a large file to tell whether it is binary.
const HEAD_BYTES: u64 = 8192;

pub enum Content {
    /// UTF-8. A file that is stored so keeps every byte, even a byte order mark, so that its patch applies.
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
        let text = if !has_nul(&bytes) && simdutf8::basic::from_utf8(&bytes).is_ok() {
            bytes
        } else {
            match decode_whole(&bytes) {
                Err(error) if error.code == Code::Binary => return Ok(Self::Binary),
                text => with_stray_bytes(text?.into_owned(), &bytes),
            }
        };
        let is_large = is_large || text.len() as u64 > MAX_COMPARED_BYTES || count_newlines(&text) > MAX_COMPARED_LINES;
        Ok(if is_large { Self::TooLarge } else { Self::Text(text) })
    }
}

/// Decoding turns every invalid byte into U+FFFD, which would make different lines compare as equal. So in
/// such a line each stray byte is followed by its two hex digits, as in a file's name.
fn with_stray_bytes(text: String, stored: &[u8]) -> Vec<u8> {
    let lines_pair_up = !has_nul(stored) && count_newlines(stored) == count_newlines(text.as_bytes());
    if !lines_pair_up || !text.contains('\u{FFFD}') {
        return text.into_bytes();
    }
    let mut spelled = String::with_capacity(text.len());
    for (line, stored) in text.split_inclusive('\n').zip(stored.split_inclusive(|&byte| byte == b'\n')) {
        if !line.contains('\u{FFFD}') {
            spelled += line;
            continue;
        }
        for chunk in stored.utf8_chunks() {
            spelled += chunk.valid();
            spelled.extend(chunk.invalid().iter().map(|byte| format!("\u{FFFD}{byte:02X}")));
        }
    }
    spelled.into_bytes()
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
