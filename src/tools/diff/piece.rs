//! Where a patch is cut when it does not fit.

use crate::render::Escaping;
use crate::text::{line_end, starts_char};
use crate::tools::history::fit;

/// The end of the piece from `start` that takes at most `room` bytes once escaped.
///
/// A piece ends with a whole hunk if it can. A hunk is parted at a line's end only if it is longer than
/// `long_hunk`, since a shorter one is better whole on the next page. The first piece of a page has no
/// next page to wait for, so it `must_advance`: by lines, by characters, and by one even if that is too much.
pub fn piece_end(
    patch: &[u8],
    start: usize,
    room: usize,
    escaping: Escaping,
    long_hunk: usize,
    must_advance: bool,
) -> usize {
    let fitting = start + fit(&patch[start..], escaping, room);
    if fitting == patch.len() {
        return fitting;
    }
    // Every other line of a patch starts with a sign, a space or a backslash.
    let (shown, past_shown) = (&patch[start..fitting], &patch[start..=fitting]);
    let hunk_start = memchr::memmem::rfind(past_shown, b"\n@").map_or(start, |newline| start + newline + 1);
    let hunk_end = memchr::memmem::find(&patch[fitting..], b"\n@").map_or(patch.len(), |newline| fitting + newline + 1);
    let line_start = memchr::memrchr(b'\n', shown).map_or(start, |newline| start + newline + 1);
    let has_more_than_header = line_start > line_end(patch, hunk_start);
    match must_advance && hunk_start == start {
        false if hunk_end - hunk_start > long_hunk && has_more_than_header => line_start,
        false => hunk_start,
        true if line_start > start => line_start,
        true if fitting > start => fitting,
        true => start + 1 + patch[start + 1..].iter().take_while(|&&byte| !starts_char(byte)).count(),
    }
}
