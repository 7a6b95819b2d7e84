//! Open directories and files, whichever system provides them.

use std::io::{self, BufRead, ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use repo_reader_source::{Child, EntryKind, Fault, File};

/// All that this process may read. A path outside a sandbox's grants is [`ErrorKind::Unsupported`].
pub trait FileSystem: Send + Sync {
    /// Opens a root, or one of git's own directories.
    fn open_ambient_directory(&self, path: &Path) -> io::Result<Arc<dyn Directory>>;

    /// Opens one of git's own files, which must be a regular file.
    fn open_ambient_file(&self, path: &Path) -> io::Result<Arc<dyn OpenFile>>;

    /// An absolute path with its symlinks resolved, if this system can tell.
    fn real_path(&self, _path: &Path) -> Option<PathBuf> {
        None
    }

    /// An environment variable, such as those that say where git's settings are.
    fn variable(&self, _name: &str) -> Option<String> {
        None
    }
}

/// An open directory. Each method takes one name, and none follows a symlink.
pub trait Directory: Send + Sync {
    /// What a name is, which is none for a special file, and its size.
    fn stat(&self, name: &str) -> io::Result<(Option<EntryKind>, u64)>;

    /// As [`stat`](Self::stat), with what git's index notes of a file.
    fn status(&self, name: &str) -> io::Result<Status>;

    /// Opens a directory.
    fn subdirectory(&self, name: &str) -> io::Result<Arc<dyn Directory>>;

    /// Opens a regular file.
    fn file(&self, name: &str) -> io::Result<Arc<dyn OpenFile>>;

    /// A symlink's text. None if a sandbox withholds it because it leads outside.
    fn link_target(&self, name: &str) -> io::Result<Option<String>>;

    /// The entries in any order, without special files, which git does not show either.
    fn entries(&self) -> io::Result<Box<dyn Iterator<Item = io::Result<Child>> + '_>>;
}

/// Seconds since 1970 and nanoseconds, cut to 32 bits each as in git's index.
pub type Time = (u32, u32);

/// What tells whether a file has changed, short of reading it. What a system does not say is none.
pub struct Status {
    /// None for a special file.
    pub kind: Option<EntryKind>,
    /// In bytes.
    pub size: u64,
    /// Its mtime.
    pub modified: Option<Time>,
    /// Its ctime.
    pub changed: Option<Time>,
    /// Whether its owner may run it.
    pub is_executable: Option<bool>,
}

/// An open regular file.
pub trait OpenFile: Send + Sync {
    /// The length when it was opened. What is appended later is for the next call.
    fn size(&self) -> u64;

    /// At most `length` bytes from `offset`, with one positioned read. It allocates `length` bytes.
    fn read_at(&self, offset: u64, length: usize) -> io::Result<Vec<u8>>;

    /// As [`File::content_id`].
    fn content_id(&self) -> Option<String> {
        None
    }
}

impl dyn OpenFile {
    /// As [`read_at`](OpenFile::read_at), but never past [`size`](OpenFile::size).
    pub fn read_within(&self, offset: u64, max_bytes: usize) -> io::Result<Vec<u8>> {
        match self.size().saturating_sub(offset).min(max_bytes as u64) {
            0 => Ok(Vec::new()),
            length => self.read_at(offset, length as usize),
        }
    }

    /// The bytes from `offset` on, fetched `step` at a time.
    pub fn reader(self: Arc<Self>, offset: u64, step: usize) -> impl BufRead + Send + use<> {
        io::BufReader::with_capacity(step, Sequential { file: self, offset })
    }

    /// The whole of a small file, or its first `max_bytes`.
    pub fn read_start(self: Arc<Self>, max_bytes: u64) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::with_capacity(self.size().min(max_bytes) as usize);
        Sequential { file: self, offset: 0 }.take(max_bytes).read_to_end(&mut bytes)?;
        Ok(bytes)
    }
}

struct Sequential {
    file: Arc<dyn OpenFile>,
    offset: u64,
}

impl Read for Sequential {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let bytes = self.file.read_within(self.offset, buffer.len())?;
        self.offset += bytes.len() as u64;
        bytes.as_slice().read(buffer)
    }
}

/// An open file, as the core reads it.
pub struct StoredFile(pub Arc<dyn OpenFile>);

impl File for StoredFile {
    fn size(&self) -> Option<u64> {
        Some(self.0.size())
    }

    fn content_id(&self) -> Option<String> {
        self.0.content_id()
    }

    fn read(&mut self, offset: u64, max_bytes: u32) -> Result<Vec<u8>, Fault> {
        self.0.read_within(offset, max_bytes as usize).map_err(io_fault)
    }
}

/// Whether an error only means that nothing has this path.
pub fn is_absent(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory | ErrorKind::InvalidFilename)
}

/// Words an error for the caller. One that was made from a [`Fault`] is that fault again.
pub fn io_fault(error: io::Error) -> Fault {
    error.downcast().unwrap_or_else(|error| {
        Fault::unreadable(match error.kind() {
            ErrorKind::PermissionDenied => "There is no permission to read this. Continue without it.".to_owned(),
            _ => format!("The file system said: {error}. If the file was changing, ask again."),
        })
    })
}

pub fn special_file() -> io::Error {
    io::Error::other(Fault::unreadable("This is a FIFO, socket or device, not a regular file. Continue without it."))
}
