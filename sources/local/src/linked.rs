//! The other working trees of a root's repository, which `git worktree add` makes.

use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use crate::fs::is_absent;
use crate::git::GitDirectory;
use crate::root::{Enclosing, Root};

/// A root's repository has so few that more can only be damage.
const MAX_WORKTREES: usize = 1000;

impl Root {
    /// The tops of the working trees that share this root's repository, less the one that holds the root.
    pub fn other_worktrees(&self, top: &Path, git: &GitDirectory) -> Vec<PathBuf> {
        // Git keeps a directory for each linked worktree, whose `gitdir` file has the path of that worktree's `.git`.
        let records = git.common.join("worktrees");
        let Ok(directory) = git.files.open_ambient_directory(&records) else { return Vec::new() };
        let linked = directory.entries().into_iter().flatten().take(MAX_WORKTREES).filter_map(|entry| {
            let record = records.join(entry.ok()?.name);
            Some(record.join(String::from_utf8(git.read(&record.join("gitdir")).ok()?).ok()?.trim_end()))
        });
        let dot_gits = linked.chain([git.common.clone()]).map(|path| without_dots(&path));
        // The record outlasts a worktree that was deleted, and an ordinary directory may have taken its place.
        let is_gone = |path: &Path| git.files.open_ambient_file(path).is_err_and(|error| is_absent(&error));
        let tops = dot_gits
            .filter(|path| path.ends_with(".git") && !is_gone(path))
            .filter_map(|path| Some(path.parent()?.to_owned()));
        tops.filter(|other| other != top).collect()
    }

    /// The worktree at `top` as a root of its own. None unless it lies inside this one, and is still linked.
    pub fn linked_root(self: &Arc<Self>, top: &Path) -> Option<Self> {
        let below = top.strip_prefix(&self.path).ok()?;
        let path = Vec::from_iter(below.iter().map(|name| name.to_string_lossy())).join("/");
        let aliases = self.aliases.iter().map(|alias| alias.join(below)).chain([below.to_owned()]).collect();
        let mut root = Self::new(self.platform.clone(), top.to_owned(), aliases, false, self.spools.clone())?;
        root.enclosing = Some(Enclosing { root: self.clone(), path });
        root.open_directory(top).ok()?;
        let git = GitDirectory::of_worktree(&self.platform.files(), top).ok()??;
        (git.path != git.common).then_some(root)
    }

    /// A real path in each way that this root's own is spelled, such as from `~` or through a symlink above.
    pub fn respellings(&self, path: &Path) -> Vec<PathBuf> {
        let respell = |alias: &PathBuf| {
            let shared = alias.iter().rev().zip(self.path.iter().rev()).take_while(|(own, real)| own == real).count();
            Some(alias.ancestors().nth(shared)?.join(path.strip_prefix(self.path.ancestors().nth(shared)?).ok()?))
        };
        [path.to_owned()].into_iter().chain(self.aliases.iter().filter_map(respell)).collect()
    }
}

/// Git writes `..` only after directories that are no symlinks, so it can be resolved from the names alone.
fn without_dots(path: &Path) -> PathBuf {
    path.components().fold(PathBuf::new(), |mut plain, name| {
        if name == Component::ParentDir {
            _ = plain.pop()
        } else {
            plain.push(name)
        }
        plain
    })
}
