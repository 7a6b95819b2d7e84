//! The directories that a runtime grants, through wasi:filesystem.

use std::io::{self, ErrorKind};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use repo_reader_source::{Child, EntryKind};
use wasip2::filesystem::preopens;
use wasip2::filesystem::types::{Descriptor, DescriptorFlags, DescriptorType, ErrorCode, OpenFlags, PathFlags};

use super::handles::{Directory, FileSystem, OpenFile, Status, special_file};

/// The directories that the runtime grants, each under the path that it gives.
pub struct Preopens {
    grants: Vec<(Descriptor, PathBuf)>,
    variables: Vec<(String, String)>,
}

impl Preopens {
    /// Asks the runtime for them. `variables` stand for the environment, which a source does not import.
    pub fn from_runtime(variables: &[(String, String)]) -> Self {
        let grants = preopens::get_directories().into_iter().map(|(grant, path)| (grant, normalise(path.as_ref())));
        Self { grants: grants.collect(), variables: variables.to_vec() }
    }

    /// The normal form of `path`, if it is a directory that is reached from a grant through no symlink.
    pub fn plain_directory(&self, path: &Path) -> io::Result<PathBuf> {
        let (grant, rest) = self.locate(path)?;
        let mut names = rest.split('/').filter(|name| !matches!(*name, "" | "."));
        names.try_fold(open_directory(grant, PathFlags::SYMLINK_FOLLOW, "./")?, |above, name| {
            above.subdirectory(name)
        })?;
        let path = normalise(path);
        Ok(if path == Path::new("") { ".".into() } else { path })
    }

    /// The innermost grant that holds `path`, and the rest of the path from there.
    fn locate(&self, path: &Path) -> io::Result<(&Descriptor, String)> {
        let path = normalise(path);
        let rests = self.grants.iter().filter_map(|(grant, granted)| {
            let rest = path.strip_prefix(granted).ok()?;
            (!rest.has_root() && !rest.starts_with("..")).then(|| (grant, format!("./{}", rest.display())))
        });
        rests.min_by_key(|(_, rest)| rest.len()).ok_or_else(outside_the_grants)
    }
}

/// A grant has no parent to open, so a `..` that may lead into another grant is resolved by name.
///
/// On Windows, git's files name absolute paths such as `C:/main/.git`, which `Path::join` here takes for
/// relative ones. So in a path that starts with a drive, a later drive starts the path again.
fn normalise(path: &Path) -> PathBuf {
    let is_windows = has_drive(path);
    let path = if is_windows { path.to_string_lossy().replace('\\', "/").into() } else { path.to_owned() };
    let mut plain = PathBuf::new();
    for component in path.components().filter(|component| *component != Component::CurDir) {
        if component == Component::ParentDir && plain.file_name().is_some() {
            plain.pop();
        } else if is_windows && has_drive(component.as_ref()) {
            plain = component.as_os_str().to_ascii_uppercase().into();
        } else {
            plain.push(component);
        }
    }
    plain
}

fn has_drive(path: &Path) -> bool {
    let bytes = path.as_os_str().as_encoded_bytes();
    matches!(bytes, [letter, b':'] | [letter, b':', b'/' | b'\\', ..] if letter.is_ascii_alphabetic())
}

impl FileSystem for Preopens {
    fn open_ambient_directory(&self, path: &Path) -> io::Result<Arc<dyn Directory>> {
        let (grant, rest) = self.locate(path)?;
        open_directory(grant, PathFlags::SYMLINK_FOLLOW, &rest)
    }

    fn open_ambient_file(&self, path: &Path) -> io::Result<Arc<dyn OpenFile>> {
        let (grant, rest) = self.locate(path)?;
        open_file(grant, PathFlags::SYMLINK_FOLLOW, &rest)
    }

    fn variable(&self, name: &str) -> Option<String> {
        self.variables.iter().find(|(given, _)| given == name).map(|(_, value)| value.clone())
    }
}

/// This and [`open_file`] look before they open, because opening a FIFO blocks.
fn open_directory(parent: &Descriptor, flags: PathFlags, path: &str) -> io::Result<Arc<dyn Directory>> {
    if parent.stat_at(flags, path).map_err(io_error)?.type_ != DescriptorType::Directory {
        return Err(ErrorKind::NotADirectory.into());
    }
    Ok(Arc::new(parent.open_at(flags, path, OpenFlags::DIRECTORY, DescriptorFlags::READ).map_err(io_error)?))
}

