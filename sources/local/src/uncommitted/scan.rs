//! Brings the entries of the index up to date with the working tree, as `git add --all` would.
//!
//! A file is read only if its size or times differ from those that the index noted. Git's built-in
//! conversions are applied to it, but no filter that the repository configures is run.

use std::collections::HashSet;
use std::io::{self, BufRead, ErrorKind};
use std::sync::Arc;

use gix_hash::ObjectId;
use gix_object::Kind;
use gix_object::bstr::ByteSlice;
use repo_reader_source::attributes::{self, Attributes};
use repo_reader_source::history::MAX_COMPARED_BYTES;
use repo_reader_source::{Clock, EntryKind, Fault, Snapshot, join, split};

use super::content::Content;
use super::conversion::{self, Conversion};
use super::overlay::Overlay;
use super::staged::Staged;
use super::submodule;
use crate::fs::{Confined, OpenFile, Status, Time, io_fault, is_absent, spelling};
use crate::git::index::Folding;
use crate::git::index_file::Entry;
use crate::git::{GitDirectory, ObjectStore};
use crate::open_root::OpenRoot;
use crate::worktree::Worktree;

const FILE: u32 = 0o100_644;
const EXECUTABLE: u32 = 0o100_755;
const SYMLINK: u32 = 0o120_000;
const SUBMODULE: u32 = 0o160_000;
/// Stands for the untracked files of a directory that cannot be listed, and shows with the cause.
const UNLISTED: &str = "*";
const LFS_POINTER_BYTES: u64 = 1024;

pub struct Scan<'a> {
    open: &'a Arc<OpenRoot>,
    git: Arc<GitDirectory>,
    overlay: &'a Overlay,
    files: Confined,
    attributes: Attributes<6>,
    /// By `core.fileMode`.
    trusts_modes: bool,
    /// By `core.trustCtime` and `core.checkStat`.
    trusts_ctime: bool,
    /// The files that would have to go through a filter to be compared.
    pub filtered: Vec<String>,
    pub dirty_submodules: Vec<String>,
    /// The files that were left unread for lack of time. None if all must be read.
    pub unread: Option<Vec<String>>,
    /// Whether every file was asked for by name.
    pub are_all_named: bool,
    has_read: bool,
}

impl<'a> Scan<'a> {
    pub fn new(open: &'a Arc<OpenRoot>, git: Arc<GitDirectory>, overlay: &'a Overlay) -> Result<Self, Fault> {
        let top = open.root.open_directory(&open.top).map_err(io_fault)?;
        let (files, attributes) = (Confined::new(top), conversion::attributes(&git));
        let config = git.config();
        let trusts_modes = !config.is_false("core.filemode");
        let trusts_ctime = !config.is_false("core.trustctime") && config.get("core.checkstat") != Some("minimal");
        Ok(Self {
            open,
            git,
            overlay,
            files,
            attributes,
            trusts_modes,
            trusts_ctime,
            filtered: Vec::new(),
            dirty_submodules: Vec::new(),
            unread: None,
            are_all_named: false,
            has_read: false,
        })
    }

