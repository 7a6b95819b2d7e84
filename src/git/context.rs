//! What every algorithm here is given, and what it reports of its own shortfalls.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::BTreeSet;

use repo_reader_source::history::{Change, History, ObjectId};
use serde::{Deserialize, Serialize};

use super::description::Description;
use super::mailmap::Mailmap;
use crate::error::{Code, Result};

/// The changes between two trees are all held at once.
pub const MAX_CHANGES: u32 = 100_000;

/// Whether the exclusion rules hide a change.
type Hides<'a> = Box<dyn Fn(&Change) -> Result<bool> + 'a>;
/// Whether they hide the file at a path.
type HidesFile<'a> = Box<dyn Fn(&str) -> Result<bool> + 'a>;
/// Whether the rules in a commit covered the file at a path. They may have gone since, along with the file.
type HidAt<'a> = Box<dyn Fn(ObjectId, &str) -> Result<bool> + 'a>;

pub struct Context<'a> {
    pub history: &'a dyn History,
    pub hides: Hides<'a>,
    pub hides_file: HidesFile<'a>,
    pub hid_at: HidAt<'a>,
    pub running_short: &'a dyn Fn() -> bool,
    pub gaps: Gaps,
    /// The paths that the work so far would not have used had they been excluded, such as a file's old names.
    pub relied_on: RefCell<BTreeSet<String>>,
    /// Gives the text of `.mailmap`, which is read only once a commit is described.
    pub read_mailmap: Box<dyn Fn() -> Result<Option<String>> + 'a>,
    pub mailmap: OnceCell<Result<Option<Mailmap>>>,
}

/// Why an answer may tell less than git would with the whole history at hand. Each becomes a note.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Gaps {
    /// A commit was reached whose parents a shallow clone lacks.
    pub shallow: Cell<bool>,
    /// There were too many files to compare for renames.
    pub rename_limit: Cell<bool>,
    /// A file could not be read to compare it for renames.
    pub rename_unreadable: Cell<bool>,
    /// An older version of the file whose lines are followed is too large to compare.
    pub too_large: Cell<bool>,
    /// A changed file could not be searched for a pattern.
    pub unsearched: Cell<bool>,
}

/// What goes with any work that is kept for a later page.
#[derive(Default, Serialize, Deserialize)]
pub struct Basis {
    gaps: Gaps,
    relied_on: BTreeSet<String>,
}

impl Gaps {
    pub fn add(&self, other: &Self) {
        self.all().into_iter().zip(other.all()).for_each(|(own, other)| own.set(own.get() || other.get()));
    }

    fn all(&self) -> [&Cell<bool>; 5] {
        [&self.shallow, &self.rename_limit, &self.rename_unreadable, &self.too_large, &self.unsearched]
    }
}

impl Context<'_> {
    pub fn rely_on(&self, path: &str) {
        self.relied_on.borrow_mut().insert(path.to_owned());
    }

    pub fn basis(&self) -> Basis {
        Basis { gaps: self.gaps.clone(), relied_on: self.relied_on.borrow().clone() }
    }

    /// Takes up the work of an earlier page, unless it used a path that has been excluded since.
    pub fn resume(&self, basis: &Basis) -> Result<()> {
        for path in &basis.relied_on {
            if (self.hides_file)(path)? {
                return Code::InvalidRequest
                    .fail("The exclusion rules have changed since the last page. Leave cursor out to start again.");
            }
            self.rely_on(path);
        }
        self.gaps.add(&basis.gaps);
        Ok(())
    }

    /// With the author as `.mailmap` has them.
    pub fn describe(&self, id: ObjectId) -> Result<Description> {
        let mut description = Description::read(self.history, id)?;
        let mailmap = self.mailmap.get_or_init(|| Ok((self.read_mailmap)()?.as_deref().map(Mailmap::parse)));
        if let Some(mailmap) = mailmap.as_ref().map_err(Clone::clone)? {
            mailmap.apply(&mut description.author, &mut description.address);
        }
        Ok(description)
    }

    /// All the changes at or below `path`, if there are at most `limit`.
    pub fn changes(&self, old: Option<ObjectId>, new: ObjectId, path: &str, limit: u32) -> Result<Vec<Change>> {
        let changes = self.history.changes(old, new, path, limit + 1)?;
        if changes.len() > limit as usize {
            return Code::LimitExceeded.fail(format!("Over {MAX_CHANGES} files differ. Give a directory as path."));
        }
        Ok(changes)
    }
}
