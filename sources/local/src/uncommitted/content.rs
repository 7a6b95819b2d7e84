//! Where the bytes are of a blob that only the working tree has.

use repo_reader_source::{Fault, File, MemoryFile};

use super::conversion::Conversion;
use crate::fs::{Confined, StoredFile, io_fault};
use crate::open_root::OpenRoot;

/// A file is read again when it is wanted, so that memory does not grow with the changes.
#[derive(Clone)]
pub enum Content {
    /// The file at this path from the repository's top.
    File(String),
    /// The same, converted. It had this many bytes.
    ConvertedFile(String, Conversion, u64),
    /// A symlink's text.
    Link(Vec<u8>),
    Unreadable(Fault),
}

impl Content {
    pub fn open(self, root: &OpenRoot) -> Result<Box<dyn File>, Fault> {
        let open = |path: &str| Confined::new(root.root.open_directory(&root.top)?).file(path);
        Ok(match self {
            Self::File(path) => Box::new(StoredFile(open(&path).map_err(io_fault)?)),
            Self::ConvertedFile(path, conversion, size) => {
                let bytes = open(&path).and_then(|file| file.read_start(size)).map_err(io_fault)?;
                Box::new(MemoryFile(conversion.apply(bytes)))
            }
            Self::Link(text) => Box::new(MemoryFile(text)),
            Self::Unreadable(fault) => return Err(fault),
        })
    }
}
