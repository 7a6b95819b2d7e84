//! The exclusion rules of all the states that a call compares. What one of them excludes is hidden.

use std::cell::OnceCell;
use std::rc::Rc;

use repo_reader_source::history::{Change, Entry, Mode, ObjectId};
use repo_reader_source::{EntryKind, split};

use crate::error::{Code, Error, Result};
use crate::repository::{FilteredView, Guard, Policy, Repository, View};
use crate::settings::Settings;

pub struct Visible {
    /// The newest first. There is at least one.
    pub sides: Vec<Rc<FilteredView>>,
    /// Why the rules of some directory could not be read, which hides all that is in it.
    pub unreadable: OnceCell<Error>,
    policy: Policy,
}

impl Visible {
    pub fn new(repository: &mut Repository, views: Vec<Rc<View>>, settings: &Settings) -> Result<Self> {
        let policy = repository.policy(settings).1?;
        let sides: Vec<_> = views.into_iter().map(|view| Rc::new(policy.apply(view))).collect();
        sides.iter().try_for_each(|side| side.rules.check_inside(""))?;
        Ok(Self { sides, unreadable: OnceCell::new(), policy })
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

    /// Whether a commit's own rules cover the file at `path`, or cannot be read.
    pub fn hid_at(&self, repository: &mut Repository, commit: ObjectId, path: &str) -> Result<bool> {
        match self.policy.apply(repository.view(Some(&commit.to_string()))?).shows(path, EntryKind::File) {
            Err(error) if error.ends_call() => Err(error),
            shows => Ok(!shows.unwrap_or(false)),
        }
    }

    /// Whether this is the one spelling of a path that is not excluded.
    pub fn allows_from_cursor(&self, path: &str) -> Result<bool> {
        let is_plain = path.split('/').all(|name| !matches!(name, "" | "." | ".."));
        Ok(is_plain && !self.hides_file(path)? && !self.hides(path, EntryKind::Directory)?)
    }

    /// A symlink is hidden if it leads to something excluded, since its text would name that.
    pub fn hides_change(&self, change: &Change) -> Result<bool> {
        let kind = |entry: Entry| match entry.mode {
            Mode::Symlink => EntryKind::Symlink,
            Mode::Submodule => EntryKind::Submodule,
            _ => EntryKind::File,
        };
        let (old, new) = (change.old.map(kind), change.new.map(kind));
        let hides = |kind: Option<EntryKind>| kind.map_or(Ok(false), |kind| self.hides(&change.path, kind));
        Ok(hides(new)? || (old != new && hides(old)?))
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
