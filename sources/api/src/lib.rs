//! The `source` and `browse` WIT interfaces as Rust traits.
//!
//! The core reads through these traits and a host implements them. The comments in `wit/` are the
//! full contract. A method with a default body is optional.

#![deny(missing_docs)]

mod cache;
mod call;
mod clock;
mod convert;
mod fault;
pub mod history;
mod lazy;
mod memory;
mod needles;

// What the project's own sources share. It may change in any release.
#[cfg(feature = "attributes")]
#[doc(hidden)]
pub mod attributes;
#[doc(hidden)]
pub mod gitignore;
#[doc(hidden)]
pub mod lines;
#[doc(hidden)]
pub mod refs;

use std::sync::Arc;

pub use cache::Cache;
pub use call::{Answer, Credentials, Outcome, is_miss};
pub use clock::{Allowance, Clock, Unlimited};
pub use fault::{Fault, FaultKind};
#[doc(hidden)]
pub use lazy::LazyFile;
pub use memory::{MemoryFile, MemorySource};
pub use needles::{Counter, Finder, Matching, Needles, Tally, Verdict, starts_word};

/// The most entries that [`Snapshot::children`] should return.
pub const MAX_CHILDREN: usize = 100_000;

/// The most paths that [`Snapshot::paths_named`] should return.
pub const MAX_PATHS_NAMED: usize = 100;

/// The exclusion files that the core always looks for, in every directory.
#[doc(hidden)]
pub const EXCLUSION_FILES: [&str; 3] = [".aiignore", ".aiexclude", ".cursorignore"];

/// The ref that names a working tree.
pub const WORKTREE: &str = ":worktree";

/// A set of projects.
pub trait Source: Send + Sync {
    /// Finds the project of this name, or the only project.
    fn open_project(&self, name: Option<&str>) -> Result<Box<dyn Project>, Fault>;

    /// A name for each local project.
    fn project_names(&self) -> Result<Vec<String>, Fault> {
        Err(Fault::unsupported("This source does not list its projects."))
    }

    /// Whether any of its projects may have a [`history`](Project::history).
    fn has_history(&self) -> bool {
        false
    }

    /// What the call has left of any limit that the source has beside the host's clock.
    fn time_left(&self) -> Allowance {
        Allowance::Plenty
    }

    /// Splits the URL of a project, or of a file in one.
    fn locate(&self, _url: &str) -> Result<Location, Fault> {
        Err(Fault::unsupported("No forge is configured, so a URL cannot be read."))
    }
}

/// One repository, for the length of one call.
pub trait Project: Send {
    /// Pins a revision.
    fn resolve(&self, revision: Revision<'_>) -> Result<Box<dyn Snapshot>, Fault>;

    /// Hands over the call's clock, for long loops to heed. The host does this first.
    fn set_clock(&self, _clock: &Arc<dyn Clock>) {}

    /// What the core must know to apply exclusion rules.
    fn layout(&self) -> Result<Layout, Fault> {
        Ok(Layout::default())
    }

    /// The absolute paths of the top directory, if it is local.
    fn directories(&self) -> Vec<String> {
        Vec::new()
    }

    /// The most distinct files that one call should read.
    fn file_limit(&self) -> Option<u32> {
        None
    }

    /// Short names of branches and tags.
    fn ref_names(&self) -> Result<Vec<String>, Fault> {
        Err(Fault::unsupported("This source does not list refs."))
    }

    /// Its commits and refs. A project that has these also resolves the name [`INDEX`](history::INDEX).
    fn history(&self) -> Result<Box<dyn history::History>, Fault> {
        Err(Fault::no_history())
    }

    /// Gitignore lines kept outside the repository.
    fn exclusion_rules(&self) -> Result<Vec<String>, Fault> {
        Ok(Vec::new())
    }
}

/// One state of a project: a commit, or the working tree.
pub trait Snapshot: Send {
    /// [`WORKTREE`], or the default branch.
    fn name(&self) -> String;

    /// The full commit id.
    fn commit(&self) -> Option<String> {
        None
    }

    /// One result for each path, in order. Never follows a symlink.
    fn open(&self, paths: &[String]) -> Vec<Opened>;

    /// As [`open`](Self::open), for the files that exclusion rules come from. Paths start at the top of
    /// the repository, so a project with a [`prefix`](Layout::prefix) must implement this.
    fn open_rule_files(&self, paths: &[String]) -> Vec<Opened> {
        self.open(paths)
    }

    /// A directory's entries, spelled as stored.
    fn children(&self, _directory: &str) -> Result<Vec<Child>, Fault> {
        Err(Fault::unsupported("This source does not list directories."))
    }

    /// Paths of files with this last component, ignoring ASCII case.
    fn paths_named(&self, _name: &str) -> Result<Vec<String>, Fault> {
        Err(Fault::unsupported("This source does not find files by name."))
    }

    /// The entries to `depth` levels below `directory`, in git order, from `first_key` on.
    fn walk(&self, _directory: &str, _depth: Option<u32>, _first_key: &str) -> Result<Box<dyn Walk>, Fault> {
        Err(Fault::unsupported("This source reads files, but cannot list or search them."))
    }

    /// A faster way than [`open`](Self::open) to open many files in git order.
    fn sweep(&self) -> Option<Box<dyn Sweep>> {
        None
    }

    /// A faster way to learn which files hold `needles` than letting the core read each.
    fn counter(&self, _needles: &Needles) -> Option<Box<dyn Counter>> {
        None
    }
}

/// The stored bytes of one file.
pub trait File: Send {
    /// The length in bytes, if known.
    fn size(&self) -> Option<u64>;

