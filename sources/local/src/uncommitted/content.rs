//! Where the bytes are of a blob that only the working tree has.

use repo_reader_source::history::MAX_COMPARED_BYTES;
use repo_reader_source::{Fault, File, MemoryFile};

use crate::fs::{Confined, StoredFile, io_fault};
use crate::open_root::OpenRoot;

/// A file is read again when it is wanted, so that memory does not grow with the changes.
#[derive(Clone)]
pub enum Content {
    /// The file at this path from the repository's top.
    File(String),
    /// The same, with LF for each CRLF.
    ConvertedFile(String),
    /// A symlink's text.
    Link(Vec<u8>),
    Unreadable(Fault),
}

impl Content {
    pub fn open(self, root: &OpenRoot) -> Result<Box<dyn File>, Fault> {
        let open = |path: &str| Confined::new(root.root.platform.files().open_ambient_directory(&root.top)?).file(path);
        Ok(match self {
            Self::File(path) => Box::new(StoredFile(open(&path).map_err(io_fault)?)),
            Self::ConvertedFile(path) => {
                let bytes = open(&path).and_then(|file| file.read_start(MAX_COMPARED_BYTES + 1)).map_err(io_fault)?;
                Box::new(MemoryFile(without_crs(&bytes)))
            }
            Self::Link(text) => Box::new(MemoryFile(text)),
            Self::Unreadable(fault) => return Err(fault),
        })
    }
}

/// With LF for each CRLF.
pub fn without_crs(bytes: &[u8]) -> Vec<u8> {
    let mut converted = Vec::with_capacity(bytes.len());
    for line in bytes.split_inclusive(|&byte| byte == b'\n') {
        match line.strip_suffix(b"\r\n") {
            Some(text) => converted.extend(text.iter().chain(b"\n")),
            None => converted.extend_from_slice(line),
        }
    }
    converted
}
