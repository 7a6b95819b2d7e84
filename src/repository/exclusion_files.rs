//! Finds and reads the exclusion files of a set of directories.
//!
//! Three states of the repository have a say. The default one rules every ref, so that a rule added
//! today also hides old versions. If that is a working tree, `HEAD` stands in for each file that is not
//! checked out. And the ref being read gives its own files too.

use std::rc::Rc;

use repo_reader_source::{Opened, join};

use super::resolve::{Found, GitOnly};
use super::view::View;
use crate::error::{Code, Error, Result};
use crate::text::TextFile;

const MAX_FILE_BYTES: u64 = 1 << 20;

/// Every view here takes paths from the repository's top, which may lie above the project.
pub struct ExclusionFiles {
    pub names: Rc<[String]>,
    pub default: Option<View>,
    /// What stands in for the files that a working tree lacks.
    pub head: Option<View>,
    /// The ref being read, unless that is the default.
    pub own: Option<View>,
}

/// What each view holds at one path. Nothing has been read yet.
pub struct Candidate<'a> {
    pub path: String,
    default: Option<(&'a View, Opened)>,
    head: Option<(&'a View, Opened)>,
    own: Option<(&'a View, Opened)>,
}

/// What one directory holds that bears on its rules.
pub struct Findings<'a> {
    /// One for each name.
    pub candidates: Vec<Candidate<'a>>,
    /// `git worktree add` made this directory of the working tree that is being read.
    pub is_linked_worktree: bool,
}

impl ExclusionFiles {
    /// The findings of each directory, in order. Each view is asked once for them all, so that a forge
    /// can answer from a few listings.
    pub fn look_in(&self, directories: &[&str]) -> Vec<Findings<'_>> {
        let paths_of = |names: &[String]| {
            Vec::from_iter(directories.iter().flat_map(|directory| names.iter().map(|name| join(directory, name))))
        };
        let paths = paths_of(&self.names);
        let [mut default, mut head, mut own] = [&self.default, &self.head, &self.own].map(|view| {
            let opened = view.as_ref().map(|view| view.open(&paths)).unwrap_or_default();
            view.iter().cycle().zip(opened)
        });
        let worktree = self.default.as_ref().filter(|view| view.commit.is_none() && self.own.is_none());
        let mut dot_gits = worktree.map(|view| view.open(&paths_of(&[".git".into()]))).unwrap_or_default().into_iter();
        let mut candidates = paths.into_iter().map(|path| Candidate {
            path,
            default: default.next(),
            head: head.next(),
            own: own.next(),
        });
        let findings = |_| Findings {
            candidates: candidates.by_ref().take(self.names.len()).collect(),
            is_linked_worktree: dot_gits.next().is_some_and(points_to_worktree),
        };
        directories.iter().map(findings).collect()
    }
}

/// A linked worktree's `.git` is a file that holds `gitdir: COMMON/worktrees/NAME`.
fn points_to_worktree(dot_git: Opened) -> bool {
    let Opened::File(mut pointer) = dot_git else { return false };
    let text = pointer.read(0, 8192).unwrap_or_default();
    text.rsplit(|byte| matches!(byte, b'/' | b'\\')).nth(1) == Some(b"worktrees")
}

impl Findings<'_> {
    /// Whether the directory itself could not be looked in, so that none of its files is to blame.
    pub fn is_closed(&self) -> bool {
        let failed = |found: &Option<(_, Opened)>| matches!(found, Some((_, Opened::Failed(_))));
        self.candidates.iter().all(|each| failed(&each.default) || failed(&each.head) || failed(&each.own))
    }
}

impl Candidate<'_> {
    /// The distinct texts that apply: none, one or two.
    pub fn read(self) -> Result<Vec<String>> {
        let read = |found: Option<_>| found.map_or(Ok(None), |(view, opened)| read_file(view, &self.path, opened));
        let default = read(self.default)?.map_or_else(|| read(self.head), |text| Ok(Some(text)))?;
        let own = read(self.own)?.filter(|own| Some(own) != default.as_ref());
        Ok(default.into_iter().chain(own).collect())
    }
}

fn read_file(view: &View, path: &str, opened: Opened) -> Result<Option<String>> {
    let file = match opened {
        Opened::File(file) => file,
        Opened::Failed(fault) => return Err(fault.into()),
        // A link further up leads to another directory, whose files are read under its own path.
        Opened::Symlink { path: link, .. } if link == path => match view.resolve_one(path, &GitOnly)?.found {
            Found::File(file) => file,
            _ => return Code::Unreadable.fail("It is a symlink that leads to no file."),
        },
        _ => return Ok(None),
    };
    TextFile::open(file, MAX_FILE_BYTES).and_then(TextFile::into_string).map(Some).map_err(|error| match error.code {
        Code::TooLarge => Code::TooLarge.error(format!("It is over the limit of {MAX_FILE_BYTES} bytes.")),
        _ => error,
    })
}

/// The error for what the rules in `place` would have decided about. `subject` says what that is.
pub fn rules_unreadable(subject: &str, place: &str, error: Error) -> Error {
    let code = if error.ends_call() { error.code } else { Code::Unreadable };
    let cause = match error.code {
        Code::InvalidPath => "It is a symlink that leads out of the repository.",
        Code::Excluded => "It is a symlink into .git or its kin.",
        Code::Binary => "It is not text.",
        Code::LfsPointer => "It is a Git LFS pointer whose object has not been fetched.",
        _ => &error.message,
    };
    code.error(format!("{subject} is served until the exclusion rules in {place} can be read. {cause}"))
}
