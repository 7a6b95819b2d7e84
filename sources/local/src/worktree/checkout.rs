//! A working tree, or a plain directory, as it stands.

use std::cell::OnceCell;
use std::io::{self, ErrorKind};
use std::sync::{Arc, OnceLock};

use cap_std::fs::Dir;
use repo_reader_source::checkout::{self, Checkout};
use repo_reader_source::walk::{self, FileNames};
use repo_reader_source::{Child, EntryKind, Fault, File, Opened, Snapshot, Sweep, WORKTREE, Walk, join, split};

use super::confined::{Confined, DiskFile, Stop, io_fault, one_name, special_file};
use super::root::LocalProject;
use super::{ignored, lfs, spelling};

const MAX_GITIGNORE_BYTES: u32 = 16 << 20;

#[derive(Clone)]
pub struct Worktree(Arc<Inner>);

struct Inner {
    project: LocalProject,
    files: Confined,
    index: OnceLock<Option<gix::index::File>>,
    is_sparse: OnceLock<bool>,
    file_names: FileNames,
}

impl Worktree {
    pub fn open(project: LocalProject) -> Result<Self, Fault> {
        let files = Confined::open(&project.root.path).map_err(|error| io_fault(&error))?;
        Ok(Self(Arc::new(Inner {
            project,
            files,
            index: OnceLock::new(),
            is_sparse: OnceLock::new(),
            file_names: FileNames::default(),
        })))
    }

    /// Loaded only to tell a submodule from an empty directory, or a tracked file from an ignored one.
    fn index(&self) -> Option<&gix::index::File> {
        let load = || {
            let git = self.0.project.git().ok()??;
            let repository = git.repository();
            gix::index::File::at(repository.index_path(), repository.object_hash(), true, Default::default()).ok()
        };
        self.0.index.get_or_init(load).as_ref()
    }

    fn pinned_commit(&self, path: &str) -> Option<String> {
        self.index()?
            .entry_by_path(path.into())
            .filter(|entry| entry.mode.is_submodule())
            .map(|entry| entry.id.to_string())
    }

    /// Git leaves an empty directory where a submodule is not checked out.
    fn absent_submodule(&self, path: &str) -> Option<Opened> {
        let is_empty = !path.is_empty() && self.0.files.directory(path).ok()?.entries().ok()?.next().is_none();
        Some(Opened::Submodule { path: path.to_owned(), commit: is_empty.then(|| self.pinned_commit(path))?? })
    }

    /// A file that a sparse checkout leaves out exists all the same, which matters if it holds
    /// exclusion rules.
    fn left_out(&self, path: &str) -> Option<Opened> {
        let is_sparse = || match self.0.project.root.path.join(".git/info/sparse-checkout").metadata() {
            // A linked worktree keeps it elsewhere.
            Err(error) if error.kind() == ErrorKind::NotADirectory => self
                .0
                .project
                .git()
                .ok()
                .flatten()
                .is_some_and(|git| git.repository().git_dir().join("info/sparse-checkout").exists()),
            found => found.is_ok(),
        };
        let entry = self.0.is_sparse.get_or_init(is_sparse).then(|| self.index()?.entry_by_path(path.into()))??;
        let message = "The sparse checkout leaves this file out. Add it with git sparse-checkout add.";
        entry
            .flags
            .contains(gix::index::entry::Flags::SKIP_WORKTREE)
            .then(|| Opened::Failed(Fault::unreadable(message)))
    }

    fn open_one(&self, path: &str) -> Opened {
        if path.is_empty() {
            return Opened::Directory;
        }
        let (parent, met, refusal) = match self.0.files.directory(split(path).0) {
            Ok(parent) => (parent, path, None),
            Err(Stop { parent, path, error }) => (parent, path, Some(error)),
        };
        let (directory, name) = split(met);
        let kind = match one_name(name).and_then(|name| parent.symlink_metadata(name)) {
            Ok(metadata) => metadata.file_type(),
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::InvalidFilename) => {
                return self.absent_submodule(directory).or_else(|| self.left_out(path)).unwrap_or(Opened::Missing);
            }
            Err(error) => return Opened::Failed(io_fault(&error)),
        };
        match refusal {
            _ if kind.is_symlink() => match parent.read_link_contents(spelling::to_stored(name)) {
                Ok(target) => {
                    let target = spelling::to_text(target.as_os_str().as_encoded_bytes())
                        .replace(std::path::MAIN_SEPARATOR, "/");
                    Opened::Symlink { path: met.to_owned(), target }
                }
                Err(error) => Opened::Failed(io_fault(&error)),
            },
            Some(error) if kind.is_dir() => Opened::Failed(io_fault(&error)),
            Some(_) => Opened::Missing,
            None if kind.is_dir() => self.absent_submodule(path).unwrap_or(Opened::Directory),
            None if kind.is_file() => Opened::File(self.file(path)),
            None => Opened::Failed(special_file()),
        }
    }

    fn file(&self, path: &str) -> Box<dyn File> {
        Box::new(WorktreeFile { tree: self.clone(), path: path.to_owned(), disk: OnceCell::new() })
    }

    fn read_directory(&self, path: &str) -> io::Result<Vec<Child>> {
        let directory: Arc<Dir> = self.0.files.directory(path).map_err(|stop| stop.error)?;
        let mut children = Vec::new();
        for entry in directory.entries()? {
            let entry = entry?;
            // Some file systems give no type with the name.
            let given = entry.file_type().ok().filter(|kind| kind.is_file() || kind.is_dir() || kind.is_symlink());
            let kind = match given.or_else(|| Some(entry.metadata().ok()?.file_type())) {
                Some(kind) if kind.is_file() => EntryKind::File,
                Some(kind) if kind.is_dir() => EntryKind::Directory,
                Some(kind) if kind.is_symlink() => EntryKind::Symlink,
                _ => continue,
            };
            let name = spelling::to_text(entry.file_name().as_encoded_bytes());
            children.push(Child { name, kind });
        }
        Ok(children)
    }
}

