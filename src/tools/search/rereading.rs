//! What a pattern that found nothing probably meant. Trying that at once saves the caller's next call.

use super::Asked;
use super::answer::{Changes, DidYouMean, Matches};
use super::matcher::{Matcher, Pattern};
use super::pattern::{PageSize, page};
use crate::tools::paging::{Cursor, End, Results};
use crate::tools::scope::Scope;

/// A guess may be wrong, so it gets only a small page.
const SIZE: PageSize = PageSize { results: 20, bytes: 4000 };

/// Adds a note and `did_you_mean` to a first page that has no match, as far as there is room and time.
pub fn explain_miss<'a>(asked: &Asked<'_>, scope: &'a Scope, pattern: &Pattern, results: &mut Results<Matches<'a>>) {
    if let Some(note) = note(pattern) {
        results.note("pattern", note.to_owned());
    }
    let size = PageSize { results: asked.max_results(u64::MAX).min(SIZE.results), bytes: SIZE.bytes };
    // A guess that fails must not fail the answer.
    let search = |reading: &Pattern, size| {
        let matcher = Matcher::new(reading).ok().filter(|_| !(asked.host.running_short)())?;
        Some(page(asked, scope, &matcher, &Cursor::default(), size).ok().filter(|(page, _)| page.items.bytes() > 0))
    };
    // Most misses are true ones, and one search for all readings together shows that.
    let readings = readings(pattern);
    let any = Vec::from_iter(readings.iter().map(|reading| format!("(?:{})", reading.as_regex()))).join("|");
    let any = Pattern { text: any, is_regex: true, ignores_case: true, ..pattern.clone() };
    if readings.len() > 1 && matches!(search(&any, PageSize { results: 1, ..size }), Some(None)) {
        return;
    }
    for reading in readings {
        let changed = |flag: fn(&Pattern) -> bool| (flag(&reading) != flag(pattern)).then_some(true);
        let (regex, ignore_case) = (changed(|each| each.is_regex), changed(|each| each.ignores_case));
        let request =
            Changes { pattern: Some(reading.text.clone()).filter(|text| *text != pattern.text), regex, ignore_case };
        // The suggestion's own page has a frame and a cursor, which leave room for what stands around it here.
        let bytes = size.bytes.min(results.room(&Cursor::default()).saturating_sub(reading.text.len()));
        if let Some((page, scanned)) = search(&reading, PageSize { bytes, ..size }).flatten() {
            let did_you_mean = DidYouMean { request, truncated: !matches!(scanned.end, End::Last), files: page.items };
            results.replace_head(Matches { r#ref: &scope.git_ref, did_you_mean: Some(did_you_mean) });
            return;
        }
    }
}

/// The other ways to read a pattern, the likeliest first.
fn readings(pattern: &Pattern) -> Vec<Pattern> {
    let Pattern { text, .. } = pattern;
    let as_regex = |text: String| Pattern { text, is_regex: true, ..pattern.clone() };
    let mut regexes = Vec::new();
    if text.contains(r"\|")
        || (text.contains(r"\(") && text.contains(r"\)"))
        || text.contains(r"\{")
        || text.contains(r"\+")
    {
        regexes.push(as_regex(from_basic_syntax(text)));
        regexes.push(as_regex(text.replace(r"\|", "|")));
    }
    // With grep's bar, its syntax is nearly sure. Without, a backslash more often escapes, as it does here.
    regexes.insert(if text.contains(r"\|") { regexes.len() } else { 0 }, as_regex(text.clone()));
    let any_case = |reading: &Pattern| Pattern { ignores_case: true, ..reading.clone() };
    let mut all: Vec<_> = regexes.iter().cloned().chain(regexes.iter().map(any_case)).collect();
    all.insert(if note(pattern).is_some() { regexes.len() } else { 0 }, any_case(pattern));

    // A reading that means the same as an earlier one is no use, nor is one that matches every line.
    let mut meanings = Vec::from_iter(pattern.parse("").ok());
    all.retain(|reading| {
        let meaning = reading.parse("").ok().filter(|hir| hir.properties().minimum_len() > Some(0));
        meaning.filter(|hir| !meanings.contains(hir)).map(|hir| meanings.push(hir)).is_some()
    });
    all
}

/// From the basic syntax of grep without `-E`, where a backslash makes these characters special and not plain.
fn from_basic_syntax(basic: &str) -> String {
    let (mut regex, mut characters, mut is_in_class) = (String::new(), basic.chars(), false);
    let is_swapped = |character: char| "|(){}+?".contains(character);
    while let Some(character) = characters.next() {
        is_in_class = (is_in_class || character == '[') && character != ']';
        match (character, (character == '\\').then(|| characters.next()).flatten()) {
            (_, Some(escaped)) if is_swapped(escaped) && !is_in_class => regex.push(escaped),
            (_, None) if is_swapped(character) && !is_in_class => regex.extend(['\\', character]),
            (_, escaped) => regex.extend([character].into_iter().chain(escaped)),
        }
    }
    regex
}

fn note(Pattern { text, is_regex, .. }: &Pattern) -> Option<&'static str> {
    let holds = |pieces: &[&str]| pieces.iter().any(|piece| text.contains(piece));
    if *is_regex {
        let note = r"In this regex syntax \| is a literal bar. For alternatives, write a|b in pattern, and group them as (a|b).";
        return holds(&[r"\|"]).then_some(note);
    }
    if holds(&[r"\|"]) {
        return Some(r"pattern was searched for literally. For alternatives write a|b, not a\|b. Set regex to true.");
    }
    let has_escape =
        text.split('\\').skip(1).any(|rest| rest.starts_with(|next| "()[]{}<>.*+?$^|bdswBDSW".contains(next)));
    let is_anchored = text.len() > 1 && (text.starts_with('^') || text.ends_with('$'));
    let has_syntax = holds(&["|", ".*", ".+", ".?", "(?", "[^", "]+", "]*", "]{", "a-z", "A-Z", "0-9"]);
    (has_escape || is_anchored || has_syntax)
        .then_some("pattern looks like a regex, but was searched for literally. Set regex to true.")
}
