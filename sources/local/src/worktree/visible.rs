//! Walks a working tree as git shows it: tracked or untracked, but not ignored.

use std::sync::Arc;

use repo_reader_source::gitignore::Case;
use repo_reader_source::{Child, Clock, EntryKind, Fault, Walk, join};

use super::checkout::{Checkout, UNLISTED};
use super::ignored::Ignored;
use crate::git::GitDirectory;
use crate::git::index::{Index, prefixes};
use crate::limits;
use crate::open_root::OpenRoot;
use crate::walk::{self, Listing, Tree, TreeWalk};

/// As [`Snapshot::walk`](repo_reader_source::Snapshot::walk). The directory is entered even if it is
/// ignored or a submodule, since it was named outright.
pub fn walk(
    checkout: Arc<Checkout>,
    directory: &str,
    depth: Option<u32>,
    first_key: &str,
) -> Result<Box<dyn Walk>, Fault> {
    // In a submodule or a nested clone, it is that repository's index and rules that count.
    let (top, open) = checkout.innermost(directory);
    let tree = Visible { checkout, git: open.git()?, open, top: top.to_owned(), start: directory.to_owned() };
    let ignored = tree.rules_at_start();
    Ok(Box::new(TreeWalk::start(tree, Some(Arc::new(ignored)), directory, depth, first_key)?))
}

struct Visible {
    checkout: Arc<Checkout>,
    /// The innermost repository that holds `start`, its git directory, and the path of its top.
    open: Arc<OpenRoot>,
    git: Option<Arc<GitDirectory>>,
    top: String,
    start: String,
}

impl Visible {
    /// The user's `core.excludesFile`, the repository's `info/exclude`, and each `.gitignore` down to `start`.
    fn rules_at_start(&self) -> Ignored {
        let (open, mut ignored) = (&self.checkout.open, Ignored::new(Case::Sensitive));
        if let Some(git) = &self.git {
            let (users, case) = open.root.platform.ignore_settings(git);
            let users = users.map(|users| self.open.top.join(users));
            ignored = Ignored::new(case);
            for file in users.into_iter().chain([git.common.join("info/exclude")]) {
                ignored.add(&self.top, &git.read(&file).unwrap_or_default());
            }
        }
        let (mut parent, mut is_ignored) = (self.top.as_str(), false);
        for directory in prefixes(&self.start).filter(|path| path.len() > self.top.len()) {
            ignored.add(parent, &self.gitignore(parent));
            (parent, is_ignored) = (directory, is_ignored || ignored.covers(directory, true));
        }
        if self.start != self.top {
            ignored.lift_for(&self.start, is_ignored);
        }
        ignored.add(&self.start, &self.gitignore(&self.start));
        // A project as a whole is not asked for by name, so its own rules hold, whatever they ignore.
        if self.start != self.top && self.start != open.prefix {
            ignored.lift_for(&self.start, is_ignored);
        }
        ignored
    }

    /// Empty if there is none, or if it is a symlink, which git does not follow either.
    fn gitignore(&self, directory: &str) -> Vec<u8> {
        let file = self.checkout.files.file(&join(directory, ".gitignore"));
        file.and_then(|file| file.read_start(limits::GITIGNORE_BYTES)).unwrap_or_default()
    }

