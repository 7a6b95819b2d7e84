//! Brings the entries of the index up to date with the working tree, as `git add --all` would.
//!
//! A file is read only if its size or times differ from those that the index noted. No filter that the
//! repository configures is run: the conversions known here are CRLF's and Git LFS's.

use std::collections::HashSet;
use std::io::{self, BufRead, ErrorKind};
use std::sync::Arc;

use gix_hash::ObjectId;
use gix_object::Kind;
use repo_reader_source::attributes::{self, Attributes, State};
use repo_reader_source::history::MAX_COMPARED_BYTES;
use repo_reader_source::{Clock, EntryKind, Fault, Snapshot, split};

use super::content::{Content, without_crs};
use super::overlay::Overlay;
use super::staged::Staged;
use crate::fs::{Confined, OpenFile, Status, Time, io_fault, is_absent, spelling};
use crate::git::GitDirectory;
use crate::git::index_file::Entry;
use crate::open_root::OpenRoot;
use crate::worktree::Worktree;

const FILE: u32 = 0o100_644;
const EXECUTABLE: u32 = 0o100_755;
const SYMLINK: u32 = 0o120_000;
const SUBMODULE: u32 = 0o160_000;
const LFS_POINTER_BYTES: u64 = 1024;

pub struct Scan<'a> {
    open: &'a Arc<OpenRoot>,
    git: Arc<GitDirectory>,
    overlay: &'a Overlay,
    files: Confined,
    attributes: Attributes,
}

impl<'a> Scan<'a> {
    pub fn new(open: &'a Arc<OpenRoot>, git: Arc<GitDirectory>, overlay: &'a Overlay) -> Result<Self, Fault> {
        let top = open.root.platform.files().open_ambient_directory(&open.top).map_err(io_fault)?;
        Ok(Self { open, git, overlay, files: Confined::new(top), attributes: Attributes::new(&["text", "eol"]) })
    }

    /// Updates the entries at or below `within`, and adds those of untracked files that are not ignored.
    pub fn add_all(&mut self, staged: &mut Staged, within: &str) -> Result<(), Fault> {
        for path in self.untracked(staged, within)? {
            staged.push(&path, Entry::untracked(self.git.hash_kind()))?;
        }
        let mut outcome = Ok(());
        staged.entries.retain_mut(|(path, entry)| {
            if outcome.is_err() || !is_within(path, within) || entry.is_left_out || entry.is_assumed_unchanged {
                return true;
            }
            self.update(path, entry, staged.written).unwrap_or_else(|fault| {
                outcome = Err(fault);
                true
            })
        });
        staged.sort();
        outcome
    }

    /// The walk starts at the project's top, since one that starts in an ignored directory shows its files.
    fn untracked(&self, staged: &Staged, within: &str) -> Result<Vec<String>, Fault> {
        let tracked: HashSet<_> = staged.entries.iter().map(|(path, _)| &**path).collect();
        let is_in_sparse_directory = |path: &str| path.match_indices('/').any(|(at, _)| tracked.contains(&path[..=at]));
        let (mut walk, mut paths) =
            (Worktree::open(self.open.clone())?.walk(&self.open.prefix, None, within)?, Vec::new());
        loop {
            let batch = walk.next_entries()?;
            let is_last = batch.last().is_none_or(|entry| !entry.path.starts_with(within));
            let files = batch.into_iter().filter(|entry| entry.kind != EntryKind::Directory).map(|entry| entry.path);
            paths.extend(
                files.filter(|path| {
                    is_within(path, within) && !tracked.contains(&**path) && !is_in_sparse_directory(path)
                }),
            );
            if is_last {
                return Ok(paths);
            }
        }
    }

    /// False if nothing that git would add has this path.
    fn update(&mut self, path: &str, entry: &mut Entry, written: Option<Time>) -> Result<bool, Fault> {
        self.open.clock.check()?;
        let outcome = match self.status(path) {
            Ok(status) => self.update_present(path, entry, &status, written),
            // WASI cannot spell a name that is not UTF-8, so there such a file counts as unchanged.
            Err(error) if is_absent(&error) => {
                Ok(cfg!(target_family = "wasm") && path.contains('\u{FFFD}') && !entry.id.is_null())
            }
            Err(error) => Err(io_fault(error)),
        };
        match outcome {
            // It shows as a change whose content cannot be read, so that it is not missed in silence.
            Err(fault) if !fault.is_out_of_time() => {
                entry.id = self.stand_in(path, Content::Unreadable(fault))?;
                Ok(true)
            }
            outcome => outcome,
        }
    }

