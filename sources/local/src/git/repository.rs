//! A repository's objects, parsed, with the reason when one cannot be had.

use std::sync::Arc;

use gix_hash::ObjectId;
use gix_object::{CommitRefIter, Kind, TagRefIter};
use repo_reader_source::{Fault, FaultKind};

use super::directory::GitDirectory;
use super::spool::Spools;
use super::store::{ObjectStore, damaged};

/// A repository during one call.
#[derive(Clone)]
pub struct Repository {
    store: Arc<dyn ObjectStore>,
    directory: Option<Arc<GitDirectory>>,
    spools: Arc<Spools>,
}

impl Repository {
    /// A remote repository has no `directory`.
    pub fn new(store: Arc<dyn ObjectStore>, directory: Option<Arc<GitDirectory>>, spools: Arc<Spools>) -> Self {
        Self { store, directory, spools }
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
        self.store.header(id)?.ok_or_else(|| self.missing(id))
    }

    /// The bytes of an object that should exist, and be of this kind.
    pub fn object(&self, id: ObjectId, kind: Kind) -> Result<Vec<u8>, Fault> {
        // Git knows the empty tree without storing it.
        if kind == Kind::Tree && id.is_empty_tree() {
            return Ok(Vec::new());
        }
        match self.store.object(id)?.ok_or_else(|| self.missing(id))? {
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
        self.object(id, Kind::Blob)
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

    fn missing(&self, id: ObjectId) -> Fault {
        let is_partial = self.directory().map(GitDirectory::config).is_some_and(|config| {
            let promises = |remote: &&str| config.is_true(&format!("remote.{remote}.promisor"));
            config.remotes().iter().any(promises) || config.get("extensions.partialclone").is_some()
        });
        Fault::unreadable(if is_partial {
            format!(
                "This is a partial clone, and the object {id} is not available locally. Fetch it, as git show would."
            )
        } else {
            format!("The object {id} is missing from the repository. Run git fsck, or fetch again.")
        })
    }
}
