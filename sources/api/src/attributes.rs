//! The attributes that `.gitattributes` files give a path, as in gitattributes(5).

use std::collections::HashMap;

use gix_attributes::Assignment;
pub use gix_attributes::State;
use gix_attributes::parse::Kind;
use gix_glob::pattern::Case;
use gix_glob::{Pattern, wildmatch};

use crate::gitignore;
use crate::{join, split};

/// A longer file counts only this far.
pub const MAX_FILE_BYTES: u64 = 1 << 20;

const BUILT_IN: &[u8] = b"[attr]binary -diff -merge -text\n";

type Rules = Vec<(Pattern, Vec<Assignment>)>;

/// Finds `N` attributes, reading each directory's file once.
pub struct Attributes<const N: usize> {
    /// The attributes of interest. Lines about others are not kept.
    names: [&'static str; N],
    case: Case,
    /// The files that are weaker and stronger than those of the tree, until they are parsed into `outer`.
    unparsed: Option<[Vec<u8>; 2]>,
    outer: [Rules; 2],
    macros: HashMap<String, Vec<Assignment>>,
    by_directory: HashMap<String, Rules>,
}

impl<const N: usize> Attributes<N> {
    /// Only these attributes can be asked for.
    pub fn new(names: [&'static str; N]) -> Self {
        let (outer, macros, by_directory) = Default::default();
        Self { names, case: Case::Sensitive, unparsed: Some(Default::default()), outer, macros, by_directory }
    }

    /// Adds what a clone has beside its tree: the system's and the user's rules, which are `weaker`,
    /// `info/attributes`, which is `stronger`, and `core.ignoreCase`.
    pub fn with_outer_files(self, weaker: Vec<u8>, stronger: Vec<u8>, case: gitignore::Case) -> Self {
        Self { unparsed: Some([weaker, stronger]), case, ..self }
    }

    /// The state of each attribute for the file at `path`. `read` gives the bytes of an attributes file,
    /// which are empty if there is none. The nearest file decides, and in it the last line.
    pub fn states(&mut self, path: &str, read: &dyn Fn(&str) -> Vec<u8>) -> [State; N] {
        if let Some([weaker, stronger]) = self.unparsed.take() {
            // Only the files that apply from the top may define macros.
            let top = read(".gitattributes");
            [BUILT_IN, &weaker, &top, &stronger].into_iter().for_each(|bytes| self.define_macros(bytes));
            self.outer = [self.parse(&weaker), self.parse(&stronger)];
            self.by_directory.insert(String::new(), self.parse(&top));
        }
        let above = || std::iter::successors(Some(split(path).0), |path| (!path.is_empty()).then(|| split(path).0));
        for directory in above() {
            if !self.by_directory.contains_key(directory) {
                let rules = self.parse(&read(&join(directory, ".gitattributes")));
                self.by_directory.insert(directory.to_owned(), rules);
            }
        }
        let of_tree = above().map(|directory| (directory, &self.by_directory[directory]));
        let mut decided = HashMap::new();
        for (directory, rules) in [("", &self.outer[1])].into_iter().chain(of_tree).chain([("", &self.outer[0])]) {
            let below = path[directory.len()..].trim_start_matches('/');
            let (name_start, mode) = (below.rfind('/').map(|slash| slash + 1), wildmatch::Mode::NO_MATCH_SLASH_LITERAL);
            let matching = rules.iter().filter(|(pattern, _)| {
                pattern.matches_repo_relative_path(below.into(), name_start, Some(false), self.case, mode)
            });
            // The strongest assignment is on top, and a macro that is set puts its own there.
            let mut pending = Vec::from_iter(matching.flat_map(|(_, assignments)| assignments));
            while let Some(Assignment { name, state }) = pending.pop() {
                if !decided.contains_key(name.as_str()) {
                    decided.insert(name.as_str(), state);
                    pending
                        .extend(self.macros.get(name.as_str()).filter(|_| *state == State::Set).into_iter().flatten());
                }
            }
        }
        self.names.map(|name| decided.get(name).map_or(State::Unspecified, |&state| state.clone()))
    }

    fn define_macros(&mut self, bytes: &[u8]) {
        for (kind, assignments, _) in gix_attributes::parse(bytes).flatten() {
            if let Kind::Macro(name) = kind {
                self.macros.insert(name.as_str().to_owned(), assignments.flatten().map(|one| one.to_owned()).collect());
            }
        }
    }

    fn parse(&self, bytes: &[u8]) -> Rules {
        let matters = |name: &str| self.names.contains(&name) || self.macros.contains_key(name);
        let rules = gix_attributes::parse(bytes).flatten().filter_map(|(kind, assignments, _)| {
            let Kind::Pattern(pattern) = kind else { return None };
            let kept = assignments.flatten().filter(|one| matters(one.name.as_str())).map(|one| one.to_owned());
            Some((pattern, Vec::from_iter(kept))).filter(|(_, kept)| !kept.is_empty())
        });
        rules.collect()
    }
}