    fn status(&self, path: &str) -> io::Result<Status> {
        let (directory, name) = split(path);
        match self.files.descend(directory) {
            Ok(directory) => directory.status(name),
            // A symlink or a file now stands where a directory was.
            Err(stop)
                if stop.parent.stat(split(stop.path).1).is_ok_and(|(kind, _)| kind != Some(EntryKind::Directory)) =>
            {
                Err(ErrorKind::NotFound.into())
            }
            Err(stop) => Err(stop.error),
        }
    }

    fn update_present(
        &mut self,
        path: &str,
        entry: &mut Entry,
        status: &Status,
        written: Option<Time>,
    ) -> Result<bool, Fault> {
        let is_off = |key| self.git.config().get(key).is_some() && !self.git.config().is_true(key);
        let was = entry.mode;
        entry.mode = match (status.kind, status.is_executable) {
            (Some(EntryKind::Symlink), _) => SYMLINK,
            (Some(EntryKind::File), _) if was == SYMLINK && is_off("core.symlinks") => SYMLINK,
            (Some(EntryKind::File), Some(is_executable))
                if is_executable != (was == EXECUTABLE) && !is_off("core.filemode") =>
            {
                if is_executable {
                    EXECUTABLE
                } else {
                    FILE
                }
            }
            (Some(EntryKind::File), _) => {
                if was == EXECUTABLE {
                    EXECUTABLE
                } else {
                    FILE
                }
            }
            (Some(EntryKind::Directory), _) if was == SUBMODULE || entry.id.is_null() => {
                // A submodule that is not checked out stays as it is staged.
                (entry.mode, entry.id) = (SUBMODULE, self.head_of_submodule(path).unwrap_or(entry.id));
                return Ok(!entry.id.is_null());
            }
            _ => return Ok(false),
        };
        if entry.mode == was && is_as_noted(entry, status, written) {
            return Ok(true);
        }
        let (id, content) = match status.kind {
            Some(EntryKind::Symlink) => {
                let (directory, name) = split(path);
                match self
                    .files
                    .directory(directory)
                    .and_then(|directory| directory.link_target(name))
                    .map_err(io_fault)?
                {
                    Some(text) => {
                        let text = spelling::to_bytes(&text).into_owned();
                        (self.overlay.hash(Kind::Blob, &text)?, Content::Link(text))
                    }
                    None => return Err(Fault::unreadable("The sandbox withholds a symlink that leads outside it.")),
                }
            }
            _ => self.identify_file(path, entry)?,
        };
        if std::mem::replace(&mut entry.id, id) != id {
            self.overlay.add_content(id, content);
        }
        Ok(true)
    }

    fn head_of_submodule(&self, path: &str) -> Option<ObjectId> {
        let platform = &self.open.root.platform;
        let git = Arc::new(GitDirectory::of_worktree(&platform.files(), &self.open.top.join(path)).ok()??);
        // A submodule's HEAD is usually detached, and then its objects need not be opened.
        let detached =
            git.read(&git.path.join("HEAD")).ok().and_then(|head| ObjectId::from_hex(head.trim_ascii()).ok());
        let head =
            detached.or_else(|| platform.open_store(&git, 0, self.open.clock.clone()).ok()?.find_ref("HEAD").ok()?);
        head.filter(|head| head.kind() == self.git.hash_kind())
    }

    /// The id that the file would be staged with.
    fn identify_file(&mut self, path: &str, entry: &Entry) -> Result<(ObjectId, Content), Fault> {
        let (file, as_stored) = (self.files.file(path).map_err(io_fault)?, Content::File(path.to_owned()));
        let stored = self.overlay.stored();
        let staged_size = (!entry.id.is_null()).then(|| stored.header(entry.id).ok()).flatten().map(|(_, size)| size);
        if staged_size.is_some_and(|size| size < LFS_POINTER_BYTES && size != file.size())
            && self.is_lfs_object(&file, entry)?
        {
            return Ok((entry.id, as_stored));
        }
        if file.size() > MAX_COMPARED_BYTES {
            // Its lines will not be compared, so it is read only if it may be unchanged.
            let id = if staged_size == Some(file.size()) {
                let header = gix_object::encode::loose_header(Kind::Blob, file.size());
                self.hash_stream(self.git.hash_kind(), &header, file)?
            } else {
                self.stand_in(path, as_stored.clone())?
            };
            return Ok((id, as_stored));
        }
        let bytes = file.read_start(MAX_COMPARED_BYTES).map_err(io_fault)?;
        let id = self.overlay.hash(Kind::Blob, &bytes)?;
        if id != entry.id && has_crlf(&bytes) && self.converts_crlf(path, &bytes, entry, staged_size) {
            return Ok((self.overlay.hash(Kind::Blob, &without_crs(&bytes))?, Content::ConvertedFile(path.to_owned())));
        }
        Ok((id, as_stored))
    }

