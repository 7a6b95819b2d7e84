//! What a file's path says of it: how well it fits a query, and whether it is source at all.

use repo_reader_source::{Finder, split};

use super::terms::{Terms, parts};
use crate::repository::is_lock_file;
use crate::symbols::is_secondary_path;

/// A file of one of these names is known by its directory's.
const INDEX_NAMES: [&str; 4] = ["index", "mod", "__init__", "init"];

const EXAMPLE_DIRECTORIES: &str =
    "example examples _examples sample samples demo demos bench benches benchmark benchmarks";
const GENERATED_WORDS: &str = "generated gen pb pb2 bundle";
const PROSE_EXTENSIONS: &str = "md markdown mdx rst txt adoc html pod po";
const DATA_EXTENSIONS: &str = "json yaml yml toml xml cfg ini csv tsv svg snap map pyi";

/// The words with which a question asks for each class but source.
const ASKS_FOR_SECONDARY: &str = "test tests spec specs mock mocks fixture fixtures example examples sample samples \
    demo benchmark benchmarks vendor vendored generated";
const ASKS_FOR_PROSE: &str = "docs documentation documented readme changelog guide tutorial manual license licence";
const ASKS_FOR_DATA: &str = "ci workflow workflows manifest dependencies";

#[derive(Clone, Copy, PartialEq)]
pub enum Class {
    Source,
    /// Tests, examples, and vendored or generated code.
    Secondary,
    Prose,
    /// Settings, data and declarations of types.
    Data,
}

fn is_among(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed.eq_ignore_ascii_case(word))
}

impl Class {
    pub fn of(path: &str) -> Self {
        let (directory, name) = split(path);
        let (stem, extension) = name.rsplit_once('.').unwrap_or((name, ""));
        let is_shouted = extension.is_empty() && !name.contains(char::is_lowercase);
        let is_generated = stem.split(['.', '_']).skip(1).any(|word| is_among(GENERATED_WORDS, word));
        let is_apart = |name: &str| is_among(EXAMPLE_DIRECTORIES, name) || name.trim_matches('_') == "generated";
        if is_shouted || is_among(PROSE_EXTENSIONS, extension) {
            Self::Prose
        } else if is_among(DATA_EXTENSIONS, extension) || name.ends_with(".d.ts") || is_lock_file(name) {
            Self::Data
        } else if is_generated || is_secondary_path(path) || directory.split('/').any(is_apart) {
            Self::Secondary
        } else {
            Self::Source
        }
    }

    pub fn is_asked_for(self, terms: &Terms) -> bool {
        let asks = |words| terms.question.iter().any(|word| is_among(words, word));
        match self {
            Self::Source => true,
            Self::Secondary => asks(ASKS_FOR_SECONDARY),
            Self::Prose => asks(ASKS_FOR_PROSE),
            Self::Data => asks(ASKS_FOR_DATA),
        }
    }
}

/// The terms in a name.
#[derive(Default)]
pub struct NameMatch {
    /// Sorted.
    pub terms: Vec<usize>,
    /// The share of the name's words that some term matches.
    pub coverage: f32,
}

impl NameMatch {
    pub fn new(name: &str, terms: &Terms, finder: &Finder) -> Self {
        let found = Vec::from_iter(finder.word_starts(name.as_bytes()));
        let (mut matched, mut words, mut covered) = (Vec::from_iter(found.iter().map(|(term, _)| *term)), 0_u16, 0_u16);
        for word in parts(name) {
            let before = matched.len();
            matched.extend(terms.abbreviated_by(&name[word.clone()].to_lowercase()));
            words += 1;
            covered += u16::from(matched.len() > before || found.iter().any(|(_, range)| range.contains(&word.start)));
        }
        matched.sort_unstable();
        matched.dedup();
        Self { terms: matched, coverage: f32::from(covered) / f32::from(words.max(1)) }
    }
}

/// How a path fits a query.
pub struct PathMatch {
    pub name: NameMatch,
    /// Further terms, in the two directories above it.
    pub directory_terms: Vec<usize>,
    /// 1 if the query spells out the file with its directory, a half if only with one of directory and extension.
    pub mention: f32,
}

impl PathMatch {
    pub fn new(path: &str, terms: &Terms, finder: &Finder) -> Self {
        let (directory, name) = split(path);
        let (stem, extension) = name.rsplit_once('.').filter(|(stem, _)| !stem.is_empty()).unwrap_or((name, ""));
        let is_index = INDEX_NAMES.contains(&stem) && !directory.is_empty();
        let (directory, own) = if is_index { split(directory) } else { (directory, stem) };
        let name = NameMatch::new(own, terms, finder);

        let nearest = directory.rmatch_indices('/').nth(1).map_or(directory, |(slash, _)| &directory[slash + 1..]);
        let mut directory_terms = NameMatch::new(nearest, terms, finder).terms;
        directory_terms.retain(|term| !name.terms.contains(term));

        let steps = [(split(directory).1, own), (own, if is_index { stem } else { extension })];
        let is_named =
            |(from, to): &&(&str, &str)| terms.path_steps.contains(&(from.to_lowercase(), to.to_lowercase()));
        let mention = if terms.path_steps.is_empty() { 0 } else { steps.iter().filter(is_named).count() };
        Self { name, directory_terms, mention: mention as f32 / 2.0 }
    }
}
