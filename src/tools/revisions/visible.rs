//! The exclusion rules of all the states that a call compares. What one of them excludes is hidden.

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::rc::Rc;

use repo_reader_source::history::{Change, Entry, History, Mode, ObjectId};
use repo_reader_source::{EntryKind, join, split};

use super::link;
use super::project::OpenHistory;
use crate::error::{Code, Error, Result};
use crate::git::{Context, Gaps};
use crate::repository::{FilteredView, Guard, Policy, Repository, View, is_within};
use crate::settings::Settings;
use crate::tools::tool::Host;

pub struct Visible {
    /// The newest first. There is at least one.
    pub sides: Vec<Rc<FilteredView>>,
    /// Why the rules of some directory could not be read, which hides all that is in it.
    pub unreadable: OnceCell<Error>,
    policy: Rc<Policy>,
}

/// Gives a commit's files, for its rules.
pub trait Views: Fn(ObjectId) -> Result<Rc<View>> {}

impl<F: Fn(ObjectId) -> Result<Rc<View>>> Views for F {}

pub fn views_of(repository: &Repository) -> impl Views {
    |commit| repository.view_of_commit(commit)
}

impl Visible {
    pub fn new(repository: &mut Repository, views: Vec<Rc<View>>, settings: &Settings) -> Result<Self> {
        let policy = Rc::new(repository.policy(settings).1?);
        let sides: Vec<_> = views.into_iter().map(|view| Rc::new(policy.apply(view))).collect();
        sides.iter().try_for_each(|side| side.rules.check_inside(""))?;
        Ok(Self { sides, unreadable: OnceCell::new(), policy })
    }

    /// These rules, and those of some commits too.
    pub fn also_at(&self, views: &dyn Views, commits: &[ObjectId]) -> Result<Self> {
        let mut sides = self.sides.clone();
        for commit in commits {
            sides.push(Rc::new(self.policy.apply(views(*commit)?)));
        }
        Ok(Self { sides, unreadable: OnceCell::new(), policy: self.policy.clone() })
    }

    /// The exclusion files in some `trees` that may hide more of these changes than those in `known`, which is
    /// a side's tree. None if no rule there can. Finding that out is much cheaper than applying the rules.
    pub fn further_rules(
        &self,
        history: &dyn History,
        known: ObjectId,
        trees: &[ObjectId],
        changes: &[Change],
    ) -> Result<Option<Vec<ObjectId>>> {
        // Rules that are not on a path's way down can hold too: those above a package, and where a link leads.
        let mut entries = changes.iter().flat_map(|change| [change.old, change.new]).flatten();
        let mut further = entries.any(|entry| !entry.mode.is_file() || !self.prefix().is_empty()).then(Vec::new);
        let mut directories = BTreeSet::new();
        for Change { path, .. } in changes {
            directories.extend([""].into_iter().chain(path.match_indices('/').map(|(slash, _)| &path[..slash])));
        }
        let names = self.policy.file_names();
        for path in directories.into_iter().flat_map(|directory| names.iter().map(|name| join(directory, name))) {
            for &tree in trees {
                if let Some(own) = history.entry(tree, &path)?
                    && (!own.mode.is_file() || history.entry(known, &path)? != Some(own))
                {
                    further.get_or_insert_default().extend(own.mode.is_file().then_some(own.id));
                }
            }
        }
        Ok(further)
    }

