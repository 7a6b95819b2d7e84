//! The `history` WIT interface as a Rust trait. The comments in `wit/history.wit` are the full contract.

use std::fmt;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::{Fault, File};

/// The ref that names what is staged.
pub const INDEX: &str = ":index";

/// The most refs that [`History::refs`] should return.
pub const MAX_REFS: usize = 100_000;

/// The most bytes of a message that [`History::description`] should return.
pub const MAX_MESSAGE_BYTES: usize = 1 << 20;

/// The largest file whose lines the core compares.
pub const MAX_COMPARED_BYTES: u64 = 4 << 20;

/// The commits, trees and refs of one project, for the length of one call.
pub trait History: Send {
    /// Its branches, and whether it is a whole repository.
    fn overview(&self) -> Result<Overview, Fault>;

    /// What a walk needs of a commit.
    fn commit(&self, id: ObjectId) -> Result<Commit, Fault>;

    /// What people read of a commit.
    fn description(&self, id: ObjectId) -> Result<Description, Fault>;

    /// The start of a commit's id in hex, with enough digits that it resolves to no other.
    fn abbreviate(&self, id: ObjectId) -> String {
        id.to_string()
    }

    /// What `tree` holds at `path`.
    fn entry(&self, tree: ObjectId, path: &str) -> Result<Option<Entry>, Fault>;

    /// The changes at or below `path`, in any order, and at most `limit`. No `old` is the empty tree.
    fn changes(&self, old: Option<ObjectId>, new: ObjectId, path: &str, limit: u32) -> Result<Vec<Change>, Fault>;

    /// The changes outside a project that is one directory, with paths from the repository's top.
    fn changes_outside(&self, _old: Option<ObjectId>, _new: ObjectId, _limit: u32) -> Result<Vec<Change>, Fault> {
        Ok(Vec::new())
    }

    /// Says what will be read next, so that a remote source can fetch it in one request.
    fn expect(&self, _need: Need, _ids: &[ObjectId]) {}

    /// The bytes of a file, or the text of a symlink.
    fn blob(&self, id: ObjectId) -> Result<Box<dyn File>, Fault>;

    /// Branches, tags and remote-tracking branches, in any order.
    fn refs(&self) -> Result<Vec<Reference>, Fault>;

    /// Follows a ref's target through annotated tags. None if it leads to no commit.
    fn peel(&self, target: ObjectId) -> Result<Option<Peeled>, Fault>;

    /// What is staged.
    fn index(&self) -> Result<Uncommitted, Fault> {
        Err(Fault::no_worktree())
    }

    /// What would be staged after `git add --all PATH`.
    fn worktree(&self, _path: &str) -> Result<Uncommitted, Fault> {
        Err(Fault::no_worktree())
    }

    /// As [`worktree`](Self::worktree), but the tree has only these files, and all of them are read.
    fn worktree_files(&self, _paths: &[String]) -> Result<Uncommitted, Fault> {
        Err(Fault::no_worktree())
    }

    /// The full name of the ref that a local branch follows.
    fn upstream(&self, _branch: &str) -> Result<Option<String>, Fault> {
        Ok(None)
    }
}

/// An object's hash, of up to 32 bytes. It is displayed in hex.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ObjectId {
    bytes: [u8; 32],
    length: u8,
}

impl ObjectId {
    /// Takes the first 32 bytes at most.
    pub fn new(hash: &[u8]) -> Self {
        let (mut bytes, length) = ([0; 32], hash.len().min(32));
        bytes[..length].copy_from_slice(&hash[..length]);
        Self { bytes, length: length as u8 }
    }

    /// None unless it is 40 or 64 hex digits.
    pub fn from_hex(hex: &str) -> Option<Self> {
        let digits: Vec<_> = hex.chars().map(|digit| digit.to_digit(16)).collect::<Option<_>>()?;
        let bytes: Vec<_> = digits.as_chunks().0.iter().map(|[high, low]| (high << 4 | low) as u8).collect();
        matches!(digits.len(), 40 | 64).then(|| Self::new(&bytes))
    }