    /// The index, and what it calls `path`.
    fn indexed<'a>(&self, path: &'a str) -> Result<(Arc<Index>, &'a str), Fault> {
        Ok((self.open.index()?, path[self.top.len()..].trim_start_matches('/')))
    }

    fn tracks(&self, path: &str) -> Result<bool, Fault> {
        self.indexed(path).map(|(index, path)| index.tracks(path))
    }

    /// Git also stays out of an untracked repository inside its own.
    fn is_submodule(&self, path: &str, children: &[Child]) -> Result<bool, Fault> {
        let dot_git = children.iter().find(|child| child.name == ".git");
        if self.git.is_none() || (dot_git.is_none() && !children.is_empty()) {
            return Ok(false);
        }
        let is_repository = dot_git.is_some_and(|git| {
            git.kind != EntryKind::Directory || self.checkout.files.stat(&join(path, ".git/HEAD")).is_ok()
        });
        let (index, own_path) = self.indexed(path)?;
        // A root of which git knows nothing, such as a folder of clones under a repository of dotfiles,
        // is walked like any plain directory.
        let is_tracked_root = self.open.prefix.is_empty() || index.tracks(&self.open.prefix);
        Ok(index.submodule_commit(own_path).is_some() || (is_repository && is_tracked_root && !index.tracks(own_path)))
    }

    /// A submodule `lib` sorts before `lib.rs`, and a directory `lib/` after it. Where a name in between
    /// makes that matter, the directory is looked into now; otherwise the walk learns it on entering.
    fn sort<Node>(&self, path: &str, entries: &mut [(Child, Node)]) -> Result<(), Fault> {
        walk::sort(entries);
        for at in 1..entries.len() {
            let (before, child) = (&entries[at - 1].0, &entries[at].0);
            if child.kind == EntryKind::Directory && before.name.starts_with(&child.name) {
                let path = join(path, &child.name);
                if self.is_submodule(&path, &self.children(&path)?)? {
                    entries[at].0.kind = EntryKind::Submodule;
                }
            }
        }
        walk::sort(entries);
        Ok(())
    }

    fn children(&self, path: &str) -> Result<Vec<Child>, Fault> {
        match self.checkout.children(path, limits::DIRECTORY_ENTRIES) {
            Ok(Some(children)) => Ok(children),
            // Removed or replaced since its parent was listed.
            Ok(None) if !path.contains('\u{FFFD}') => Ok(Vec::new()),
            Err(fault) if path == self.start || fault.is_out_of_time() => Err(fault),
            _ => Ok(vec![Child { name: UNLISTED.to_owned(), kind: EntryKind::File }]),
        }
    }
}

impl Tree for Visible {
    /// The ignore rules from above; none inside an ignored directory, where only tracked files show.
    type Node = Option<Arc<Ignored>>;

    const HAS_EMPTY_DIRECTORIES: bool = true;

    fn list(&self, path: &str, ignored: &Self::Node) -> Result<Option<Listing<Self::Node>>, Fault> {
        let (children, mut ignored) = (self.children(path)?, ignored.clone());
        if path != self.start {
            if self.is_submodule(path, &children)? {
                return Ok(None);
            }
            if let Some(ignored) = ignored.as_mut().filter(|_| children.iter().any(|child| child.name == ".gitignore"))
            {
                Arc::make_mut(ignored).add(path, &self.gitignore(path));
            }
        }
        let is_unlisted = children.len() == 1 && self.checkout.why_unlisted(&join(path, &children[0].name)).is_some();
        let mut shown = Vec::with_capacity(children.len());
        for child in children.into_iter().filter(|child| child.name != ".git") {
            if is_unlisted || ignored.as_ref().is_some_and(|ignored| ignored.is_empty()) {
                shown.push((child, ignored.clone()));
                continue;
            }
            let (path, is_directory) = (join(path, &child.name), child.kind == EntryKind::Directory);
            let is_tracked = self.tracks(&path)?;
            // A tracked file shows whatever the rules say. A directory's verdict matters for what it holds.
            let node = if is_tracked && !is_directory {
                None
            } else {
                self.clock().check()?;
                ignored.clone().filter(|ignored| !ignored.covers(&path, is_directory))
            };
            if is_tracked || node.is_some() {
                shown.push((child, node));
            }
        }
        self.sort(path, &mut shown)?;
        Ok(Some(shown.into()))
    }

    fn size(&self, path: &str, _node: &Self::Node) -> Option<u64> {
        Some(self.checkout.files.stat(path).ok()?.1)
    }

    fn clock(&self) -> &dyn Clock {
        &*self.checkout.open.clock
    }
}
