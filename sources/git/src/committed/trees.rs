//! Looks into trees and compares them. A walk of history is soon done with each tree, so these work on
//! the stored bytes, and build no listing.

use std::cell::{Cell, RefCell};
use std::cmp::Ordering;
use std::collections::HashMap;
use std::sync::Arc;

use gix_object::bstr::ByteSlice;
use gix_object::tree::{EntryRef, name_order};
use gix_object::{Kind, TreeRefIter};
use repo_reader_fs::spelling;
use repo_reader_source::history::{Change, Entry, Mode, ObjectId};
use repo_reader_source::{Fault, FaultKind, join};

use super::convert::{self, from_api};
use crate::repository::Repository;
use crate::store::damaged;

const KEPT_LOOKUPS: usize = 4096;
const KEPT_TREE_BYTES: usize = 2 << 20;
/// The comparison is recursive. No file system holds a path this deep.
const MAX_DEPTH: usize = 512;

/// A repository's trees, with what was read of them lately.
pub struct Trees {
    repository: Repository,
    /// Most commits leave most directories as they were, so looking one path up in commit after commit
    /// reads little more than each top tree.
    lookups: RefCell<HashMap<(ObjectId, String), Option<Entry>>>,
    /// A commit's old trees are the new ones of its parent, which a log compares next.
    stored: RefCell<HashMap<gix_hash::ObjectId, Arc<Vec<u8>>>>,
    stored_bytes: Cell<usize>,
}

impl Trees {
    pub fn new(repository: Repository) -> Self {
        let (lookups, stored, stored_bytes) = Default::default();
        Self { repository, lookups, stored, stored_bytes }
    }

    pub fn entry(&self, tree: ObjectId, path: &str) -> Result<Option<Entry>, Fault> {
        let mut lookups = self.lookups.borrow_mut();
        if lookups.len() > KEPT_LOOKUPS {
            lookups.clear();
        }
        let mut reached = Some(Entry { mode: Mode::Directory, id: tree });
        for name in path.split('/').filter(|name| !name.is_empty()) {
            let Some(Entry { mode: Mode::Directory, id }) = reached else { return Ok(None) };
            let key = (id, name.to_owned());
            reached = match lookups.get(&key) {
                Some(known) => *known,
                None => *lookups.entry(key).or_insert(self.find(id, &spelling::to_bytes(name))?),
            };
        }
        Ok(reached)
    }

    /// The first `limit` changes between two entries that both have this `path`.
    pub fn changes(
        &self,
        old: Option<Entry>,
        new: Option<Entry>,
        path: &str,
        limit: usize,
    ) -> Result<Vec<Change>, Fault> {
        let mut comparison = Comparison { trees: self, changes: Vec::new(), limit, passed_over: None };
        comparison.compare(old, new, path, 0)?;
        Ok(comparison.changes)
    }

    /// The first `limit` changes between two top trees, other than those in `directory`.
    pub fn changes_outside(
        &self,
        old: Option<ObjectId>,
        new: ObjectId,
        directory: &str,
        limit: usize,
    ) -> Result<Vec<Change>, Fault> {
        let top = |id| Entry { mode: Mode::Directory, id };
        let mut comparison = Comparison { trees: self, changes: Vec::new(), limit, passed_over: Some(directory) };
        comparison.compare(old.map(top), Some(top(new)), "", 0)?;
        Ok(comparison.changes)
    }

    fn find(&self, tree: ObjectId, name: &[u8]) -> Result<Option<Entry>, Fault> {
        let (id, bytes) = self.read(Some(tree))?;
        // Most names that a log looks up are those of exclusion files, which few trees have.
        if !bytes.contains_str(name) {
            return Ok(None);
        }
        let mut entries = Entries { id, rest: &bytes };
        while let Some(entry) = entries.peek()? {
            if entry.filename == name {
                return Ok(Some(convert::entry(&entry)));
            }
            entries.advance();
        }
        Ok(None)
    }

