//! The notes that say what a scan left out.

use std::fmt;

use repo_reader_source::LeftOut;

use crate::error::shorten;
use crate::repository::{FilteredView, Guard};

/// A note names so many paths, and counts the rest.
const NAMED_PATHS: usize = 3;

pub const NOTHING_SELECTED: &str = "glob selected no file. *.py matches at any depth, but src/*.py only directly in \
    src. For git-ignored files, give their directory as path.";

/// What one page has passed over so far.
#[derive(Default)]
pub struct PassedOver {
    not_entered: Paths,
    left_out: Paths,
    left_out_of_nested: Paths,
}

#[derive(Default)]
struct Paths {
    named: Vec<String>,
    more: usize,
    /// There are some whose names may be excluded.
    has_unnamed: bool,
}

impl PassedOver {
    /// Adds a submodule, and gives the note on all so far.
    pub fn not_entered(&mut self, path: &str) -> String {
        self.not_entered.add(path);
        format!(
            "Submodules and nested repositories were not entered: {}. To reach one, give it as path.",
            self.not_entered
        )
    }

    /// Adds what a checkout leaves out, and gives the note on all so far, unless all of it is excluded.
    pub fn left_out(&mut self, paths: &[LeftOut], files: &FilteredView, is_short: &dyn Fn() -> bool) -> Option<String> {
        files.rules.prefetch(&mut paths.iter().map(|each| each.path.as_str()));
        for each in paths {
            let list = if each.is_nested { &mut self.left_out_of_nested } else { &mut self.left_out };
            match (!is_short()).then(|| files.shows_left_out(each)).flatten() {
                Some(true) => list.add(&each.path),
                Some(false) => {}
                None => list.has_unnamed = true,
            }
        }
        let own = self.left_out.if_any().map(|paths| {
            format!("Not checked out, as in a sparse checkout: {paths}. To cover that too, set ref to HEAD.")
        });
        let nested = self.left_out_of_nested.if_any().map(|paths| {
            format!("Not checked out in a nested repository: {paths}. Add that there with git sparse-checkout add.")
        });
        own.into_iter().chain(nested).reduce(|own, nested| format!("{own} {nested}"))
    }
}

impl Paths {
    fn add(&mut self, path: &str) {
        if self.named.len() < NAMED_PATHS { self.named.push(shorten(path, 100)) } else { self.more += 1 }
    }

    fn if_any(&self) -> Option<&Self> {
        (self.has_unnamed || !self.named.is_empty()).then_some(self)
    }
}

impl fmt::Display for Paths {
    fn fmt(&self, text: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.named.join(", ").as_str(), self.more) {
            ("", _) => text.write_str("some paths"),
            (named, 0) => text.write_str(named),
            (named, more) => write!(text, "{named} and {more} more"),
        }
    }
}
