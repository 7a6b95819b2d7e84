//! A commit's tree as a snapshot.

use std::sync::Mutex;

use gix_hash::ObjectId;
use gix_object::Kind;
use repo_reader_source::{Child, Clock, EntryKind, Fault, MAX_CHILDREN, Opened, Snapshot, Walk};

use super::blob::Blob;
use super::repository::Repository;
use super::revision;
use crate::walk::{self, Listing, Tree, TreeWalk};
use repo_reader_fs::spelling;
use repo_reader_fs::sync::lock;

const MAX_SYMLINK_BYTES: u64 = 4096;

/// The files of one commit.
pub struct CommitSnapshot {
    repository: Repository,
    name: String,
    commit: ObjectId,
    top: ObjectId,
    /// The directory reached last, with its final slash, where the next path is likely to start.
    latest: Mutex<(String, ObjectId)>,
}

impl CommitSnapshot {
    /// `name` is what the snapshot is called when the caller gave no ref.
    pub fn new(repository: Repository, commit: ObjectId, name: String) -> Result<Self, Fault> {
        let top = repository.tree_of(commit)?;
        Ok(Self { repository, name, commit, top, latest: Mutex::new((String::new(), top)) })
    }

    /// The commit that a revision means.
    pub fn at(repository: Repository, revision: String) -> Result<Self, Fault> {
        let commit = revision::resolve(&repository, &revision)?;
        Self::new(repository, commit, revision)
    }

    /// The id of the file or directory at `path`.
    pub fn id_at(&self, path: &str) -> Result<Option<ObjectId>, Fault> {
        Ok(self.descend(path)?.filter(|(met, ..)| *met == path).map(|(.., id)| id))
    }

    /// The empty tree, if `path` is not a directory.
    fn directory(&self, path: &str) -> Result<ObjectId, Fault> {
        Ok(match self.descend(path)? {
            Some((_, EntryKind::Directory, id)) => id,
            _ => self.top.kind().empty_tree(),
        })
    }

    /// Goes down `path` to its end, or to the first thing that is not a directory.
    fn descend<'a>(&self, path: &'a str) -> Result<Option<(&'a str, EntryKind, ObjectId)>, Fault> {
        let mut latest = lock(&self.latest);
        let (mut end, mut id) =
            if path.starts_with(&latest.0) { (latest.0.len().saturating_sub(1), latest.1) } else { (0, self.top) };
        let mut kind = EntryKind::Directory;
        while end < path.len() && kind == EntryKind::Directory {
            let start = end + usize::from(end > 0);
            end = path[start..].find('/').map_or(path.len(), |slash| start + slash);
            if end == path.len() && latest.0 != path[..start] {
                *latest = (path[..start].to_owned(), id);
            }
            let tree = self.repository.tree(id)?;
            let Some((child, child_id)) = walk::find(&tree, &path[start..end]) else { return Ok(None) };
            (kind, id) = (child.kind, *child_id);
        }
        Ok(Some((&path[..end], kind, id)))
    }

    /// Adds a file's blob to `blobs`.
    fn open_one(&self, path: &str, blobs: &mut Vec<ObjectId>) -> Result<Opened, Fault> {
        let repository = &self.repository;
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
        self.name.clone()
    }

    fn commit(&self) -> Option<String> {
        Some(self.commit.to_string())
    }

    fn open(&self, paths: &[String]) -> Vec<Opened> {
        let mut blobs = Vec::new();
        let opened = paths.iter().map(|path| self.open_one(path, &mut blobs).unwrap_or_else(Opened::Failed)).collect();
        self.repository.store().prefetch(&blobs);
        opened
    }

    fn children(&self, directory: &str) -> Result<Vec<Child>, Fault> {
        let tree = self.repository.tree(self.directory(directory)?)?;
        walk::children(tree.iter().map(|(child, _)| Ok(child.clone())), MAX_CHILDREN)
    }

    fn walk(&self, directory: &str, depth: Option<u32>, first_key: &str) -> Result<Box<dyn Walk>, Fault> {
        Ok(Box::new(TreeWalk::start(self.repository.clone(), self.directory(directory)?, directory, depth, first_key)?))
    }
}

impl Tree for Repository {
    type Node = ObjectId;

    const HAS_EMPTY_DIRECTORIES: bool = false;

    fn list(&self, _path: &str, node: &ObjectId) -> Result<Option<Listing<ObjectId>>, Fault> {
        self.tree(*node).map(Some)
    }

    fn size(&self, _path: &str, node: &ObjectId) -> Option<u64> {
        Some(self.header(*node).ok()?.1)
    }

    fn clock(&self) -> &dyn Clock {
        &**Repository::clock(self)
    }
}
