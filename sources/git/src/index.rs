//! What a working tree needs to know of git's index, in about 8 bytes for each path.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io::{self, ErrorKind};

use gix_hash::ObjectId;
use repo_reader_source::gitignore::Case;
use repo_reader_source::{Clock, Fault};
use unicode_normalization::UnicodeNormalization;

use super::directory::GitDirectory;
use super::index_file;

const SUBMODULE_MODE: u32 = 0o160_000;

/// Which spellings of a path git takes for one, because the file system does.
#[derive(Clone, Copy, Default)]
pub struct Folding {
    case: bool,
    /// On macOS, a letter and its accent may be one character or two.
    accents: bool,
}

impl Folding {
    /// By `core.ignoreCase` and `core.precomposeUnicode`.
    pub fn of(git: &GitDirectory) -> Self {
        Self { case: git.case() == Case::Fold, accents: git.config().is_true("core.precomposeunicode") }
    }

    /// The same for all spellings of `path`.
    pub fn key(self, path: &str) -> Cow<'_, str> {
        let path: Cow<'_, str> = if self.accents && !path.is_ascii() { path.nfc().collect() } else { path.into() };
        if self.case { path.to_ascii_lowercase().into() } else { path }
    }

    fn hash(self, path: &str) -> u64 {
        BuildHasherDefault::<DefaultHasher>::default().hash_one(self.key(path))
    }
}

#[derive(Default)]
pub struct Index {
    folding: Folding,
    /// Sorted hashes of the tracked paths, and of the directories above them.
    tracked: Vec<u64>,
    /// The topmost files and directories that a sparse checkout leaves out whole.
    pub left_out: BTreeSet<String>,
    submodules: BTreeMap<String, ObjectId>,
    is_damaged: bool,
}

impl Index {
    /// Fails only if the time is up. Without an index file, nothing is tracked.
    pub fn read(git: &GitDirectory, clock: &dyn Clock) -> Result<Self, Fault> {
        let mut index = Self { folding: Folding::of(git), ..Self::default() };
        if let Err(error) = index.fill(git, clock) {
            index.is_damaged = error.kind() != ErrorKind::NotFound;
            clock.check()?;
        }
        Ok(index)
    }

    /// Equal for two index files only if they are. None if that cannot be told.
    pub fn version(git: &GitDirectory) -> Option<Vec<u8>> {
        let file = git.files.open_ambient_file(&git.path.join("index")).ok()?;
        let checksum = file.read_within(file.size().checked_sub(20)?, 20).ok()?;
        // With `index.skipHash`, git writes zeros for the checksum.
        if checksum == [0; 20] { file.content_id().map(String::into_bytes) } else { Some(checksum) }
    }

    /// A directory is left out only if nothing in it is checked out, so the left-out paths take a second
    /// pass, during which `tracked` holds just the others.
    fn fill(&mut self, git: &GitDirectory, clock: &dyn Clock) -> io::Result<()> {
        let (mut previous, mut has_left_out) = (String::new(), false);
        index_file::for_each_entry(git, clock, &mut |path, entry| {
            has_left_out |= entry.is_left_out;
            if !entry.is_left_out {
                add_hashes(&mut self.tracked, self.folding, path, &mut previous);
            }
            if entry.mode == SUBMODULE_MODE {
                self.submodules.insert(path.to_owned(), entry.id);
            }
            Ok(())
        })?;
        self.tracked.sort_unstable();
        if !has_left_out {
            return Ok(());
        }
        let (mut others, mut previous) = (Vec::new(), String::new());
        index_file::for_each_entry(git, clock, &mut |path, entry| {
            if entry.is_left_out {
                add_hashes(&mut others, self.folding, path, &mut previous);
                if self.left_out.last().is_none_or(|last| !is_within(path, last)) {
                    let topmost = prefixes(path).find(|path| !self.tracks(path));
                    self.left_out.extend(topmost.map(str::to_owned));
                }
            }
            Ok(())
        })?;
        self.tracked.append(&mut others);
        self.tracked.sort_unstable();
        Ok(())
    }

    /// Whether this path, or anything below it, is tracked. A damaged index tracks everything, since
    /// showing too much is better than a silent miss.
    pub fn tracks(&self, path: &str) -> bool {
        self.is_damaged || self.tracked.binary_search(&self.folding.hash(path)).is_ok()
    }

    pub fn submodule_commit(&self, path: &str) -> Option<ObjectId> {
        self.submodules.get(path).copied()
    }
}

/// Adds `path`, and the directories above it that were not above the `previous` one.
fn add_hashes(hashes: &mut Vec<u64>, folding: Folding, path: &str, previous: &mut String) {
    let new_directories = path.rmatch_indices('/').take_while(|(end, _)| !previous.starts_with(&path[..=*end]));
    hashes.extend(new_directories.map(|(end, _)| &path[..end]).chain([path]).map(|path| folding.hash(path)));
    path.clone_into(previous);
}

fn is_within(path: &str, directory: &str) -> bool {
    path.strip_prefix(directory).is_some_and(|rest| rest.starts_with('/'))
}

/// Each directory above `path`, from the top down, and then `path`.
pub fn prefixes(path: &str) -> impl DoubleEndedIterator<Item = &str> {
    path.match_indices('/').map(|(end, _)| &path[..end]).chain([path]).filter(|prefix| !prefix.is_empty())
}
