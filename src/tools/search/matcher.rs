//! Finds the lines that match a pattern, in time linear in the text.

use std::ops::Range;

use regex_automata::nfa::thompson::WhichCaptures;
use regex_automata::{Input, meta};
use regex_syntax::hir::{self, Class, Hir, HirKind, Look};
use repo_reader_source::Matching;

use super::literal::required_texts;
use crate::error::{Code, Error, Result, shorten};
use crate::text::{LONE_CR, line_end, line_start, without_terminator};

pub const MAX_PATTERN_BYTES: usize = 1024;
/// For one automaton. A pattern has up to four, which must fit the sandbox's memory together.
const MAX_COMPILED_BYTES: usize = 6 << 20;
const MAX_NESTING: u32 = 50;

pub struct Matcher {
    /// Finds likely lines in a text of many. It cannot match across a line end, so a failed
    /// candidate is never scanned twice.
    across_lines: meta::Regex,
    /// Confirms a likely line, without its terminator. Needed only for `$` and Unicode word boundaries.
    on_one_line: Option<meta::Regex>,
    /// Every match holds one of these texts, if there are any.
    pub required: (Vec<String>, Matching),
}

impl Matcher {
    pub fn new(pattern: &str, is_regex: bool, ignore_case: bool) -> Result<Self> {
        if pattern.len() > MAX_PATTERN_BYTES {
            let length = pattern.len();
            return Code::InvalidRequest
                .fail(format!("pattern is {length} bytes, over the limit of {MAX_PATTERN_BYTES}. Shorten it."));
        }
        let source = if is_regex { pattern.to_owned() } else { regex_syntax::escape(pattern) };
        let mut parser = regex_syntax::ParserBuilder::new();
        let hir =
            parser.case_insensitive(ignore_case).nest_limit(MAX_NESTING).build().parse(&source).map_err(bad_syntax)?;
        let looks = hir.properties().look_set();
        let exact = |look| matches!(look, Look::Start | Look::StartLF) || is_ascii_word_look(look);
        let takes_cr = looks.contains(Look::End) || looks.contains(Look::EndLF);
        let on_one_line = (!looks.iter().all(exact)).then(|| compile(&hir)).transpose()?;
        let required = required_texts(&hir);
        Ok(Self { across_lines: compile(&within_a_line(hir, takes_cr)?)?, on_one_line, required })
    }

    /// The first matching line of `lines` from `from`, a line's start, and the match in that line.
    pub fn find(&self, lines: &[u8], mut from: usize) -> Option<(Range<usize>, Range<usize>)> {
        while from < lines.len() {
            let end = self.across_lines.search_half(&Input::new(lines).range(from..).earliest(true))?.offset();
            if end == lines.len() && lines.ends_with(b"\n") {
                return None;
            }
            let line = from + line_start(&lines[from..], end - from)..line_end(lines, end);
            let text = without_terminator(&lines[line.clone()]);
            if let Some(found) = self.on_one_line.as_ref().unwrap_or(&self.across_lines).find(text) {
                return Some((line, found.range()));
            }
            from = line.end;
        }
        None
    }
}

fn is_ascii_word_look(look: Look) -> bool {
    hir::LookSet::singleton(look).contains_word_ascii()
}

fn compile(hir: &Hir) -> Result<meta::Regex> {
    let config = meta::Config::new()
        .utf8_empty(false)
        .which_captures(WhichCaptures::Implicit)
        .nfa_size_limit(Some(MAX_COMPILED_BYTES));
    meta::Builder::new().configure(config).build_from_hir(hir).map_err(|_| {
        Code::InvalidRequest.error(format!(
            "pattern compiles to more than the limit of {MAX_COMPILED_BYTES} bytes. Use smaller repeat counts, or [a-z] for \\w."
        ))
    })
}

/// A pattern that matches at least the same lines, in text that still has its terminators.
/// `takes_cr` says that it has a `$`, which steps over the CR of a CRLF.
fn within_a_line(hir: Hir, takes_cr: bool) -> Result<Hir> {
    let rewrite = |part| within_a_line(part, takes_cr);
    // Past that CR an assertion would see the wrong neighbour, so there it is left to the exact check.
    let assertion =
        |look| if takes_cr { Hir::alternation(vec![Hir::look(look), Hir::look(Look::EndLF)]) } else { Hir::look(look) };
    let all = |parts: Vec<Hir>| parts.into_iter().map(rewrite).collect::<Result<Vec<_>>>();
    Ok(match hir.into_kind() {
        HirKind::Empty => Hir::empty(),
        HirKind::Literal(literal) if literal.0.contains(&b'\n') => {
            return Code::InvalidRequest
                .fail("pattern is matched within one line, so it cannot hold a line break. Search for one line.");
        }
        HirKind::Literal(literal) => Hir::literal(literal.0),
        HirKind::Class(Class::Unicode(mut class)) => {
            class.difference(&hir::ClassUnicode::new([hir::ClassUnicodeRange::new('\n', '\n')]));
            Hir::class(Class::Unicode(class))
        }
        HirKind::Class(Class::Bytes(mut class)) => {
            class.difference(&hir::ClassBytes::new([hir::ClassBytesRange::new(b'\n', b'\n')]));
            Hir::class(Class::Bytes(class))
        }
        HirKind::Look(Look::Start | Look::StartLF) => assertion(Look::StartLF),
        HirKind::Look(Look::End | Look::EndLF) => {
            let cr = [b'\r', LONE_CR].map(|byte| Hir::literal([byte]));
            let sub = Box::new(Hir::alternation(cr.into()));
            Hir::concat(vec![
                Hir::repetition(hir::Repetition { min: 0, max: Some(1), greedy: true, sub }),
                Hir::look(Look::EndLF),
            ])
        }
        HirKind::Look(look) if is_ascii_word_look(look) => assertion(look),
        // The fast engine gives up on a Unicode word boundary at the first byte that is not ASCII.
        HirKind::Look(_) => Hir::empty(),
        HirKind::Repetition(repeat) => {
            Hir::repetition(hir::Repetition { sub: Box::new(rewrite(*repeat.sub)?), ..repeat })
        }
        HirKind::Capture(group) => rewrite(*group.sub)?,
        HirKind::Concat(parts) => Hir::concat(all(parts)?),
        HirKind::Alternation(parts) => Hir::alternation(all(parts)?),
    })
}

fn bad_syntax(error: regex_syntax::Error) -> Error {
    let (cause, column) = match &error {
        regex_syntax::Error::Parse(error) => (error.kind().to_string(), error.span().start.column),
        regex_syntax::Error::Translate(error) => (error.kind().to_string(), error.span().start.column),
        _ => (String::new(), 1),
    };
    let cause = shorten(&cause, 200);
    Code::InvalidRequest
        .error(format!("pattern is not a valid regex at character {column}: {cause}. Correct it, or leave regex out."))
}
