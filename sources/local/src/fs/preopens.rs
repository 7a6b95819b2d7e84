//! Directories and files over wasi:filesystem. Each step takes one name and follows no symlink.

use std::io;
use std::sync::Arc;

use repo_reader_source::{Child, EntryKind, Fault, FaultKind, File};
use wasip2::filesystem::types::{
    Descriptor, DescriptorFlags, DescriptorStat, DescriptorType, ErrorCode, OpenFlags, PathFlags,
};

#[derive(Clone)]
pub struct Directory(Arc<Descriptor>);

pub struct RegularFile {
    descriptor: Descriptor,
    size: u64,
}

/// What a name is that did not open as a directory.
pub enum Found {
    File(RegularFile),
    /// Runtimes withhold a target that is an absolute path.
    Symlink(Option<String>),
    Nothing,
}

impl Directory {
    pub fn new(descriptor: Descriptor) -> Self {
        Self(Arc::new(descriptor))
    }

    fn stat(&self, name: &str) -> Result<Option<DescriptorStat>, Fault> {
        match self.0.stat_at(PathFlags::empty(), name) {
            Err(ErrorCode::NoEntry | ErrorCode::NotDirectory | ErrorCode::NameTooLong) => Ok(None),
            stat => stat.map(Some).map_err(fault),
        }
    }

    pub fn find(&self, name: &str) -> Result<Found, Fault> {
        let Some(stat) = self.stat(name)? else { return Ok(Found::Nothing) };
        Ok(match stat.type_ {
            DescriptorType::Directory => Found::Nothing,
            DescriptorType::RegularFile => {
                let descriptor = self
                    .0
                    .open_at(PathFlags::empty(), name, OpenFlags::empty(), DescriptorFlags::READ)
                    .map_err(fault)?;
                // An editor may have replaced the file since the first look.
                let size = descriptor.stat().map_err(fault)?.size;
                Found::File(RegularFile { descriptor, size })
            }
            DescriptorType::SymbolicLink => match self.0.readlink_at(name) {
                Err(ErrorCode::NotPermitted) => Found::Symlink(None),
                target => Found::Symlink(Some(target.map_err(fault)?)),
            },
            _ => {
                return Err(Fault::unreadable(
                    "This is a FIFO, socket or device, not a regular file. Continue without it.",
                ));
            }
        })
    }

    pub fn size_of(&self, name: &str) -> Option<u64> {
        Some(self.0.stat_at(PathFlags::empty(), name).ok()?.size)
    }

    pub fn subdirectory(&self, name: &str) -> Result<Option<Self>, Fault> {
        // A runtime may open first and look afterwards, and opening a FIFO blocks.
        if self.stat(name)?.is_none_or(|stat| stat.type_ != DescriptorType::Directory) {
            return Ok(None);
        }
        let opened = self.0.open_at(PathFlags::empty(), name, OpenFlags::DIRECTORY, DescriptorFlags::READ);
        Ok(Some(Self::new(opened.map_err(fault)?)))
    }

    pub fn file(&self, name: &str) -> Option<RegularFile> {
        match self.find(name) {
            Ok(Found::File(file)) => Some(file),
            _ => None,
        }
    }

    pub fn is_empty(&self) -> bool {
        matches!(self.0.read_directory().and_then(|entries| entries.read_directory_entry()), Ok(None))
    }

    /// Everything but special files, which git does not show either.
    pub fn children(&self, most: usize) -> Result<Vec<Child>, Fault> {
        let entries = self.0.read_directory().map_err(fault)?;
        let mut children = Vec::new();
        loop {
            if children.len() > most {
                return Err(Fault::new(FaultKind::TooLarge, format!("A directory has more than {most} entries.")));
            }
            let entry = match entries.read_directory_entry() {
                Ok(Some(entry)) => entry,
                Ok(None) => return Ok(children),
                // WASI cannot spell this name. A stand-in lets a search report that it missed a file.
                Err(ErrorCode::IllegalByteSequence) => {
                    children.push(Child { name: char::REPLACEMENT_CHARACTER.into(), kind: EntryKind::File });
                    continue;
                }
                Err(code) => return Err(fault(code)),
            };
            let kind =
                kind_of(entry.type_).or_else(|| kind_of(self.0.stat_at(PathFlags::empty(), &entry.name).ok()?.type_));
            children.extend(kind.map(|kind| Child { name: entry.name, kind }));
        }
    }
}

fn kind_of(stored: DescriptorType) -> Option<EntryKind> {
    match stored {
        DescriptorType::RegularFile => Some(EntryKind::File),
        DescriptorType::Directory => Some(EntryKind::Directory),
        DescriptorType::SymbolicLink => Some(EntryKind::Symlink),
        _ => None,
    }
}

impl RegularFile {
    pub fn into_reader(self) -> impl io::BufRead {
        io::BufReader::with_capacity(1 << 16, Sequential { file: self, offset: 0 })
    }

    /// The start of one of git's own small files.
    pub fn into_small_bytes(self) -> Vec<u8> {
        use io::Read;
        let mut bytes = Vec::new();
        // Like git, go on with whatever could be read.
        let _ = self.into_reader().take(1 << 20).read_to_end(&mut bytes);
        bytes
    }
}

impl File for RegularFile {
    fn size(&self) -> Option<u64> {
        Some(self.size)
    }

    fn read(&mut self, offset: u64, max_bytes: u32) -> Result<Vec<u8>, Fault> {
        // The runtime allocates what is asked for. What was appended since the open is for the next call.
        let length = self.size.saturating_sub(offset).min(max_bytes.into());
        if length == 0 {
            return Ok(Vec::new());
        }
        Ok(self.descriptor.read(length, offset).map_err(fault)?.0)
    }
}

struct Sequential {
    file: RegularFile,
    offset: u64,
}

impl io::Read for Sequential {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let bytes = self.file.read(self.offset, buffer.len() as u32).map_err(io::Error::other)?;
        self.offset += bytes.len() as u64;
        bytes.as_slice().read(buffer)
    }
}

fn fault(code: ErrorCode) -> Fault {
    Fault::unreadable(match code {
        ErrorCode::Access | ErrorCode::NotPermitted => {
            "There is no permission to read this. Continue without it.".to_owned()
        }
        other => format!("The file system failed with the error {}.", other.name()),
    })
}
