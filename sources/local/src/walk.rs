//! Walks a commit's tree or a working tree in git order.

use std::cmp::Ordering;
use std::sync::{Arc, OnceLock};

use repo_reader_source::{Child, EntryKind, Fault, FaultKind, MAX_PATHS_NAMED, Snapshot, TreeEntry, Walk, join, split};

const BATCH: usize = 256;
/// How far to look for a file of the same name elsewhere.
const SUGGESTION_ENTRIES: usize = 50_000;

/// A directory's entries, in git order.
pub type Listing<Node> = Arc<[(Child, Node)]>;

/// Directories that can be listed one at a time.
pub trait Tree: Send + 'static {
    /// What is needed to list or measure an entry.
    type Node: Clone + Send + Sync;

    /// Git shows no directory that has nothing to show, so such a tree needs a look inside each.
    const HAS_EMPTY_DIRECTORIES: bool;

    /// None if the directory proves to be a submodule.
    fn list(&self, path: &str, node: &Self::Node) -> Result<Option<Listing<Self::Node>>, Fault>;

    /// A file's size.
    fn size(&self, path: &str, node: &Self::Node) -> Option<u64>;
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
pub fn sorted<Node>(mut entries: Vec<(Child, Node)>) -> Listing<Node> {
    entries.sort_by(|(left, _), (right, _)| compare(left, &right.name, right.kind));
    entries.into()
}

/// The entry of this name.
pub fn find<'a, Node>(listing: &'a [(Child, Node)], name: &str) -> Option<&'a (Child, Node)> {
    let search = |kind| listing.binary_search_by(|(child, _)| compare(child, name, kind)).ok();
    Some(&listing[search(EntryKind::File).or_else(|| search(EntryKind::Directory))?])
}

/// Gathers a directory's entries, if there are at most `limit`.
pub fn children(entries: impl Iterator<Item = Result<Child>>, limit: usize) -> Result<Vec<Child>> {
    let children: Vec<_> = entries.take(limit.saturating_add(1)).collect::<Result<_>>()?;
    if children.len() > limit {
        return Err(Fault::new(FaultKind::TooLarge, format!("A directory on this path has over {limit} entries.")));
    }
    Ok(children)
}

/// The first files of a snapshot, gathered once for all of a call's suggestions.
#[derive(Default)]
pub struct FileNames(OnceLock<Vec<String>>);

impl FileNames {
    /// As [`Snapshot::paths_named`].
    pub fn matching(&self, snapshot: &dyn Snapshot, name: &str) -> Vec<String> {
        let paths = self.0.get_or_init(|| {
            let mut walk = snapshot.walk("", None, "").ok();
            let batches = std::iter::from_fn(|| walk.as_mut()?.next_entries().ok().filter(|batch| !batch.is_empty()));
            let entries = batches.flatten().take(SUGGESTION_ENTRIES);
            entries
                .filter(|entry| matches!(entry.kind, EntryKind::File | EntryKind::Symlink))
                .map(|entry| entry.path)
                .collect()
        });
        paths.iter().filter(|path| split(path).1.eq_ignore_ascii_case(name)).take(MAX_PATHS_NAMED).cloned().collect()
    }
}

/// A [`Walk`] of any [`Tree`], depth first, holding only the listings of the directories that it is in.
///
/// Git shows a directory only if something shows below it. So entering a directory does not give it
/// out: it is announced when the first entry below it is found. The first `announced` levels of `open`
/// have been dealt with, and the rest still wait for such an entry.
pub struct TreeWalk<T: Tree> {
    tree: T,
    open: Vec<Level<T::Node>>,
    /// How many of the open directories have been given out, or must not be.
    announced: usize,
    /// The key of the directory walked, which is empty for the top.
    prefix: String,
    first_key: String,
    /// The most components that a path given out may have.
    deepest: usize,
    batch: Vec<(TreeEntry, T::Node)>,
}

struct Level<Node> {
    path: String,
    node: Node,
    listing: Listing<Node>,
    next: usize,
}

impl<T: Tree> TreeWalk<T> {
    /// As [`Snapshot::walk`], where `top` is the top directory.
    pub fn start(tree: T, top: T::Node, directory: &str, depth: Option<u32>, first_key: &str) -> Result<Self, Fault> {
        let prefix = if directory.is_empty() { String::new() } else { format!("{directory}/") };
        let deepest = depth.map_or(usize::MAX, |depth| prefix.matches('/').count().saturating_add(depth as usize));
        let first_key = first_key.max(&prefix).to_owned();
        let mut walk = Self { tree, open: Vec::new(), announced: 1, prefix, first_key, deepest, batch: Vec::new() };
        walk.enter(String::new(), top)?;
        Ok(walk)
    }

    fn enter(&mut self, path: String, node: T::Node) -> Result<()> {
        let Some(listing) = self.tree.list(&path, &node)? else {
            self.give(TreeEntry { path, kind: EntryKind::Submodule }, node);
            return Ok(());
        };
        self.open.push(Level { path, node, listing, next: 0 });
        if !T::HAS_EMPTY_DIRECTORIES {
            self.announce();
        }
        Ok(())
    }

    /// Gives out the open directories that were waiting for an entry.
    fn announce(&mut self) {
        for depth in self.announced..self.open.len().min(self.deepest.saturating_add(1)) {
            let Level { path, node, .. } = &self.open[depth];
            let entry = TreeEntry { path: path.clone(), kind: EntryKind::Directory };
            let key = entry.key();
            if key >= self.first_key && key != self.prefix {
                self.batch.push((entry, node.clone()));
            }
        }
        self.announced = self.open.len();
    }

    fn give(&mut self, entry: TreeEntry, node: T::Node) {
        self.announce();
        if self.open.len() > self.deepest {
            // Below the depth asked for, only to learn that the directory is not empty.
            self.open.truncate(self.deepest);
        } else if key(&entry.path, entry.kind).ge(self.first_key.bytes()) {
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
        let (entry, node) = (TreeEntry { path: join(&level.path, &child.name), kind: child.kind }, node.clone());
        let key = entry.key();
        let holds_first_key = entry.kind == EntryKind::Directory && self.first_key.starts_with(&key);
        if key < self.first_key && !holds_first_key {
            return Ok(true);
        }
        if !key.starts_with(&self.prefix) && !self.prefix.starts_with(&key) {
            self.open.clear();
        } else if entry.kind == EntryKind::Directory && (T::HAS_EMPTY_DIRECTORIES || depth < self.deepest) {
            self.enter(entry.path, node)?;
        } else {
            self.give(entry, node);
        }
        Ok(true)
    }
}

type Result<T, E = Fault> = std::result::Result<T, E>;

impl<T: Tree> Walk for TreeWalk<T> {
    fn next_entries(&mut self) -> Result<Vec<TreeEntry>> {
        self.batch.clear();
        while self.batch.len() < BATCH && self.advance()? {}
        Ok(self.batch.iter().map(|(entry, _)| entry.clone()).collect())
    }

    fn size(&self, index: u32) -> Option<u64> {
        let (entry, node) = self.batch.get(index as usize).filter(|(entry, _)| entry.kind == EntryKind::File)?;
        self.tree.size(&entry.path, node)
    }
}