    /// No tree is the empty one.
    fn read(&self, tree: Option<ObjectId>) -> Result<(gix_hash::ObjectId, Arc<Vec<u8>>), Fault> {
        let id = tree.map_or_else(|| Ok(self.repository.store().hash_kind().empty_tree()), from_api)?;
        let mut stored = self.stored.borrow_mut();
        if let Some(bytes) = stored.get(&id) {
            self.repository.clock().check()?;
            return Ok((id, bytes.clone()));
        }
        let bytes = Arc::new(self.repository.object(id, Kind::Tree)?);
        if self.stored_bytes.get() > KEPT_TREE_BYTES {
            stored.clear();
            self.stored_bytes.set(0);
        }
        self.stored_bytes.update(|kept| kept + bytes.capacity());
        stored.insert(id, bytes.clone());
        Ok((id, bytes))
    }
}

struct Comparison<'a> {
    trees: &'a Trees,
    changes: Vec<Change>,
    limit: usize,
    passed_over: Option<&'a str>,
}

impl Comparison<'_> {
    fn compare(&mut self, old: Option<Entry>, new: Option<Entry>, path: &str, depth: usize) -> Result<(), Fault> {
        // A file that becomes a directory is one deletion and many additions.
        let [old_file, new_file] = [old, new].map(|side| side.filter(|entry| entry.mode != Mode::Directory));
        let [old_tree, new_tree] = [old, new].map(|side| Some(side.filter(|entry| entry.mode == Mode::Directory)?.id));
        if old_file != new_file && self.changes.len() < self.limit {
            self.changes.push(Change { path: path.to_owned(), old: old_file, new: new_file });
        }
        if old_tree == new_tree || self.passed_over == Some(path) {
            return Ok(());
        }
        if depth == MAX_DEPTH {
            return Err(Fault::new(FaultKind::TooLarge, format!("Directories are nested over {MAX_DEPTH} deep.")));
        }

        let stored = [self.trees.read(old_tree)?, self.trees.read(new_tree)?];
        let [mut olds, mut news] = stored.each_ref().map(|(id, bytes)| Entries { id: *id, rest: bytes });
        while self.changes.len() < self.limit {
            olds.skip_shared(&mut news);
            let (old, new) = (olds.peek()?, news.peek()?);
            let order = match (&old, &new) {
                (Some(old), Some(new)) => {
                    name_order(old.filename, old.mode.is_tree(), new.filename, new.mode.is_tree())
                }
                (Some(_), None) => Ordering::Less,
                (None, _) => Ordering::Greater,
            };
            let old = old.filter(|_| order.is_le()).inspect(|_| olds.advance());
            let new = new.filter(|_| order.is_ge()).inspect(|_| news.advance());
            let Some(either) = old.or(new) else { break };
            let path = join(path, &spelling::to_text(either.filename));
            self.compare(old.as_ref().map(convert::entry), new.as_ref().map(convert::entry), &path, depth + 1)?;
        }
        Ok(())
    }
}

/// The entries that are left of a stored tree. Each is a mode and a name, then a NUL and an id.
struct Entries<'a> {
    id: gix_hash::ObjectId,
    rest: &'a [u8],
}

impl<'a> Entries<'a> {
    fn peek(&self) -> Result<Option<EntryRef<'a>>, Fault> {
        TreeRefIter::from_bytes(self.rest, self.id.kind()).next().transpose().map_err(|error| damaged(self.id, &error))
    }

    /// The next entry's bytes.
    fn first(&self) -> Option<&'a [u8]> {
        self.rest.get(..self.rest.find_byte(0)? + 1 + self.id.kind().len_in_bytes())
    }

    fn advance(&mut self) {
        self.rest = self.first().map_or(&[], |first| &self.rest[first.len()..]);
    }

    /// Two versions of a tree have nearly all entries in common, and those need no parsing.
    fn skip_shared(&mut self, other: &mut Self) {
        while let Some(first) = self.first()
            && let Some(others) = other.rest.strip_prefix(first)
        {
            (self.rest, other.rest) = (&self.rest[first.len()..], others);
        }
    }
}
