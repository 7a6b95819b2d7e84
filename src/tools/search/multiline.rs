//! Searches one file for a pattern that matches across lines. A match may be of any length, so the file is
//! held whole, with LF for each of its line ends.

use std::iter;
use std::ops::Range;

use super::searcher::{ELLIPSIS, Excerpt, Findings, MAX_LINE_BYTES, Match, Query};
use crate::error::{Code, Result};
use crate::text::{TextFile, count_newlines, floor_boundary, line_end, line_start, without_terminator};

/// The lines of one match are cut here. Its `line_end` still tells how far it goes.
const MAX_TEXT_BYTES: usize = 2000;

pub fn find_matches(file: &mut TextFile, query: Query<'_>) -> Result<Findings> {
    let too_large = format!(
        "The file is over {MAX_LINE_BYTES} bytes, too large to match across lines. Search it for one of the lines."
    );
    let text = with_plain_line_ends(file.marked_text(MAX_LINE_BYTES as u64)?.ok_or(Code::TooLarge.error(too_large))?);
    let total_lines = count_newlines(&text) + u64::from(text.last().is_some_and(|&last| last != b'\n'));
    let mut findings = Findings { total_lines, ..Findings::default() };
    // `line` is the number of the line at `counted`, and all before `shown` has been given as a match or as context.
    let (mut line, mut counted, mut shown, mut held_bytes) = (1, 0, 0, 0);
    let mut blocks = blocks(&text, query).peekable();
    while let Some((lines, first_match)) = blocks.next() {
        line += count_newlines(&text[counted..lines.start]);
        counted = lines.start;
        if line < query.first_line {
            continue;
        }
        findings.count += 1;
        if query.only_count {
            continue;
        }
        if findings.matches.len() >= query.max_matches || held_bytes > query.max_bytes {
            findings.stopped_at = Some(line);
            break;
        }
        let next_start = blocks.peek().map_or(text.len(), |(next, _)| next.start);
        let each_line = |range: Range<usize>| text[range].split_inclusive(|&byte| byte == b'\n');
        let context = |line| Excerpt::around(line, 0..0);
        let mut before = Vec::from_iter(each_line(shown..lines.start).rev().take(query.context_lines).map(context));
        before.reverse();
        let after = Vec::from_iter(each_line(lines.end..next_start).take(query.context_lines));
        shown = lines.end + after.iter().map(|line| line.len()).sum::<usize>();
        let (excerpt, after) =
            (excerpt(&text[lines.clone()], first_match - lines.start), Vec::from_iter(after.into_iter().map(context)));
        held_bytes += before.iter().chain(&after).chain([&excerpt]).map(Excerpt::least_cost).sum::<usize>();
        let line_end = Some(line + count_newlines(without_terminator(&text[lines])));
        findings.matches.push(Match { line, line_end, excerpt, before, after, symbol: None });
    }
    Ok(findings)
}

fn with_plain_line_ends(mut text: Vec<u8>) -> Vec<u8> {
    let (mut start, mut kept) = (0, 0);
    while start < text.len() {
        let end = line_end(&text, start);
        let length = without_terminator(&text[start..end]).len();
        text.copy_within(start..start + length, kept);
        kept += length;
        if start + length < end {
            text[kept] = b'\n';
            kept += 1;
        }
        start = end;
    }
    text.truncate(kept);
    text
}

/// The whole lines of each match, and where it starts. Matches that share a line are one, so that no line is
/// given twice.
fn blocks<'a>(text: &'a [u8], query: Query<'a>) -> impl Iterator<Item = (Range<usize>, usize)> {
    // No line follows the last LF.
    let is_in_a_line =
        |found: &Range<usize>| found.start < text.len() || text.last().is_some_and(|&last| last != b'\n');
    let mut matches = query.matcher.find_all(text).filter(is_in_a_line).peekable();
    let last_byte = |found: &Range<usize>| found.end.saturating_sub(1).max(found.start);
    iter::from_fn(move || {
        let first = matches.next()?;
        let mut end = line_end(text, last_byte(&first));
        while let Some(next) = matches.next_if(|next| next.start < end || (end == text.len() && next.start == end)) {
            if last_byte(&next) >= end {
                end = line_end(text, last_byte(&next));
            }
        }
        Some((line_start(text, first.start)..end, first.start))
    })
}

/// A long first line is cut down to the place where the match starts.
fn excerpt(lines: &[u8], match_start: usize) -> Excerpt {
    let (first, rest) = lines.split_at(line_end(lines, 0));
    let mut excerpt = Excerpt::around(first, match_start..without_terminator(first).len().max(match_start));
    if !rest.is_empty() {
        let (rest, is_cut) = (without_terminator(rest), !without_terminator(first).ends_with(&excerpt.text));
        let kept = &rest[..floor_boundary(rest, MAX_TEXT_BYTES.saturating_sub(excerpt.text.len()))];
        let mark = |is_cut: bool| if is_cut { ELLIPSIS.as_bytes() } else { b"" };
        excerpt.text.extend([mark(is_cut), b"\n", kept, mark(kept.len() < rest.len())].concat());
    }
    excerpt
}
