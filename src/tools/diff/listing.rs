//! The changed files as pages take them, a chunk at a time.
//!
//! The first page finds all of them, and leaves them in the host's cache. A later page then loads only the
//! chunks that it shows. The rules and a working tree may have changed meanwhile, so it checks those anew.

use repo_reader_source::history::{Change, Mode, Need};

use super::file::ChangedFile;
use super::position::{Pinned, changed_meanwhile};
use crate::cache;
use crate::error::Result;
use crate::git::{Context, checksum};
use crate::tools::revisions::{State, Visible};

const CHUNK_FILES: usize = 256;
const INDEX: &str = "diff";
const CHUNK: &str = "diff chunk";

pub struct Listing<'a> {
    context: &'a Context<'a>,
    visible: &'a Visible,
    /// What the chunks are kept under. Its checksum is that of all the files.
    pub pinned: Pinned,
    pub total: usize,
    /// The last path of each chunk.
    last_paths: Vec<String>,
    /// All the files, if this call has found them.
    found: Option<Vec<ChangedFile>>,
}

impl<'a> Listing<'a> {
    pub fn new(context: &'a Context<'a>, visible: &'a Visible, mut pinned: Pinned, files: Vec<ChangedFile>) -> Self {
        pinned.listing = checksum(&postcard::to_allocvec(&(visible.prefix(), &files)).unwrap_or_default());
        let last_paths = Vec::from_iter(files.chunks(CHUNK_FILES).map(|chunk| chunk[chunk.len() - 1].path.clone()));
        Self { context, visible, pinned, total: files.len(), last_paths, found: Some(files) }
    }

    /// The listing that an earlier page kept, if the host still has the part of it from `path` on.
    pub fn kept(context: &'a Context<'a>, visible: &'a Visible, pinned: Pinned, path: &str) -> Option<Self> {
        let (total, last_paths) = cache::get(INDEX, &(visible.prefix(), pinned))?;
        let listing = Self { context, visible, pinned, total, last_paths, found: None };
        listing.load(listing.chunk_of(path)).is_some().then_some(listing)
    }

    /// Leaves what this call has found to the later pages.
    pub fn keep(&self) {
        let (Some(files), key) = (&self.found, (self.visible.prefix(), self.pinned)) else { return };
        files.chunks(CHUNK_FILES).enumerate().for_each(|(number, chunk)| cache::put(CHUNK, &(key, number), &chunk));
        cache::put(INDEX, &key, &(self.total, &self.last_paths));
    }

    /// The path that follows all files of the chunk which `path` is in. None if that is the last.
    pub fn after_chunk(&self, path: &str) -> Option<String> {
        let number = self.chunk_of(path);
        (number + 1 < self.last_paths.len()).then(|| format!("{}\0", self.last_paths[number]))
    }

    /// The files from `path` to the end of its chunk. None if the host has lost them.
    pub fn files_from(&self, path: &str) -> Result<Option<Vec<ChangedFile>>> {
        let Some(mut files) = self.load(self.chunk_of(path)) else { return Ok(None) };
        files.retain(|file| *file.path >= *path);
        if self.found.is_some() && !self.pinned.has_unread {
            return Ok(Some(files));
        }
        for side in (0..2).filter(|&side| self.pinned.sides[side] == Some(State::Worktree)) {
            self.read_worktree(&mut files, side)?;
        }
        files.retain(|file| file.old != file.new || file.old_path.is_some() || file.is_dirty.contains(&true));
        let files = self.without_hidden(files)?;
        let entries = files.iter().flat_map(|file| [file.old, file.new]).flatten();
        let blobs = entries.filter(|entry| entry.mode != Mode::Submodule).map(|entry| entry.id);
        self.context.history.expect(Need::Blobs, &Vec::from_iter(blobs));
        Ok(Some(files))
    }

    fn chunk_of(&self, path: &str) -> usize {
        self.last_paths.partition_point(|last| **last < *path)
    }

    fn load(&self, number: usize) -> Option<Vec<ChangedFile>> {
        match &self.found {
            _ if number == self.last_paths.len() => Some(Vec::new()),
            Some(files) => files.chunks(CHUNK_FILES).nth(number).map(<[_]>::to_vec),
            None => cache::get(CHUNK, &((self.visible.prefix(), self.pinned), number)),
        }
    }

    /// Brings one side of these files up to date. The ids of a working tree last for only one call.
    fn read_worktree(&self, files: &mut [ChangedFile], side: usize) -> Result<()> {
        let mut files = Vec::from_iter(files.iter_mut().filter(|file| file.side(side).1.is_some()));
        let paths = Vec::from_iter(files.iter().map(|file| file.side(side).0.to_owned()));
        let mut state = self.context.history.worktree_files(&paths)?;
        state.filtered.sort_unstable();
        state.dirty_submodules.sort_unstable();
        for (file, path) in files.iter_mut().zip(&paths) {
            let entry = self.context.history.entry(state.tree, path)?;
            if entry.is_none() && file.old_path.is_some() {
                return changed_meanwhile();
            }
            if std::mem::replace(if side == 0 { &mut file.old } else { &mut file.new }, entry) != entry {
                file.symbols = None;
            }
            file.mark_uncommitted(side, &state);
        }
        Ok(())
    }

    fn without_hidden(&self, files: Vec<ChangedFile>) -> Result<Vec<ChangedFile>> {
        let halves = |file: &ChangedFile| match &file.old_path {
            None => vec![Change { path: file.path.clone(), old: file.old, new: file.new }],
            Some(old_path) => vec![
                Change { path: old_path.clone(), old: file.old, new: None },
                Change { path: file.path.clone(), old: None, new: file.new },
            ],
        };
        self.visible.prefetch(&Vec::from_iter(files.iter().flat_map(halves)));
        let mut shown = Vec::new();
        'files: for mut file in files {
            for change in halves(&file) {
                if (self.context.hides)(&change)? {
                    continue 'files;
                }
            }
            // A moved definition tells of the file that it came from.
            for (origin, _) in file.symbols.clone().iter().flatten().filter_map(|change| change.origin.as_ref()) {
                if self.visible.hides_file(origin)? {
                    file.symbols = None;
                }
            }
            shown.push(file);
        }
        Ok(shown)
    }
}
