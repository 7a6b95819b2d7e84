//! From a query's text to what is looked for: stems of its words, the names in it, and the paths.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use repo_reader_source::starts_word;
use rust_stemmers::{Algorithm, Stemmer};

use crate::error::{Code, Result};

const MAX_QUERY_BYTES: usize = 32 << 10;
/// Of a long report, only the weightiest terms are counted.
const MAX_TERMS: usize = 200;
/// A longer word is a hash or encoded data.
const MAX_WORD_BYTES: usize = 64;
/// The first line of several is a title, and each of its words counts so many times.
const TITLE_WEIGHT: f32 = 3.0;

pub struct Terms {
    /// In lower case and sorted. Each is matched as the start of a word.
    pub texts: Vec<String>,
    /// For each term, how much the query stresses it.
    pub weights: Vec<f32>,
    /// For each term, whether it is a whole identifier of several parts.
    is_compound: Vec<bool>,
    /// Words that look like names from code, as they were typed, and how much the query stresses each.
    pub names: BTreeMap<String, f32>,
    /// Terms that follow each other in the query.
    pub phrases: BTreeSet<(usize, usize)>,
    /// Neighbouring parts of paths and dotted names, in lower case: `db/query.py` has `db query` and `query py`.
    pub path_steps: BTreeSet<(String, String)>,
    /// The words of a query of one line, in lower case. They may ask for tests or docs; a report's do not.
    pub question: Vec<String>,
}

impl Terms {
    pub fn parse(query: &str) -> Result<Self> {
        let query = query.trim();
        if query.len() > MAX_QUERY_BYTES {
            let length = query.len();
            return Code::InvalidRequest.fail(format!(
                "query is {length} bytes, over the limit of {MAX_QUERY_BYTES}. Keep its title, the error and the names."
            ));
        }
        let prose = without_markup(query);
        let title_end = prose.trim_end().find('\n').unwrap_or(0);
        let mut reading = Reading::new(prose.len() == 1);
        for range in identifiers(&prose) {
            reading.add(&prose, range.clone(), if range.start < title_end { TITLE_WEIGHT } else { 1.0 });
        }
        if reading.counts.is_empty() {
            return Code::InvalidRequest.fail(
                "query has no word to look for, only common words or signs. Name what the code does, or give exact \
                 text as pattern.",
            );
        }

        let mut counts = Vec::from_iter(reading.counts);
        counts.sort_by(|(_, left), (_, right)| right.total.total_cmp(&left.total).then(left.first.cmp(&right.first)));
        counts.truncate(MAX_TERMS);
        counts.sort_by(|(left, _), (right, _)| left.cmp(right));
        let index = |text: &String| counts.binary_search_by(|(other, _)| other.cmp(text)).ok();
        let phrases = reading.sequence.windows(2).filter_map(|pair| index(&pair[0]).zip(index(&pair[1])));
        Ok(Self {
            phrases: phrases.filter(|(first, second)| first != second).collect(),
            weights: counts.iter().map(|(_, count)| stress(count.total)).collect(),
            is_compound: counts.iter().map(|(_, count)| count.is_compound).collect(),
            texts: counts.into_iter().map(|(text, _)| text).collect(),
            names: reading.names.into_iter().map(|(name, count)| (name, stress(count))).collect(),
            path_steps: path_steps(query),
            question: identifiers(query).filter(|_| title_end == 0).map(|word| query[word].to_lowercase()).collect(),
        })
    }

    /// The terms that `word` may be short for, as `config` is for `configur`.
    pub fn abbreviated_by(&self, word: &str) -> impl Iterator<Item = usize> {
        let first = self.texts.partition_point(|text| text.as_str() < word);
        let longer =
            (first..self.texts.len()).take_while(move |&term| word.len() >= 3 && self.texts[term].starts_with(word));
        longer.filter(|&term| !self.is_compound[term])
    }
}

/// Saying a word again adds less each time.
fn stress(count: f32) -> f32 {
    if count > 1.0 { 1.0 + count.ln() } else { count }
}

struct Count {
    total: f32,
    /// How many other terms came before it.
    first: usize,
    is_compound: bool,
}

/// A query's words so far.
struct Reading {
    stemmer: Stemmer,
    /// The query is one letter, so that must be a name.
    takes_letters: bool,
    counts: BTreeMap<String, Count>,
    names: BTreeMap<String, f32>,
    sequence: Vec<String>,
}

impl Reading {
    fn new(takes_letters: bool) -> Self {
        let (counts, names, sequence) = Default::default();
        Self { stemmer: Stemmer::create(Algorithm::English), takes_letters, counts, names, sequence }
    }

