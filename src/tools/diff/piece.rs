//! Where a patch is cut when it does not fit.

use crate::render::Escaping;
use crate::text::{line_end, starts_char};
use crate::tools::revisions::fit;

/// The end of the piece from `start` that takes at most `room` bytes once escaped.
///
/// A piece ends with a whole hunk if it can. A hunk is parted at a line's end only if it is longer than
/// `long_hunk`, since a shorter one is better whole on the next page. The first piece of a page has no
/// next page to wait for, so it `must_advance`: by lines, by characters, and by one even if that is too much.
pub fn piece_end(
    patch: &[u8],
    hunk_starts: &[usize],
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
    let begun = hunk_starts.partition_point(|&at| at <= fitting);
    let (hunk_start, hunk_end) = (start.max(hunk_starts[begun - 1]), *hunk_starts.get(begun).unwrap_or(&patch.len()));
    let line_start = memchr::memrchr(b'\n', &patch[start..fitting]).map_or(start, |newline| start + newline + 1);
    let has_more_than_header = line_start > line_end(patch, hunk_start);
    match must_advance && hunk_start == start {
        false if hunk_end - hunk_start > long_hunk && has_more_than_header => line_start,
        false => hunk_start,
        true if line_start > start => line_start,
        true if fitting > start => fitting,
        true => start + 1 + patch[start + 1..].iter().take_while(|&&byte| !starts_char(byte)).count(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The hunks start at 0, 11 and 26. The second has its lines at 16, 19 and 22.
    const PATCH: &str = "@@ 1\n+a\n+b\n@@ 2\n+c\n+d\n+é\n@@ 3\n+e\n";

    /// Where a piece ends if there is room as far as `fitting`.
    fn end(start: usize, fitting: usize, long_hunk: usize, must_advance: bool) -> usize {
        let shown = &PATCH.as_bytes()[start..fitting];
        let room = shown.len() + shown.iter().filter(|&&byte| byte == b'\n').count();
        piece_end(PATCH.as_bytes(), &[0, 11, 26], start, room, Escaping::Json, long_hunk, must_advance)
    }

    #[test]
    fn only_a_long_hunk_is_parted_and_never_right_after_its_header() {
        for start in [0, 5, 11] {
            assert_eq!(end(start, PATCH.len(), 0, false), PATCH.len());
            assert_eq!([end(start, 20, 15, false), end(start, 20, 14, false)], [11, 19]);
            assert_eq!([end(start, 11, 0, false), end(start, 17, 0, false)], [11, 11]);
        }
    }

    #[test]
    fn a_first_piece_advances_by_a_hunk_a_line_or_a_character() {
        assert_eq!([end(0, 20, 99, true), end(0, 10, 99, true), end(11, 20, 99, true)], [11, 8, 19]);
        assert_eq!([end(5, 7, 99, true), end(22, 24, 99, true), end(23, 23, 99, true)], [7, 23, 25]);
    }
}
