//! A comparison as the hunks of a unified diff.

use std::ops::{Range, RangeInclusive};

use super::lines::{Comparison, Edit};

#[derive(Default)]
pub struct Patch {
    /// In order. Each stands alone, so a caller may drop those that it does not want.
    pub hunks: Vec<Hunk>,
}

/// Edits that are near each other, with the lines around them. Lines count from 0.
pub struct Hunk {
    /// The old lines that it shows, with context.
    pub old: Range<u32>,
    pub new: Range<u32>,
    /// The lines that it shows, each after its sign.
    body: Vec<u8>,
    /// The new lines, from 1, that a definition must hold to be the heading. A new or deleted file has none.
    anchor: Option<RangeInclusive<u32>>,
    heading: Option<String>,
}

/// A patch as it is shown.
pub struct PatchText {
    pub text: Vec<u8>,
    /// Where in `text` each hunk starts.
    pub hunk_starts: Vec<usize>,
}

impl Patch {
    /// `context` lines stand on either side of each edit.
    pub fn new(comparison: &Comparison<'_>, context: u32) -> Self {
        Self::of_hunks_with(comparison, context, |_| true)
    }

    /// Only the hunks that have an edit which is `wanted`.
    pub fn of_hunks_with(comparison: &Comparison<'_>, context: u32, wanted: impl Fn(&Edit) -> bool) -> Self {
        let share_a_hunk =
            |left: &Edit, right: &Edit| right.before.start - left.before.end <= context.saturating_mul(2);
        let groups = comparison.edits.chunk_by(share_a_hunk).filter(|edits| edits.iter().any(&wanted));
        Self { hunks: groups.map(|edits| Hunk::new(comparison, edits, context)).collect() }
    }

    /// Of a file that was added or deleted whole, only the lines that are `wanted`, with `context` lines around
    /// them. None for any other comparison, or if no single line is wanted.
    pub fn of_lines_with(comparison: &Comparison<'_>, context: u32, wanted: impl Fn(&Edit) -> bool) -> Option<Self> {
        let whole = comparison.edits.first().filter(|_| !comparison.has_both_sides())?;
        let part = |lines: Range<u32>| match whole.before.is_empty() {
            true => Edit { before: 0..0, after: lines },
            false => Edit { before: lines, after: 0..0 },
        };
        let count = whole.before.end.max(whole.after.end);
        let lines = Vec::from_iter((0..count).filter(|&line| wanted(&part(line..line + 1))));
        let hunks = lines.chunk_by(|line, next| next - line <= 2 * context + 1).map(|near| {
            let shown = near[0].saturating_sub(context)..count.min(near[near.len() - 1] + 1 + context);
            Hunk::new(comparison, &[part(shown)], 0)
        });
        (!lines.is_empty()).then(|| Self { hunks: hunks.collect() })
    }

    /// The size of its lines, without the headers.
    pub fn bytes(&self) -> usize {
        self.hunks.iter().map(|hunk| hunk.body.len()).sum()
    }

    pub fn takes_headings(&self) -> bool {
        self.hunks.iter().any(|hunk| hunk.anchor.is_some())
    }

    /// `heading` gives what a hunk's header ends in, from the lines of the new text where its first edit
    /// is. They count from 1.
    pub fn add_headings(&mut self, heading: &dyn Fn(&RangeInclusive<u32>) -> Option<String>) {
        self.hunks.iter_mut().for_each(|hunk| hunk.heading = hunk.anchor.as_ref().and_then(heading));
    }

    pub fn render(&self) -> PatchText {
        let (mut text, mut hunk_starts) = (Vec::with_capacity(self.bytes()), Vec::new());
        for Hunk { old, new, body, heading, .. } in &self.hunks {
            let heading = heading.as_ref().map_or(String::new(), |heading| format!(" {heading}"));
            hunk_starts.push(text.len());
            text.extend_from_slice(format!("@@ -{} +{} @@{heading}\n", span(old), span(new)).as_bytes());
            text.extend_from_slice(body);
        }
        PatchText { text, hunk_starts }
    }
}

impl Hunk {
    fn new(comparison: &Comparison<'_>, edits: &[Edit], context: u32) -> Self {
        let (first, last) = (&edits[0], &edits[edits.len() - 1]);
        let above = context.min(first.before.start);
        let below = context.min(comparison.old_line_count() - last.before.end);
        let old = first.before.start - above..last.before.end + below;
        let new = first.after.start - above..last.after.end + below;
        let (mut body, mut next) = (Vec::new(), old.start);
        for edit in edits {
            (next..edit.before.start).for_each(|index| write_line(&mut body, b' ', comparison.old_line(index)));
            edit.before.clone().for_each(|index| write_line(&mut body, b'-', comparison.old_line(index)));
            edit.after.clone().for_each(|index| write_line(&mut body, b'+', comparison.new_line(index)));
            next = edit.before.end;
        }
        (next..old.end).for_each(|index| write_line(&mut body, b' ', comparison.old_line(index)));
        let anchor = comparison.has_both_sides().then(|| lines_to_enclose(comparison, first));
        Self { old, new, body, anchor, heading: None }
    }
}

/// Blank lines and removed ones belong to a definition only if the lines on both sides do.
fn lines_to_enclose(comparison: &Comparison<'_>, edit: &Edit) -> RangeInclusive<u32> {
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
