//! Walks a working tree as git shows it: tracked or untracked, but not ignored.

pub use crate::ignored::{Ignored, matches};
use crate::walk::{Listing, Tree, TreeWalk, sorted};
use crate::{Child, EntryKind, Fault, Walk, join};

/// A working tree's directories and its index.
pub trait Checkout: Send + 'static {
    /// A directory's entries in any order, without special files. None if it is not there.
    fn entries(&self, directory: &str) -> Result<Option<Vec<Child>>, Fault>;

    /// The bytes of a directory's `.gitignore`, unless that is a symlink.
    fn gitignore(&self, directory: &str) -> Option<Vec<u8>>;

    /// Whether the index holds this path, or anything below it.
    fn tracks(&self, path: &str) -> bool;

    /// Whether the index holds a submodule at this path.
    fn has_submodule_at(&self, path: &str) -> bool;

    /// A file's size.
    fn size(&self, path: &str) -> Option<u64>;
}

/// As [`Snapshot::walk`](crate::Snapshot::walk). `ignored` holds the rules from outside the tree.
pub fn walk(
    checkout: impl Checkout,
    ignored: Ignored,
    directory: &str,
    depth: Option<u32>,
    first_key: &str,
) -> Result<Box<dyn Walk>, Fault> {
    let tree = AsGitSeesIt { checkout, start: format!("{directory}/") };
    Ok(Box::new(TreeWalk::start(tree, Some(ignored), directory, depth, first_key)?))
}

struct AsGitSeesIt<C> {
    checkout: C,
    /// The key of the directory asked for.
    start: String,
}

impl<C: Checkout> AsGitSeesIt<C> {
    /// A directory that was named outright is entered, even if it is ignored or a submodule.
    fn is_on_the_way(&self, path: &str) -> bool {
        path.is_empty() || self.start.strip_prefix(path).is_some_and(|rest| rest.starts_with('/'))
    }

    /// Git also stays out of an untracked repository inside its own.
    fn is_submodule(&self, path: &str, children: &[Child]) -> bool {
        let holds = |directory: &str, name: &str| {
            self.checkout
                .entries(directory)
                .ok()
                .flatten()
                .is_some_and(|entries| entries.iter().any(|entry| entry.name == name))
        };
        let is_repository = |git: &Child| git.kind != EntryKind::Directory || holds(&join(path, ".git"), "HEAD");
        match children.iter().find(|child| child.name == ".git") {
            None => children.is_empty() && self.checkout.has_submodule_at(path),
            Some(git) => {
                self.checkout.has_submodule_at(path)
                    || (is_repository(git) && !self.checkout.tracks(path) && holds("", ".git"))
            }
        }
    }
}

impl<C: Checkout> Tree for AsGitSeesIt<C> {
    /// The ignore rules from above; none inside an ignored directory, where only tracked files show.
    type Node = Option<Ignored>;

    const HAS_EMPTY_DIRECTORIES: bool = true;

    fn list(&self, path: &str, ignored: &Self::Node) -> Result<Option<Listing<Self::Node>>, Fault> {
        let children = match self.checkout.entries(path) {
            Ok(Some(children)) => children,
            // Removed or replaced since its parent was listed.
            Ok(None) if !path.contains('\u{FFFD}') => Vec::new(),
            Err(fault) if path.is_empty() => return Err(fault),
            // A stand-in that fails to open, so that a search reports the directory as not searched.
            _ => vec![Child { name: "*".to_owned(), kind: EntryKind::File }],
        };
        let has = |name: &str| children.iter().any(|child| child.name == name);
        if !self.is_on_the_way(path) && self.is_submodule(path, &children) {
            return Ok(None);
        }
        let ignored = ignored.as_ref().map(|outer| {
            let lines = has(".gitignore").then(|| self.checkout.gitignore(path)).flatten();
            lines.map_or(outer.clone(), |lines| outer.with(path, &lines))
        });

        let shown = children.into_iter().filter(|child| child.name != ".git").filter_map(|child| {
            let path = join(path, &child.name);
            if ignored.as_ref().is_some_and(|ignored| {
                self.is_on_the_way(&path) || !ignored.covers(&path, child.kind == EntryKind::Directory)
            }) {
                return Some((child, ignored.clone()));
            }
            self.checkout.tracks(&path).then_some((child, None))
        });
        Ok(Some(sorted(shown.collect())))
    }

    fn size(&self, path: &str, _node: &Self::Node) -> Option<u64> {
        self.checkout.size(path)
    }
}
