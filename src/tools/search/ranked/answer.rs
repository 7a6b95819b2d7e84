//! The answer to a `query`, and how its budget is shared out.

use std::ops::RangeInclusive;

use super::passages::Passage;
use super::{Finalist, Position};
use crate::render::{Lines, Node, answer};
use crate::text::after_lines;
use crate::tools::paging::{End, Head, Results};

/// Less text than this is seldom an answer.
const MIN_SHARE_BYTES: usize = 700;

answer! {
    pub struct Ranking<'a>("repository_ranking", "==> @ {ref}\n{*}") {
        r#ref: &'a str = Attribute,
    }
}

impl<'a> Head for Ranking<'a> {
    type Item = RankedPassage<'a>;
    const LIST: &'static str = "results";
    const UNFINISHED: &'static str = "Search not finished";
}

answer! {
    pub struct RankedPassage<'a>("result", "==> {path} lines {line_start}-{line_end}{ symbol}{*}\n{content}") {
        path: &'a str = Attribute,
        symbol: Option<&'a str> = Attribute,
        line_start: u64 = Attribute,
        line_end: u64 = Attribute,
        /// The lines are only the best of a longer definition or run.
        narrowed: Option<bool> = Attribute,
        content: Option<Lines<'a>> = Body,
    }
}

answer! {
    pub struct FileRanking<'a>("repository_ranking", "==> @ {ref}\n{*}") {
        r#ref: &'a str = Attribute,
    }
}

impl<'a> Head for FileRanking<'a> {
    type Item = RankedFile<'a>;
    const LIST: &'static str = "files";
    const UNFINISHED: &'static str = "Search not finished";
}

answer! {
    pub struct RankedFile<'a>("file", "==> {path}\n") {
        path: &'a str = Attribute,
    }
}

/// Adds the passages, and says whether the page ends before the last. Each is first promised the room to be
/// named. Of what is left the first gets up to a half for its text, and each later one up to two fifths.
pub fn add_passages(
    results: &mut Results<Ranking<'_>, Position>,
    passages: &[(&Finalist, Passage)],
    values: &[f32],
    start: &Position,
) -> Option<End<Position>> {
    let bare = |(file, passage): &(&Finalist, Passage)| results.items.cost(&node(file, passage, None).value()) + 1;
    let bare_costs = Vec::from_iter(passages.iter().map(bare));
    let mut gives_text = true;
    for (index, (file, passage)) in passages.iter().enumerate() {
        let past = start.after(index + 1);
        let spare = results.room(&past).saturating_sub(bare_costs[index..].iter().sum());
        let share = match index {
            _ if index + 1 == passages.len() => spare,
            0 => spare / 2,
            _ => spare * 2 / 5,
        };
        let room = bare_costs[index] + share.max(MIN_SHARE_BYTES).min(spare);
        let with_lines = |count| node(file, passage, Some(passage.narrowed(count, &file.evidence.hits, values)));
        let fits = |count: &u32| results.items.cost(&with_lines(*count).value()) <= room;
        // No line takes less than a byte, so no more than this can fit.
        let all = passage.lines.end() + 1 - passage.lines.start();
        let counts = Vec::from_iter(1..=all.min(room as u32));
        let count = if all as usize <= room && fits(&all) { all } else { counts.partition_point(fits) as u32 };
        gives_text &= count == all || spare >= MIN_SHARE_BYTES / 2;
        let item = if gives_text && count > 0 && fits(&count) { with_lines(count) } else { node(file, passage, None) };
        if let Err(full) = results.add(&item.value(), past) {
            return Some(End::Before(full, None));
        }
    }
    None
}

/// With the text of the lines that are `shown`, if any.
fn node<'a>(file: &'a Finalist, passage: &'a Passage, shown: Option<RangeInclusive<u32>>) -> RankedPassage<'a> {
    let text = &file.text[..];
    let content = shown.as_ref().map(|lines| {
        let offset = |line: u32| after_lines(text, line.into()).unwrap_or(text.len());
        Lines {
            text,
            part: offset(lines.start() - 1)..offset(*lines.end()),
            first_line: (*lines.start()).into(),
            numbered: false,
        }
    });
    let lines = shown.unwrap_or_else(|| passage.lines.clone());
    RankedPassage {
        path: &file.path,
        symbol: passage.symbol.as_deref(),
        line_start: (*lines.start()).into(),
        line_end: (*lines.end()).into(),
        narrowed: (lines != passage.lines).then_some(true),
        content,
    }
}