    fn add(&mut self, query: &str, range: Range<usize>, weight: f32) {
        let (before, identifier, after) = (&query[..range.start], &query[range.clone()], &query[range.end..]);
        let is_common = |word: &str| stop_words::get("en").contains(&word);
        let parts = Vec::from_iter(parts(identifier).map(|part| identifier[part].to_lowercase()));
        let follows_a_name = before.strip_suffix('.').is_some_and(|name| name.ends_with(char::is_alphanumeric));
        let is_written_as_code = follows_a_name
            || (before.ends_with('`') && after.starts_with('`'))
            || before.ends_with("::")
            || after.starts_with('(');
        // In `app.all` or `is()`, a common word is the very name that is asked for.
        for part in parts.iter().filter(|part| !is_common(part) || (is_written_as_code && parts.len() == 1)) {
            let least_bytes = if part.starts_with(|first: char| first.is_ascii_digit()) { 3 } else { 2 };
            if part.len() >= least_bytes || self.takes_letters {
                for term in self.terms_of(part) {
                    capitalised(&term).into_iter().for_each(|other| self.count(other, weight, true));
                    self.count(term.clone(), weight, false);
                    self.sequence.push(term);
                }
            }
        }
        // Only ASCII is matched in any case, so a word with other capitals is also looked for as it stands.
        if parts.len() > 1 || identifier.to_ascii_lowercase() != identifier.to_lowercase() {
            self.count(identifier.to_ascii_lowercase(), weight, true);
        }
        let is_code = parts.len() > 1
            || identifier == query
            || before.ends_with(['`', '.'])
            || before.ends_with("::")
            || after.starts_with(['(', '`'])
            || after.starts_with("::");
        let is_capitalised = identifier.starts_with(char::is_uppercase) && !is_common(&identifier.to_lowercase());
        if is_code || (is_capitalised && range.start > 0) {
            *self.names.entry(identifier.to_owned()).or_default() += if is_code { weight } else { weight / 2.0 };
        }
    }

    fn count(&mut self, term: String, weight: f32, is_compound: bool) {
        let first = self.counts.len();
        self.counts.entry(term).or_insert(Count { total: 0.0, first, is_compound }).total += weight;
    }

    fn terms_of(&self, word: &str) -> Vec<String> {
        // Chinese and Japanese put no spaces between words, so each two characters stand for one.
        let characters = Vec::from_iter(word.chars());
        if characters.len() > 2 && ('\u{3040}'..='\u{9FFF}').contains(&characters[0]) {
            return characters.windows(2).map(String::from_iter).collect();
        }
        // A term is matched as a prefix, so it keeps only what the word and its stem have in common. The
        // stem of both `proxy` and `proxies` is `proxi`, and what they share is `prox`.
        let stem = self.stemmer.stem(word);
        let shared = String::from_iter(word.chars().zip(stem.chars()).take_while(|(a, b)| a == b).map(|(a, _)| a));
        let shared = shared.strip_suffix('i').filter(|rest| rest.len() >= 4).unwrap_or(&shared);
        vec![if shared.len() >= 3 { shared } else { word }.to_owned()]
    }
}

/// A term as it starts a sentence, if ignoring the case of ASCII would not find that.
fn capitalised(term: &str) -> Option<String> {
    let first = term.chars().next().filter(|first| !first.is_ascii() && first.is_lowercase())?;
    Some(first.to_uppercase().chain(term.chars().skip(1)).collect())
}

/// The runs of letters, digits and underscores.
pub fn identifiers(text: &str) -> impl Iterator<Item = Range<usize>> {
    let runs = text.split(|character: char| !character.is_alphanumeric() && character != '_');
    let place = |run: &str| run.as_ptr().addr() - text.as_ptr().addr();
    runs.filter(|run| (1..=MAX_WORD_BYTES).contains(&run.len())).map(move |run| place(run)..place(run) + run.len())
}

/// The words and numbers of a name: `parse_HTTPHeader2` has `parse`, `HTTP`, `Header` and `2`.
pub fn parts(name: &str) -> impl Iterator<Item = Range<usize>> {
    let class = |character: char| (character.is_alphanumeric(), character.is_ascii_digit(), character >= '\u{3040}');
    let mut characters = name.char_indices().peekable();
    std::iter::from_fn(move || {
        let (start, first) = characters.find(|(_, character)| character.is_alphanumeric())?;
        let is_new_word = |at: usize| name.as_bytes()[at].is_ascii_uppercase() && starts_word(name.as_bytes(), at);
        while characters.next_if(|&(at, next)| class(next) == class(first) && !is_new_word(at)).is_some() {}
        Some(start..characters.peek().map_or(name.len(), |&(at, _)| at))
    })
}

/// Less its URLs, and the HTML comments that the template of a report leaves in it. Such words say nothing of
/// the code, unless they are all there is.
fn without_markup(query: &str) -> String {
    let mut pieces = query.split("<!--");
    let first = pieces.next().into_iter();
    let shown =
        String::from_iter(first.chain(pieces.map(|piece| piece.split_once("-->").map_or(piece, |(_, rest)| rest))));
    let words = shown.split_inclusive(char::is_whitespace);
    let prose = String::from_iter(words.map(|word| {
        if word.contains("://") { word.trim_start_matches(|each: char| !each.is_whitespace()) } else { word }
    }));
    if prose.trim().is_empty() { query.to_owned() } else { prose.trim().to_owned() }
}

fn path_steps(query: &str) -> BTreeSet<(String, String)> {
    let query = query.to_lowercase().replace("::", "/");
    let paths = query.split(|character: char| !character.is_alphanumeric() && !"_-./\\".contains(character));
    let steps = paths.flat_map(|path| {
        let names = || path.split(['.', '/', '\\']).filter(|name| !name.is_empty()).map(str::to_owned);
        names().zip(names().skip(1))
    });
    steps.collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_become_prefixes_and_identifiers_are_also_kept_whole() {
        let terms =
            Terms::parse("how are the proxies of `rebuildAuth` retried? see https://x.test/a/lib/auth.py 404").unwrap();
        assert_eq!(terms.texts, ["404", "auth", "prox", "rebuild", "rebuildauth", "retr", "see"]);
        assert_eq!(Vec::from_iter(terms.names.keys()), ["rebuildAuth"]);
        assert!(terms.path_steps.contains(&("auth".into(), "py".into())));
        let name = "parse_HTTPHeader2Été";
        assert_eq!(Vec::from_iter(parts(name).map(|part| &name[part])), ["parse", "HTTP", "Header", "2", "Été"]);
    }
}
