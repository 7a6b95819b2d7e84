//! Which files of a working tree git ignores.

use std::sync::Arc;

use repo_reader_source::gitignore::{Case, Rule, Rules};
use repo_reader_source::join;

/// Only a pattern that matches every name matches this one.
const ANY_NAME: &str = "\u{1}\u{2}\u{3}";

/// The ignore files that bear on one directory, the farthest first.
#[derive(Clone)]
pub struct Ignored {
    layers: Vec<Layer>,
    case: Case,
}

#[derive(Clone)]
struct Layer {
    rules: Arc<Rules>,
    /// How much of a path from the top is the directory that the rules are relative to.
    base_length: usize,
    /// The sorted positions of rules that do not count in this walk.
    lifted: Arc<[usize]>,
}

impl Ignored {
    pub fn new(case: Case) -> Self {
        Self { layers: Vec::new(), case }
    }

    /// Adds the `.gitignore` of `directory`.
    pub fn add(&mut self, directory: &str, lines: &[u8]) {
        let (rules, base_length) = (Arc::new(Rules::parse(lines)), join(directory, "").len());
        self.layers.extend((!rules.all().is_empty()).then(|| Layer { rules, base_length, lifted: Arc::default() }));
    }

    pub fn is_empty(&self) -> bool {
        self.layers.is_empty()
    }

    /// Whether the rules ignore this path, leaving aside the directories above it.
    pub fn covers(&self, path: &str, is_directory: bool) -> bool {
        let decisive = self.layers.iter().rev().find_map(|layer| {
            let counts = |rule: &Rule| layer.lifted.binary_search(&rule.position()).is_err();
            layer.rules.last_match_among(&path[layer.base_length..], is_directory, self.case, &counts)
        });
        decisive.is_some_and(|rule| !rule.is_negative())
    }

    /// Lifts the rules that ignore whatever `directory` holds, such as `scripts/*`, since it was asked for.
    ///
    /// A bare `*` from above is not about this directory. With `!*/` and `!*.c` it says which kinds of file
    /// a repository keeps, so it stays unless the directory itself `is_ignored`.
    pub fn lift_for(&mut self, directory: &str, is_ignored: bool) {
        let anything = join(directory, ANY_NAME);
        for layer in &mut self.layers {
            let path = &anything[layer.base_length..];
            let is_aimed = |rule: &Rule| is_ignored || path == ANY_NAME || rule.text().contains(&b'/');
            let blanket = |rule: &&Rule| !rule.is_negative() && is_aimed(rule) && rule.matches(path, true, self.case);
            layer.lifted = layer.rules.all().iter().filter(blanket).map(Rule::position).collect();
        }
    }
}
