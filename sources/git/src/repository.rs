//! A repository's objects, parsed, with the reason when one cannot be had.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use gix_hash::ObjectId;
use gix_object::tree::EntryKind as Mode;
use gix_object::{CommitRefIter, Kind, TagRefIter, TreeRefIter};
use repo_reader_source::{Child, Clock, EntryKind, Fault, FaultKind, Unlimited};

use super::directory::GitDirectory;
use super::spool::Spools;
use super::store::{ObjectStore, damaged};
use crate::limits;
use crate::walk::{self, Listing};
use repo_reader_fs::spelling;
use repo_reader_fs::sync::lock;

/// Parsed trees are kept for the paths that follow in the same directories, up to this many entries.
const KEPT_TREE_ENTRIES: usize = 50_000;

/// A repository during one call.
#[derive(Clone)]
pub struct Repository {
    store: Arc<dyn ObjectStore>,
    directory: Option<Arc<GitDirectory>>,
    spools: Arc<Spools>,
    clock: Arc<dyn Clock>,
    trees: Arc<Mutex<KeptTrees>>,
}

#[derive(Default)]
struct KeptTrees {
    by_id: HashMap<ObjectId, Listing<ObjectId>>,
    entries: usize,
}

impl Repository {
    /// A remote repository has no `directory`.
    pub fn new(store: Arc<dyn ObjectStore>, directory: Option<Arc<GitDirectory>>, spools: Arc<Spools>) -> Self {
        Self { store, directory, spools, clock: Arc::new(Unlimited), trees: Arc::default() }
    }

    /// Makes every read of an object fail once the time is up.
    pub fn within(self, clock: Arc<dyn Clock>) -> Self {
        Self { clock, ..self }
    }

    /// The call's clock.
    pub fn clock(&self) -> &Arc<dyn Clock> {
        &self.clock
    }

    /// Where its objects and refs come from.
    pub fn store(&self) -> &dyn ObjectStore {
        &*self.store
    }

    /// Its git directory, if it is local.
    pub fn directory(&self) -> Option<&GitDirectory> {
        self.directory.as_deref()
    }

    pub(super) fn spools(&self) -> &Spools {
        &self.spools
    }

    /// The kind and size of an object that should exist.
    pub fn header(&self, id: ObjectId) -> Result<(Kind, u64), Fault> {
        self.required(id, |store| store.header(id))
    }

    /// The bytes of an object that should exist, and be of this kind.
    pub fn object(&self, id: ObjectId, kind: Kind) -> Result<Vec<u8>, Fault> {
        // Git knows the empty tree without storing it.
        if kind == Kind::Tree && id.is_empty_tree() {
            return Ok(Vec::new());
        }
        match self.required(id, |store| store.object(id))? {
            (found, bytes) if found == kind => Ok(bytes),
            (found, _) => Err(damaged(id, &std::io::Error::other(format!("it is a {found}, not a {kind}")))),
        }
    }

    /// The whole of a blob whose header gave this `size`, unless it is too large to hold.
    pub fn blob(&self, id: ObjectId, size: u64) -> Result<Vec<u8>, Fault> {
        let limit = self.store.held_limit();
        if size > limit {
            let message = format!(
                "The file is {size} bytes, and git stores it in a form that must be held whole, for which the limit is \
                 {limit} bytes. Read it from a working tree, or continue without it."
            );
            return Err(Fault::new(FaultKind::TooLarge, message));
        }
        match self.object(id, Kind::Blob)? {
            bytes if bytes.len() as u64 == size => Ok(bytes),
            // The header came from a damaged copy, and the bytes from a sound one.
            _ => Err(damaged(id, &std::io::Error::other("its copies differ in size"))),
        }
    }

