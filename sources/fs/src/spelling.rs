//! Names that are not UTF-8. Each stray byte is spelled as U+FFFD and two hex digits, so that
//! distinct names stay distinct, and the name that a listing gives can be read.

use std::borrow::Cow;
use std::fmt::Write;

pub fn to_text(stored: &[u8]) -> String {
    let mut text = String::with_capacity(stored.len());
    for piece in stored.utf8_chunks() {
        text += piece.valid();
        piece.invalid().iter().for_each(|byte| _ = write!(text, "\u{FFFD}{byte:02X}"));
    }
    text
}

/// The bytes that [`to_text`] spelled so.
pub fn to_bytes(text: &str) -> Cow<'_, [u8]> {
    if !text.is_ascii()
        && let Some((first, rest)) = text.split_once('\u{FFFD}')
    {
        let mut stored = first.as_bytes().to_vec();
        for piece in rest.split('\u{FFFD}') {
            stored.extend(piece.get(..2).and_then(|digits| u8::from_str_radix(digits, 16).ok()));
            stored.extend(piece.get(2..).unwrap_or_default().bytes());
        }
        // Only the one spelling opens a name, or others would be a way round exclusions.
        if to_text(&stored) == text {
            return stored.into();
        }
    }
    text.as_bytes().into()
}

#[cfg(not(target_family = "wasm"))]
pub fn to_stored(text: &str) -> Cow<'_, std::ffi::OsStr> {
    #[cfg(unix)]
    if let Cow::Owned(stored) = to_bytes(text) {
        return <std::ffi::OsString as std::os::unix::ffi::OsStringExt>::from_vec(stored).into();
    }
    std::ffi::OsStr::new(text).into()
}
