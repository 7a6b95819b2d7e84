//! Walks a commit's tree or a working tree in git order.

use std::cmp::Ordering;
use std::sync::Arc;

use repo_reader_source::{Child, Clock, EntryKind, Fault, FaultKind, LeftOut, TreeEntry, Walk, join};

use crate::limits;

const BATCH: usize = 256;

type Result<T> = std::result::Result<T, Fault>;

/// A directory's entries, in git order.
pub type Listing<Node> = Arc<[(Child, Node)]>;

/// Directories that can be listed one at a time.
pub trait Tree: Send + 'static {
    /// What is needed to list or measure an entry.
    type Node: Clone + Send + Sync;

    /// Git shows no directory that has nothing to show, so such a tree needs a look inside each.
    const HAS_EMPTY_DIRECTORIES: bool;

    /// One directory on disk may be closed to us while the others are sound. A walk reports it and goes on.
    const SKIPS_UNLISTED: bool = false;

    /// None if the directory proves to be a submodule.
    fn list(&self, path: &str, node: &Self::Node) -> Result<Option<Listing<Self::Node>>>;

    /// A file's size.
    fn size(&self, path: &str, node: &Self::Node) -> Option<u64>;

    /// The call's clock.
    fn clock(&self) -> &dyn Clock;

    /// As [`Walk::take_left_out`].
    fn take_left_out(&self) -> Vec<LeftOut> {
        Vec::new()
    }
}

fn key(name: &str, kind: EntryKind) -> impl Iterator<Item = u8> {
    name.bytes().chain((kind == EntryKind::Directory).then_some(b'/'))
}

fn compare(child: &Child, name: &str, kind: EntryKind) -> Ordering {
    let shared = child.name.len().min(name.len());
    let by_shared = child.name.as_bytes()[..shared].cmp(&name.as_bytes()[..shared]);
    by_shared.then_with(|| key(&child.name, child.kind).skip(shared).cmp(key(name, kind).skip(shared)))
}

/// Puts entries in git order.
pub fn sort<Node>(entries: &mut [(Child, Node)]) {
    entries.sort_by(|(left, _), (right, _)| compare(left, &right.name, right.kind));
}

/// The entry of this name.
pub fn find<'a, Node>(listing: &'a [(Child, Node)], name: &str) -> Option<&'a (Child, Node)> {
    let search = |kind| listing.binary_search_by(|(child, _)| compare(child, name, kind)).ok();
    Some(&listing[search(EntryKind::File).or_else(|| search(EntryKind::Directory))?])
}

/// Gathers a directory's entries, if there are at most `limit`.
pub fn children(entries: impl Iterator<Item = Result<Child>>, limit: usize) -> Result<Vec<Child>> {
    let children: Vec<_> = entries.take(limit.saturating_add(1)).collect::<Result<_>>()?;
    if children.len() > limit { Err(too_many_entries(limit)) } else { Ok(children) }
}

pub fn too_many_entries(limit: usize) -> Fault {
    Fault::new(FaultKind::TooLarge, format!("A directory on this path has over {limit} entries."))
}

/// A [`Walk`] of any [`Tree`], depth first, holding only the listings of the directories that it is in.
///
/// Git shows a directory only if something shows below it. So entering a directory does not give it
/// out: it is announced when the first entry below it is found. The first `announced` levels of `open`
/// have been dealt with, and the rest still wait for such an entry.
pub struct TreeWalk<T: Tree> {
    tree: T,
    open: Vec<Level<T::Node>>,
    announced: usize,
    first_key: String,
    depth: usize,
    batch: Vec<(TreeEntry, T::Node)>,
}

struct Level<Node> {
    path: String,
    node: Node,
    listing: Listing<Node>,
    next: usize,
    /// By this level and those above it.
    held_bytes: usize,
}

impl<T: Tree> TreeWalk<T> {
    /// As [`Snapshot::walk`](repo_reader_source::Snapshot::walk), where `node` is that of `directory`.
    pub fn start(tree: T, node: T::Node, directory: &str, depth: Option<u32>, first_key: &str) -> Result<Self> {
        let (depth, first_key) = (depth.map_or(usize::MAX, |depth| depth as usize), first_key.to_owned());
        let mut walk = Self { tree, open: Vec::new(), announced: 1, first_key, depth, batch: Vec::new() };
        walk.enter(directory.to_owned(), node)?;
        Ok(walk)
    }

