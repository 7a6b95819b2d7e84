//! Which definitions a name means, and which of them is the best answer.

use std::collections::HashSet;

use repo_reader_syntax::{Definition, Kind, Role, Visibility};

use super::Outline;
use super::loose::{Candidate, LooseName, Looseness};
use super::spelling::{dotted, words, words_around};
use crate::error::{Code, Error, shorten};
use crate::near::distance;

/// Overloads further apart than this have other code between them.
const MAX_LINES_BETWEEN_OVERLOADS: u32 = 10;
/// A heading or a deeply nested name can be of any length, so an answer cuts a name here.
pub const MAX_SHOWN_CHARS: usize = 300;
const NEAR_NAMES: usize = 5;

/// Directories, and words of a file's name, that mark tests and code from elsewhere.
const NOT_SOURCE_DIRECTORIES: &str = "test tests testing testdata __tests__ __mocks__ spec specs fixtures e2e \
    mock mocks fakes stubs testutil testutils test-utils test_utils \
    vendor vendored third_party third-party thirdparty 3rdparty node_modules site-packages pods external deps dist";
const NOT_SOURCE_WORDS: &str = "test tests spec conftest min mock mocks fake fakes stub stubs";

/// A symbol as a request names it.
#[derive(Clone)]
pub struct Name {
    given: String,
    dotted: String,
    loose: LooseName,
}

/// A definition that a name means. The lesser is the better answer.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Located {
    rough_looseness: Option<Looseness>,
    /// Tests, mocks, vendored code and headings.
    pub is_secondary: bool,
    /// Whether the name is only the end of its full name.
    pub is_tail: bool,
    pub role: Role,
    visibility: Visibility,
    looseness: Option<Looseness>,
    is_respelled: bool,
    pub path: String,
    pub line_start: u64,
    pub line_end: u64,
    pub symbol: String,
    pub is_end_in_doubt: bool,
}

impl Located {
    /// Whether the name fits both equally well, so that it may as well mean the one as the other.
    pub fn fits_like(&self, other: &Self) -> bool {
        (self.rough_looseness, self.is_secondary, self.is_tail)
            == (other.rough_looseness, other.is_secondary, other.is_tail)
    }

    /// Whether it is only a test or the like, and has the name only if its directories count as part of that.
    pub fn is_doubtful_match(&self) -> bool {
        self.is_secondary && self.looseness.is_some()
    }

    /// In one file, a full name means its own definition, so that every symbol of an outline can be read.
    pub fn rank_in_file(&self) -> impl Ord + use<> {
        (self.rough_looseness, self.is_tail, self.clone())
    }
}

impl Name {
    pub fn new(given: &str) -> Self {
        let dotted = dotted(given);
        Self { given: given.trim().to_owned(), loose: LooseName::new(&dotted), dotted }
    }

    /// The same name with `crate` in place of a Rust crate's own name, if it starts with that.
    pub fn in_crate(&self, crate_name: &str) -> Option<Self> {
        let (first, rest) = self.dotted.split_once('.')?;
        (first == crate_name.replace('-', "_")).then(|| Self::new(&format!("crate.{rest}")))
    }

    /// Its last part.
    pub fn own_name(&self) -> &str {
        self.loose.plain.rsplit('.').next().unwrap_or_default()
    }

    pub fn is_qualified(&self) -> bool {
        self.dotted.contains('.')
    }

    /// The longest word of its last part. A file that lacks it cannot define the name.
    pub fn key_word(&self) -> &str {
        words(self.own_name()).max_by_key(|word| word.len()).unwrap_or_default()
    }

    /// Whether a file has every word of the name, so that it is worth parsing. Its path stands for a module.
    pub fn may_be_in(&self, path: &str, text: &str) -> bool {
        // Markdown's emphasis puts underscores around a word.
        words(self.loose.within(path))
            .all(|word| words_around(text, word).any(|whole| whole.trim_matches('_') == word.trim_matches('_')))
    }

    /// Whether `text` has a word near the key word. One typo leaves one of its halves as it is.
    pub fn may_be_near_in(&self, text: &str) -> bool {
        let (word, text) = (self.key_word().to_lowercase(), text.to_lowercase());
        let halves = word.split_at(word.floor_char_boundary(word.len() / 2));
        let mut around =
            [halves.0, halves.1].into_iter().filter(|half| !half.is_empty()).flat_map(|half| words_around(&text, half));
        around.any(|other| distance(&word, other).is_some())
    }