    /// What the algorithms of history need, with these rules deciding what they may show.
    pub fn context<'a>(&'a self, open: &'a OpenHistory, host: Host<'a>) -> Context<'a> {
        self.context_over(&*open.history, views_of(&open.repository), host)
    }

    pub fn context_over<'a>(&'a self, history: &'a dyn History, views: impl Views + 'a, host: Host<'a>) -> Context<'a> {
        Context {
            history,
            hides: Box::new(move |change| self.hides_change(history, change)),
            hides_file: Box::new(|path| self.hides_file(path)),
            hid_at: Box::new(move |commit, path| self.hid_at(views(commit)?, path)),
            running_short: host.running_short,
            gaps: Gaps::default(),
            relied_on: Default::default(),
            read_mailmap: Box::new(|| self.top_file(".mailmap")),
            mailmap: OnceCell::new(),
        }
    }

    /// The text of a file such as `.mailmap`, by its path from the repository's top. None if it is missing,
    /// excluded or unreadable.
    pub fn top_file(&self, path: &str) -> Result<Option<String>> {
        let is_hidden = match path.strip_prefix(&join(self.prefix(), "")) {
            _ if !is_plain(path) => true,
            Some(inside) => self.hides_file(inside)?,
            None => self.hides_outside(path, false)?,
        };
        match (!is_hidden).then(|| self.policy.top_file(path)) {
            Some(Err(error)) if error.ends_call() => Err(error),
            text => Ok(text.and_then(Result::ok).flatten()),
        }
    }

    /// The project's directory in its repository. It is empty unless the project is one package.
    pub fn prefix(&self) -> &str {
        self.sides[0].rules.prefix()
    }

    /// Says that these files are about to be judged.
    pub fn prefetch(&self, changes: &[Change]) {
        for side in &self.sides {
            side.rules.prefetch(&mut changes.iter().map(|change| split(&change.path).0));
        }
    }

    pub fn hides_file(&self, path: &str) -> Result<bool> {
        self.hides(path, EntryKind::File)
    }

    /// Whether a rule covers a path that is given from the repository's top, and lies outside the project.
    pub fn hides_outside(&self, path: &str, is_directory: bool) -> Result<bool> {
        match self.sides.iter().try_for_each(|side| side.rules.check_outside(path, is_directory)) {
            Err(error) if error.ends_call() => Err(error),
            checked => Ok(checked.is_err()),
        }
    }

    /// Whether this is the one spelling of a path that is not excluded.
    pub fn allows_from_cursor(&self, path: &str) -> Result<bool> {
        Ok(is_plain(path) && !self.hides_file(path)? && !self.hides(path, EntryKind::Directory)?)
    }

    /// Whether a commit's own rules cover the file at `path`, or cannot be read.
    fn hid_at(&self, commit: Rc<View>, path: &str) -> Result<bool> {
        match self.policy.apply(commit).shows(path, EntryKind::File) {
            Err(error) if error.ends_call() => Err(error),
            shows => Ok(!shows.unwrap_or(false)),
        }
    }

    pub fn hides_change(&self, history: &dyn History, change: &Change) -> Result<bool> {
        let hides = |Entry { mode, id }| match mode {
            Mode::Symlink => self.hides_link(history, &change.path, id),
            Mode::Submodule => self.hides(&change.path, EntryKind::Submodule),
            _ => self.hides_file(&change.path),
        };
        // Two regular files at one path need only one verdict.
        let is_file = |side: Option<Entry>| side.is_some_and(|entry| entry.mode.is_file());
        let old = change.old.filter(|_| !is_file(change.old) || !is_file(change.new));
        Ok(change.new.map_or(Ok(false), hides)? || old.map_or(Ok(false), hides)?)
    }

    /// A symlink is hidden if it leads to something excluded, or if its text may name such a thing.
    fn hides_link(&self, history: &dyn History, path: &str, text: ObjectId) -> Result<bool> {
        if self.hides(path, EntryKind::Symlink)? {
            return Ok(true);
        }
        let prefix = self.prefix();
        let Some(named) = link::paths_named(history, text, &join(prefix, path), prefix)? else { return Ok(true) };
        for path in named.iter().filter(|path| !is_within(prefix, path)) {
            let is_hidden = match path.strip_prefix(&join(prefix, "")) {
                // Whatever stands there may be a symlink too.
                Some(inside) => self.hides(inside, EntryKind::Symlink)?,
                None => self.hides_outside(path, false)? || self.hides_outside(path, true)?,
            };
            if is_hidden {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn hides(&self, path: &str, kind: EntryKind) -> Result<bool> {
        for side in &self.sides {
            match side.shows(path, kind) {
                Ok(true) => continue,
                Err(error) if error.ends_call() => return Err(error),
                Err(error) if error.code != Code::Excluded => _ = self.unreadable.set(error),
                Ok(false) | Err(_) => {}
            }
            return Ok(true);
        }
        Ok(false)
    }
}

fn is_plain(path: &str) -> bool {
    path.split('/').all(|name| !matches!(name, "" | "." | ".."))
}
