//! A working tree, or a plain directory, as a snapshot.

mod checkout;
mod ignored;
mod visible;

use std::sync::Arc;

use repo_reader_source::{Child, Fault, File, MAX_CHILDREN, Opened, Snapshot, Sweep, WORKTREE, Walk};

use crate::open_root::OpenRoot;
use checkout::{Checkout, Purpose};

/// Its paths are from the top of the repository.
#[derive(Clone)]
pub struct Worktree(Arc<Checkout>);

impl Worktree {
    pub fn open(open: Arc<OpenRoot>) -> Result<Self, Fault> {
        Ok(Self(Arc::new(Checkout::new(open)?)))
    }
}

impl Snapshot for Worktree {
    fn name(&self) -> String {
        WORKTREE.to_owned()
    }

    fn open(&self, paths: &[String]) -> Vec<Opened> {
        paths.iter().map(|path| self.0.look_up(path, Purpose::Content).unwrap_or_else(Opened::Failed)).collect()
    }

    fn open_rule_files(&self, paths: &[String]) -> Vec<Opened> {
        paths.iter().map(|path| self.0.look_up(path, Purpose::Rules).unwrap_or_else(Opened::Failed)).collect()
    }

    fn children(&self, directory: &str) -> Result<Vec<Child>, Fault> {
        Ok(self.0.children(directory, MAX_CHILDREN)?.unwrap_or_default())
    }

    fn walk(&self, directory: &str, depth: Option<u32>, first_key: &str) -> Result<Box<dyn Walk>, Fault> {
        visible::walk(self.0.clone(), directory, depth, first_key)
    }

    fn sweep(&self) -> Option<Box<dyn Sweep>> {
        Some(Box::new(self.clone()))
    }
}

/// Opens files without first asking what they are, since the walk has said.
impl Sweep for Worktree {
    fn open(&mut self, path: &str) -> Result<Box<dyn File>, Fault> {
        Ok(self.0.file(path))
    }
}
