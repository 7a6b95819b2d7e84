//! Finds the lines that match a pattern, in time linear in the text.

use std::ops::Range;

use regex_automata::nfa::thompson::WhichCaptures;
use regex_automata::{Input, meta};
use regex_syntax::ast::{self, Ast};
use regex_syntax::hir::{self, Class, Hir, HirKind, Look};
use repo_reader_source::Matching;

use super::literal::required_texts;
use crate::error::{Code, Error, Result, shorten};
use crate::text::{LONE_CR, line_end, line_start, without_terminator};

pub const MAX_PATTERN_BYTES: usize = 1024;
/// For one automaton. A pattern has up to four, which must fit the sandbox's memory together.
const MAX_COMPILED_BYTES: usize = 6 << 20;
const MAX_NESTING: u32 = 50;

/// A request's `pattern`, and how it is to be read.
#[derive(Clone, PartialEq)]
pub struct Pattern {
    pub text: String,
    pub is_regex: bool,
    pub ignores_case: bool,
    pub is_word: bool,
}

impl Pattern {
    /// In Rust's regex syntax.
    pub fn as_regex(&self) -> String {
        if self.is_regex { self.text.clone() } else { regex_syntax::escape(&self.text) }
    }

    /// `field` is the request's field that an error blames.
    pub fn parse(&self, field: &str) -> Result<Hir> {
        if self.text.len() > MAX_PATTERN_BYTES {
            let length = self.text.len();
            return Code::InvalidRequest
                .fail(format!("{field} is {length} bytes, over the limit of {MAX_PATTERN_BYTES}. Shorten it."));
        }
        let mut parser = regex_syntax::ParserBuilder::new();
        parser.case_insensitive(self.ignores_case).multi_line(true).nest_limit(MAX_NESTING);
        let hir = parser.build().parse(&self.as_regex()).map_err(|error| bad_syntax(field, &error))?;
        // As in grep, a word is whatever has no word character on either side.
        let [before, after] = [Look::WordStartHalfUnicode, Look::WordEndHalfUnicode].map(Hir::look);
        Ok(if self.is_word { Hir::concat(vec![before, hir, after]) } else { hir })
    }
}

/// A regex for another tool's field, with the limits and errors of a search's.
pub fn compile_regex(field: &str, text: &str, is_regex: bool, ignores_case: bool) -> Result<meta::Regex> {
    compile(field, &Pattern { text: text.to_owned(), is_regex, ignores_case, is_word: false }.parse(field)?)
}

pub struct Matcher {
    /// Whether it is for [`find_all`](Self::find_all), and not for [`find`](Self::find).
    pub crosses_lines: bool,
    /// Runs over a text of many lines. Unless it crosses lines, it only finds likely ones, and cannot match
    /// across a line end, so that a failed candidate is never scanned twice.
    over_lines: meta::Regex,
    /// Confirms a likely line, without its terminator. Needed only for `$` and Unicode word boundaries.
    on_one_line: Option<meta::Regex>,
    /// Every match holds one of these texts, if there are any.
    pub required: (Vec<String>, Matching),
}

impl Matcher {
    pub fn new(pattern: &Pattern) -> Result<Self> {
        let (hir, compile) = (pattern.parse("pattern")?, |hir: &Hir| compile("pattern", hir));
        let required = required_texts(&hir);
        if takes_any_character(&hir) || names_line_break(&pattern.as_regex()) {
            return Ok(Self {
                crosses_lines: true,
                over_lines: compile(&with_lf_for_crlf(hir))?,
                on_one_line: None,
                required,
            });
        }
        let looks = hir.properties().look_set();
        let exact = |look| matches!(look, Look::Start | Look::StartLF) || is_ascii_word_look(look);
        let takes_cr = looks.contains(Look::End) || looks.contains(Look::EndLF);
        let on_one_line = (!looks.iter().all(exact)).then(|| compile(&hir)).transpose()?;
        Ok(Self { crosses_lines: false, over_lines: compile(&within_a_line(hir, takes_cr))?, on_one_line, required })
    }

