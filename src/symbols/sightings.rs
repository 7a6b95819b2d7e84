//! Where a name stands in a file that gave no definition of it, and why that may be.
//!
//! No grammar is complete, so an answer that lacks a definition leads to the lines where one may hide.

use repo_reader_syntax::{Cause, Doubt, Kind};

use super::Outline;
use super::spelling::is_word_character;
use crate::error::shorten;

/// Of one file's lines that hold the name, this many are kept: those most like a definition.
const MAX_LINES: usize = 200;
const MAX_NAMED_FILES: usize = 3;
const MAX_NAMED_RANGES: usize = 5;

/// In some language, each of these stands directly before the name that it defines.
const DEFINING_WORDS: &str = "alias class const def define defmacro defmodule defn defp enum fn fun func function \
    interface let macro message module namespace object proc procedure protocol record rpc service static struct sub \
    table trait type typedef val var void";

/// How much a line looks as if it defined the name. The lesser is the likelier.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Shape {
    AfterKeyword,
    /// It could be the head of a definition in a language that has no keyword for one.
    Head,
    Use,
    Comment,
}

/// The lines of a text that hold a word.
#[derive(Default)]
pub struct WordLines(Vec<(Shape, u32)>);

/// Why a line gave no definition.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reason {
    SyntaxError,
    TooDeep,
    Macro,
    OtherLanguage,
    Data,
    Unknown,
}

/// The line of one file where a definition is likeliest to hide. The lesser is the better lead.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Sighting {
    is_secondary: bool,
    shape: Shape,
    reason: Reason,
    path: String,
    pub line: u32,
}

impl WordLines {
    pub fn new(text: &str, word: &str) -> Self {
        let mut found = Vec::new();
        let (mut counted, mut line) = (0, 1);
        for (start, _) in text.match_indices(word).filter(|_| !word.is_empty()) {
            let (before, after) = (&text[..start], &text[start + word.len()..]);
            if before.ends_with(is_word_character) || after.starts_with(is_word_character) {
                continue;
            }
            line += memchr::memchr_iter(b'\n', &text.as_bytes()[counted..start]).count() as u32;
            counted = start;
            let near = &before[before.floor_char_boundary(start.saturating_sub(200))..];
            found.push((shape(near.rsplit('\n').next().unwrap_or(near), after), line));
            if found.len() == 2 * MAX_LINES {
                found.sort_unstable();
                found.truncate(MAX_LINES);
            }
        }
        Self(found)
    }

    /// For a file that was not parsed.
    pub fn best(&self, path: &str, reason: Reason) -> Option<Sighting> {
        self.0.iter().min().map(|&(shape, line)| Sighting::new(path, line, shape, reason))
    }

    /// Passes over the heads of the definitions that the file did give under the `word`.
    pub fn best_in(&self, path: &str, outline: &Outline, word: &str) -> Option<Sighting> {
        let namesakes = Vec::from_iter(outline.definitions.iter().filter(|each| each.name == word));
        let is_explained = |shape, line| {
            let first_within = |start, end| {
                self.0.iter().filter(|it| it.0 != Shape::Comment && (start..=end).contains(&it.1)).map(|it| it.1).min()
            };
            shape != Shape::Comment
                && namesakes.iter().any(|each| first_within(each.line_start, each.line_end) == Some(line))
        };
        let reason = |line| {
            let doubt = outline.doubts.iter().find(|doubt| (doubt.line_start..=doubt.line_end).contains(&line));
            let is_in_macro = || outline.enclosing(line.into()).is_some_and(|outer| outer.kind == Kind::Macro);
            doubt
                .map_or_else(|| if is_in_macro() { Reason::Macro } else { Reason::Unknown }, |doubt| doubt.cause.into())
        };
        let unexplained = self.0.iter().filter(|&&(shape, line)| !is_explained(shape, line));
        // Among a macro's arguments, a name needs no keyword to be defined.
        let shape_for =
            |shape, reason| if reason == Reason::Macro && shape == Shape::Use { Shape::Head } else { shape };
        let best = unexplained.map(|&(shape, line)| (shape_for(shape, reason(line)), reason(line), line)).min();
        best.map(|(shape, reason, line)| Sighting::new(path, line, shape, reason))
    }
}

