//! A comparison as the hunks of a unified diff.

use std::ops::Range;

use gix_imara_diff::Hunk;

use super::lines::Comparison;

/// `context` lines stand on either side of each edit. `heading` gives what a hunk's header ends in, from
/// the lines of the new text that the hunk's first edit has, which count from 0 and may be none.
pub fn unified(comparison: &Comparison<'_>, context: u32, heading: &dyn Fn(Range<u32>) -> Option<String>) -> Vec<u8> {
    let mut patch = Vec::new();
    let share_a_hunk = |left: &Hunk, right: &Hunk| right.before.start - left.before.end <= context.saturating_mul(2);
    for edits in comparison.edits.chunk_by(share_a_hunk) {
        let (first, last) = (&edits[0], &edits[edits.len() - 1]);
        let above = context.min(first.before.start);
        let below = context.min(comparison.old_line_count() - last.before.end);
        let old = first.before.start - above..last.before.end + below;
        let new = first.after.start - above..last.after.end + below;
        let heading = heading(first.after.clone()).map_or(String::new(), |name| format!(" {name}"));
        patch.extend_from_slice(format!("@@ -{} +{} @@{heading}\n", span(&old), span(&new)).as_bytes());

        let mut next = old.start;
        for edit in edits {
            (next..edit.before.start).for_each(|index| write_line(&mut patch, b' ', comparison.old_line(index)));
            edit.before.clone().for_each(|index| write_line(&mut patch, b'-', comparison.old_line(index)));
            edit.after.clone().for_each(|index| write_line(&mut patch, b'+', comparison.new_line(index)));
            next = edit.before.end;
        }
        (next..old.end).for_each(|index| write_line(&mut patch, b' ', comparison.old_line(index)));
    }
    patch
}

/// An empty span is numbered by the line before it.
fn span(lines: &Range<u32>) -> String {
    match lines.len() {
        0 => format!("{},0", lines.start),
        1 => format!("{}", lines.start + 1),
        count => format!("{},{count}", lines.start + 1),
    }
}

fn write_line(patch: &mut Vec<u8>, sign: u8, line: &[u8]) {
    patch.push(sign);
    patch.extend_from_slice(line);
    if !line.ends_with(b"\n") {
        patch.extend_from_slice(b"\n\\ No newline at end of file\n");
    }
}
