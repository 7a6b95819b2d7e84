//! Objects that one call has made in memory, in front of the repository's own.

use std::collections::HashMap;
use std::io::Read;
use std::ops::ControlFlow;
use std::sync::Mutex;

use gix_hash::{ObjectId, Prefix};
use gix_object::Kind;
use repo_reader_source::Fault;
use repo_reader_source::history::Commit;

use super::content::Content;
use crate::fs::spelling;
use crate::git::{ObjectStore, Repository, cause};
use crate::sync::lock;

const TREE_MODE: u32 = 0o040_000;

pub struct Overlay {
    stored: Repository,
    objects: Mutex<HashMap<ObjectId, (Kind, Vec<u8>)>>,
    contents: Mutex<HashMap<ObjectId, Content>>,
}

impl Overlay {
    pub fn new(stored: Repository) -> Self {
        Self { stored, objects: Mutex::default(), contents: Mutex::default() }
    }

    pub fn stored(&self) -> &Repository {
        &self.stored
    }

    /// The id that git would give an object.
    pub fn hash(&self, kind: Kind, bytes: &[u8]) -> Result<ObjectId, Fault> {
        gix_object::compute_hash(self.hash_kind(), kind, bytes)
            .map_err(|error| Fault::unreadable(format!("Git would refuse this content: {}.", cause(&error))))
    }

    pub fn add_content(&self, id: ObjectId, content: Content) {
        lock(&self.contents).insert(id, content);
    }

    /// None for a blob that the repository has. That copy is the better one, as it cannot change meanwhile.
    pub fn content(&self, id: ObjectId) -> Result<Option<Content>, Fault> {
        let Some(content) = lock(&self.contents).get(&id).cloned() else { return Ok(None) };
        Ok(self.stored.store().header(id)?.is_none().then_some(content))
    }

    /// A commit with nothing but a tree, so that the tree can be read like any commit's.
    pub fn add_commit(&self, tree: ObjectId) -> Result<ObjectId, Fault> {
        self.add(Kind::Commit, format!("tree {tree}\n").into_bytes())
    }

    /// Makes the trees for entries that come in the index's order, each with its path and mode, and
    /// gives the top one. `open` holds the unfinished trees from the top down to `directory`.
    pub fn add_trees<'a>(&self, entries: impl Iterator<Item = (&'a str, u32, ObjectId)>) -> Result<ObjectId, Fault> {
        let (mut top, mut open) = (Vec::new(), Vec::<(&str, Vec<u8>)>::new());
        for entry in entries.map(Some).chain([None]) {
            // A sparse index has directories as entries, with a final slash.
            let path = entry.map_or("", |(path, ..)| path.trim_end_matches('/'));
            while let Some((key, bytes)) = open.pop_if(|(key, _)| !path.starts_with(*key)) {
                let parent = open.last_mut().map_or(&mut top, |(_, bytes)| bytes);
                append(parent, TREE_MODE, key.trim_end_matches('/'), self.add(Kind::Tree, bytes)?);
            }
            let Some((_, mode, id)) = entry else { break };
            let known = open.last().map_or(0, |(key, _)| key.len());
            let keys = path.match_indices('/').filter(|(slash, _)| *slash >= known).map(|(slash, _)| &path[..=slash]);
            open.extend(keys.map(|key| (key, Vec::new())));
            append(open.last_mut().map_or(&mut top, |(_, bytes)| bytes), mode, path, id);
        }
        self.add(Kind::Tree, top)
    }

    fn add(&self, kind: Kind, mut bytes: Vec<u8>) -> Result<ObjectId, Fault> {
        let id = self.hash(kind, &bytes)?;
        bytes.shrink_to_fit();
        lock(&self.objects).insert(id, (kind, bytes));
        Ok(id)
    }
}

/// Adds the last name of `path` to the bytes of a tree.
fn append(tree: &mut Vec<u8>, mode: u32, path: &str, id: ObjectId) {
    let name = spelling::to_bytes(repo_reader_source::split(path).1);
    for part in [format!("{mode:o} ").as_bytes(), &name, b"\0", id.as_bytes()] {
        tree.extend_from_slice(part);
    }
}

impl ObjectStore for Overlay {
    fn hash_kind(&self) -> gix_hash::Kind {
        self.stored.store().hash_kind()
    }

    fn held_limit(&self) -> u64 {
        self.stored.store().held_limit()
    }

    fn header(&self, id: ObjectId) -> Result<Option<(Kind, u64)>, Fault> {
        let made = lock(&self.objects).get(&id).map(|(kind, bytes)| (*kind, bytes.len() as u64));
        made.map_or_else(|| self.stored.store().header(id), |made| Ok(Some(made)))
    }

    fn object(&self, id: ObjectId) -> Result<Option<(Kind, Vec<u8>)>, Fault> {
        let made = lock(&self.objects).get(&id).cloned();
        made.map_or_else(|| self.stored.store().object(id), |made| Ok(Some(made)))
    }

    fn indexed_commit(&self, id: ObjectId) -> Option<Commit> {
        self.stored.store().indexed_commit(id)
    }

    fn stream(&self, id: ObjectId) -> Result<Option<Box<dyn Read + Send>>, Fault> {
        self.stored.store().stream(id)
    }

    fn ids_with_prefix(&self, prefix: Prefix) -> Result<Vec<ObjectId>, Fault> {
        self.stored.store().ids_with_prefix(prefix)
    }

    fn find_ref(&self, name: &str) -> Result<Option<ObjectId>, Fault> {
        self.stored.store().find_ref(name)
    }

    fn head_branch(&self) -> Result<Option<String>, Fault> {
        self.stored.store().head_branch()
    }

    fn for_each_ref(&self, visit: &mut dyn FnMut(&str, ObjectId) -> ControlFlow<()>) -> Result<(), Fault> {
        self.stored.store().for_each_ref(visit)
    }
}
