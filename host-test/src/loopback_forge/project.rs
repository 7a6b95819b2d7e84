//! A real git repository, as a forge sees it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;

#[derive(Clone, Default)]
pub struct Project {
    pub directory: PathBuf,
    pub is_public: bool,
    /// Paths that it had before.
    pub former_paths: Vec<String>,
    /// GitLab's Duo context exclusions.
    pub duo_rules: Option<Vec<String>>,
    /// By SHA-256.
    pub lfs_objects: BTreeMap<String, Vec<u8>>,
}

pub(super) struct TreeEntry {
    pub mode: String,
    pub kind: String,
    pub id: String,
    pub size: Option<u64>,
    pub path: String,
}

impl Project {
    /// A private project.
    pub fn at(directory: &Path) -> Self {
        Self { directory: directory.to_owned(), ..Self::default() }
    }

    fn git(&self, arguments: &[&str]) -> Option<Vec<u8>> {
        let mut git = Command::new("git");
        git.current_dir(&self.directory).envs([("GIT_CONFIG_GLOBAL", "/dev/null"), ("GIT_CONFIG_NOSYSTEM", "1")]);
        let output = git.arg("--literal-pathspecs").args(arguments).output().ok()?;
        output.status.success().then_some(output.stdout)
    }

    fn lines(&self, arguments: &[&str]) -> Vec<String> {
        String::from_utf8_lossy(&self.git(arguments).unwrap_or_default()).lines().map(str::to_owned).collect()
    }

    pub(super) fn default_branch(&self) -> String {
        self.lines(&["symbolic-ref", "HEAD"])[0].trim_start_matches("refs/heads/").to_owned()
    }

    /// Takes plain names only: neither forge documents `~` or `^`.
    pub(super) fn object(&self, name: &str, kind: &str) -> Option<String> {
        let is_plain = !name.contains(['~', '^', ':']);
        self.lines(&["rev-parse", "--verify", "--end-of-options", &format!("{name}^{{{kind}}}")])
            .pop()
            .filter(|_| is_plain)
    }

    /// Commits and their parents, newest first.
    pub(super) fn history(&self, commit: &str, count: usize) -> Vec<(String, Vec<String>)> {
        let split = |line: String| {
            let mut ids = line.split(' ').map(str::to_owned);
            (ids.next().unwrap(), ids.collect())
        };
        self.lines(&["rev-list", "--parents", &format!("--max-count={count}"), commit]).into_iter().map(split).collect()
    }

    /// The short names and ids of `heads` or `tags`.
    pub(super) fn refs(&self, kind: &str) -> Vec<(String, String)> {
        let lines =
            self.lines(&["for-each-ref", "--format=%(refname:lstrip=2) %(objectname)", &format!("refs/{kind}")]);
        lines
            .iter()
            .filter_map(|line| line.split_once(' '))
            .map(|(name, id)| (name.to_owned(), id.to_owned()))
            .collect()
    }

    pub(super) fn entry(&self, commit: &str, path: &str) -> Option<TreeEntry> {
        self.ls_tree(&[commit, "--", path])?.pop()
    }

    pub(super) fn tree(&self, tree: &str, recursive: bool) -> Option<Vec<TreeEntry>> {
        if recursive { self.ls_tree(&["-r", "-t", tree]) } else { self.ls_tree(&[tree]) }
    }

    fn ls_tree(&self, arguments: &[&str]) -> Option<Vec<TreeEntry>> {
        let listing = self.git(&[&["ls-tree", "-z", "-l"], arguments].concat())?;
        let entry = |record: &str| {
            let (facts, path) = record.split_once('\t')?;
            let [mode, kind, id, size] = facts.split_whitespace().collect::<Vec<_>>()[..] else { return None };
            Some(TreeEntry {
                mode: mode.into(),
                kind: kind.into(),
                id: id.into(),
                size: size.parse().ok(),
                path: path.into(),
            })
        };
        Some(String::from_utf8_lossy(&listing).split('\0').filter_map(entry).collect())
    }

    pub(super) fn blob(&self, id: &str) -> Option<Vec<u8>> {
        self.git(&["cat-file", "blob", id])
    }

    pub(super) fn archive(&self, commit: &str) -> Option<Vec<u8>> {
        self.git(&["archive", "--format=tar.gz", "-1", &format!("--prefix=project-{commit}/"), commit])
    }
}