    /// Each match in a whole file, whose lines end in LF.
    pub fn find_all<'a>(&'a self, text: &'a [u8]) -> impl Iterator<Item = Range<usize>> {
        self.over_lines.find_iter(text).map(|found| found.range())
    }

    /// The first matching line of `lines` from `from`, a line's start, and the match in that line.
    pub fn find(&self, lines: &[u8], mut from: usize) -> Option<(Range<usize>, Range<usize>)> {
        while from < lines.len() {
            let end = self.over_lines.search_half(&Input::new(lines).range(from..).earliest(true))?.offset();
            if end == lines.len() && lines.ends_with(b"\n") {
                return None;
            }
            let line = from + line_start(&lines[from..], end - from)..line_end(lines, end);
            let text = without_terminator(&lines[line.clone()]);
            if let Some(found) = self.on_one_line.as_ref().unwrap_or(&self.over_lines).find(text) {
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

fn compile(field: &str, hir: &Hir) -> Result<meta::Regex> {
    let config = meta::Config::new()
        .utf8_empty(false)
        .which_captures(WhichCaptures::Implicit)
        .nfa_size_limit(Some(MAX_COMPILED_BYTES));
    meta::Builder::new().configure(config).build_from_hir(hir).map_err(|_| {
        Code::InvalidRequest.error(format!(
            "{field} compiles to more than the limit of {MAX_COMPILED_BYTES} bytes. Use smaller repeat counts, or [a-z] for \\w."
        ))
    })
}

/// A pattern that matches at least the same lines, in text that still has its terminators.
/// `takes_cr` says that it has a `$`, which steps over the CR of a CRLF.
fn within_a_line(hir: Hir, takes_cr: bool) -> Hir {
    let rewrite = |part| within_a_line(part, takes_cr);
    // Past that CR an assertion would see the wrong neighbour, so there it is left to the exact check.
    let assertion =
        |look| if takes_cr { Hir::alternation(vec![Hir::look(look), Hir::look(Look::EndLF)]) } else { Hir::look(look) };
    let all = |parts: Vec<Hir>| parts.into_iter().map(rewrite).collect();
    match hir.into_kind() {
        HirKind::Empty => Hir::empty(),
        HirKind::Literal(literal) if literal.0.contains(&b'\n') => Hir::fail(),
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
            Hir::repetition(hir::Repetition { sub: Box::new(rewrite(*repeat.sub)), ..repeat })
        }
        HirKind::Capture(group) => rewrite(*group.sub),
        HirKind::Concat(parts) => Hir::concat(all(parts)),
        HirKind::Alternation(parts) => Hir::alternation(all(parts)),
    }
}

/// Whether it has a class of every character, such as `[\s\S]`, whose one purpose is to pass a line break.
fn takes_any_character(hir: &Hir) -> bool {
    *hir == Hir::dot(hir::Dot::AnyChar) || hir.kind().subs().iter().any(takes_any_character)
}

/// Whether a valid regex has the flag `s`, or an LF other than in a class such as `[^\n]`. The parsed form
/// cannot tell, since `\s` is a class with an LF too.
fn names_line_break(regex: &str) -> bool {
    /// Stops, by failing, at the first that it finds.
    struct Finder {
        is_negated: bool,
    }

    impl ast::Visitor for Finder {
        type Output = ();
        type Err = ();

        fn finish(self) -> Result<(), ()> {
            Ok(())
        }

        fn visit_pre(&mut self, ast: &Ast) -> Result<(), ()> {
            let sets_s = |flags: &ast::Flags| flags.flag_state(ast::Flag::DotMatchesNewLine) == Some(true);
            match ast {
                Ast::Literal(literal) if literal.c == '\n' => return Err(()),
                Ast::Flags(set) if sets_s(&set.flags) => return Err(()),
                Ast::Group(group) if group.flags().is_some_and(sets_s) => return Err(()),
                Ast::ClassBracketed(class) => self.is_negated = class.negated,
                _ => {}
            }
            Ok(())
        }

        fn visit_class_set_item_pre(&mut self, item: &ast::ClassSetItem) -> Result<(), ()> {
            let is_lf = matches!(item, ast::ClassSetItem::Literal(literal) if literal.c == '\n');
            if is_lf && !self.is_negated { Err(()) } else { Ok(()) }
        }
    }

    ast::parse::Parser::new().parse(regex).is_ok_and(|ast| ast::visit(&ast, Finder { is_negated: false }).is_err())
}

/// A pattern that was copied from a file with CRLF must match whatever the file's line ends are.
fn with_lf_for_crlf(hir: Hir) -> Hir {
    let all = |parts: Vec<Hir>| parts.into_iter().map(with_lf_for_crlf).collect();
    match hir.kind().clone() {
        HirKind::Literal(literal) => {
            Hir::literal(String::from_utf8_lossy(&literal.0).replace("\r\n", "\n").into_bytes())
        }
        HirKind::Repetition(repeat) => {
            Hir::repetition(hir::Repetition { sub: Box::new(with_lf_for_crlf(*repeat.sub)), ..repeat })
        }
        HirKind::Capture(group) => with_lf_for_crlf(*group.sub),
        HirKind::Concat(parts) => Hir::concat(all(parts)),
        HirKind::Alternation(parts) => Hir::alternation(all(parts)),
        _ => hir,
    }
}

fn bad_syntax(field: &str, error: &regex_syntax::Error) -> Error {
    let (cause, column) = match error {
        regex_syntax::Error::Parse(error) => (error.kind().to_string(), error.span().start.column),
        regex_syntax::Error::Translate(error) => (error.kind().to_string(), error.span().start.column),
        _ => (String::new(), 1),
    };
    let cause = shorten(&cause, 200);
    Code::InvalidRequest
        .error(format!("{field} is not a valid regex at character {column}: {cause}. Correct it, or leave regex out."))
}
