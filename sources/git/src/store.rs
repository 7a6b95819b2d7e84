//! Where git objects and refs come from.

use std::error::Error;
use std::io::Read;
use std::ops::ControlFlow;

use gix_hash::{ObjectId, Prefix};
use gix_object::Kind;
use repo_reader_source::Fault;
use repo_reader_source::history::Commit;

/// The objects and refs of one repository, for the length of one call.
///
/// A store only finds and inflates. It serves an object's replacement (`refs/replace/`) in its place,
/// and copes with a `git gc` that moves objects meanwhile. Parsing, revision syntax and the words
/// for an object that is missing belong to [`Repository`](super::Repository).
pub trait ObjectStore: Send + Sync {
    /// The hash function of the ids.
    fn hash_kind(&self) -> gix_hash::Kind;

    /// The size of the largest blob that [`object`](Self::object) is asked for.
    fn held_limit(&self) -> u64;

    /// An object's kind and size, without inflating it. None if the store lacks it.
    fn header(&self, id: ObjectId) -> Result<Option<(Kind, u64)>, Fault>;

    /// An object's kind and bytes. None if the store lacks it.
    fn object(&self, id: ObjectId) -> Result<Option<(Kind, Vec<u8>)>, Fault>;

    /// A commit as an index such as git's commit-graph has it. None if it must be read from its object.
    fn indexed_commit(&self, _id: ObjectId) -> Option<Commit> {
        None
    }

    /// A blob's bytes from the start, in constant memory. None if it has to be held whole, as a delta
    /// does. The reader checks the length, and passes on an I/O error that was made from a [`Fault`].
    fn stream(&self, id: ObjectId) -> Result<Option<Box<dyn Read + Send>>, Fault>;

    /// The distinct ids that start with `prefix`.
    fn ids_with_prefix(&self, prefix: Prefix) -> Result<Vec<ObjectId>, Fault>;

    /// The object of the ref with exactly this name, following symbolic refs but peeling no tag. The
    /// name is valid, and is `refs/...` or one like `HEAD`, `main-worktree/HEAD` or `worktrees/x/HEAD`.
    fn find_ref(&self, name: &str) -> Result<Option<ObjectId>, Fault>;

    /// The full name of the branch that `HEAD` is on, even if it has no commit yet.
    fn head_branch(&self) -> Result<Option<String>, Fault>;

    /// Visits each ref under `refs/` once, in any order, with its full name and its object.
    fn for_each_ref(&self, visit: &mut dyn FnMut(&str, ObjectId) -> ControlFlow<()>) -> Result<(), Fault>;

    /// Says that these objects are about to be read, so that a remote store can fetch them together.
    fn prefetch(&self, _ids: &[ObjectId]) {}
}

/// The fault for an object that does not inflate or parse.
pub fn damaged(id: ObjectId, error: &dyn Error) -> Fault {
    Fault::unreadable(format!("The object {id} is damaged: {}. Run git fsck, or fetch again.", cause(error)))
}

/// The innermost error's message, without a full stop.
pub fn cause(mut error: &dyn Error) -> String {
    while let Some(source) = error.source() {
        error = source;
    }
    error.to_string().trim_end_matches('.').to_owned()
}
