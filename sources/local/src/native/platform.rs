use std::sync::Arc;

use repo_reader_source::{Clock, Fault};

use super::store::{GixStore, KeptRepository};
use crate::fs::{Disk, FileSystem};
use crate::git::{GitDirectory, ObjectStore};
use crate::root::Platform;

/// What one root has of this machine.
#[derive(Default)]
pub struct Native(Arc<KeptRepository>);

impl Platform for Native {
    fn files(&self) -> Arc<dyn FileSystem> {
        Arc::new(Disk)
    }

    fn open_store(
        &self,
        git: &Arc<GitDirectory>,
        held_limit: u64,
        clock: Arc<dyn Clock>,
    ) -> Result<Arc<dyn ObjectStore>, Fault> {
        Ok(Arc::new(GixStore::open(self.0.clone(), git.clone(), held_limit, clock)?))
    }
}
