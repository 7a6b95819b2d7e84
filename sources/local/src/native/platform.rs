use std::env;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use repo_reader_source::gitignore::Case;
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
        _clock: Arc<dyn Clock>,
    ) -> Result<Arc<dyn ObjectStore>, Fault> {
        Ok(Arc::new(GixStore::open(self.0.clone(), git.clone(), held_limit)?))
    }

    /// These two are the only settings taken from the system's and the user's configuration.
    fn ignore_settings(&self, git: &GitDirectory) -> (Option<PathBuf>, Case) {
        let mut permissions = gix::open::Permissions::all();
        permissions.config.git_binary = false;
        let options = gix::open::Options::default().permissions(permissions).with_trust(gix::sec::Trust::Full);
        let configured = gix::open_opts(&git.path, options.open_path_as_is(true)).ok();
        let config = configured.as_ref().map(gix::Repository::config_snapshot);
        let home = env::home_dir().unwrap_or_default();
        let users = match config.as_ref().and_then(|config| Some(config.string("core.excludesFile")?.to_string())) {
            Some(path) => path.strip_prefix("~/").map_or_else(|| PathBuf::from(&path), |rest| home.join(rest)),
            None => {
                env::var_os("XDG_CONFIG_HOME").map_or_else(|| home.join(".config"), PathBuf::from).join("git/ignore")
            }
        };
        let folds_case = config.and_then(|config| config.boolean("core.ignoreCase")) == Some(true);
        (Some(users), if folds_case { Case::Fold } else { Case::Sensitive })
    }

    fn real_path(&self, path: &Path) -> Option<PathBuf> {
        gix::path::realpath(path.is_absolute().then_some(path)?).ok()
    }
}