    /// The hash.
    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes[..self.length.into()]
    }
}

impl fmt::Display for ObjectId {
    fn fmt(&self, hex: &mut fmt::Formatter<'_>) -> fmt::Result {
        let digits = self.as_bytes().iter().flat_map(|byte| [byte >> 4, byte & 15]);
        hex.write_str(&String::from_iter(digits.flat_map(|digit| char::from_digit(digit.into(), 16))))
    }
}

/// Only the hash's own bytes are written, since a cursor may hold several ids.
impl Serialize for ObjectId {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(self.as_bytes())
    }
}

impl<'a> Deserialize<'a> for ObjectId {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        <&[u8]>::deserialize(deserializer).map(Self::new)
    }
}

impl From<Vec<u8>> for ObjectId {
    fn from(hash: Vec<u8>) -> Self {
        Self::new(&hash)
    }
}

impl From<ObjectId> for Vec<u8> {
    fn from(id: ObjectId) -> Self {
        id.as_bytes().to_vec()
    }
}

/// Git's modes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[allow(missing_docs)]
pub enum Mode {
    Directory,
    File,
    Executable,
    Symlink,
    Submodule,
}

impl Mode {
    /// As git shows it, such as `100644`.
    pub fn octal(self) -> &'static str {
        ["40000", "100644", "100755", "120000", "160000"][self as usize]
    }

    /// Whether it is a regular file, executable or not.
    pub fn is_file(self) -> bool {
        matches!(self, Self::File | Self::Executable)
    }
}

/// What a tree holds at a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Entry {
    /// What it is.
    pub mode: Mode,
    /// A tree, a blob, or a submodule's commit.
    pub id: ObjectId,
}

/// A path whose entry differs between two trees. Neither side is a directory.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Change {
    /// From the project's top.
    pub path: String,
    /// None if it was added.
    pub old: Option<Entry>,
    /// None if it was deleted.
    pub new: Option<Entry>,
}

/// A moment, and the time zone that it was noted in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Date {
    /// Since 1970, in UTC.
    pub seconds: i64,
    /// How many seconds the local time was ahead of UTC.
    pub offset: i32,
}

/// What a walk needs of a commit.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Commit {
    /// Its files.
    pub tree: ObjectId,
    /// The first parent comes first.
    pub parents: Vec<ObjectId>,
    /// The committer's time, in seconds since 1970.
    pub time: i64,
    /// A number that is greater than that of any ancestor, if the source has one at hand.
    pub generation: Option<u64>,
    /// It has parents, which a shallow clone lacks. `parents` is then empty.
    pub is_shallow: bool,
}

/// What people read of a commit.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Description {
    /// The author's name.
    pub name: Vec<u8>,
    /// The author's email address.
    pub address: Vec<u8>,
    /// The author's.
    pub date: Date,
    /// The subject and the body.
    pub message: Vec<u8>,
    /// The commit's `encoding` header. Without one, the texts are UTF-8.
    pub encoding: Option<String>,
}

/// What the core is about to read of some objects.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Need {
    /// These commits.
    Commits,
    /// These commits and their ancestors, with their trees.
    AncestryWithTrees,
    /// These blobs, in order.
    Blobs,
}

/// A git command that has stopped part-way, to be continued or aborted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Operation {
    Rebase,
    Am,
    Merge,
    CherryPick,
    Revert,
    Bisect,
}

impl Operation {
    /// The command's name.
    pub fn name(self) -> &'static str {
        ["rebase", "am", "merge", "cherry-pick", "revert", "bisect"][self as usize]
    }
}

/// A branch or a tag.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reference {
    /// In full, such as `refs/heads/main`.
    pub name: String,
    /// A commit, or an annotated tag.
    pub target: ObjectId,
}

