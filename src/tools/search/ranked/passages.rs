//! The parts of one file that answer a query: definitions, or runs of lines where there are none.

use std::ops::RangeInclusive;

use repo_reader_source::Finder;
use repo_reader_syntax::Definition;

use super::evidence::{Evidence, Hit, WINDOW_LINES, best_window};
use super::paths::NameMatch;
use super::terms::Terms;
use crate::error::shorten;
use crate::symbols::MAX_SHOWN_CHARS;

/// A run grows to the blank lines around it, but by no more than this on either side.
const MAX_MARGIN_LINES: u32 = 8;

/// Lines outside every definition are mostly imports, which name a thing without doing it.
const BETWEEN_DEFINITIONS: f32 = 0.6;

pub struct Passage {
    pub symbol: Option<String>,
    pub lines: RangeInclusive<u32>,
    /// The query has this definition's very name, so its start is what to show.
    pub is_named: bool,
    pub score: f32,
}

/// One file, and what is known of the query in it.
pub struct Passages<'a> {
    /// Its lines, with their terminators.
    pub lines: &'a [&'a [u8]],
    pub definitions: &'a [Definition],
    pub evidence: &'a Evidence,
    pub terms: &'a Terms,
    pub finder: &'a Finder,
    pub values: &'a [f32],
}

impl Passages<'_> {
    /// At most `count` that do not overlap, best first. A file that is not empty has at least one.
    pub fn best(&self, count: usize) -> Vec<Passage> {
        let mut all = Vec::from_iter(self.definitions.iter().filter_map(|definition| self.of_definition(definition)));
        all.extend(self.runs(count));
        all.sort_by(|left, right| right.score.total_cmp(&left.score));
        let mut best: Vec<Passage> = Vec::new();
        for passage in all {
            let overlaps = |other: &Passage| {
                other.lines.start() <= passage.lines.end() && passage.lines.start() <= other.lines.end()
            };
            if best.len() < count && !best.iter().any(overlaps) {
                best.push(passage);
            }
        }
        if best.is_empty() && !self.lines.is_empty() {
            // Only its name has a term.
            best.push(Passage {
                symbol: None,
                lines: 1..=WINDOW_LINES.min(self.lines.len() as u32),
                is_named: true,
                score: 0.0,
            });
        }
        best
    }

    /// BM25 over its own lines, and more for the terms in its name and in its containers' names.
    fn of_definition(&self, definition: &Definition) -> Option<Passage> {
        let lines = definition.line_start..=definition.line_end.min(self.lines.len() as u32);
        let hits = Some(within(&self.evidence.hits, &lines)).filter(|hits| !hits.is_empty())?;
        let name_match = |name| NameMatch::new(name, self.terms, self.finder);
        let (name, containers) = (
            name_match(&definition.name),
            name_match(definition.symbol.strip_suffix(&definition.name).unwrap_or_default()),
        );

        let mut counts = vec![0.0_f32; self.values.len()];
        hits.iter().map(|hit| hit.term).chain(containers.terms.iter().copied()).for_each(|term| counts[term] += 1.0);
        // A class has every word of its methods, so length must count against it.
        let saturation = 0.6 + 0.4 * (lines.end() + 1 - lines.start()) as f32 / WINDOW_LINES as f32;
        let in_text: f32 =
            counts.iter().zip(self.values).map(|(count, value)| value * count / (count + saturation)).sum();

        let worth = |name: &NameMatch| name.terms.iter().map(|&term| self.values[term]).sum::<f32>() * name.coverage;
        let is_named = self.terms.names.contains_key(&definition.name);
        let score = in_text + worth(&name) * if is_named { 1.0 } else { 0.5 } + 0.25 * worth(&containers);
        Some(Passage { symbol: Some(shorten(&definition.symbol, MAX_SHOWN_CHARS)), lines, is_named, score })
    }

    /// The best stretches of the lines that are in no definition.
    fn runs(&self, count: usize) -> Vec<Passage> {
        let mut is_taken = vec![false; self.lines.len() + 2];
        let take = |is_taken: &mut [bool], lines: RangeInclusive<u32>| {
            is_taken
                .iter_mut()
                .take(*lines.end() as usize + 1)
                .skip(*lines.start() as usize)
                .for_each(|each| *each = true);
        };
        let outermost = self.definitions.iter().filter(|definition| definition.depth == 1);
        outermost.for_each(|definition| take(&mut is_taken, definition.line_start..=definition.line_end));
        let mut named_lines = Vec::from_iter(self.evidence.definitions.values().copied());
        let mut runs = Vec::new();
        while runs.len() < count {
            let free = Vec::from_iter(self.evidence.hits.iter().copied().filter(|hit| !is_taken[hit.line as usize]));
            let Some((score, hit_lines)) = best_window(&free, WINDOW_LINES, self.values) else { break };
            // Without a grammar, a line that defines one of the query's names stands for that definition.
            named_lines.retain(|&line| !is_taken[line as usize]);
            let named = named_lines.first().map(|&line| line..=line);
            let (is_named, hit_lines) = (named.is_some(), named.unwrap_or(hit_lines));
            let is_free = |line: &u32| (1..=self.lines.len()).contains(&(*line as usize)) && !is_taken[*line as usize];
            let is_text = |line: &u32| is_free(line) && !self.lines[*line as usize - 1].trim_ascii().is_empty();
            let (&first, &last) = (hit_lines.start(), hit_lines.end());
            let start = (0..first).rev().take(MAX_MARGIN_LINES as usize).take_while(is_text).last().unwrap_or(first);
            let last = (first..=last).take_while(is_free).last().unwrap_or(first);
            let margin = if is_named { WINDOW_LINES } else { MAX_MARGIN_LINES };
            let end = (last + 1..).take(margin as usize).take_while(is_text).last().unwrap_or(last);
            take(&mut is_taken, start..=end);
            let share = if self.definitions.is_empty() { 1.0 } else { BETWEEN_DEFINITIONS };
            runs.push(Passage {
                symbol: None,
                lines: start..=end,
                is_named,
                score: score * share * if is_named { 2.0 } else { 1.0 },
            });
        }
        runs
    }
}

impl Passage {
    /// Its best `count` lines.
    pub fn narrowed(&self, count: u32, hits: &[Hit], values: &[f32]) -> RangeInclusive<u32> {
        let (&first, &last) = (self.lines.start(), self.lines.end());
        let best = best_window(within(hits, &self.lines), count, values).filter(|_| !self.is_named);
        let start =
            best.map_or(first, |(_, best)| best.start().saturating_sub((count - (best.end() + 1 - best.start())) / 2));
        let start = start.clamp(first, last + 1 - count);
        start..=start + count - 1
    }
}

fn within<'a>(hits: &'a [Hit], lines: &RangeInclusive<u32>) -> &'a [Hit] {
    let from = &hits[hits.partition_point(|hit| hit.line < *lines.start())..];
    &from[..from.partition_point(|hit| hit.line <= *lines.end())]
}
