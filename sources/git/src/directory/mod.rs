//! A repository's own directory: where it is, and its small files.

mod config_files;

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use gix_hash::ObjectId;
use repo_reader_source::gitignore::Case;
use repo_reader_source::{Clock, Fault};

use super::config::Config;
use super::refs::Refs;
use super::store::cause;
use repo_reader_fs::{FileSystem, io_fault, is_absent};

const MAX_SMALL_FILE_BYTES: u64 = 16 << 20;
const GRANT_ACCESS: &str = "The operator can give this user read access.";

/// A `.git` directory or a bare repository, for the length of one call.
pub struct GitDirectory {
    /// What the paths below are opened through.
    pub files: Arc<dyn FileSystem>,
    /// Holds what belongs to one working tree, such as `HEAD` and the index.
    pub path: PathBuf,
    /// Holds the objects, refs and configuration. It differs from `path` in a linked worktree.
    pub common: PathBuf,
    own_config: OnceLock<Config>,
    config: OnceLock<Config>,
    is_sparse: OnceLock<bool>,
}

impl GitDirectory {
    /// The git directory at `path`.
    pub fn at(files: Arc<dyn FileSystem>, path: PathBuf) -> Self {
        let common = read_path(&*files, &path.join("commondir"), "").map_or(path.clone(), |common| path.join(common));
        Self { files, path, common, own_config: OnceLock::new(), config: OnceLock::new(), is_sparse: OnceLock::new() }
    }

    /// As [`at`](Self::at), if there is one. The fault is `Unsupported` if it is gone or out of reach.
    pub fn open(files: Arc<dyn FileSystem>, path: PathBuf) -> Result<Self, Fault> {
        match files.open_ambient_directory(&path).and_then(|directory| directory.stat("HEAD")) {
            Ok(_) => Ok(Self::at(files, path)),
            Err(error) if is_absent(&error) && has_objects(&*files, &path) => Err(Fault::unreadable(
                "The git directory has no HEAD file. Write ref: refs/heads/BRANCH into it, or clone again.",
            )),
            Err(error) if is_absent(&error) => Err(Fault::unsupported(
                "Refs cannot be read here: the git directory is gone. Run git worktree repair, or clone again. Or \
                 leave ref out.",
            )),
            Err(error) if error.kind() == ErrorKind::Unsupported => Err(Fault::unsupported(
                "Refs cannot be read here: the git directory is outside the grant. The operator can grant the main \
                 clone too. Or leave ref out.",
            )),
            Err(error) => Err(does_not_open(&error)),
        }
    }

    /// The git directory of the working tree at `top`. None if no working tree has its top there.
    pub fn of_worktree(files: &Arc<dyn FileSystem>, top: &Path) -> Result<Option<Self>, Fault> {
        let dot_git = top.join(".git");
        let has_dot_git = || files.open_ambient_directory(top).and_then(|top| top.stat(".git")).is_ok();
        match files.open_ambient_directory(&dot_git).map(|directory| directory.stat("HEAD")) {
            // A linked worktree or a submodule has a file that says where the directory is.
            Err(error) if error.kind() == ErrorKind::NotADirectory => match read_path(&**files, &dot_git, "gitdir: ") {
                Err(error) if error.kind() == ErrorKind::InvalidData => Ok(None),
                path => Self::open(files.clone(), top.join(path.map_err(|error| does_not_open(&error))?)).map(Some),
            },
            // A symlink that leads out of the grant. The exclusion files from here down still apply.
            Err(error) if error.kind() == ErrorKind::Unsupported && has_dot_git() => {
                Self::open(files.clone(), dot_git).map(Some)
            }
            Ok(Err(_)) if has_objects(&**files, &dot_git) => Self::open(files.clone(), dot_git).map(Some),
            Err(error) | Ok(Err(error)) if is_absent(&error) || error.kind() == ErrorKind::Unsupported => Ok(None),
            Err(error) | Ok(Err(error)) => Err(does_not_open(&error)),
            Ok(Ok(_)) => Ok(Some(Self::at(files.clone(), dot_git))),
        }
    }

    /// Whether the working tree has, or once had, a sparse checkout.
    pub fn is_sparse(&self) -> bool {
        *self.is_sparse.get_or_init(|| self.files.open_ambient_file(&self.path.join("info/sparse-checkout")).is_ok())
    }

