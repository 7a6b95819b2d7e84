//! Real git repositories, made by real git, with the same commit ids on every machine.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use repo_reader::LocalRoots;
use tempfile::TempDir;

pub struct Repository {
    /// Holds `path`, and whatever a test puts beside it.
    scratch: TempDir,
    pub path: PathBuf,
}

impl Repository {
    /// A directory named `project`, with no repository in it yet.
    pub fn plain() -> Self {
        let scratch = tempfile::tempdir().unwrap();
        let path = scratch.path().canonicalize().unwrap().join("project");
        fs::create_dir(&path).unwrap();
        Self { scratch, path }
    }

    /// On the branch `main`. `flags` go to `git init`.
    pub fn init(flags: &[&str]) -> Self {
        let repository = Self::plain();
        repository.git(&[&["init", "--quiet", "--initial-branch=main"], flags].concat());
        repository
    }

    /// A path outside the repository that is removed with it.
    pub fn beside(&self, name: &str) -> PathBuf {
        self.scratch.path().join(name)
    }

    pub fn write(&self, path: &str, bytes: impl AsRef<[u8]>) -> &Self {
        fs::write(self.with_parent(path), bytes).unwrap();
        self
    }

    #[cfg(unix)]
    pub fn symlink(&self, path: &str, target: impl AsRef<Path>) -> &Self {
        std::os::unix::fs::symlink(target, self.with_parent(path)).unwrap();
        self
    }

    fn with_parent(&self, path: &str) -> PathBuf {
        let path = self.path.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        path
    }

    /// Commits everything that is not ignored, and gives the commit's id.
    pub fn commit(&self) -> String {
        self.git(&["add", "--all"]);
        self.git(&["commit", "--quiet", "--allow-empty", "--message=Change"]);
        self.git(&["rev-parse", "HEAD"]).trim().to_owned()
    }

    pub fn git(&self, arguments: &[&str]) -> String {
        String::from_utf8(git(&self.path, arguments)).unwrap()
    }

    pub fn source(&self) -> Arc<LocalRoots> {
        Arc::new(LocalRoots::open(&[&self.path]).unwrap())
    }
}

/// Git with none of the user's configuration.
pub fn git_command(directory: &Path) -> Command {
    let mut command = Command::new("git");
    command.current_dir(directory).env("GIT_CONFIG_GLOBAL", "/dev/null").env("GIT_CONFIG_NOSYSTEM", "1");
    command.args(["-c", "protocol.file.allow=always", "-c", "gc.auto=0", "-c", "core.quotePath=false"]);
    for role in ["AUTHOR", "COMMITTER"] {
        for (field, value) in [("NAME", "Test"), ("EMAIL", "test@example.invalid"), ("DATE", "2026-01-01T00:00:00Z")] {
            command.env(format!("GIT_{role}_{field}"), value);
        }
    }
    command
}

/// Runs git, which must succeed, and gives its output.
pub fn git(directory: &Path, arguments: &[&str]) -> Vec<u8> {
    let output = git_command(directory).args(arguments).output().expect("git is on PATH");
    assert!(output.status.success(), "git {arguments:?}: {}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}
