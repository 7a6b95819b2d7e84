//! What the text of one of the best files adds: where the terms stand, and which names it defines.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

use repo_reader_source::Finder;

use super::terms::{Terms, identifiers};
use super::weights;
use crate::text::{count_newlines, line_end, line_start};

/// About a screenful, and a function's usual length.
pub const WINDOW_LINES: u32 = 30;

/// The end of a word and a short one such as `of the` may lie between the terms of a phrase.
const PHRASE_GAP_BYTES: usize = 12;

/// A longer line is minified, or data.
const MAX_LINE_BYTES: usize = 400;

/// The words that come before a new name, in many languages. This needs no grammar and no parse.
const DEFINING_WORDS: [&str; 26] = [
    "class",
    "const",
    "data",
    "def",
    "defmacro",
    "defmodule",
    "defn",
    "defp",
    "defprotocol",
    "enum",
    "fn",
    "fun",
    "func",
    "function",
    "interface",
    "module",
    "newtype",
    "object",
    "proc",
    "protocol",
    "record",
    "struct",
    "sub",
    "trait",
    "type",
    "typealias",
];
/// These start a statement, and so not the head of a function as C has it.
const STATEMENT_WORDS: [&str; 11] =
    ["assert", "await", "case", "else", "for", "if", "new", "raise", "return", "throw", "while"];

/// One term on one line.
#[derive(Clone, Copy)]
pub struct Hit {
    pub line: u32,
    pub term: usize,
}

#[derive(Default)]
pub struct Evidence {
    /// In the order of their lines.
    pub hits: Vec<Hit>,
    /// Each of the query's names that it defines, with the line.
    pub definitions: BTreeMap<String, u32>,
    phrases: BTreeSet<(usize, usize)>,
}

impl Evidence {
    pub fn gather(text: &[u8], terms: &Terms, finder: &Finder) -> Self {
        let mut evidence = Self::default();
        // The line of the latest hit: its number, its end, and the terms found in it with their ends.
        let (mut line, mut end, mut in_line) = (0, 0, Vec::<(usize, usize)>::new());
        for (term, found) in finder.word_starts(text) {
            if found.start >= end {
                let start = end + line_start(&text[end..], found.start - end);
                line += 1 + count_newlines(&text[end..start]) as u32;
                end = line_end(text, found.start);
                in_line.clear();
                let short = str::from_utf8(&text[start..end]).ok().filter(|text| text.len() <= MAX_LINE_BYTES);
                if let Some(name) = short.and_then(defined_name).filter(|name| terms.names.contains_key(*name)) {
                    evidence.definitions.entry(name.to_owned()).or_insert(line);
                }
            }
            in_line.retain(|&(_, earlier_end)| earlier_end + PHRASE_GAP_BYTES >= found.start);
            let before = in_line.iter().filter(|&&(_, earlier_end)| earlier_end <= found.start);
            evidence
                .phrases
                .extend(before.map(|&(earlier, _)| (earlier, term)).filter(|pair| terms.phrases.contains(pair)));
            in_line.push((term, found.end));
            // One line says no more by saying a term again and again.
            let mut on_line = evidence.hits.iter().rev().take_while(|hit| hit.line == line);
            if !on_line.any(|hit| hit.term == term) {
                evidence.hits.push(Hit { line, term });
            }
        }
        evidence
    }
}

/// What each file's evidence adds to its score. A name or a phrase is worth less if several files have it.
pub fn scores(files: &[&Evidence], terms: &Terms, values: &[f32]) -> Vec<f32> {
    let (mut definers, mut holders) = (BTreeMap::<_, f32>::new(), BTreeMap::<_, f32>::new());
    for file in files {
        file.definitions.keys().for_each(|name| *definers.entry(name).or_default() += 1.0);
        file.phrases.iter().for_each(|phrase| *holders.entry(phrase).or_default() += 1.0);
    }
    let signals = |file: &&Evidence| -> [f32; 3] {
        [
            file.definitions.keys().map(|name| terms.names[name] / definers[name]).sum(),
            file.phrases.iter().map(|phrase| (1.0 + 30.0 / holders[phrase]).ln()).sum(),
            best_window(&file.hits, WINDOW_LINES, values).map_or(0.0, |(score, _)| score),
        ]
    };
    let signals = Vec::from_iter(files.iter().map(signals));
    let most = |signal: usize| weights::most(signals.iter().map(|each| each[signal]));
    let scales = [most(0).max(1.0), most(1), most(2)];
    let is_only_names = terms.names.len() == terms.question.len();
    let defining = if is_only_names { weights::DEFINITION_OF_LONE_NAME } else { weights::DEFINITION };
    let score = |[definition, phrase, window]: &[f32; 3]| {
        defining * definition / scales[0] + weights::PHRASE * phrase / scales[1] + weights::WINDOW * window / scales[2]
    };
    signals.iter().map(score).collect()
}