/// The commit that a ref leads to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Peeled {
    /// Its id.
    pub commit: ObjectId,
    /// The tagger's for an annotated tag, else the committer's. None if it is costly to know.
    pub date: Option<Date>,
}

/// What is true of a history as a whole.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Overview {
    /// A name that resolves to the same commit as `HEAD`: its branch, or else `HEAD`.
    pub current_branch: String,
    /// The remote's default branch in a clone, and otherwise the branch that `HEAD` is on.
    pub default_branch: Option<String>,
    /// The project is one directory of a larger repository.
    pub is_subdirectory: bool,
    /// `HEAD` is on no branch.
    pub is_detached: bool,
    /// What is under way in the working tree.
    pub operation: Option<Operation>,
    /// The ref of the commit that the operation is bringing in, such as `REBASE_HEAD`.
    pub incoming: Option<String>,
    /// Git's setting `blame.ignoreRevsFile`.
    pub ignore_revs_file: Option<String>,
}

/// The index or the working tree.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Uncommitted {
    /// A tree that lasts as long as the [`History`] that gave it.
    pub tree: ObjectId,
    /// The paths that a merge left unresolved.
    pub conflicts: Vec<String>,
    /// The paths under a clean filter whose stored form cannot be known, since no filter is run.
    pub filtered: Vec<String>,
    /// The submodules that have uncommitted changes of their own.
    pub dirty_submodules: Vec<String>,
    /// The files that may have changed, but were not read since time was short. Each has an id of its own.
    pub unread: Vec<String>,
}

impl Uncommitted {
    /// A tree with nothing more to say of it.
    pub fn plain(tree: ObjectId) -> Self {
        let (conflicts, filtered, dirty_submodules, unread) = Default::default();
        Self { tree, conflicts, filtered, dirty_submodules, unread }
    }
}

/// Converts the types of the `history` interface, whose bindings are in the module `$wit`.
#[macro_export]
#[doc(hidden)]
macro_rules! convert_history {
    ($wit:ident) => {
        $crate::convert!(enum $crate::history::Mode, $wit::Mode: Directory File Executable Symlink Submodule);
        $crate::convert!(enum $crate::history::Need, $wit::Need: Commits AncestryWithTrees Blobs);
        $crate::convert!(enum $crate::history::Operation, $wit::Operation: Rebase Am Merge CherryPick Revert Bisect);
        $crate::convert_history!($wit Entry [mode id] [] []);
        $crate::convert_history!($wit Change [path] [old new] []);
        $crate::convert_history!($wit Date [seconds offset] [] []);
        $crate::convert_history!($wit Commit [tree time generation is_shallow] [] [parents]);
        $crate::convert_history!($wit Description [name address date message encoding] [] []);
        $crate::convert_history!($wit Reference [name target] [] []);
        $crate::convert_history!($wit Peeled [commit] [date] []);
        $crate::convert_history!($wit Overview
            [current_branch default_branch is_subdirectory is_detached incoming ignore_revs_file] [operation] []);
        $crate::convert_history!($wit Uncommitted [tree conflicts filtered dirty_submodules unread] [] []);
    };
    // A record's plain fields, its options and its lists.
    ($wit:ident $name:ident $plain:tt $options:tt $lists:tt) => {
        $crate::convert_history!(@from $crate::history::$name, $wit::$name, $plain $options $lists);
        $crate::convert_history!(@from $wit::$name, $crate::history::$name, $plain $options $lists);
    };
    (@from $from:ty, $to:ty, [$($plain:ident)*] [$($optional:ident)*] [$($list:ident)*]) => {
        impl From<$from> for $to {
            fn from(given: $from) -> Self {
                Self {
                    $($plain: given.$plain.into(),)*
                    $($optional: given.$optional.map(Into::into),)*
                    $($list: given.$list.into_iter().map(Into::into).collect(),)*
                }
            }
        }
    };
}
