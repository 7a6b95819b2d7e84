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

impl ExclusionFiles {
    /// A candidate for each name in each directory, in order. Each view is asked once, and for all
    /// the names, since that is the request which a forge can answer from its listings.
    pub fn look_in(&self, directories: &[&str]) -> impl Iterator<Item = Candidate<'_>> + use<'_> {
        let in_directory = |directory| self.names.iter().map(move |name| join(directory, name));
        let paths: Vec<_> = directories.iter().copied().flat_map(in_directory).collect();
        let [mut default, mut head, mut own] = [&self.default, &self.head, &self.own].map(|view| {
            let opened = view.as_ref().map(|view| view.open(&paths)).unwrap_or_default();
            view.iter().cycle().zip(opened)
        });
        paths.into_iter().map(move |path| Candidate {
            path,
            default: default.next(),
            head: head.next(),
            own: own.next(),
        })
    }

    /// Whether `git worktree add` made this directory of the working tree that is being read.
    pub fn is_linked_worktree(&self, directory: &str) -> bool {
        let worktree = self.default.as_ref().filter(|view| view.commit.is_none() && self.own.is_none());
        let Some(Opened::File(mut pointer)) = worktree.and_then(|view| view.open(&[join(directory, ".git")]).pop())
        else {
            return false;
        };
        // It holds `gitdir: COMMON/worktrees/NAME`.
        let text = pointer.read(0, 8192).unwrap_or_default();
        text.rsplit(|byte| matches!(byte, b'/' | b'\\')).nth(1) == Some(b"worktrees")
    }
}

impl Candidate<'_> {
    /// The distinct texts that apply: none, one or two.
    pub fn read(self) -> Result<Vec<String>> {
        let read = |found: Option<_>| found.map_or(Ok(None), |(view, opened)| read_file(view, &self.path, opened));
        let default = match read(self.default) {
            // With a damaged `.git` no ref can be read either, and the files on disk are all there is.
            Ok(None) if matches!(&self.head, Some((_, Opened::Failed(fault))) if !Error::from(fault.clone()).ends_call()) => {
                None
            }
            Ok(None) => read(self.head)?,
            Err(error) if self.head.is_some() && error.is_left_out => read(self.head)?,
            text => text?,
        };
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
        Code::Excluded => "It is a symlink into .git.",
        Code::Binary => "It is not text.",
        Code::LfsPointer => "It is a Git LFS pointer whose object has not been fetched.",
        _ => &error.message,
    };
    code.error(format!("{subject} is served until the exclusion rules in {place} can be read. {cause}"))
}
