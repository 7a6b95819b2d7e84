//! Walks a working tree as git shows it: tracked or untracked, but not ignored.

use std::sync::{Arc, Mutex};

use repo_reader_source::gitignore::Case;
use repo_reader_source::{Child, Clock, EntryKind, Fault, LeftOut, Walk, is_vcs_directory, join};

use super::checkout::Checkout;
use super::ignored::Ignored;
use crate::git::GitDirectory;
use crate::git::index::{Index, prefixes};
use crate::limits;
use crate::open_root::OpenRoot;
use crate::sync::lock;
use crate::walk::{self, Listing, Tree, TreeWalk};

/// They only feed a note, and each must be checked against the exclusion rules.
const MAX_LEFT_OUT: usize = 1000;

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
    let (top, start, first_key) = (top.to_owned(), directory.to_owned(), first_key.to_owned());
    let tree = Visible { checkout, git: open.git()?, open, top, start, first_key, left_out: Mutex::default() };
    tree.begin_checkout(&tree.open, &tree.top, directory)?;
    let first_key = tree.first_key.clone();
    let ignored = tree.rules_at_start();
    Ok(Box::new(TreeWalk::start(tree, Some(Arc::new(ignored)), directory, depth, &first_key)?))
}

struct Visible {
    checkout: Arc<Checkout>,
    /// The innermost repository that holds `start`, its git directory, and the path of its top.
    open: Arc<OpenRoot>,
    git: Option<Arc<GitDirectory>>,
    top: String,
    start: String,
    first_key: String,
    left_out: Mutex<Vec<LeftOut>>,
}

impl Visible {
    /// Notes what the repository at `top` has not checked out below `directory`, unless an earlier page did.
    fn begin_checkout(&self, open: &OpenRoot, top: &str, directory: &str) -> Result<(), Fault> {
        if self.first_key <= join(directory, "") {
            let mut paths = open.left_out(directory[top.len()..].trim_start_matches('/'))?;
            paths.sort_by_cached_key(|path| path.matches('/').count());
            let from_top = |path: &String| LeftOut { path: join(top, path), is_nested: !top.is_empty() };
            lock(&self.left_out).extend(paths.iter().take(MAX_LEFT_OUT).map(from_top));
        }
        Ok(())
    }

    /// The user's `core.excludesFile`, the repository's `info/exclude`, and each `.gitignore` down to `start`.
    fn rules_at_start(&self) -> Ignored {
        let (open, mut ignored) = (&self.checkout.open, Ignored::new(Case::Sensitive));
        if let Some(git) = &self.git {
            let users = git.user_file("core.excludesfile", "ignore").map(|users| self.open.top.join(users));
            ignored = Ignored::new(git.case());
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
                if self.children(&path).map_or(Ok(false), |children| self.is_submodule(&path, &children))? {
                    entries[at].0.kind = EntryKind::Submodule;
                }
            }
        }
        walk::sort(entries);
        Ok(())
    }

    fn children(&self, path: &str) -> Result<Vec<Child>, Fault> {
        match self.checkout.children(path, limits::DIRECTORY_ENTRIES)? {
            Some(children) => Ok(children),
            None if path.contains('\u{FFFD}') => Err(Fault::unreadable("Its name is not UTF-8. Read it at a ref.")),
            // Removed or replaced since its parent was listed.
            None => Ok(Vec::new()),
        }
    }
}

impl Tree for Visible {
    /// The ignore rules from above; none inside an ignored directory, where only tracked files show.
    type Node = Option<Arc<Ignored>>;

    const HAS_EMPTY_DIRECTORIES: bool = true;
    const SKIPS_UNLISTED: bool = true;

    fn list(&self, path: &str, ignored: &Self::Node) -> Result<Option<Listing<Self::Node>>, Fault> {
        let (children, mut ignored) = (self.children(path)?, ignored.clone());
        if path != self.start {
            if self.is_submodule(path, &children)? {
                return Ok(None);
            }
            // Where no repository tracks the root, the clones in it are walked like any directory.
            let has_git = children.iter().any(|child| child.name == ".git");
            if let Some(clone) = has_git.then(|| self.checkout.open.nested(path)).flatten() {
                self.begin_checkout(&clone, path, path)?;
            }
            if let Some(ignored) = ignored.as_mut().filter(|_| children.iter().any(|child| child.name == ".gitignore"))
            {
                Arc::make_mut(ignored).add(path, &self.gitignore(path));
            }
        }
        let mut shown = Vec::with_capacity(children.len());
        for child in children.into_iter().filter(|child| !is_vcs_directory(&child.name)) {
            if ignored.as_ref().is_some_and(|ignored| ignored.is_empty()) {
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

    fn take_left_out(&self) -> Vec<LeftOut> {
        std::mem::take(&mut lock(&self.left_out))
    }
}