    /// The fault to give if there is no permission to read a file that may hold a ref, or the object `id`.
    /// Stores pass over such a file, or take it for damage.
    pub fn denied(&self, id: Option<ObjectId>) -> Option<Fault> {
        let packs = self.files.open_ambient_directory(&self.common.join("objects/pack"));
        let packs =
            packs.and_then(|packs| packs.entries()?.map(|pack| Ok(format!("objects/pack/{}", pack?.name))).collect());
        // Where the packs cannot be listed, opening the directory itself shows why.
        let packs: Vec<_> = packs.unwrap_or_else(|_| vec!["objects/pack".to_owned()]);
        let loose = id.map(|id| id.to_string()).map(|hex| format!("objects/{}/{}", &hex[..2], &hex[2..]));
        let is_denied = |name: &String| {
            self.files
                .open_ambient_file(&self.common.join(name))
                .is_err_and(|error| error.kind() == ErrorKind::PermissionDenied)
        };
        let refs = ["HEAD", "packed-refs", "refs/heads", "refs/tags"].map(String::from);
        let name = loose.into_iter().chain(packs).chain(refs).find(is_denied)?;
        Some(Fault::unreadable(format!("There is no permission to read {name} in the git directory. {GRANT_ACCESS}")))
    }

    /// The bytes of one of git's small files.
    pub fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.files.open_ambient_file(path)?.read_start(MAX_SMALL_FILE_BYTES)
    }

    /// Every setting that applies: the system's, the user's, the repository's and the environment's.
    pub fn config(&self) -> &Config {
        self.config.get_or_init(|| config_files::read(self))
    }

    /// The repository's `config` file alone, which is the only place where git looks for its format.
    pub(super) fn own_config(&self) -> &Config {
        let bytes = || self.read(&self.common.join("config")).unwrap_or_default();
        self.own_config.get_or_init(|| Config::parse(&String::from_utf8_lossy(&bytes())))
    }

    /// The file that a setting such as `core.excludesfile` names, or else the one called `name` in the
    /// user's git directory. A relative path is from the working tree's top.
    pub fn user_file(&self, key: &str, name: &str) -> Option<PathBuf> {
        match self.config().get(key) {
            Some(path) => config_files::expand(&*self.files, path),
            None => config_files::in_user_directory(&*self.files, name),
        }
    }

    /// The attributes file for all users.
    pub fn system_attributes(&self) -> Option<PathBuf> {
        config_files::in_system_directory(&*self.files, "gitattributes", "GIT_ATTR_NOSYSTEM")
    }

    /// How names are compared, by `core.ignoreCase`.
    pub fn case(&self) -> Case {
        if self.config().is_true("core.ignorecase") { Case::Fold } else { Case::Sensitive }
    }

    /// Its refs, whether they are in files or in reftable.
    pub fn refs<'a>(&'a self, clock: &'a dyn Clock) -> Refs<'a> {
        Refs { git: self, clock }
    }

    /// The hash function of the repository's ids.
    pub fn hash_kind(&self) -> gix_hash::Kind {
        let is_sha256 = self.own_config().get("extensions.objectformat") == Some("sha256");
        if is_sha256 { gix_hash::Kind::Sha256 } else { gix_hash::Kind::Sha1 }
    }

    /// Whether the refs are in reftable, and not in files.
    pub fn uses_reftable(&self) -> bool {
        self.own_config().get("extensions.refstorage") == Some("reftable")
    }
}

fn has_objects(files: &dyn FileSystem, path: &Path) -> bool {
    files.open_ambient_directory(&path.join("objects")).is_ok()
}

/// Reads a file that holds one path after `label`.
fn read_path(files: &dyn FileSystem, file: &Path, label: &str) -> io::Result<PathBuf> {
    let bytes = files.open_ambient_file(file)?.read_start(MAX_SMALL_FILE_BYTES)?;
    let text = String::from_utf8_lossy(&bytes);
    let path = text.strip_prefix(label).ok_or(ErrorKind::InvalidData)?;
    Ok(path.trim_end_matches(['\r', '\n']).into())
}

/// The fault for a repository that cannot be opened.
pub fn does_not_open(error: &dyn std::error::Error) -> Fault {
    Fault::unreadable(match cause(error) {
        // gix keeps only the words of an I/O error.
        cause if cause.to_lowercase().contains("permission denied") => {
            format!("There is no permission to read a file in the git directory. {GRANT_ACCESS}")
        }
        cause => format!("The git repository does not open: {cause}."),
    })
}

/// The fault for one of git's files that cannot be read.
pub(super) fn read_fault(error: io::Error) -> Fault {
    match error.kind() {
        ErrorKind::Unsupported => Fault::unreadable(
            "Part of the git directory is outside the grant. The operator can grant the main clone too.",
        ),
        _ => io_fault(error),
    }
}