    fn enter(&mut self, path: String, node: T::Node) -> Result<()> {
        let listing = match self.tree.list(&path, &node) {
            Ok(Some(listing)) => listing,
            Ok(None) => {
                self.give(TreeEntry::new(path, EntryKind::Submodule), node);
                return Ok(());
            }
            Err(fault) if T::SKIPS_UNLISTED && !self.open.is_empty() && !fault.is_out_of_time() => {
                self.give(TreeEntry { path, kind: EntryKind::Directory, unlisted: Some(fault) }, node);
                return Ok(());
            }
            Err(fault) => return Err(fault),
        };
        let held_bytes = self.open.last().map_or(0, |level| level.held_bytes) + size_of_val(&*listing) + path.len();
        if limits::WALK_BYTES.checked_sub(held_bytes).is_none() {
            let message = "The directories here are too large or too deep to walk. Give a narrower path or a depth.";
            return Err(Fault::new(FaultKind::TooLarge, message));
        }
        self.open.push(Level { path, node, listing, next: 0, held_bytes });
        if !T::HAS_EMPTY_DIRECTORIES {
            self.announce();
        }
        Ok(())
    }

    /// Gives out the open directories that were waiting for an entry.
    fn announce(&mut self) {
        for Level { path, node, .. } in self.open.iter().take(self.depth.saturating_add(1)).skip(self.announced) {
            if key(path, EntryKind::Directory).ge(self.first_key.bytes()) {
                self.batch.push((TreeEntry::new(path.clone(), EntryKind::Directory), node.clone()));
            }
        }
        self.announced = self.open.len();
    }

    fn give(&mut self, entry: TreeEntry, node: T::Node) {
        self.announce();
        if self.open.len() > self.depth {
            // Below the depth asked for, only to learn that the directory is not empty.
            self.open.truncate(self.depth);
        } else if entry.unlisted.is_some() || key(&entry.path, entry.kind).ge(self.first_key.bytes()) {
            self.batch.push((entry, node));
        }
    }

    /// Deals with one more entry. False at the end.
    fn advance(&mut self) -> Result<bool> {
        self.announced = self.announced.min(self.open.len());
        let depth = self.open.len();
        let Some(level) = self.open.last_mut() else { return Ok(false) };
        let Some((child, node)) = level.listing.get(level.next) else { return Ok(self.open.pop().is_some()) };
        level.next += 1;
        let (entry, node) = (TreeEntry::new(join(&level.path, &child.name), child.kind), node.clone());
        let (key, is_directory) = (entry.key(), entry.kind == EntryKind::Directory);
        if key < self.first_key && !(is_directory && self.first_key.starts_with(&key)) {
            return Ok(true);
        }
        if is_directory && (T::HAS_EMPTY_DIRECTORIES || depth < self.depth) {
            self.tree.clock().check()?;
            self.enter(entry.path, node)?;
        } else {
            self.give(entry, node);
        }
        Ok(true)
    }

    /// Listing a directory is the slow step, so a call that is short of time gets its entries before one.
    fn should_pause(&self) -> bool {
        let next = self.open.last().and_then(|level| level.listing.get(level.next));
        let would_list = next.is_some_and(|(child, _)| child.kind == EntryKind::Directory);
        self.batch.len() >= BATCH || (would_list && !self.batch.is_empty() && self.tree.clock().is_running_short())
    }
}

impl<T: Tree> Walk for TreeWalk<T> {
    fn next_entries(&mut self) -> Result<Vec<TreeEntry>> {
        self.batch.clear();
        while !self.should_pause() && self.advance()? {}
        Ok(self.batch.iter().map(|(entry, _)| entry.clone()).collect())
    }

    fn size(&self, index: u32) -> Option<u64> {
        let (entry, node) = self.batch.get(index as usize).filter(|(entry, _)| entry.kind == EntryKind::File)?;
        self.tree.size(&entry.path, node)
    }

    fn take_left_out(&mut self) -> Vec<LeftOut> {
        self.tree.take_left_out()
    }
}