fn open_file(parent: &Descriptor, flags: PathFlags, path: &str) -> io::Result<Arc<dyn OpenFile>> {
    match parent.stat_at(flags, path).map_err(io_error)?.type_ {
        DescriptorType::RegularFile => {}
        DescriptorType::Directory => return Err(ErrorKind::IsADirectory.into()),
        _ => return Err(special_file()),
    }
    let descriptor = parent.open_at(flags, path, OpenFlags::empty(), DescriptorFlags::READ).map_err(io_error)?;
    // An editor may have replaced the file since the first look.
    Ok(Arc::new(GrantedFile { size: descriptor.stat().map_err(io_error)?.size, descriptor }))
}

impl Directory for Descriptor {
    fn stat(&self, name: &str) -> io::Result<(Option<EntryKind>, u64)> {
        let stat = self.stat_at(PathFlags::empty(), name).map_err(io_error)?;
        Ok((kind_of(stat.type_), stat.size))
    }

    /// WASI has no permission bits. Its ctime is left aside too, since wasmtime gives the file's birth as that.
    fn status(&self, name: &str) -> io::Result<Status> {
        let stat = self.stat_at(PathFlags::empty(), name).map_err(io_error)?;
        let modified = stat.data_modification_timestamp.map(|time| (time.seconds as u32, time.nanoseconds));
        Ok(Status { kind: kind_of(stat.type_), size: stat.size, modified, changed: None, is_executable: None })
    }

    fn subdirectory(&self, name: &str) -> io::Result<Arc<dyn Directory>> {
        open_directory(self, PathFlags::empty(), name)
    }

    fn file(&self, name: &str) -> io::Result<Arc<dyn OpenFile>> {
        open_file(self, PathFlags::empty(), name)
    }

    fn link_target(&self, name: &str) -> io::Result<Option<String>> {
        match self.readlink_at(name) {
            // Runtimes withhold a target that is an absolute path.
            Err(ErrorCode::NotPermitted) => Ok(None),
            target => target.map(Some).map_err(io_error),
        }
    }

    fn entries(&self) -> io::Result<Box<dyn Iterator<Item = io::Result<Child>> + '_>> {
        let stream = self.read_directory().map_err(io_error)?;
        let entries = std::iter::from_fn(move || stream.read_directory_entry().transpose());
        Ok(Box::new(entries.filter_map(|entry| match entry {
            Ok(entry) => {
                let kind = kind_of(entry.type_).or_else(|| Directory::stat(self, &entry.name).ok()?.0)?;
                Some(Ok(Child { name: entry.name, kind }))
            }
            // WASI cannot spell this name. A stand-in lets a search report that it missed a file.
            Err(ErrorCode::IllegalByteSequence) => Some(Ok(Child { name: "\u{FFFD}".into(), kind: EntryKind::File })),
            Err(code) => Some(Err(io_error(code))),
        })))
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

struct GrantedFile {
    descriptor: Descriptor,
    size: u64,
}

impl OpenFile for GrantedFile {
    fn size(&self) -> u64 {
        self.size
    }

    fn read_at(&self, offset: u64, length: usize) -> io::Result<Vec<u8>> {
        Ok(self.descriptor.read(length as u64, offset).map_err(io_error)?.0)
    }
}

fn outside_the_grants() -> io::Error {
    io::Error::new(ErrorKind::Unsupported, "it is not permitted, or outside the granted directories")
}

fn io_error(code: ErrorCode) -> io::Error {
    match code {
        ErrorCode::NoEntry => ErrorKind::NotFound.into(),
        ErrorCode::NotDirectory => ErrorKind::NotADirectory.into(),
        ErrorCode::NameTooLong => ErrorKind::InvalidFilename.into(),
        ErrorCode::Access => ErrorKind::PermissionDenied.into(),
        // This is how a runtime refuses a symlink that leads out of a grant.
        ErrorCode::NotPermitted => outside_the_grants(),
        other => io::Error::other(other.name()),
    }
}