    /// Updates the entries at or below `within`, and adds those of `new_paths` that are files.
    pub fn update_all(&mut self, staged: &mut Staged, within: &str, new_paths: Vec<String>) -> Result<(), Fault> {
        for path in new_paths {
            staged.push(&path, Entry::untracked(self.git.hash_kind()))?;
        }
        let mut outcome = Ok(());
        staged.entries.retain_mut(|(path, entry)| {
            // As `git blame` does, a question about one file reads it even if it is assumed to be unchanged.
            let is_assumed = entry.is_assumed_unchanged && !self.are_all_named && **path != *within;
            if outcome.is_err() || !is_within(path, within) || entry.is_left_out || is_assumed {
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

    /// The files that are neither tracked nor ignored.
    ///
    /// The walk starts at the project's top, since one that starts in an ignored directory shows its files.
    pub fn untracked(&self, staged: &Staged, within: &str) -> Result<Vec<String>, Fault> {
        let folding = Folding::of(&self.git);
        let tracked: HashSet<_> = staged.entries.iter().map(|(path, _)| folding.key(path)).collect();
        let is_tracked = |path: &str| tracked.contains(&*folding.key(path));
        let is_in_sparse_directory = |path: &str| path.match_indices('/').any(|(at, _)| is_tracked(&path[..=at]));
        let (mut walk, mut paths) =
            (Worktree::open(self.open.clone())?.walk(&self.open.prefix, None, within)?, Vec::new());
        loop {
            let batch = walk.next_entries()?;
            let is_last = batch.last().is_none_or(|entry| !entry.path.starts_with(within));
            let files = batch.into_iter().filter_map(|entry| match entry.unlisted {
                Some(_) => Some(join(&entry.path, UNLISTED)),
                None => (entry.kind != EntryKind::Directory).then_some(entry.path),
            });
            paths.extend(
                files.filter(|path| is_within(path, within) && !is_tracked(path) && !is_in_sparse_directory(path)),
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
                entry.mode = if entry.mode == 0 { FILE } else { entry.mode };
                Ok(true)
            }
            outcome => outcome,
        }
    }

    fn status(&self, path: &str) -> io::Result<Status> {
        let (directory, name) = split(path);
        match self.files.descend(directory) {
            Ok(directory) if name == UNLISTED => directory.entries().map(drop).and_then(|()| directory.status(name)),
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
        let (config, was) = (self.git.config(), entry.mode);
        entry.mode = match status.kind {
            Some(EntryKind::Symlink) => SYMLINK,
            Some(EntryKind::File) if was == SYMLINK && config.is_false("core.symlinks") => SYMLINK,
            Some(EntryKind::File) => match status.is_executable.filter(|_| self.trusts_modes) {
                Some(true) => EXECUTABLE,
                None if was == EXECUTABLE => EXECUTABLE,
                _ => FILE,
            },
            Some(EntryKind::Directory) if was == SUBMODULE || entry.id.is_null() => {
                entry.mode = SUBMODULE;
                // A submodule that is not checked out stays as it is staged.
                if let Some((head, is_dirty)) = submodule::state(self.open, &self.git, &self.files, path)? {
                    entry.id = head;
                    self.dirty_submodules.extend(is_dirty.then(|| path.to_owned()));
                }
                return Ok(!entry.id.is_null());
            }
            _ => return Ok(false),
        };
        if entry.mode == was && self.is_as_noted(entry, status, written) {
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
            _ => {
                // The core still has its page to fill, so reading may take only the first third of the time.
                let is_late = self.has_read && self.open.clock.remaining() < self.open.clock.limit() / 3 * 2;
                if let Some(unread) = self.unread.as_mut().filter(|_| is_late) {
                    unread.push(path.to_owned());
                    entry.id = self.stand_in(path, Content::File(path.to_owned()))?;
                    return Ok(true);
                }
                self.has_read = true;
                self.identify_file(path, entry)?
            }
        };
        if std::mem::replace(&mut entry.id, id) != id {
            self.overlay.add_content(id, content);
        }
        Ok(true)
    }

    /// Whether the index's word can be taken for the file. Times are coarse, so a file that was written as
    /// late as the index may have changed again unseen.
    fn is_as_noted(&self, entry: &Entry, status: &Status, index_written: Option<Time>) -> bool {
        entry.stage == 0
            && !entry.is_intended
            && entry.size == status.size as u32
            && status.modified == Some(entry.modified)
            && (!self.trusts_ctime || status.changed.is_none_or(|changed| changed == entry.changed))
            && index_written > Some(entry.modified)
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
        let read = |path: &str| {
            self.files.file(path).and_then(|file| file.read_start(attributes::MAX_FILE_BYTES)).unwrap_or_default()
        };
        let (size, was_larger) = (file.size(), staged_size.is_some_and(|size| size < entry.size.into()));
        let mut conversion = Conversion::new(&self.git, self.attributes.states(path, &read), was_larger);
        let converts = !conversion.is_filtered && conversion != Conversion::default();
        // The lines of a large file are not compared, so it is read only if it may be unchanged.
        let may_be_unchanged = converts && staged_size.is_some() && size <= self.overlay.held_limit();
        let id = if size <= MAX_COMPARED_BYTES || may_be_unchanged {
            let bytes = file.read_start(size).map_err(io_fault)?;
            let id = self.overlay.hash(Kind::Blob, &bytes)?;
            if converts && id != entry.id {
                let staged = || stored.blob(entry.id, staged_size?).ok();
                if bytes.contains(&b'\r') && staged().is_some_and(|blob| blob.contains_str("\r\n")) {
                    conversion = conversion.staged_with_crlf();
                }
                let id = self.overlay.hash(Kind::Blob, &conversion.apply(bytes))?;
                return Ok((id, Content::ConvertedFile(path.to_owned(), conversion, size)));
            }
            id
        } else if staged_size == Some(size) {
            self.hash_stream(self.git.hash_kind(), &gix_object::encode::loose_header(Kind::Blob, size), file)?
        } else {
            self.stand_in(path, as_stored.clone())?
        };
        self.filtered.extend((conversion.is_filtered && id != entry.id).then(|| path.to_owned()));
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
