//! One granted directory, as it stands.

use std::sync::{Arc, Mutex, PoisonError};

use repo_reader_source::checkout::{self, Checkout, Ignored};
use repo_reader_source::walk::FileNames;
use repo_reader_source::{Child, Fault, MAX_CHILDREN, Opened, Project, Revision, Snapshot, WORKTREE, Walk, split};

use super::git::GitDirectory;
use super::handle::{Directory, Found};

/// As many names as fit in the guest's memory.
const MAX_WALKED_CHILDREN: usize = 400_000;

#[derive(Clone)]
pub struct Worktree(Arc<Inner>);

struct Inner {
    path: String,
    top: Directory,
    git: GitDirectory,
    file_names: FileNames,
    /// The directory reached last, where the next path is likely to start.
    latest: Mutex<(String, Directory)>,
}

impl Worktree {
    pub fn new(path: String, top: Directory) -> Self {
        let latest = Mutex::new((String::new(), top.clone()));
        Self(Arc::new(Inner { path, git: GitDirectory::at(&top), top, file_names: FileNames::default(), latest }))
    }

    /// What the runtime calls the directory.
    pub fn path(&self) -> &str {
        &self.0.path
    }

    pub fn git(&self) -> &GitDirectory {
        &self.0.git
    }

    /// Goes down `path` as far as it leads through directories, and says how far that was.
    fn descend<'a>(&self, path: &'a str) -> Result<(Directory, &'a str), Fault> {
        let mut latest = self.0.latest.lock().unwrap_or_else(PoisonError::into_inner);
        if !path.strip_prefix(&latest.0).is_some_and(|rest| rest.is_empty() || rest.starts_with('/')) {
            *latest = (String::new(), self.0.top.clone());
        }
        while let Some(inner_path) = one_step(path, &latest.0) {
            let Some(inner) = latest.1.subdirectory(split(inner_path).1)? else { break };
            *latest = (inner_path.to_owned(), inner);
        }
        Ok((latest.1.clone(), &path[..latest.0.len()]))
    }

    fn directory(&self, path: &str) -> Result<Option<Directory>, Fault> {
        let (directory, reached) = self.descend(path)?;
        Ok((reached == path).then_some(directory))
    }

    fn open_one(&self, path: &str) -> Result<Opened, Fault> {
        let (directory, reached) = self.descend(path)?;
        let ending = match one_step(path, reached) {
            None => Opened::Directory,
            Some(met) => match directory.find(split(met).1)? {
                Found::File(file) if met == path => return Ok(Opened::File(Box::new(file))),
                Found::Symlink(target) => {
                    // A withheld target is outside the grant as far as the runtime is concerned.
                    let target = target.unwrap_or_else(|| "../".repeat(met.split('/').count()));
                    return Ok(Opened::Symlink { path: met.to_owned(), target });
                }
                Found::File(_) | Found::Nothing => Opened::Missing,
            },
        };
        // Git leaves an empty directory where a submodule is not checked out.
        if !reached.is_empty()
            && directory.is_empty()
            && let Some(commit) = self.git().index().submodule_commit(reached)
        {
            return Ok(Opened::Submodule { path: reached.to_owned(), commit: commit.to_owned() });
        }
        Ok(ending)
    }
}

/// The start of `path` that is one name longer than `reached`.
fn one_step<'a>(path: &'a str, reached: &str) -> Option<&'a str> {
    let ends = path.match_indices('/').map(|(slash, _)| slash).chain([path.len()]);
    ends.map(|end| &path[..end]).find(|start| start.len() > reached.len())
}

impl Project for Worktree {
    fn resolve(&self, revision: Revision<'_>) -> Result<Box<dyn Snapshot>, Fault> {
        match revision {
            Revision::Named(_) => Err(Fault::no_refs()),
            _ => Ok(Box::new(self.clone())),
        }
    }

    fn directories(&self) -> Vec<String> {
        self.path().starts_with('/').then(|| self.path().to_owned()).into_iter().collect()
    }
}

impl Snapshot for Worktree {
    fn name(&self) -> String {
        WORKTREE.to_owned()
    }

    fn open(&self, paths: &[String]) -> Vec<Opened> {
        paths.iter().map(|path| self.open_one(path).unwrap_or_else(Opened::Failed)).collect()
    }

    fn children(&self, directory: &str) -> Result<Vec<Child>, Fault> {
        self.directory(directory)?.map_or(Ok(Vec::new()), |found| found.children(MAX_CHILDREN))
    }

    fn paths_named(&self, name: &str) -> Result<Vec<String>, Fault> {
        Ok(self.0.file_names.matching(self, name))
    }

    fn walk(&self, directory: &str, depth: Option<u32>, first_key: &str) -> Result<Box<dyn Walk>, Fault> {
        let ignored = Ignored::default().with("", &self.git().own_ignore_rules());
        checkout::walk(self.clone(), ignored, directory, depth, first_key)
    }
}

impl Checkout for Worktree {
    fn entries(&self, directory: &str) -> Result<Option<Vec<Child>>, Fault> {
        self.directory(directory)?.map(|found| found.children(MAX_WALKED_CHILDREN)).transpose()
    }

    fn gitignore(&self, directory: &str) -> Option<Vec<u8>> {
        Some(self.directory(directory).ok()??.file(".gitignore")?.into_small_bytes())
    }

    fn tracks(&self, path: &str) -> bool {
        self.git().index().tracks(path)
    }

    fn has_submodule_at(&self, path: &str) -> bool {
        self.git().index().submodule_commit(path).is_some()
    }

    fn size(&self, path: &str) -> Option<u64> {
        let (directory, name) = split(path);
        self.directory(directory).ok()??.size_of(name)
    }
}
