//! A comparison as the hunks of a unified diff.

use std::ops::{Range, RangeInclusive};

use gix_imara_diff::Hunk;

use super::lines::Comparison;

#[derive(Default)]
pub struct Patch {
    pub text: Vec<u8>,
    /// For each hunk that may get a heading: where in `text` that goes, and the lines that it is for.
    headers: Vec<(usize, RangeInclusive<u32>)>,
}

impl Patch {
    /// `context` lines stand on either side of each edit.
    pub fn new(comparison: &Comparison<'_>, context: u32) -> Self {
        let (mut text, mut headers) = (Vec::new(), Vec::new());
        let share_a_hunk =
            |left: &Hunk, right: &Hunk| right.before.start - left.before.end <= context.saturating_mul(2);
        for edits in comparison.edits.chunk_by(share_a_hunk) {
            let (first, last) = (&edits[0], &edits[edits.len() - 1]);
            let above = context.min(first.before.start);
            let below = context.min(comparison.old_line_count() - last.before.end);
            let old = first.before.start - above..last.before.end + below;
            let new = first.after.start - above..last.after.end + below;
            text.extend_from_slice(format!("@@ -{} +{} @@\n", span(&old), span(&new)).as_bytes());
            // The one hunk of a file that is new or gone lies in no symbol.
            if comparison.has_both_sides() {
                headers.push((text.len() - 1, lines_to_enclose(comparison, first)));
            }

            let mut next = old.start;
            for edit in edits {
                (next..edit.before.start).for_each(|index| write_line(&mut text, b' ', comparison.old_line(index)));
                edit.before.clone().for_each(|index| write_line(&mut text, b'-', comparison.old_line(index)));
                edit.after.clone().for_each(|index| write_line(&mut text, b'+', comparison.new_line(index)));
                next = edit.before.end;
            }
            (next..old.end).for_each(|index| write_line(&mut text, b' ', comparison.old_line(index)));
        }
        Self { text, headers }
    }

    pub fn takes_headings(&self) -> bool {
        !self.headers.is_empty()
    }

    /// `heading` gives what a hunk's header ends in, from the lines of the new text where its first edit
    /// is. They count from 1.
    pub fn add_headings(&mut self, heading: &dyn Fn(&RangeInclusive<u32>) -> Option<String>) {
        let (plain, mut copied) = (std::mem::take(&mut self.text), 0);
        for (at, heading) in self.headers.drain(..).filter_map(|(at, lines)| Some((at, heading(&lines)?))) {
            self.text.extend_from_slice(&plain[copied..at]);
            self.text.extend_from_slice(format!(" {heading}").as_bytes());
            copied = at;
        }
        self.text.extend_from_slice(&plain[copied..]);
    }
}

/// Blank lines and removed ones belong to a definition only if the lines on both sides do.
fn lines_to_enclose(comparison: &Comparison<'_>, edit: &Hunk) -> RangeInclusive<u32> {
    let written = edit.after.clone().find(|&index| !comparison.new_line(index).trim_ascii().is_empty());
    written.map_or(edit.after.start..=edit.after.end + 1, |index| index + 1..=index + 1)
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