    /// Its definitions in one file, in the order of the text. Neighbouring overloads are one.
    pub fn find_in(&self, path: &str, outline: &Outline) -> Vec<Located> {
        let mut found: Vec<Located> = Vec::new();
        // The latest match, while nothing but what it encloses has followed it.
        let mut overloaded: Option<&Definition> = None;
        let types = outline.definitions.iter().filter(|each| matches!(each.kind, Kind::Class | Kind::Type));
        let types = &HashSet::from_iter(types.map(|each| &*each.name));
        let package = outline.package.as_deref();
        // The definitions around the current one, the innermost last.
        let mut containers: Vec<&Definition> = Vec::new();
        for definition in &outline.definitions {
            while containers.pop_if(|container| container.depth >= definition.depth).is_some() {}
            let located =
                self.locate(&Candidate { path, package, types, container: containers.last().copied(), definition });
            containers.push(definition);
            let is_callable = definition.kind.is_callable();
            let is_overload = overloaded.is_some_and(|earlier| {
                is_callable
                    && earlier.symbol == definition.symbol
                    && definition.line_start <= earlier.line_end.saturating_add(MAX_LINES_BETWEEN_OVERLOADS)
            });
            match (located, found.last_mut()) {
                (Some(located), Some(earlier)) if is_overload => {
                    (earlier.line_end, earlier.role) =
                        (earlier.line_end.max(located.line_end), earlier.role.min(located.role));
                    earlier.visibility = earlier.visibility.min(located.visibility);
                    earlier.is_end_in_doubt = located.is_end_in_doubt;
                }
                (Some(located), _) => found.push(located),
                (None, _) => {
                    overloaded.take_if(|earlier| definition.depth <= earlier.depth);
                    continue;
                }
            }
            overloaded = is_callable.then_some(definition);
        }
        found
    }

    /// The keys below this one that stand outside it, as TOML's `[a.b]` does beside `[a]`, or with no `[a]` at all.
    pub fn scattered_keys(&self, path: &str, outline: &Outline) -> Vec<Located> {
        let below = format!("{}.", self.dotted);
        let keys = outline.definitions.iter().filter(|key| key.kind == Kind::Key && key.depth == 1);
        let scattered = keys.filter(|key| key.symbol.starts_with(&below));
        scattered.map(|key| self.located(path, key, true, None)).collect()
    }

    fn locate(&self, candidate: &Candidate<'_>) -> Option<Located> {
        let &Candidate { path, definition, .. } = candidate;
        if !definition.name.contains(self.key_word()) {
            return None;
        }
        let symbol = dotted(&definition.symbol);
        let (is_tail, looseness) = match symbol.strip_suffix(&self.dotted) {
            Some("") => (false, None),
            // A dot within the definition's own name, as in the heading `Version 1.2`, starts no tail.
            Some(front) if front.ends_with('.') && self.dotted.len() >= dotted(&definition.name).len() => (true, None),
            _ => (false, Some(self.loose.fit(candidate, &symbol)?)),
        };
        Some(self.located(path, definition, is_tail, looseness))
    }

    fn located(&self, path: &str, definition: &Definition, is_tail: bool, looseness: Option<Looseness>) -> Located {
        Located {
            rough_looseness: looseness.map(Looseness::roughly),
            looseness,
            is_secondary: is_secondary(definition) || is_secondary_path(path),
            is_tail,
            role: definition.role,
            visibility: definition.visibility,
            is_respelled: !definition.symbol.ends_with(&self.given),
            path: path.to_owned(),
            line_start: definition.line_start.into(),
            line_end: definition.line_end.into(),
            symbol: definition.symbol.clone(),
            is_end_in_doubt: definition.is_end_in_doubt,
        }
    }

    /// The symbols of one file whose own names are near its last part, each with how far it is.
    pub fn near_in(&self, outline: &Outline) -> Vec<(usize, String)> {
        let wanted = self.dotted.rsplit('.').next().unwrap_or_default().to_lowercase();
        let rank = |definition: &Definition| {
            let name = definition.name.to_lowercase();
            // A name may come with more of its signature, as in `fn total`.
            let is_part = || (wanted.len() > 2 && name.contains(&wanted)) || words(&wanted).any(|word| word == name);
            let rank = distance(&wanted, &name).or(is_part().then_some(usize::MAX))?;
            Some((rank, definition.symbol.clone()))
        };
        outline.definitions.iter().filter_map(rank).collect()
    }
}

/// `remark` is empty, or sentences that each start with a space.
pub fn no_such_symbol(mut near: Vec<(usize, String)>, remark: &str) -> Error {
    near.sort_unstable();
    near.dedup();
    let near: Vec<_> = near.iter().take(NEAR_NAMES).map(|(_, symbol)| shorten(symbol, 100)).collect();
    let advice = if near.is_empty() {
        "Search for the name as text.".to_owned()
    } else {
        format!("Near names: {}", near.join(", "))
    };
    Code::NoMatch.error(format!("No definition of this symbol was found.{remark} {advice}"))
}

fn is_secondary(definition: &Definition) -> bool {
    let stands_in = |container: &str| {
        let after_prefix = ["Mock", "Fake", "Stub"].iter().find_map(|prefix| container.strip_prefix(prefix));
        after_prefix.is_some_and(|rest| !rest.starts_with(char::is_lowercase))
            || matches!(container, "tests" | "mock" | "mocks")
    };
    let mut containers = definition.symbol.strip_suffix(&definition.name).unwrap_or_default().split('.');
    definition.kind == Kind::Section || definition.visibility == Visibility::Test || containers.any(stands_in)
}

/// Whether a path is that of a test, a mock or code from elsewhere.
pub fn is_secondary_path(path: &str) -> bool {
    let is_among = |list: &str, name: &str| list.split_whitespace().any(|listed| listed.eq_ignore_ascii_case(name));
    let (directory, name) = repo_reader_source::split(path);
    let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
    directory.split('/').any(|name| is_among(NOT_SOURCE_DIRECTORIES, name) || name.ends_with("Tests"))
        || stem.split(['.', '_', '-']).any(|word| is_among(NOT_SOURCE_WORDS, word))
        || stem.ends_with("Test")
        || stem.ends_with("Tests")
}
