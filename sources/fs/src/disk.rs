//! The machine's own file system, through cap-std.

use std::borrow::Cow;
use std::ffi::OsStr;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::UNIX_EPOCH;

use cap_fs_ext::{DirExt, FollowSymlinks, OpenOptionsFollowExt, OpenOptionsSyncExt};
use cap_std::ambient_authority;
use cap_std::fs::{Dir, DirEntry, FileType, OpenOptions};
use repo_reader_source::{Child, EntryKind};

use super::handles::{Directory, FileSystem, OpenFile, Status, special_file};
use super::spelling;

/// The machine's own file system.
pub struct Disk;

impl FileSystem for Disk {
    fn open_ambient_directory(&self, path: &Path) -> io::Result<Arc<dyn Directory>> {
        Ok(Arc::new(Dir::open_ambient_dir(path, ambient_authority())?))
    }

    fn open_ambient_file(&self, path: &Path) -> io::Result<Arc<dyn OpenFile>> {
        regular(cap_std::fs::File::open_ambient_with(path, &for_reading(), ambient_authority())?)
    }

    fn real_path(&self, path: &Path) -> Option<PathBuf> {
        gix_path::realpath(path.is_absolute().then_some(path)?).ok()
    }

    fn variable(&self, name: &str) -> Option<String> {
        std::env::var(name).ok()
    }
}

impl Directory for Dir {
    fn stat(&self, name: &str) -> io::Result<(Option<EntryKind>, u64)> {
        let metadata = self.symlink_metadata(one_name(name)?)?;
        Ok((kind_of(metadata.file_type()), metadata.len()))
    }

    fn status(&self, name: &str) -> io::Result<Status> {
        let metadata = self.symlink_metadata(one_name(name)?)?;
        let modified = metadata.modified().ok().and_then(|time| time.into_std().duration_since(UNIX_EPOCH).ok());
        let modified = modified.map(|time| (time.as_secs() as u32, time.subsec_nanos()));
        #[cfg(unix)]
        let (changed, is_executable) = {
            use cap_std::fs::MetadataExt;
            (Some((metadata.ctime() as u32, metadata.ctime_nsec() as u32)), Some(metadata.mode() & 0o100 != 0))
        };
        #[cfg(not(unix))]
        let (changed, is_executable) = (None, None);
        Ok(Status { kind: kind_of(metadata.file_type()), size: metadata.len(), modified, changed, is_executable })
    }

    fn subdirectory(&self, name: &str) -> io::Result<Arc<dyn Directory>> {
        Ok(Arc::new(self.open_dir_nofollow(one_name(name)?)?))
    }

    fn file(&self, name: &str) -> io::Result<Arc<dyn OpenFile>> {
        regular(self.open_with(one_name(name)?, for_reading().follow(FollowSymlinks::No))?)
    }

    fn link_target(&self, name: &str) -> io::Result<Option<String>> {
        let target = self.read_link_contents(one_name(name)?)?;
        Ok(Some(spelling::to_text(target.as_os_str().as_encoded_bytes()).replace(std::path::MAIN_SEPARATOR, "/")))
    }

    fn entries(&self) -> io::Result<Box<dyn Iterator<Item = io::Result<Child>> + '_>> {
        let child = |entry: DirEntry| {
            // Some file systems give no type with the name.
            let kind = entry.file_type().ok().and_then(kind_of).or_else(|| kind_of(entry.metadata().ok()?.file_type()));
            Some(Child { name: spelling::to_text(entry.file_name().as_encoded_bytes()), kind: kind? })
        };
        Ok(Box::new(Dir::entries(self)?.filter_map(move |entry| entry.map(child).transpose())))
    }
}

fn kind_of(stored: FileType) -> Option<EntryKind> {
    match stored {
        _ if stored.is_file() => Some(EntryKind::File),
        _ if stored.is_dir() => Some(EntryKind::Directory),
        _ => stored.is_symlink().then_some(EntryKind::Symlink),
    }
}

/// On Windows a backslash would part a name into several, and a colon name a drive or a stream.
fn one_name(name: &str) -> io::Result<Cow<'_, OsStr>> {
    let is_several = cfg!(windows) && name.contains(['\\', ':']);
    if is_several { Err(ErrorKind::NotFound.into()) } else { Ok(spelling::to_stored(name)) }
}

/// Without blocking, in case the name has just become a FIFO.
fn for_reading() -> OpenOptions {
    OpenOptions::new().read(true).nonblock(true).clone()
}

fn regular(file: cap_std::fs::File) -> io::Result<Arc<dyn OpenFile>> {
    let file = file.into_std();
    match file.metadata()? {
        metadata if metadata.is_file() => Ok(Arc::new(DiskFile { file, metadata })),
        metadata if metadata.is_dir() => Err(ErrorKind::IsADirectory.into()),
        _ => Err(special_file()),
    }
}

struct DiskFile {
    file: std::fs::File,
    metadata: std::fs::Metadata,
}

impl OpenFile for DiskFile {
    fn size(&self) -> u64 {
        self.metadata.len()
    }

    /// Into memory that is not zeroed first, which would add a tenth to the time of a large file.
    #[cfg(unix)]
    fn read_at(&self, offset: u64, length: usize) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::with_capacity(length);
        rustix::io::pread(&self.file, rustix::buffer::spare_capacity(&mut bytes), offset)?;
        bytes.truncate(length);
        Ok(bytes)
    }

    #[cfg(windows)]
    fn read_at(&self, offset: u64, length: usize) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; length];
        let read = std::os::windows::fs::FileExt::seek_read(&self.file, &mut bytes, offset)?;
        bytes.truncate(read);
        Ok(bytes)
    }

    /// A program can put back a file's size and mtime, but not its ctime. Timestamps are coarse,
    /// though, so a file changed moments ago could change again unseen, and gets no id.
    #[cfg(unix)]
    fn content_id(&self) -> Option<String> {
        use std::os::unix::fs::MetadataExt;
        use std::time::Duration;

        const SETTLED: Duration = Duration::from_secs(2);
        let file = &self.metadata;
        let changed = UNIX_EPOCH + Duration::new(file.ctime().try_into().ok()?, file.ctime_nsec().try_into().ok()?);
        let times = [file.ctime(), file.ctime_nsec(), file.mtime(), file.mtime_nsec()];
        (changed.elapsed().ok()? > SETTLED)
            .then(|| format!("disk:{}:{}:{}:{times:?}", file.dev(), file.ino(), file.len()))
    }
}
