//! Draws from a pattern a few texts, one of which every match holds. A source can look for those in many
//! files at once, with no regex of the caller's.

use regex_syntax::hir::literal::Extractor;
use regex_syntax::hir::{self, Class, ClassUnicode, ClassUnicodeRange, Hir, HirKind};
use repo_reader_source::{Matching, Needles};

/// More of a text would hardly make it rarer.
const MAX_TEXT_BYTES: usize = 32;

/// No texts means that the pattern has none.
pub fn required_texts(hir: &Hir) -> (Vec<String>, Matching) {
    let mut matching = Matching::Exact;
    let unfolded = unfold(hir, &mut matching);
    (rarest(&unfolded).unwrap_or_default(), matching)
}

/// Turns each class of one letter in all its cases back into that letter. As classes, a word's letters
/// would multiply into more spellings than can be listed.
fn unfold(hir: &Hir, matching: &mut Matching) -> Hir {
    let mut all = |parts: &[Hir]| parts.iter().map(|part| unfold(part, matching)).collect();
    match hir.kind() {
        HirKind::Concat(parts) => Hir::concat(all(parts)),
        HirKind::Alternation(parts) => Hir::alternation(all(parts)),
        HirKind::Capture(group) => unfold(&group.sub, matching),
        HirKind::Repetition(repeat) => {
            Hir::repetition(hir::Repetition { sub: Box::new(unfold(&repeat.sub, matching)), ..*repeat })
        }
        HirKind::Class(Class::Unicode(class)) if let Some(letter) = folded_letter(class) => {
            *matching = Matching::AnyCase;
            Hir::literal(letter.to_string().into_bytes())
        }
        _ => hir.clone(),
    }
}

fn folded_letter(class: &ClassUnicode) -> Option<char> {
    let letter = class.ranges().first()?.start();
    let mut cases = ClassUnicode::new([ClassUnicodeRange::new(letter, letter)]);
    cases.try_case_fold_simple().ok()?;
    (cases == *class).then_some(letter)
}

/// Of the sets of texts that a match must hold one of, that which the fewest files are likely to hold.
fn rarest(hir: &Hir) -> Option<Vec<String>> {
    let inner = match hir.kind() {
        HirKind::Concat(parts) => {
            let from_each_part = (0..parts.len()).map(|at| Hir::concat(parts[at..].iter().take(8).cloned().collect()));
            from_each_part
                .filter_map(|rest| starts(&rest))
                .chain(parts.iter().filter_map(rarest))
                .max_by_key(|texts| rarity(texts))
        }
        HirKind::Alternation(parts) => parts.iter().map(rarest).collect::<Option<Vec<_>>>().map(|sets| sets.concat()),
        HirKind::Repetition(repeat) if repeat.min > 0 => rarest(&repeat.sub),
        _ => None,
    };
    starts(hir)
        .into_iter()
        .chain(inner.filter(|texts| texts.len() <= Needles::MAX_TEXTS))
        .max_by_key(|texts| rarity(texts))
}

/// The texts that a match starts with. Each ends before a line break, since files differ in those.
fn starts(hir: &Hir) -> Option<Vec<String>> {
    let text = |literal: &hir::literal::Literal| {
        let whole_characters = literal.as_bytes().utf8_chunks().next()?.valid();
        whole_characters.split(['\r', '\n']).next().filter(|text| !text.is_empty()).map(str::to_owned)
    };
    Extractor::new().limit_literal_len(MAX_TEXT_BYTES).extract(hir).literals()?.iter().map(text).collect()
}

/// In bits: a byte of code is worth about four, and twice as many texts cost one.
fn rarity(texts: &[String]) -> isize {
    let shortest = texts.iter().map(String::len).min().unwrap_or(0);
    4 * shortest as isize - texts.len().max(1).ilog2() as isize
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_text_that_no_match_can_lack_is_taken() {
        for (pattern, expected, matching) in [
            ("ab", "ab", Matching::Exact),
            (r"fn \w+_mut\(", "_mut(", Matching::Exact),
            (r"^(\bname)+ ?=", "name", Matching::Exact),
            ("one(three)?", "one", Matching::Exact),
            ("(three)*.ab", "ab", Matching::Exact),
            (r"one|\w+three", "one three", Matching::Exact),
            ("(?i)three|é", "THREE É", Matching::AnyCase),
            ("[A-Z]{9}_[01]", "_0 _1", Matching::Exact),
            (r"one|\w+", "", Matching::Exact),
            ("(one)?", "", Matching::Exact),
        ] {
            let (texts, how) = required_texts(&regex_syntax::parse(pattern).unwrap());
            assert_eq!((texts.join(" ").as_str(), how), (expected, matching), "{pattern}");
        }
    }
}
