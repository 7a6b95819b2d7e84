//! The attributes that `.gitattributes` files give a path, as in gitattributes(5).

use std::collections::HashMap;

pub use gix_attributes::State;
use gix_attributes::parse::Kind;
use gix_glob::pattern::Case;
use gix_glob::{Pattern, wildmatch};

use crate::{join, split};

/// A longer file counts only this far.
pub const MAX_FILE_BYTES: u64 = 1 << 20;

/// Finds a few attributes, reading each directory's file once.
pub struct Attributes {
    /// The attributes of interest. Lines about others are not kept.
    names: &'static [&'static str],
    by_directory: HashMap<String, Vec<(Pattern, &'static str, State)>>,
}

impl Attributes {
    /// Only these attributes can be asked for.
    pub fn new(names: &'static [&'static str]) -> Self {
        Self { names, by_directory: HashMap::new() }
    }

    /// The state of one attribute for the file at `path`. `read` gives the bytes of an attributes file,
    /// which are empty if there is none. The nearest file decides, and in it the last line.
    pub fn state(&mut self, path: &str, name: &str, read: &dyn Fn(&str) -> Vec<u8>) -> State {
        let mut directory = path;
        while !directory.is_empty() {
            directory = split(directory).0;
            if !self.by_directory.contains_key(directory) {
                let rules = self.parse(&read(&join(directory, ".gitattributes")));
                self.by_directory.insert(directory.to_owned(), rules);
            }
            let below = path[directory.len()..].trim_start_matches('/');
            let (name_start, mode) = (below.rfind('/').map(|slash| slash + 1), wildmatch::Mode::NO_MATCH_SLASH_LITERAL);
            let matches = |pattern: &Pattern| {
                pattern.matches_repo_relative_path(below.into(), name_start, Some(false), Case::Sensitive, mode)
            };
            let rules = &self.by_directory[directory];
            if let Some((.., state)) = rules.iter().rfind(|(pattern, own, _)| *own == name && matches(pattern)) {
                return state.clone();
            }
        }
        State::Unspecified
    }

    fn parse(&self, bytes: &[u8]) -> Vec<(Pattern, &'static str, State)> {
        let mut rules = Vec::new();
        for (kind, assignments, _) in gix_attributes::parse(bytes).flatten() {
            let Kind::Pattern(pattern) = kind else { continue };
            for assignment in assignments.flatten() {
                // `binary` is git's one built-in macro.
                let (given, state) = match assignment.name.as_str() {
                    "binary" if assignment.state.is_set() => (vec!["diff", "text"], State::Unset),
                    name => (vec![name], assignment.state.to_owned()),
                };
                let wanted = self.names.iter().filter(|name| given.contains(name));
                rules.extend(wanted.map(|name| (pattern.clone(), *name, state.clone())));
            }
        }
        rules
    }
}
