//! Walks a working tree as git shows it: tracked or untracked, but not ignored.

use std::sync::Arc;

use repo_reader_source::gitignore::Case;
use repo_reader_source::{Child, EntryKind, Fault, Walk, join};

use super::checkout::Checkout;
use super::ignored::Ignored;
use crate::root::OpenRoot;
use crate::walk::{Listing, Tree, TreeWalk, sorted};

/// In the sandbox, as many names as fit in its memory.
const MAX_WALKED_CHILDREN: usize = if cfg!(target_family = "wasm") { 400_000 } else { usize::MAX };
const MAX_GITIGNORE_BYTES: u64 = if cfg!(target_family = "wasm") { 1 << 20 } else { 16 << 20 };

/// As [`Snapshot::walk`](repo_reader_source::Snapshot::walk).
pub fn walk(
    checkout: Arc<Checkout>,
    directory: &str,
    depth: Option<u32>,
    first_key: &str,
) -> Result<Box<dyn Walk>, Fault> {
    let (ignored, case) = rules_outside_the_tree(&checkout.open)?;
    let tree = Visible { checkout, case, start: format!("{directory}/") };
    Ok(Box::new(TreeWalk::start(tree, Some(ignored), directory, depth, first_key)?))
}

/// The user's `core.excludesFile`, then the repository's `info/exclude`.
fn rules_outside_the_tree(open: &OpenRoot) -> Result<(Ignored, Case), Fault> {
    let Some(git) = open.git()? else { return Ok((Ignored::default(), Case::Sensitive)) };
    let (users, folds_case) = open.root.platform.ignore_settings(&git);
    let case = if folds_case { Case::Fold } else { Case::Sensitive };
    let files = users.map(|users| open.root.path.join(users)).into_iter().chain([git.common.join("info/exclude")]);
    Ok((
        files.filter_map(|path| git.read(&path).ok()).fold(Ignored::default(), |outer, lines| outer.with("", &lines)),
        case,
    ))
}

struct Visible {
    checkout: Arc<Checkout>,
    case: Case,
    /// The key of the directory asked for.
    start: String,
}

impl Visible {
    /// A directory that was named outright is entered, even if it is ignored or a submodule.
    fn leads_to_start(&self, path: &str) -> bool {
        path.is_empty() || self.start.strip_prefix(path).is_some_and(|rest| rest.starts_with('/'))
    }

    /// Git also stays out of an untracked repository inside its own.
    fn is_submodule(&self, path: &str, children: &[Child]) -> bool {
        let Checkout { open, files, .. } = &*self.checkout;
        let is_pinned = || open.index().submodule_commit(path).is_some();
        let is_repository =
            |git: &Child| git.kind != EntryKind::Directory || files.stat(&join(path, ".git/HEAD")).is_ok();
        match children.iter().find(|child| child.name == ".git") {
            None => children.is_empty() && is_pinned(),
            Some(git) => {
                is_pinned() || (is_repository(git) && !open.index().tracks(path) && matches!(open.git(), Ok(Some(_))))
            }
        }
    }

    fn gitignore(&self, directory: &str, children: &[Child]) -> Option<Vec<u8>> {
        let child = children.iter().find(|child| child.name == ".gitignore")?;
        self.checkout.files.file(&join(directory, &child.name)).ok()?.read_start(MAX_GITIGNORE_BYTES).ok()
    }
}

impl Tree for Visible {
    /// The ignore rules from above; none inside an ignored directory, where only tracked files show.
    type Node = Option<Ignored>;

    const HAS_EMPTY_DIRECTORIES: bool = true;

    fn list(&self, path: &str, ignored: &Self::Node) -> Result<Option<Listing<Self::Node>>, Fault> {
        let children = match self.checkout.children(path, MAX_WALKED_CHILDREN) {
            Ok(Some(children)) => children,
            // Removed or replaced since its parent was listed.
            Ok(None) if !path.contains('\u{FFFD}') => Vec::new(),
            Err(fault) if path.is_empty() => return Err(fault),
            // A stand-in that fails to open, so that a search reports the directory as not searched.
            _ => vec![Child { name: "*".to_owned(), kind: EntryKind::File }],
        };
        if !self.leads_to_start(path) && self.is_submodule(path, &children) {
            return Ok(None);
        }
        let ignored = ignored
            .as_ref()
            .map(|outer| self.gitignore(path, &children).map_or(outer.clone(), |lines| outer.with(path, &lines)));

        let shown = children.into_iter().filter(|child| child.name != ".git").filter_map(|child| {
            let path = join(path, &child.name);
            if ignored.as_ref().is_some_and(|ignored| {
                self.leads_to_start(&path) || !ignored.covers(&path, child.kind == EntryKind::Directory, self.case)
            }) {
                return Some((child, ignored.clone()));
            }
            self.checkout.open.index().tracks(&path).then_some((child, None))
        });
        Ok(Some(sorted(shown.collect())))
    }

    fn size(&self, path: &str, _node: &Self::Node) -> Option<u64> {
        Some(self.checkout.files.stat(path).ok()?.1)
    }
}
