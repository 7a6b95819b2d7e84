//! Everything below one directory, and nothing else. Each name is opened from its parent's handle
//! with symlinks refused, so no rename or new link, at any moment, leads outside.

use std::borrow::Cow;
use std::ffi::OsStr;
use std::io::{self, ErrorKind};
use std::path::Path;
use std::sync::{Arc, Mutex};

use cap_fs_ext::{DirExt, FollowSymlinks, OpenOptionsFollowExt, OpenOptionsSyncExt};
use cap_std::fs::{Dir, OpenOptions};
use repo_reader_source::{Fault, File, split};

use super::{lock, spelling};

pub struct Confined {
    top: Arc<Dir>,
    /// The directory reached last, where the next path is likely to start.
    latest: Mutex<(String, Arc<Dir>)>,
}

/// Where a path's directories ran out.
pub struct Stop<'a> {
    pub parent: Arc<Dir>,
    /// The path of the name in `parent` that did not open as a directory.
    pub path: &'a str,
    pub error: io::Error,
}

impl Confined {
    /// The one use of ambient authority: `directory` comes from the operator.
    pub fn open(directory: &Path) -> io::Result<Self> {
        let top = Arc::new(Dir::open_ambient_dir(directory, cap_std::ambient_authority())?);
        Ok(Self { latest: Mutex::new((String::new(), top.clone())), top })
    }

    pub fn directory<'a>(&self, path: &'a str) -> Result<Arc<Dir>, Stop<'a>> {
        let mut latest = lock(&self.latest);
        let below_latest = path.strip_prefix(&latest.0).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'));
        let (mut end, mut parent) =
            if below_latest { (latest.0.len(), latest.1.clone()) } else { (0, self.top.clone()) };
        if end == path.len() {
            return Ok(parent);
        }
        while end < path.len() {
            let start = end + usize::from(end > 0);
            end = path[start..].find('/').map_or(path.len(), |slash| start + slash);
            match one_name(&path[start..end]).and_then(|name| parent.open_dir_nofollow(name)) {
                Ok(child) => parent = Arc::new(child),
                Err(error) => return Err(Stop { parent, path: &path[..end], error }),
            }
        }
        *latest = (path.to_owned(), parent.clone());
        Ok(parent)
    }

    pub fn open_file(&self, path: &str) -> Result<DiskFile, Fault> {
        let (directory, name) = split(path);
        let open = || {
            let mut options = OpenOptions::new();
            // Without blocking, in case the name has just become a FIFO.
            options.read(true).follow(FollowSymlinks::No).nonblock(true);
            let file =
                self.directory(directory).map_err(|stop| stop.error)?.open_with(one_name(name)?, &options)?.into_std();
            Ok((file.metadata()?, file))
        };
        match open() {
            Ok((metadata, file)) if metadata.is_file() => Ok(DiskFile { file, metadata }),
            Ok(_) => Err(special_file()),
            Err(error) => Err(io_fault(&error)),
        }
    }
}

/// On Windows a backslash would part a name into several, and a colon name a drive or a stream.
pub fn one_name(name: &str) -> io::Result<Cow<'_, OsStr>> {
    if cfg!(windows) && name.contains(['\\', ':']) {
        Err(ErrorKind::NotFound.into())
    } else {
        Ok(spelling::to_stored(name))
    }
}

pub fn special_file() -> Fault {
    Fault::unreadable("This is a FIFO, socket or device, not a regular file. Continue without it.")
}

pub fn io_fault(error: &io::Error) -> Fault {
    Fault::unreadable(match error.kind() {
        ErrorKind::PermissionDenied => "There is no permission to read this. Continue without it.".to_owned(),
        _ => format!("The file system said: {error}. If the file was changing, ask again."),
    })
}

/// An open file, as long as it was when opened: what is appended later is for the next call.
pub struct DiskFile {
    file: std::fs::File,
    metadata: std::fs::Metadata,
}

impl File for DiskFile {
    fn size(&self) -> Option<u64> {
        Some(self.metadata.len())
    }

    /// A program can put back a file's size and mtime, but not its ctime. Timestamps are coarse,
    /// though, so a file changed moments ago could change again unseen, and gets no id.
    #[cfg(unix)]
    fn content_id(&self) -> Option<String> {
        use std::os::unix::fs::MetadataExt;
        use std::time::{Duration, UNIX_EPOCH};

        const SETTLED: Duration = Duration::from_secs(2);
        let file = &self.metadata;
        let changed = UNIX_EPOCH + Duration::new(file.ctime().try_into().ok()?, file.ctime_nsec().try_into().ok()?);
        let times = [file.ctime(), file.ctime_nsec(), file.mtime(), file.mtime_nsec()];
        (changed.elapsed().ok()? > SETTLED)
            .then(|| format!("disk:{}:{}:{}:{times:?}", file.dev(), file.ino(), file.len()))
    }

    fn read(&mut self, offset: u64, max_bytes: u32) -> Result<Vec<u8>, Fault> {
        self.read_at(offset, max_bytes)
    }
}

impl DiskFile {
    pub fn read_at(&self, offset: u64, max_bytes: u32) -> Result<Vec<u8>, Fault> {
        let length = self.metadata.len().saturating_sub(offset).min(max_bytes.into()) as usize;
        if length == 0 { Ok(Vec::new()) } else { read_at(&self.file, offset, length).map_err(|error| io_fault(&error)) }
    }
}

/// Into memory that is not zeroed first, which would add a tenth to the time of a large file.
#[cfg(unix)]
fn read_at(file: &std::fs::File, offset: u64, length: usize) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(length);
    rustix::io::pread(file, rustix::buffer::spare_capacity(&mut bytes), offset)?;
    bytes.truncate(length);
    Ok(bytes)
}

#[cfg(windows)]
fn read_at(file: &std::fs::File, offset: u64, length: usize) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; length];
    let read = std::os::windows::fs::FileExt::seek_read(file, &mut bytes, offset)?;
    bytes.truncate(read);
    Ok(bytes)
}
