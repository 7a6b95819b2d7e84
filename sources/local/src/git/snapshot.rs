//! A commit's tree as a snapshot.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use gix_hash::ObjectId;
use gix_object::tree::EntryKind as Mode;
use gix_object::{Kind, TreeRefIter};
use repo_reader_source::{Child, EntryKind, Fault, MAX_CHILDREN, Opened, Snapshot, Walk};

use super::blob::Blob;
use super::repository::Repository;
use super::store::damaged;
use crate::fs::spelling;
use crate::sync::lock;
use crate::walk::{self, FileNames, Listing, Tree, TreeWalk};

const MAX_SYMLINK_BYTES: u64 = 4096;
/// Decoded trees are kept for the files that follow in the same directories.
const KEPT_TREES: usize = 256;

/// The files of one commit.
#[derive(Clone)]
pub struct CommitSnapshot(Arc<Inner>);

struct Inner {
    repository: Repository,
    name: String,
    commit: ObjectId,
    top: ObjectId,
    trees: Mutex<HashMap<ObjectId, Listing<ObjectId>>>,
    /// The directory reached last, with its final slash, where the next path is likely to start.
    latest: Mutex<(String, ObjectId)>,
    file_names: FileNames,
}

impl CommitSnapshot {
    /// `name` is what the snapshot is called when the caller gave no ref.
    pub fn new(repository: Repository, commit: ObjectId, name: String) -> Result<Self, Fault> {
        let top = repository.tree_of(commit)?;
        let (trees, file_names) = Default::default();
        let latest = Mutex::new((String::new(), top));
        Ok(Self(Arc::new(Inner { repository, name, commit, top, trees, latest, file_names })))
    }

    fn tree(&self, id: ObjectId) -> Result<Listing<ObjectId>, Fault> {
        let mut trees = lock(&self.0.trees);
        if let Some(tree) = trees.get(&id) {
            return Ok(tree.clone());
        }
        let bytes = self.0.repository.object(id, Kind::Tree)?;
        let entries = TreeRefIter::from_bytes(&bytes, id.kind()).map(|entry| {
            let entry = entry.map_err(|error| damaged(id, &error))?;
            let kind = match entry.mode.kind() {
                Mode::Blob | Mode::BlobExecutable => EntryKind::File,
                Mode::Tree => EntryKind::Directory,
                Mode::Link => EntryKind::Symlink,
                Mode::Commit => EntryKind::Submodule,
            };
            Ok((Child { name: spelling::to_text(entry.filename), kind }, entry.oid.to_owned()))
        });
        let tree = walk::sorted(entries.collect::<Result<_, Fault>>()?);
        if trees.len() == KEPT_TREES {
            trees.clear();
        }
        trees.insert(id, tree.clone());
        Ok(tree)
    }

    /// Goes down `path` to its end, or to the first thing that is not a directory.
    fn descend<'a>(&self, path: &'a str) -> Result<Option<(&'a str, EntryKind, ObjectId)>, Fault> {
        let mut latest = lock(&self.0.latest);
        let (mut end, mut id) =
            if path.starts_with(&latest.0) { (latest.0.len().saturating_sub(1), latest.1) } else { (0, self.0.top) };
        let mut kind = EntryKind::Directory;
        while end < path.len() && kind == EntryKind::Directory {
            let start = end + usize::from(end > 0);
            end = path[start..].find('/').map_or(path.len(), |slash| start + slash);
            if end == path.len() && latest.0 != path[..start] {
                *latest = (path[..start].to_owned(), id);
            }
            let tree = self.tree(id)?;
            let Some((child, child_id)) = walk::find(&tree, &path[start..end]) else { return Ok(None) };
            (kind, id) = (child.kind, *child_id);
        }
        Ok(Some((&path[..end], kind, id)))
    }

    /// Adds a file's blob to `blobs`.
    fn open_one(&self, path: &str, blobs: &mut Vec<ObjectId>) -> Result<Opened, Fault> {
        let repository = &self.0.repository;
        Ok(match self.descend(path)? {
            Some((_, EntryKind::Directory, _)) => Opened::Directory,
            Some((met, EntryKind::File, id)) if met == path => {
                blobs.push(id);
                Opened::File(Box::new(Blob::new(repository.clone(), id)))
            }
            Some((met, EntryKind::Submodule, id)) => Opened::Submodule { path: met.to_owned(), commit: id.to_string() },
            Some((met, EntryKind::Symlink, id)) => {
                if repository.header(id)?.1 > MAX_SYMLINK_BYTES {
                    return Err(Fault::unreadable("A symlink on this path has a target too long to be one."));
                }
                Opened::Symlink { path: met.to_owned(), target: spelling::to_text(&repository.object(id, Kind::Blob)?) }
            }
            Some((_, EntryKind::File, _)) | None => Opened::Missing,
        })
    }
}

impl Snapshot for CommitSnapshot {
    fn name(&self) -> String {
        self.0.name.clone()
    }

    fn commit(&self) -> Option<String> {
        Some(self.0.commit.to_string())
    }

    fn open(&self, paths: &[String]) -> Vec<Opened> {
        let mut blobs = Vec::new();
        let opened = paths.iter().map(|path| self.open_one(path, &mut blobs).unwrap_or_else(Opened::Failed)).collect();
        self.0.repository.store().prefetch(&blobs);
        opened
    }

    fn children(&self, directory: &str) -> Result<Vec<Child>, Fault> {
        match self.descend(directory)? {
            Some((_, EntryKind::Directory, id)) => {
                walk::children(self.tree(id)?.iter().map(|(child, _)| Ok(child.clone())), MAX_CHILDREN)
            }
            _ => Ok(Vec::new()),
        }
    }

    fn paths_named(&self, name: &str) -> Result<Vec<String>, Fault> {
        Ok(self.0.file_names.matching(self, name))
    }

    fn walk(&self, directory: &str, depth: Option<u32>, first_key: &str) -> Result<Box<dyn Walk>, Fault> {
        Ok(Box::new(TreeWalk::start(self.clone(), self.0.top, directory, depth, first_key)?))
    }
}

impl Tree for CommitSnapshot {
    type Node = ObjectId;

    const HAS_EMPTY_DIRECTORIES: bool = false;

    fn list(&self, _path: &str, node: &ObjectId) -> Result<Option<Listing<ObjectId>>, Fault> {
        self.tree(*node).map(Some)
    }

    fn size(&self, _path: &str, node: &ObjectId) -> Option<u64> {
        Some(self.0.repository.header(*node).ok()?.1)
    }
}