    /// A key that is equal for two files only if their bytes are.
    fn content_id(&self) -> Option<String> {
        None
    }

    /// At most `max_bytes` from `offset`. Empty means the end of the file.
    fn read(&mut self, offset: u64, max_bytes: u32) -> Result<Vec<u8>, Fault>;

    /// The Git LFS object that this file points to.
    fn lfs_object(&self, _oid: &str, _size: u64) -> Result<Box<dyn File>, Fault> {
        Err(Fault::unsupported("This source holds no Git LFS objects."))
    }
}

/// Entries in git order.
pub trait Walk: Send {
    /// The next entries. Empty means the end.
    fn next_entries(&mut self) -> Result<Vec<TreeEntry>, Fault>;

    /// The size of the file at this index in the latest batch.
    fn size(&self, index: u32) -> Option<u64>;

    /// What is left out of the sparse checkouts that the latest batch began on.
    fn take_left_out(&mut self) -> Vec<LeftOut> {
        Vec::new()
    }
}

/// Opens the files of one snapshot in git order.
pub trait Sweep: Send {
    /// Opens a regular file that a walk gave.
    fn open(&mut self, path: &str) -> Result<Box<dyn File>, Fault>;
}

/// Where a project stands among others, and how exclusion rules apply to it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Layout {
    /// The project's directory, from the top of a larger repository. It is empty for a whole one.
    pub prefix: String,
    /// Names that differ only in case are one name.
    pub ignores_case: bool,
    /// How the lines of [`Project::exclusion_rules`] are matched.
    pub rule_syntax: RuleSyntax,
    /// For a linked worktree that lies inside another project, that project's name. Its rules hold here too.
    pub enclosing_project: Option<String>,
    /// The absolute paths of the repository's other working trees.
    pub other_worktrees: Vec<String>,
}

/// How a project's own exclusion rules are matched.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum RuleSyntax {
    /// As git does.
    #[default]
    Gitignore,
    /// As GitLab Duo does: both as git does, and by Ruby's `File.fnmatch`.
    Duo,
}

/// A file, or a whole directory, that git tracks but a sparse checkout leaves out.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LeftOut {
    /// From the project's top.
    pub path: String,
    /// It belongs to a submodule or nested clone, so no ref of the project has it.
    pub is_nested: bool,
}

/// Which state of a project to read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Revision<'a> {
    /// The working tree if there is one, else the default branch.
    Default,
    /// The default view, wanted only for its exclusion files.
    Rules,
    /// The working tree.
    Worktree,
    /// A branch, tag, `HEAD` or commit id, then any run of `~N` and `^N`.
    Named(&'a str),
}

/// What [`Snapshot::open`] met, going down a path from the top.
pub enum Opened {
    /// A regular file.
    File(Box<dyn File>),
    /// A directory.
    Directory,
    /// A symlink at the path or above it.
    Symlink {
        /// The link's own path.
        path: String,
        /// The link's text.
        target: String,
    },
    /// A submodule at the path or above it, whose files are not here.
    Submodule {
        /// The submodule's own path.
        path: String,
        /// The commit that it is pinned to.
        commit: String,
    },
    /// Nothing.
    Missing,
    /// The source could not tell.
    Failed(Fault),
}

impl Opened {
    /// The regular file that a walk promised, for a [`Sweep`].
    pub fn into_file(self) -> Result<Box<dyn File>, Fault> {
        match self {
            Self::File(file) => Ok(file),
            Self::Failed(fault) => Err(fault),
            _ => {
                Err(Fault::unreadable("No regular file opens by this name: it has changed, or the name is not UTF-8."))
            }
        }
    }
}

/// What a name in a tree is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum EntryKind {
    File,
    Directory,
    Symlink,
    Submodule,
}

/// One name in a directory.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Child {
    /// The last path component.
    pub name: String,
    /// What it is.
    pub kind: EntryKind,
}

/// One entry of a [`Walk`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TreeEntry {
    /// From the project's top.
    pub path: String,
    /// What it is.
    pub kind: EntryKind,
    /// Why this directory's own entries cannot be listed.
    pub unlisted: Option<Fault>,
}

impl TreeEntry {
    /// An entry with nothing wrong with it.
    pub fn new(path: String, kind: EntryKind) -> Self {
        Self { path, kind, unlisted: None }
    }

    /// The string whose byte order is git order.
    pub fn key(&self) -> String {
        let slash = if self.kind == EntryKind::Directory { "/" } else { "" };
        [&self.path, slash].concat()
    }
}

/// What a pasted URL points at.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Location {
    /// A name for [`Source::open_project`].
    pub project: String,
    /// The ref in the URL.
    pub git_ref: Option<String>,
    /// The file or directory in the URL.
    pub path: Option<String>,
}

/// Whether a version control system keeps its own data under this name. That data can hold a remote's
/// password, and every version of every file, so it is never served.
pub fn is_vcs_directory(name: &str) -> bool {
    [".git", ".jj", ".hg", ".svn", ".sl"].iter().any(|own| own.eq_ignore_ascii_case(name))
}

/// The path of `name` inside `directory`, where the top directory is the empty path.
pub fn join(directory: &str, name: &str) -> String {
    if directory.is_empty() { name.to_owned() } else { [directory, "/", name].concat() }
}

/// A path's directory and last component.
pub fn split(path: &str) -> (&str, &str) {
    path.rsplit_once('/').unwrap_or(("", path))
}
