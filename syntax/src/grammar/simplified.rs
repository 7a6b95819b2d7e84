//! Edits for the copy of a text that a grammar is given. No byte or line break changes its position.

pub fn blank(bytes: &mut [u8]) {
    bytes.iter_mut().filter(|byte| **byte != b'\n').for_each(|byte| *byte = b' ');
}

/// Makes a comment of the bytes, so that they still count as part of the definition below them.
/// They are just blanked if there is no room for a comment's marks.
pub fn comment_out(bytes: &mut [u8]) {
    blank(bytes);
    let Some(close) = bytes.windows(2).rposition(|pair| pair == b"  ") else { return };
    if close >= 2 && bytes.starts_with(b"  ") {
        bytes[..2].copy_from_slice(b"/*");
        bytes[close..][..2].copy_from_slice(b"*/");
    }
}