impl Snapshot for Worktree {
    fn name(&self) -> String {
        WORKTREE.to_owned()
    }

    fn open(&self, paths: &[String]) -> Vec<Opened> {
        paths.iter().map(|path| self.open_one(path)).collect()
    }

    fn children(&self, directory: &str) -> Result<Vec<Child>, Fault> {
        walk::children(self.read_directory(directory).map_err(|error| io_fault(&error))?.into_iter())
    }

    fn paths_named(&self, name: &str) -> Result<Vec<String>, Fault> {
        Ok(self.0.file_names.matching(self, name))
    }

    fn walk(&self, directory: &str, depth: Option<u32>, first_key: &str) -> Result<Box<dyn Walk>, Fault> {
        let ignored = self
            .0
            .project
            .git()?
            .as_ref()
            .map(|git| ignored::outside_the_tree(git, &self.0.project.root.path))
            .unwrap_or_default();
        checkout::walk(self.clone(), ignored, directory, depth, first_key)
    }

    fn sweep(&self) -> Option<Box<dyn Sweep>> {
        Some(Box::new(self.clone()))
    }
}

impl Sweep for Worktree {
    fn open(&mut self, path: &str) -> Result<Box<dyn File>, Fault> {
        Ok(self.file(path))
    }
}

impl Checkout for Worktree {
    fn entries(&self, directory: &str) -> Result<Option<Vec<Child>>, Fault> {
        match self.read_directory(directory) {
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(None),
            listed => listed.map(Some).map_err(|error| io_fault(&error)),
        }
    }

    fn gitignore(&self, directory: &str) -> Option<Vec<u8>> {
        self.0.files.open_file(&join(directory, ".gitignore")).ok()?.read_at(0, MAX_GITIGNORE_BYTES).ok()
    }

    fn tracks(&self, path: &str) -> bool {
        // With a damaged index, showing too much is better than a silent miss.
        let has_index =
            || self.0.project.git().ok().flatten().is_some_and(|git| git.repository().index_path().exists());
        self.index().map_or_else(has_index, |index| {
            index.entry_range(path.into()).is_some()
                || index.prefixed_entries(format!("{path}/").as_str().into()).is_some()
        })
    }

    fn has_submodule_at(&self, path: &str) -> bool {
        self.pinned_commit(path).is_some()
    }

    fn size(&self, path: &str) -> Option<u64> {
        let (directory, name) = split(path);
        Some(self.0.files.directory(directory).ok()?.symlink_metadata(one_name(name).ok()?).ok()?.len())
    }
}

/// Opened at first use, so that a large batch holds one descriptor and not a hundred.
struct WorktreeFile {
    tree: Worktree,
    path: String,
    disk: OnceCell<Result<DiskFile, Fault>>,
}

impl WorktreeFile {
    fn disk(&self) -> Result<&DiskFile, Fault> {
        self.disk.get_or_init(|| self.tree.0.files.open_file(&self.path)).as_ref().map_err(Fault::clone)
    }
}

impl File for WorktreeFile {
    fn size(&self) -> Option<u64> {
        self.disk().ok()?.size()
    }

    fn content_id(&self) -> Option<String> {
        self.disk().ok()?.content_id()
    }

    fn read(&mut self, offset: u64, max_bytes: u32) -> Result<Vec<u8>, Fault> {
        self.disk()?.read_at(offset, max_bytes)
    }

    fn lfs_object(&self, oid: &str, size: u64) -> Result<Box<dyn File>, Fault> {
        lfs::open(&self.tree.0.project.git()?.ok_or_else(Fault::no_refs)?, oid, size)
    }
}
