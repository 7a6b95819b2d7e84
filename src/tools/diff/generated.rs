//! Which files are generated, so that their patches would crowd out those that people wrote.

use repo_reader_source::attributes::{self, Attributes, State};
use repo_reader_source::history::{History, ObjectId};
use repo_reader_source::split;

use crate::history::read_start;

/// The lock files of package managers whose names do not end in `.lock` or `.lockfile`.
const LOCK_FILES: &[&str] = &[
    "package-lock.json",
    "npm-shrinkwrap.json",
    "pnpm-lock.yaml",
    "packages.lock.json",
    "go.sum",
    "go.work.sum",
    "Package.resolved",
    ".terraform.lock.hcl",
    "conda-lock.yml",
    "pylock.toml",
];

/// Judges the files of one tree by its own `.gitattributes` files.
pub struct Generated {
    tree: ObjectId,
    attributes: Attributes<2>,
}

impl Generated {
    pub fn new(tree: ObjectId) -> Self {
        Self { tree, attributes: Attributes::new(["linguist-generated", "diff"]) }
    }

    /// An attributes file that cannot be read marks nothing, which only makes the answer longer.
    pub fn covers(&mut self, history: &dyn History, path: &str) -> bool {
        let read = |path: &str| {
            let entry = history.entry(self.tree, path).ok()?.filter(|entry| entry.mode.is_file())?;
            read_start(&mut *history.blob(entry.id).ok()?, attributes::MAX_FILE_BYTES).ok()
        };
        let [generated, diff] = self.attributes.states(path, &|path| read(path).unwrap_or_default());
        let name = split(path).1;
        diff == State::Unset
            || match generated {
                State::Set => true,
                State::Unset => false,
                State::Value(value) => value.as_ref().as_bstr() != "false",
                State::Unspecified => {
                    name.ends_with(".lock") || name.ends_with(".lockfile") || LOCK_FILES.contains(&name)
                }
            }
    }
}