    /// A tree's entries, in git order.
    pub fn tree(&self, id: ObjectId) -> Result<Listing<ObjectId>, Fault> {
        let mut trees = lock(&self.trees);
        if let Some(tree) = trees.by_id.get(&id) {
            return Ok(tree.clone());
        }
        let mut entries = Vec::new();
        for entry in TreeRefIter::from_bytes(&self.object(id, Kind::Tree)?, id.kind()) {
            let entry = entry.map_err(|error| damaged(id, &error))?;
            let kind = match entry.mode.kind() {
                Mode::Blob | Mode::BlobExecutable => EntryKind::File,
                Mode::Tree => EntryKind::Directory,
                Mode::Link => EntryKind::Symlink,
                Mode::Commit => EntryKind::Submodule,
            };
            if entries.len() == limits::TREE_ENTRIES {
                return Err(walk::too_many_entries(limits::TREE_ENTRIES));
            }
            entries.push((Child { name: spelling::to_text(entry.filename), kind }, entry.oid.to_owned()));
        }
        walk::sort(&mut entries);
        // A very large tree counts as half the room, so that it and the small ones above it can stay together.
        if trees.entries > KEPT_TREE_ENTRIES {
            *trees = KeptTrees::default();
        }
        trees.entries += entries.len().clamp(1, KEPT_TREE_ENTRIES / 2);
        Ok(trees.by_id.entry(id).or_insert(entries.into()).clone())
    }

    /// A commit's tree.
    pub fn tree_of(&self, commit: ObjectId) -> Result<ObjectId, Fault> {
        let bytes = self.object(commit, Kind::Commit)?;
        CommitRefIter::from_bytes(&bytes, commit.kind()).tree_id().map_err(|error| damaged(commit, &error))
    }

    /// A commit's parents, which a shallow clone may lack.
    pub fn parents_of(&self, commit: ObjectId) -> Result<Vec<ObjectId>, Fault> {
        Ok(CommitRefIter::from_bytes(&self.object(commit, Kind::Commit)?, commit.kind()).parent_ids().collect())
    }

    /// Follows annotated tags. None if they lead to a tree or a blob.
    pub fn peel_to_commit(&self, mut id: ObjectId) -> Result<Option<ObjectId>, Fault> {
        // Replace refs, or objects stored under false ids, can make tags a loop.
        for _ in 0..100 {
            match self.header(id)?.0 {
                Kind::Commit => return Ok(Some(id)),
                Kind::Tree | Kind::Blob => break,
                Kind::Tag => {
                    let bytes = self.object(id, Kind::Tag)?;
                    id = TagRefIter::from_bytes(&bytes, id.kind()).target_id().map_err(|error| damaged(id, &error))?;
                }
            }
        }
        Ok(None)
    }

    /// Whether history may end before its first commit.
    pub fn is_shallow(&self) -> bool {
        self.directory().is_some_and(|git| git.files.open_ambient_file(&git.common.join("shallow")).is_ok())
    }

    fn required<T>(
        &self,
        id: ObjectId,
        find: impl FnOnce(&dyn ObjectStore) -> Result<Option<T>, Fault>,
    ) -> Result<T, Fault> {
        self.clock.check()?;
        let found = find(&*self.store).and_then(|found| found.ok_or_else(|| self.missing(id)));
        found.map_err(|fault| self.or_denied(fault, Some(id)))
    }

    /// `fault`, unless its true cause is a file that there is no permission to read.
    pub(super) fn or_denied(&self, fault: Fault, id: Option<ObjectId>) -> Fault {
        let may_be_denied = matches!(fault.kind, FaultKind::Unreadable | FaultKind::RefNotFound);
        self.directory().filter(|_| may_be_denied).and_then(|git| git.denied(id)).unwrap_or(fault)
    }

    fn missing(&self, id: ObjectId) -> Fault {
        let Some(config) = self.directory().map(GitDirectory::config) else {
            return Fault::unreadable(format!(
                "The server does not give the object {id}. It may be shallow, or serve only the tips of refs. Use a clone."
            ));
        };
        let promises = |remote: &&str| config.is_true(&format!("remote.{remote}.promisor"));
        let is_partial = config.remotes().iter().any(promises) || config.get("extensions.partialclone").is_some();
        Fault::unreadable(if is_partial {
            format!(
                "This is a partial clone, and the object {id} is not available locally. Fetch it, as git show would."
            )
        } else {
            format!("The object {id} is missing from the repository. Run git fsck, or fetch again.")
        })
    }
}