/// `before` is the start of the name's line.
fn shape(before: &str, after: &str) -> Shape {
    // A key may be in quotes.
    let (code, after) = (before.trim(), after.trim_start_matches([' ', '"', '\'']));
    let last_word = code.rsplit(|character| !is_word_character(character)).next().unwrap_or_default();
    if ["//", "/*", "* ", "# ", "--"].iter().any(|mark| before.trim_start().starts_with(mark)) || code.contains("//") {
        Shape::Comment
    } else if DEFINING_WORDS.split(' ').any(|word| word.eq_ignore_ascii_case(last_word)) {
        Shape::AfterKeyword
    } else if after.starts_with(['=', ':']) && !after.starts_with("==") && !after.starts_with("::") {
        Shape::Head
    } else if code.ends_with(['.', '(', ',', '=', '!'])
        || code.ends_with("->")
        || code.contains(" = ")
        || last_word == "return"
    {
        Shape::Use
    } else if after.starts_with(['(', '<', '{']) || code.starts_with(['-', '+', '@']) {
        Shape::Head
    } else {
        Shape::Use
    }
}

impl From<Cause> for Reason {
    fn from(cause: Cause) -> Self {
        match cause {
            Cause::SyntaxError => Self::SyntaxError,
            Cause::Macro => Self::Macro,
            Cause::OtherLanguage => Self::OtherLanguage,
            Cause::TooDeep => Self::TooDeep,
        }
    }
}

impl Reason {
    fn remark(self) -> &'static str {
        match self {
            Self::SyntaxError => " (a parse error)",
            Self::TooDeep => " (nested too deep)",
            Self::Macro => " (a macro)",
            Self::OtherLanguage => " (another language)",
            Self::Data => " (for its keys, give that file as path)",
            Self::Unknown => "",
        }
    }
}

impl Sighting {
    fn new(path: &str, line: u32, shape: Shape, reason: Reason) -> Self {
        let is_secondary = shape == Shape::Comment || super::is_secondary_path(path);
        Self { is_secondary, shape, reason, path: path.to_owned(), line }
    }

    /// Whether it is worth a note even beside a definition that was found.
    pub fn may_be_a_definition(&self) -> bool {
        match self.reason {
            Reason::SyntaxError | Reason::TooDeep => self.shape <= Shape::Head,
            Reason::Macro | Reason::OtherLanguage => self.shape == Shape::AfterKeyword,
            Reason::Data | Reason::Unknown => false,
        }
    }
}

/// The best few sightings of one name.
#[derive(Clone, Default)]
pub struct Sightings {
    best: Vec<Sighting>,
    files: usize,
}

impl Sightings {
    pub fn add(&mut self, sighting: Sighting) {
        self.files += 1;
        self.best.push(sighting);
        // A line that says `def name` is the best lead wherever it is.
        self.best.sort_by(|a, b| (a.shape != Shape::AfterKeyword, a).cmp(&(b.shape != Shape::AfterKeyword, b)));
        self.best.truncate(MAX_NAMED_FILES);
    }

    /// Such as `a.rs:3 (a macro), b.rs:9 and 4 more files`. None if there are none.
    pub fn places(&self) -> Option<String> {
        let place = |Sighting { path, line, reason, .. }: &Sighting| {
            format!("{}:{line}{}", shorten(path, 200), reason.remark())
        };
        let more = match self.files - self.best.len() {
            0 => String::new(),
            1 => " and 1 more file".to_owned(),
            more => format!(" and {more} more files"),
        };
        (self.files > 0).then(|| Vec::from_iter(self.best.iter().map(place)).join(", ") + &more)
    }
}

/// The lines of a file in which an outline may lack a definition, such as `a.ts lines 3-9, 12 (a parse error)`.
/// A macro's call is no error, and most define nothing, so those are left out.
pub fn lines_in_doubt<'a>(path: &str, doubts: impl IntoIterator<Item = &'a Doubt>) -> Option<String> {
    let doubts = Vec::from_iter(doubts.into_iter().filter(|doubt| doubt.cause != Cause::Macro));
    let cause = doubts.first()?.cause;
    // Past the first few, one range stands for all the rest.
    let (named, rest) = doubts.split_at(doubts.len().min(MAX_NAMED_RANGES));
    let rest = rest.first().map(|first| (first.line_start, rest.iter().map(|doubt| doubt.line_end).max().unwrap_or(0)));
    let ranges = named.iter().map(|doubt| (doubt.line_start, doubt.line_end)).chain(rest);
    let ranges = Vec::from_iter(
        ranges.map(|(start, end)| if start == end { start.to_string() } else { format!("{start}-{end}") }),
    );
    let lines = if ranges.len() == 1 && !ranges[0].contains('-') { "line" } else { "lines" };
    Some(format!("{} {lines} {}{}", shorten(path, 200), ranges.join(", "), Reason::from(cause).remark()))
}
