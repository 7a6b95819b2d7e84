//! The notes that say what a walk left out.

use super::entries::Wanted;
use super::roots::{Root, Scope};
use crate::error::shorten;
use crate::repository::{Guard, is_within};
use crate::tools::paging::{Cursor, Head, Results};

/// A note names so many paths, and counts the rest.
const NAMED_PATHS: usize = 3;

pub struct ScopeNotes {
    is_first_page: bool,
    has_glob: bool,
    not_entered: Paths,
    /// Whether the glob has selected anything.
    pub has_selected: bool,
}

#[derive(Clone, Default)]
struct Paths {
    named: Vec<String>,
    more: usize,
}

impl ScopeNotes {
    /// Starts a page, with the note on a sparse checkout if it is the first.
    pub fn start(
        scope: &Scope,
        wanted: Wanted,
        from: &Cursor,
        running_short: &dyn Fn() -> bool,
        results: &mut Results<impl Head>,
    ) -> Self {
        if from.is_start()
            && scope.files.view.commit.is_none()
            && let Some(paths) = left_out(scope, wanted, running_short)
        {
            let note =
                format!("Not checked out, as in a sparse checkout: {paths}. To cover that too, set ref to HEAD.");
            results.note("sparse", note);
        }
        Self {
            is_first_page: from.is_start(),
            has_glob: !scope.globs.is_empty(),
            not_entered: Paths::default(),
            has_selected: false,
        }
    }

    /// Adds a submodule to its note. False if the page must end first, so that the next one has room for it.
    pub fn not_entered(&mut self, path: &str, results: &mut Results<impl Head>) -> bool {
        self.not_entered.add(path);
        let note = format!(
            "Submodules and nested repositories were not entered: {}. To reach one, give it as path.",
            self.not_entered
        );
        results.note("submodules", note) || results.is_empty()
    }

    /// Ends a walk that was finished. True if the glob is why there is nothing.
    pub fn finish(self, results: &mut Results<impl Head>) -> bool {
        let selected_nothing = self.is_first_page && self.has_glob && !self.has_selected;
        if selected_nothing {
            let note = "glob selected no file. *.py matches at any depth, but src/*.py only directly in src. \
                For git-ignored files, give their directory as path.";
            results.note("glob", note.to_owned());
        }
        selected_nothing
    }
}

/// What the checkout leaves out of the scope, in words.
fn left_out(scope: &Scope, wanted: Wanted, running_short: &dyn Fn() -> bool) -> Option<String> {
    let is_in = |root: &Root, path: &str| {
        let below = root.below(path);
        root.file.is_none()
            && is_within(path, &root.directory)
            && below.rsplit_once('/').is_none_or(|(directory, _)| wanted.enters(directory))
            && (scope.globs.selects(path, below, false) || scope.globs.may_select_in(path, below))
    };
    let in_scope: Vec<_> =
        scope.files.rules.left_out().iter().filter(|path| scope.roots.iter().any(|root| is_in(root, path))).collect();
    scope.files.rules.prefetch(&mut in_scope.iter().map(|path| path.as_str()));
    let (mut paths, mut is_unsure) = (Paths::default(), false);
    for path in in_scope {
        match (!running_short()).then(|| scope.files.shows_left_out(path)).flatten() {
            Some(true) => paths.add(path),
            Some(false) => {}
            None => is_unsure = true,
        }
    }
    if paths.named.is_empty() { is_unsure.then(|| "some paths".to_owned()) } else { Some(paths.to_string()) }
}

impl Paths {
    fn add(&mut self, path: &str) {
        if self.named.len() < NAMED_PATHS { self.named.push(shorten(path, 100)) } else { self.more += 1 }
    }
}

impl std::fmt::Display for Paths {
    fn fmt(&self, text: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        text.write_str(&self.named.join(", "))?;
        if self.more > 0 { write!(text, " and {} more", self.more) } else { Ok(()) }
    }
}
