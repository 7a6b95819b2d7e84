//! A working tree, or a plain directory, as a snapshot.

mod checkout;
mod ignored;
mod visible;

use std::sync::Arc;

use repo_reader_source::{Child, Fault, File, MAX_CHILDREN, Opened, Snapshot, Sweep, WORKTREE, Walk};

use crate::root::OpenRoot;
use crate::walk::FileNames;
use checkout::Checkout;

pub struct Worktree {
    checkout: Arc<Checkout>,
    file_names: FileNames,
}

impl Worktree {
    pub fn open(open: Arc<OpenRoot>) -> Result<Self, Fault> {
        Ok(Self { checkout: Arc::new(Checkout::new(open)?), file_names: FileNames::default() })
    }
}

impl Snapshot for Worktree {
    fn name(&self) -> String {
        WORKTREE.to_owned()
    }

    fn open(&self, paths: &[String]) -> Vec<Opened> {
        paths.iter().map(|path| self.checkout.look_up(path).unwrap_or_else(Opened::Failed)).collect()
    }

    fn children(&self, directory: &str) -> Result<Vec<Child>, Fault> {
        Ok(self.checkout.children(directory, MAX_CHILDREN)?.unwrap_or_default())
    }

    fn paths_named(&self, name: &str) -> Result<Vec<String>, Fault> {
        Ok(self.file_names.matching(self, name))
    }

    fn walk(&self, directory: &str, depth: Option<u32>, first_key: &str) -> Result<Box<dyn Walk>, Fault> {
        visible::walk(self.checkout.clone(), directory, depth, first_key)
    }

    fn sweep(&self) -> Option<Box<dyn Sweep>> {
        Some(Box::new(WalkedFiles(self.checkout.clone())))
    }
}

/// Opens files without first asking what they are, since the walk has said.
struct WalkedFiles(Arc<Checkout>);

impl Sweep for WalkedFiles {
    fn open(&mut self, path: &str) -> Result<Box<dyn File>, Fault> {
        Ok(self.0.file(path))
    }
}
