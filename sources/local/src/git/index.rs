//! What a working tree needs to know of git's index, in about 8 bytes for each path.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io::ErrorKind;

use gix_hash::ObjectId;

use super::directory::GitDirectory;
use super::index_file;

const SUBMODULE_MODE: u32 = 0o160_000;

#[derive(Default)]
pub struct Index {
    /// Sorted hashes of the tracked paths and the directories above them.
    tracked: Vec<u64>,
    /// Sorted hashes of the paths that a sparse checkout leaves out.
    left_out: Vec<u64>,
    submodules: BTreeMap<String, ObjectId>,
    is_damaged: bool,
}

impl Index {
    pub fn read(git: &GitDirectory) -> Self {
        let (mut index, mut previous) = (Self::default(), String::new());
        let outcome = index_file::for_each_entry(git, &mut |path, entry| {
            let new_directories = path.rmatch_indices('/').take_while(|(at, _)| !previous.starts_with(&path[..=*at]));
            index.tracked.extend(new_directories.map(|(at, _)| &path[..at]).chain([path]).map(hash));
            index.left_out.extend(entry.is_left_out.then(|| hash(path)));
            if entry.mode == SUBMODULE_MODE {
                index.submodules.insert(path.to_owned(), entry.id);
            }
            path.clone_into(&mut previous);
            Ok(())
        });
        index.is_damaged =
            outcome.is_err_and(|error| !matches!(error.kind(), ErrorKind::NotFound | ErrorKind::Unsupported));
        index.tracked.sort_unstable();
        index.left_out.sort_unstable();
        index
    }

    /// Whether this path, or anything below it, is tracked. A damaged index tracks everything, since
    /// showing too much is better than a silent miss.
    pub fn tracks(&self, path: &str) -> bool {
        self.is_damaged || self.tracked.binary_search(&hash(path)).is_ok()
    }

    pub fn leaves_out(&self, path: &str) -> bool {
        self.left_out.binary_search(&hash(path)).is_ok()
    }

    pub fn submodule_commit(&self, path: &str) -> Option<ObjectId> {
        self.submodules.get(path).copied()
    }
}

fn hash(path: &str) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(path)
}