/// The score of the best stretch of at most so many lines, and its first and last line that have a hit.
pub fn best_window(hits: &[Hit], lines: u32, values: &[f32]) -> Option<(f32, RangeInclusive<u32>)> {
    // What a term adds when it comes for the `count`th time. All times together add up to its value.
    let gain = |term: usize, count: u32| f64::from(values[term]) / f64::from(count * (count + 1));
    let (mut counts, mut score, mut first, mut best) = (vec![0; values.len()], 0.0, 0, None::<(f64, _)>);
    for hit in hits {
        counts[hit.term] += 1;
        score += gain(hit.term, counts[hit.term]);
        while hits[first].line + lines <= hit.line {
            let term = hits[first].term;
            score -= gain(term, counts[term]);
            (counts[term], first) = (counts[term] - 1, first + 1);
        }
        // The margin is for rounding, so that of equal stretches the first is kept.
        if best.as_ref().is_none_or(|(best, _)| score > best + 1e-6) {
            best = Some((score, hits[first].line..=hit.line));
        }
    }
    best.map(|(score, lines)| (score as f32, lines))
}

/// The name that a line seems to define.
fn defined_name(line: &str) -> Option<&str> {
    let is_code = |first: char| first.is_alphabetic() || first == '_';
    // A Go method has its receiver before its name, and C has `#define`.
    let code = line.trim_start().trim_start_matches("#define ");
    let method = code.strip_prefix("func (").and_then(|rest| Some(rest.split_once(") ")?.1));
    let head =
        method.unwrap_or(code).split(['(', '=', '{', '"', '\'']).next().filter(|head| head.starts_with(is_code))?;
    let after = &method.unwrap_or(code)[head.len()..];
    let words = Vec::from_iter(identifiers(head));
    let word = |at: usize| words.get(at).map(|range| &head[range.clone()]);
    if method.is_some() || code.len() < line.trim_start().len() {
        return word(0);
    }
    if let Some(keyword) =
        (0..4).rfind(|&at| word(at).is_some_and(|word| DEFINING_WORDS.contains(&word)) && word(at + 1).is_some())
    {
        // Of `Outer.Inner`, the last part is the new name.
        let is_qualifier = |at: usize| {
            words.get(at + 1).is_some_and(|next| matches!(&head[words[at].end..next.start], "." | ":" | "::"))
        };
        return word((keyword + 1..).find(|&at| !is_qualifier(at))?);
    }
    // An assignment, or a signature as Haskell has it.
    let (is_outermost, rest) = (!line.starts_with([' ', '\t']), head[words.first()?.end..].trim_start());
    if is_outermost && (rest.starts_with(":: ") || (rest.is_empty() && after.starts_with('='))) {
        return word(0);
    }
    // The head of a function has a type before its name, as in C, or else a brace after it, as in a shell.
    let (last, end) = (words.last()?, line.trim_end());
    let has_type =
        head[..last.start].ends_with([' ', '*', '&']) || (is_outermost && head[..last.start].ends_with("::"));
    let is_head =
        after.starts_with('(') && !end.ends_with(';') && (has_type || (last.start == 0 && end.ends_with('{')));
    (is_head && !STATEMENT_WORDS.contains(&word(0)?)).then(|| &head[last.clone()])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_told_by_the_shape_of_its_line() {
        for line in [
            "    async def save(self):",
            "export default class save extends Base {",
            "func (s *Store) save(name string) error {",
            "defmodule Shop.save do",
            "pub const save = struct {",
            "function M.save(opts)",
            "save :: Int -> IO ()",
            "save = make()",
            "save() {",
            "    public static List<String> save(int id) {",
            "#define save(x) x",
        ] {
            assert_eq!(defined_name(line), Some("save"), "{line}");
        }
        for line in [
            "    save(1)",
            "    return save(1)",
            "x.save(1)",
            "save(1)",
            "int save(void);",
            "// def save",
            "    save = 1",
            "",
        ] {
            assert_eq!(defined_name(line), None, "{line}");
        }
    }
}
