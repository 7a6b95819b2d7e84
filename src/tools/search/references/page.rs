//! Writes one page of the uses that were found.

use serde::{Deserialize, Serialize};

use super::super::answer::{FileCount, with_context};
use super::super::searcher::{Excerpt, Match};
use super::super::{Asked, Output};
use super::answer::{FileResult, FileUses, LeftOut, References, Target, UseNode};
use super::{Judged, USE_KINDS, Use};
use crate::error::Result;
use crate::render::{Items, Node};
use crate::symbols::{Located, MAX_SHOWN_CHARS};
use crate::text::TextFile;
use crate::tools::paging::{End, Results};
use crate::tools::scope::Scope;
use crate::tools::tool::Outcome;

const DEFAULT_RESULTS: u64 = 100;
const MAX_DEFINITIONS: usize = 10;
/// What a definition costs in the longest format, beside its path and symbol.
const DEFINITION_BYTES: usize = 80;

/// How many files have been given, and how many uses of the next.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct Position {
    files: usize,
    uses: usize,
}

struct Page<'a> {
    asked: &'a Asked<'a>,
    scope: &'a Scope,
    results: Results<References<'a>, Position>,
    results_left: usize,
}

pub fn write(
    asked: &Asked<'_>,
    scope: &Scope,
    judged: Judged<'_>,
    notes: Vec<(&'static str, String)>,
) -> Result<(String, Outcome)> {
    let (format, budget, start) = (asked.request.format, asked.request.max_bytes, asked.position::<Position>()?);
    // The best is always given, and the others as far as a quarter of the budget goes.
    let mut bytes = 0;
    let fits = |(index, located): &(usize, &&Located)| {
        bytes += DEFINITION_BYTES + located.path.len() + located.symbol.len();
        *index == 0 || bytes <= budget / 4
    };
    let definitions =
        judged.definitions.iter().take(MAX_DEFINITIONS).enumerate().take_while(fits).map(|(_, located)| Target {
            path: &located.path,
            symbol: &located.symbol[..located.symbol.floor_char_boundary(MAX_SHOWN_CHARS)],
            line_start: located.line_start,
            line_end: located.line_end,
        });
    let left_out =
        LeftOut { comments_and_strings: judged.in_comments_and_strings, other_definitions: judged.namesakes };
    let head = References { r#ref: &scope.git_ref, definitions: definitions.collect(), left_out };
    let results = Results::new(head, asked.fields, format, budget);
    let mut page = Page { asked, scope, results, results_left: asked.max_results(DEFAULT_RESULTS) };
    // What the search did not cover holds for every page.
    let is_first = start.files == 0 && start.uses == 0;
    for (topic, text) in notes.into_iter().filter(|(topic, _)| is_first || *topic == "unfinished") {
        page.results.note(topic, text);
    }

    for (files, (path, uses)) in judged.files.iter().enumerate().skip(start.files) {
        let here = Position { files, uses: if files == start.files { start.uses } else { 0 } };
        if let Some(end) = page.add_file(path, uses, here)? {
            return page.results.finish(end);
        }
    }
    page.results.finish(End::Last)
}

impl Page<'_> {
    /// Says whether the page ends in this file.
    fn add_file(&mut self, path: &str, uses: &[Use<'_>], mut here: Position) -> Result<Option<End<Position>>> {
        if self.results_left == 0 {
            return Ok(Some(End::At(here)));
        }
        let next_file = Position { files: here.files + 1, uses: 0 };
        if self.asked.request.output == Output::Files {
            self.results_left -= 1;
            let count = FileResult::Count(FileCount { path, match_count: uses.len() as u64 });
            return Ok(self.results.add(&count.value(), next_file).err().map(|full| End::Before(full, Some(here))));
        }
        let text =
            TextFile::open(self.scope.open_file(path)?, self.asked.fields.settings.limits.file_bytes)?.into_string()?;
        let lines = Vec::from_iter(text.as_bytes().split_inclusive(|&byte| byte == b'\n'));
        let (format, mut end) = (self.asked.request.format, None);
        let mut shown = FileUses { path, matches: Items::new(format, 2) };
        let frame_bytes = self.results.items.cost(&shown.value());
        'page: while let Some(found) = uses.get(here.uses) {
            if self.results_left == 0 {
                end = Some(End::At(here));
                break;
            }
            let past = if here.uses + 1 == uses.len() { next_file } else { Position { uses: here.uses + 1, ..here } };
            let mut lines_shown = self.matched(&lines, uses, here.uses);
            loop {
                let node =
                    UseNode::new(&lines_shown, USE_KINDS[found.mention.kind as usize].0, found.is_certain, format);
                let item = with_context(node.marked(format), &lines_shown, format);
                let Err(full) =
                    self.results.reserve(frame_bytes + shown.matches.bytes() + shown.matches.cost(&item), past)
                else {
                    shown.matches.push(&item);
                    break;
                };
                drop(item);
                if !self.results.is_empty() || !lines_shown.shrink() {
                    end = Some(End::Before(full, Some(here)));
                    break 'page;
                }
            }
            (here.uses, self.results_left) = (here.uses + 1, self.results_left - 1);
        }
        if shown.matches.bytes() > 0 {
            self.results.items.push(&FileResult::Uses(shown).value());
        }
        Ok(end)
    }

    /// A use with its lines. As for a pattern, context stops at the neighbouring uses and no line is shown twice.
    fn matched(&self, lines: &[&[u8]], uses: &[Use<'_>], index: usize) -> Match {
        let context = self.asked.request.context_lines.unwrap_or(0) as usize;
        let line_of = |index: usize| uses.get(index).map(|found| found.mention.line as usize);
        let (found, line) = (&uses[index], uses[index].mention.line as usize);
        let shown_before = index.checked_sub(1).and_then(line_of).map_or(0, |previous| previous + context);
        let last = (line + context).min(line_of(index + 1).map_or(lines.len(), |next| next - 1));
        let excerpts = |numbers: std::ops::Range<usize>| {
            numbers.filter_map(|number| lines.get(number - 1)).map(|text| Excerpt::around(text, 0..0)).collect()
        };
        // A file of the working tree may have changed since it was parsed.
        let text = lines.get(line - 1).copied().unwrap_or_default();
        let start = (found.mention.column as usize).min(text.trim_ascii_end().len());
        Match {
            line: line as u64,
            line_end: None,
            excerpt: Excerpt::around(text, start..start),
            before: excerpts(line.saturating_sub(context).max(shown_before + 1)..line),
            after: excerpts(line + 1..last + 1),
            symbol: found.enclosing.map(str::to_owned),
        }
    }
}
