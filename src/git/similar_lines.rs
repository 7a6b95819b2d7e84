//! Guesses which old line each changed line was made from, as `git blame --ignore-rev` does.
//!
//! Two lines are as alike as the number of pairs of neighbouring bytes that they share. Within an edit,
//! the line with the clearest match is settled first, and the lines above and below it must then match
//! in order. A line that finds no match in its edit takes the most similar line of the whole old text.

use std::ops::Range;

use super::lines::{Comparison, Edit};

/// How far a match is looked for, from the old line that stands at the same place in the edit.
const SEARCH_LINES: u32 = 10;
/// How many pairs a line must share with one that is outside its edit.
const MIN_DISTANT_SIMILARITY: u32 = 10;
/// Searching the whole text for every line is quadratic, so it stops after this many comparisons.
const MAX_DISTANT_COMPARISONS: usize = 20_000_000;

/// A line's pairs of bytes, sorted. Case is ignored, and white space is like the line's ends.
struct Fingerprint(Vec<[u8; 2]>);

impl Fingerprint {
    fn of(line: &[u8]) -> Self {
        let bytes = || line.iter().map(|byte| if byte.is_ascii_whitespace() { 0 } else { byte.to_ascii_lowercase() });
        let pairs = [0].into_iter().chain(bytes()).zip(bytes().chain([0])).map(<[u8; 2]>::from);
        let mut pairs = Vec::from_iter(pairs.filter(|pair| *pair != [0, 0]));
        pairs.sort_unstable();
        Self(pairs)
    }

    /// A test, for the pairs of another line in order, of whether this one has a pair left to match it.
    fn matcher(&self) -> impl FnMut(&[u8; 2]) -> bool {
        let mut own = self.0.iter().peekable();
        move |pair| {
            while own.next_if(|own| *own < pair).is_some() {}
            own.next_if_eq(&pair).is_some()
        }
    }

    fn similarity(&self, other: &Self) -> u32 {
        self.0.iter().map(other.matcher()).map(u32::from).sum()
    }

    fn subtract(&mut self, other: &Self) {
        let mut is_shared = other.matcher();
        self.0.retain(|pair| !is_shared(pair));
    }
}

/// The two old lines that a new one is most like.
#[derive(Clone, Copy)]
struct Guess {
    best: u32,
    second: u32,
    /// None if no line is like it at all.
    certainty: Option<u32>,
}

/// Each changed line that `is_wanted` and resembles an old one, with that old line, in order.
pub fn likely_origins(comparison: &Comparison<'_>, is_wanted: impl Fn(u32) -> bool) -> Vec<(u32, u32)> {
    let mut old =
        Vec::from_iter((0..comparison.old_line_count()).map(|line| Fingerprint::of(comparison.old_line(line))));
    let (mut origins, mut searches_left) = (Vec::new(), MAX_DISTANT_COMPARISONS / old.len().max(1));
    for edit in &comparison.edits {
        let new = Vec::from_iter(edit.after.clone().map(|line| Fingerprint::of(comparison.new_line(line))));
        let matches = match_within(edit, &mut old, &new);
        for ((line, print), mut origin) in edit.after.clone().zip(&new).zip(matches).filter(|it| is_wanted(it.0.0)) {
            if origin.is_none() && searches_left > 0 {
                searches_left -= 1;
                let scored = old.iter().zip(0..).map(|(old, place)| (old.similarity(print), place));
                let best = scored.max_by_key(|&(score, place)| (score, u32::MAX - line.abs_diff(place)));
                origin = best.filter(|(score, _)| *score >= MIN_DISTANT_SIMILARITY).map(|(_, place)| place);
            }
            origins.extend(origin.map(|origin| (line, origin)));
        }
    }
    origins
}

/// For each of an edit's `new` lines, its match among the lines that the edit replaced.
fn match_within(edit: &Edit, old: &mut [Fingerprint], new: &[Fingerprint]) -> Vec<Option<u32>> {
    let (old_count, mut guesses) = (edit.before.len(), vec![None::<Guess>; new.len()]);
    if old_count == 0 || new.is_empty() {
        return vec![None; new.len()];
    }
    let reach = SEARCH_LINES.min(old_count as u32 - 1);
    // How far apart two new lines can be that look at the same old one.
    let new_reach = ((2 * reach as usize + 1) * new.len() - 1) / old_count;
    let opposite =
        |place: usize| edit.before.start + ((2 * place as u64 + 1) * old_count as u64 / (2 * new.len() as u64)) as u32;

    let mut parts = vec![(edit.before.clone(), 0..new.len())];
    while let Some((olds, news)) = parts.pop() {
        let mut clearest: Option<(u32, usize, u32)> = None;
        for place in news.clone() {
            let guess = *guesses[place].get_or_insert_with(|| guess(&new[place], old, &olds, opposite(place), reach));
            if guess.certainty > clearest.map(|(certainty, ..)| certainty) {
                clearest = guess.certainty.map(|certainty| (certainty, place, guess.best));
            }
        }
        let Some((_, settled, line)) = clearest else { continue };
        // One old line may have been split into several, but each of its parts went into only one.
        old[line as usize].subtract(&new[settled]);
        let near = settled.saturating_sub(new_reach).max(news.start)..(settled + new_reach + 1).min(news.end);
        for (place, guess) in near.clone().zip(&mut guesses[near]) {
            let crosses = |other: u32| if place < settled { other >= line } else { place > settled && other <= line };
            guess.take_if(|guess| guess.certainty.is_some() && (crosses(guess.best) || crosses(guess.second)));
        }
        parts.extend([(line..olds.end, settled + 1..news.end), (olds.start..line + 1, news.start..settled)]);
    }
    guesses.into_iter().map(|guess| guess.and_then(|guess| guess.certainty.map(|_| guess.best))).collect()
}

fn guess(new: &Fingerprint, old: &[Fingerprint], olds: &Range<u32>, opposite: u32, reach: u32) -> Guess {
    let [mut best, mut second] = [(0, olds.start); 2];
    for line in opposite.saturating_sub(reach).max(olds.start)..(opposite + reach + 1).min(olds.end) {
        // Of two lines that are equally alike, the nearer wins.
        let score = old[line as usize].similarity(new).saturating_mul(1000 - line.abs_diff(opposite));
        if score > best.0 {
            (best, second) = ((score, line), best);
        } else if score > second.0 {
            second = (score, line);
        }
    }
    Guess { best: best.1, second: second.1, certainty: (best.0 > 0).then(|| best.0.saturating_mul(2) - second.0) }
}