    /// Whether what is staged is a Git LFS pointer to exactly this file.
    fn is_lfs_object(&self, file: &Arc<dyn OpenFile>, entry: &Entry) -> Result<bool, Fault> {
        let pointer = self.overlay.stored().object(entry.id, Kind::Blob)?;
        let has_line = |line: String| pointer.split(|&byte| byte == b'\n').any(|own| own == line.as_bytes());
        Ok(has_line(format!("size {}", file.size()))
            && has_line(format!("oid sha256:{}", self.hash_stream(gix_hash::Kind::Sha256, b"", file.clone())?)))
    }

    fn hash_stream(&self, kind: gix_hash::Kind, header: &[u8], file: Arc<dyn OpenFile>) -> Result<ObjectId, Fault> {
        let (mut hasher, mut reader) = (gix_hash::hasher(kind), file.reader(0, 1 << 18));
        hasher.update(header);
        while let bytes @ [_, ..] = reader.fill_buf().map_err(io_fault)? {
            self.open.clock.check()?;
            hasher.update(bytes);
            let length = bytes.len();
            reader.consume(length);
        }
        hasher
            .try_finalize()
            .map_err(|_| Fault::unreadable("Git would refuse this file, as made for a hash collision."))
    }

    /// The rules of gitattributes(5), under `text`.
    fn converts_crlf(&mut self, path: &str, bytes: &[u8], entry: &Entry, staged_size: Option<u64>) -> bool {
        let read = |path: &str| {
            self.files.file(path).and_then(|file| file.read_start(attributes::MAX_FILE_BYTES)).unwrap_or_default()
        };
        let config = self.git.config();
        // `core.autocrlf` is often set for the whole machine, where a sandbox cannot see it. It shows
        // all the same, in that the index noted another size for the file than its blob has.
        let was_converted = entry.size != 0 && staged_size.is_some_and(|size| size < entry.size.into());
        let is_automatic = match self.attributes.state(path, "text", &read) {
            State::Unset => return false,
            State::Set => return true,
            State::Value(_) => true,
            State::Unspecified if matches!(self.attributes.state(path, "eol", &read), State::Value(_)) => return true,
            State::Unspecified => {
                was_converted || config.is_true("core.autocrlf") || config.get("core.autocrlf") == Some("input")
            }
        };
        let is_staged_with_crlf = || {
            staged_size.is_some_and(|size| size <= MAX_COMPARED_BYTES)
                && self.overlay.stored().object(entry.id, Kind::Blob).is_ok_and(|blob| has_crlf(&blob))
        };
        let has_lone_cr = || bytes.split(|&byte| byte == b'\r').skip(1).any(|rest| !rest.starts_with(b"\n"));
        is_automatic && !bytes.contains(&0) && !has_lone_cr() && !is_staged_with_crlf()
    }

    /// An id for content that is not hashed. Being a tag's, it is no real blob's.
    fn stand_in(&self, path: &str, content: Content) -> Result<ObjectId, Fault> {
        let id = self.overlay.hash(Kind::Tag, path.as_bytes())?;
        self.overlay.add_content(id, content);
        Ok(id)
    }
}

fn is_within(path: &str, within: &str) -> bool {
    within.is_empty() || path.strip_prefix(within).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

fn has_crlf(bytes: &[u8]) -> bool {
    bytes.contains(&b'\r') && bytes.windows(2).any(|pair| pair == b"\r\n")
}

/// Whether the index's word can be taken for the file. Times are coarse, so a file that was written as
/// late as the index may have changed again unseen.
fn is_as_noted(entry: &Entry, status: &Status, index_written: Option<Time>) -> bool {
    entry.stage == 0
        && !entry.is_intended
        && entry.size == status.size as u32
        && status.modified == Some(entry.modified)
        && status.changed.is_none_or(|changed| changed == entry.changed)
        && index_written > Some(entry.modified)
}
