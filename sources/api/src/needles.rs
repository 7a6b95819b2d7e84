//! Looking for a few texts in many files, before the core reads any of them.

use std::ops::Range;

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use regex_automata::meta::Regex;
use regex_automata::util::syntax;

/// Looks for [`Needles`] in batches of files, perhaps in the background.
pub trait Counter: Send {
    /// Hands over regular files that a walk gave.
    fn submit(&mut self, paths: Vec<String>);

    /// One verdict for each file of the oldest batch, in order.
    fn collect(&mut self) -> Vec<Verdict>;
}

/// What to look for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Needles {
    /// At most [`Needles::MAX_TEXTS`], none of them empty.
    pub texts: Vec<String>,
    /// How they are looked for.
    pub matching: Matching,
    /// A larger file is [`Verdict::Unknown`].
    pub max_file_bytes: u32,
}

/// How a file is searched for needles.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Matching {
    /// Whether it holds any of them, byte for byte.
    Exact,
    /// Whether it holds any of them, under Unicode's simple case folding.
    AnyCase,
    /// How often each [starts a word](starts_word), ignoring ASCII case.
    WordStarts,
}

/// What a file's stored bytes show.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// The core must look for itself.
    Unknown,
    /// It holds no needle.
    Lacks,
    /// It holds some needle.
    Holds(Tally),
}

/// The needles in one file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tally {
    /// The file's length in bytes.
    pub size: u32,
    /// With [`Matching::WordStarts`], a count for each needle, up to 255.
    pub counts: Vec<u8>,
}

impl Needles {
    /// The most texts that are looked for at once.
    pub const MAX_TEXTS: usize = 256;

    /// None if the texts are too many or too long for an automaton.
    pub fn compile(&self) -> Option<Finder> {
        Some(Finder(if self.matching == Matching::WordStarts {
            let mut builder = AhoCorasick::builder();
            builder.ascii_case_insensitive(true).kind(Some(AhoCorasickKind::DFA));
            Automaton::Counting(builder.build(&self.texts).ok()?)
        } else {
            let any = Vec::from_iter(self.texts.iter().map(|text| regex_syntax::escape(text))).join("|");
            let syntax = syntax::Config::new().case_insensitive(self.matching == Matching::AnyCase);
            Automaton::Selecting(Regex::builder().syntax(syntax).build(&any).ok()?)
        }))
    }
}

/// [`Needles`], ready to be looked for. The core and the sources share it, so that they cannot disagree.
pub struct Finder(Automaton);

enum Automaton {
    Selecting(Regex),
    Counting(AhoCorasick),
}

impl Finder {
    /// Judges a whole file by its stored bytes, if they are sure to be its text.
    pub fn judge(&self, stored: &[u8]) -> Verdict {
        let is_own_text = !stored.starts_with(b"version https://git-lfs")
            && memchr::memchr(0, stored).is_none()
            && simdutf8::basic::from_utf8(stored).is_ok();
        if is_own_text { self.tally(stored).map_or(Verdict::Lacks, Verdict::Holds) } else { Verdict::Unknown }
    }

    /// With [`Matching::WordStarts`], each needle that starts a word, by its index, and where it stands.
    pub fn word_starts<'a>(&'a self, text: &'a [u8]) -> impl Iterator<Item = (usize, Range<usize>)> {
        let each = if let Automaton::Counting(each) = &self.0 { Some(each) } else { None };
        let found = each.into_iter().flat_map(move |each| each.find_overlapping_iter(text));
        found.filter(|found| starts_word(text, found.start())).map(|found| (found.pattern().as_usize(), found.range()))
    }

    /// None if `text` holds no needle.
    pub fn tally(&self, text: &[u8]) -> Option<Tally> {
        let size = u32::try_from(text.len()).unwrap_or(u32::MAX);
        match &self.0 {
            Automaton::Selecting(any) => any.is_match(text).then(|| Tally { size, counts: Vec::new() }),
            Automaton::Counting(each) => {
                let mut counts = vec![0_u8; each.patterns_len()];
                self.word_starts(text).for_each(|(needle, _)| counts[needle] = counts[needle].saturating_add(1));
                counts.iter().any(|&count| count > 0).then_some(Tally { size, counts })
            }
        }
    }
}

/// Whether a word, or a part of an identifier, starts at this byte: `server` does in `my_server`,
/// `myServer` and `HTTPServer`, but not in `observer`.
pub fn starts_word(text: &[u8], at: usize) -> bool {
    let Some(before) = text[..at].last().filter(|before| before.is_ascii_alphabetic()) else { return true };
    let is_followed_by_small = text.get(at + 1).is_some_and(u8::is_ascii_lowercase);
    !text[at].is_ascii() || (text[at].is_ascii_uppercase() && (before.is_ascii_lowercase() || is_followed_by_small))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn judge(texts: &[&str], matching: Matching, stored: &[u8]) -> Verdict {
        let texts = texts.iter().map(|&text| text.to_owned()).collect();
        Needles { texts, matching, max_file_bytes: u32::MAX }.compile().unwrap().judge(stored)
    }

    #[test]
    fn only_plain_utf8_is_judged() {
        for stored in [&b"caf\xE9"[..], b"a\0b\0", b"version https://git-lfs.github.com/spec/v1\n"] {
            assert_eq!(judge(&["x"], Matching::Exact, stored), Verdict::Unknown);
        }
        assert_eq!(judge(&["a.", "K"], Matching::Exact, "café k".as_bytes()), Verdict::Lacks);
        assert!(matches!(judge(&["k"], Matching::AnyCase, "\u{212A}".as_bytes()), Verdict::Holds(_)));
    }

    #[test]
    fn words_are_counted_where_they_start() {
        let text = b"my_server myServer HTTPServers observer OBSERVER 2serve";
        let tally = Tally { size: text.len() as u32, counts: vec![4, 3, 0] };
        assert_eq!(judge(&["serv", "server", "erver"], Matching::WordStarts, text), Verdict::Holds(tally));
    }
}
