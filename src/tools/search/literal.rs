//! Plain text that every match of a pattern holds. It is looked for without a regex or a decoder.

use memchr::arch::all::packedpair::Pair;
use memchr::memmem::Finder;
use regex_syntax::hir::{self, Hir, HirKind};

use crate::text::{STRETCH_BYTES, skippable_bytes};

/// A shorter part of a regex is in so many lines that trying each is slower than the regex alone.
const MIN_PART_BYTES: usize = 3;

pub struct Literal {
    finder: Finder<'static>,
    /// The places of its two rarest bytes.
    rarest: [usize; 2],
}

impl Literal {
    /// None for a single byte too, which the regex finds as fast.
    pub fn of(hir: &Hir) -> Option<Self> {
        let is_whole = matches!(hir.kind(), HirKind::Literal(_));
        let text = Some(longest_required(hir)).filter(|text| is_whole || text.len() >= MIN_PART_BYTES)?;
        let pair = Pair::new(text)?;
        Some(Self { finder: Finder::new(text).into_owned(), rarest: [pair.index1(), pair.index2()].map(usize::from) })
    }

    pub fn bytes(&self) -> &[u8] {
        self.finder.needle()
    }

    /// Where it first starts. Skipping is faster than the finder, which gets only the stretches where it may start.
    pub fn find(&self, text: &[u8]) -> Option<usize> {
        let mut start = 0;
        while start < text.len() {
            start += skippable_bytes(&text[start..], self.bytes(), self.rarest);
            let end = text.len().min(start + STRETCH_BYTES + self.bytes().len());
            if let Some(found) = self.finder.find(&text[start..end]) {
                return Some(start + found);
            }
            start += STRETCH_BYTES;
        }
        None
    }

    pub fn is_in(&self, text: &[u8]) -> bool {
        self.find(text).is_some()
    }
}

/// Empty if it has none.
fn longest_required(hir: &Hir) -> &[u8] {
    match hir.kind() {
        HirKind::Literal(hir::Literal(text)) => text,
        HirKind::Capture(group) => longest_required(&group.sub),
        HirKind::Repetition(repeat) if repeat.min > 0 => longest_required(&repeat.sub),
        HirKind::Concat(parts) => parts.iter().map(longest_required).max_by_key(|text| text.len()).unwrap_or_default(),
        _ => &[],
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn literal(pattern: &str) -> Option<Literal> {
        Literal::of(&regex_syntax::parse(pattern).unwrap())
    }

    #[test]
    fn only_text_that_no_match_can_lack_is_taken() {
        for (pattern, expected) in [
            ("ab", Some("ab")),
            (r"fn \w+_mut\(", Some("_mut(")),
            (r"^(\bname)+ ?=", Some("name")),
            ("one(three)?", Some("one")),
            ("(three)*.ab", None),
            ("one|three", None),
            ("(?i)three", None),
        ] {
            assert_eq!(literal(pattern).as_ref().map(Literal::bytes), expected.map(str::as_bytes), "{pattern}");
        }
    }

    #[test]
    fn it_is_found_at_every_place_among_near_misses() {
        for needle in ["qz".to_owned(), "a_quiz".to_owned(), "e".repeat(300) + "qz"] {
            let literal = literal(&needle).unwrap();
            for filler in ["-", "quiz-", "zq-"] {
                for place in 0..3 * STRETCH_BYTES {
                    let before = &filler.repeat(place)[..place];
                    for after in [0, 500] {
                        let text = [before, &needle, &filler.repeat(after)].concat();
                        assert_eq!(literal.find(text.as_bytes()), text.find(&needle));
                    }
                    assert_eq!(literal.find(before.as_bytes()), None);
                }
            }
        }
    }
}
