//! Looks into trees and compares them. A walk of history sees each tree once, so these work on the
//! stored bytes, and build no listing.

use std::cmp::Ordering;
use std::collections::HashMap;

use gix_object::tree::{EntryRef, name_order};
use gix_object::{Kind, TreeRefIter};
use repo_reader_source::history::{Change, Entry, Mode, ObjectId};
use repo_reader_source::{Fault, FaultKind, join};

use super::convert::{self, from_api};
use crate::repository::Repository;
use crate::store::damaged;
use repo_reader_fs::spelling;

const KEPT_LOOKUPS: usize = 4096;
/// The comparison is recursive. No file system holds a path this deep.
const MAX_DEPTH: usize = 512;

/// Recent lookups of a name in a tree. Most commits leave most directories as they were, so looking
/// one path up in commit after commit reads little more than each top tree.
#[derive(Default)]
pub struct Lookups(HashMap<(ObjectId, String), Option<Entry>>);

impl Lookups {
    pub fn entry(&mut self, repository: &Repository, tree: ObjectId, path: &str) -> Result<Option<Entry>, Fault> {
        if self.0.len() > KEPT_LOOKUPS {
            self.0.clear();
        }
        let mut reached = Some(Entry { mode: Mode::Directory, id: tree });
        for name in path.split('/').filter(|name| !name.is_empty()) {
            let Some(Entry { mode: Mode::Directory, id }) = reached else { return Ok(None) };
            let key = (id, name.to_owned());
            reached = match self.0.get(&key) {
                Some(known) => *known,
                None => *self.0.entry(key).or_insert(find(repository, id, &spelling::to_bytes(name))?),
            };
        }
        Ok(reached)
    }
}

fn find(repository: &Repository, tree: ObjectId, name: &[u8]) -> Result<Option<Entry>, Fault> {
    let tree = from_api(tree)?;
    for entry in TreeRefIter::from_bytes(&repository.object(tree, Kind::Tree)?, tree.kind()) {
        let entry = entry.map_err(|error| damaged(tree, &error))?;
        if entry.filename == name {
            return Ok(Some(convert::entry(&entry)));
        }
    }
    Ok(None)
}

/// The first `limit` changes between two entries that both have this `path`.
pub fn changes(
    repository: &Repository,
    old: Option<Entry>,
    new: Option<Entry>,
    path: &str,
    limit: usize,
) -> Result<Vec<Change>, Fault> {
    let mut comparison = Comparison { repository, changes: Vec::new(), limit, passed_over: None };
    comparison.compare(old, new, path, 0)?;
    Ok(comparison.changes)
}

/// The first `limit` changes between two top trees, other than those in `directory`.
pub fn changes_outside(
    repository: &Repository,
    old: Option<ObjectId>,
    new: ObjectId,
    directory: &str,
    limit: usize,
) -> Result<Vec<Change>, Fault> {
    let top = |id| Entry { mode: Mode::Directory, id };
    let mut comparison = Comparison { repository, changes: Vec::new(), limit, passed_over: Some(directory) };
    comparison.compare(old.map(top), Some(top(new)), "", 0)?;
    Ok(comparison.changes)
}

struct Comparison<'a> {
    repository: &'a Repository,
    changes: Vec<Change>,
    limit: usize,
    passed_over: Option<&'a str>,
}

impl Comparison<'_> {
    fn compare(&mut self, old: Option<Entry>, new: Option<Entry>, path: &str, depth: usize) -> Result<(), Fault> {
        // A file that becomes a directory is one deletion and many additions.
        let [old_file, new_file] = [old, new].map(|side| side.filter(|entry| entry.mode != Mode::Directory));
        let [old_tree, new_tree] = [old, new].map(|side| side.filter(|entry| entry.mode == Mode::Directory));
        if old_file != new_file && self.changes.len() < self.limit {
            self.changes.push(Change { path: path.to_owned(), old: old_file, new: new_file });
        }
        if old_tree == new_tree || self.passed_over == Some(path) {
            return Ok(());
        }
        if depth == MAX_DEPTH {
            return Err(Fault::new(FaultKind::TooLarge, format!("Directories are nested over {MAX_DEPTH} deep.")));
        }

        let (old_tree, new_tree) = (self.read(old_tree)?, self.read(new_tree)?);
        let (mut olds, mut news) = (entries(&old_tree), entries(&new_tree));
        let (mut next_old, mut next_new) = (olds()?, news()?);
        while self.changes.len() < self.limit {
            let order = match (&next_old, &next_new) {
                (Some(old), Some(new)) => {
                    name_order(old.filename, old.mode.is_tree(), new.filename, new.mode.is_tree())
                }
                (Some(_), None) => Ordering::Less,
                (None, _) => Ordering::Greater,
            };
            let old = if order.is_le() { std::mem::replace(&mut next_old, olds()?) } else { None };
            let new = if order.is_ge() { std::mem::replace(&mut next_new, news()?) } else { None };
            let Some(either) = old.or(new) else { break };
            if old != new {
                let path = join(path, &spelling::to_text(either.filename));
                self.compare(old.as_ref().map(convert::entry), new.as_ref().map(convert::entry), &path, depth + 1)?;
            }
        }
        Ok(())
    }

    fn read(&self, tree: Option<Entry>) -> Result<StoredTree, Fault> {
        let id = tree.map_or(Ok(self.repository.store().hash_kind().empty_tree()), |tree| from_api(tree.id))?;
        Ok((id, self.repository.object(id, Kind::Tree)?))
    }
}

type StoredTree = (gix_hash::ObjectId, Vec<u8>);

/// Gives the next entry each time that it is called.
fn entries<'a>((id, bytes): &'a StoredTree) -> impl FnMut() -> Result<Option<EntryRef<'a>>, Fault> {
    let mut entries = TreeRefIter::from_bytes(bytes, id.kind());
    move || entries.next().transpose().map_err(|error| damaged(*id, &error))
}
