//! A pack and its index in a directory, each opened when it is first needed.

use std::path::PathBuf;
use std::sync::Arc;

use gix_hash::{ObjectId, Prefix};

use super::decoder::Pack;
use super::error::ObjectError;
use super::pack_index::PackIndex;
use super::pages::{NumberedFile, PageCache};
use repo_reader_fs::{FileSystem, OpenFile, is_absent};

/// What all the packs of a repository are read through.
pub struct PackReading {
    files: Arc<dyn FileSystem>,
    hash_kind: gix_hash::Kind,
    files_opened: u64,
    /// Whether a file that was listed has turned out to be gone, as after `git gc`.
    pub has_lost_a_file: bool,
    /// A lookup wants a few bytes from anywhere in an index, so these pages are small.
    index_pages: PageCache,
    pack_pages: PageCache,
}

impl PackReading {
    pub fn new(files: Arc<dyn FileSystem>, hash_kind: gix_hash::Kind) -> Self {
        let (index_pages, pack_pages) = (PageCache::new(4 << 10, 2 << 20), PageCache::new(16 << 10, 4 << 20));
        Self { files, hash_kind, files_opened: 0, has_lost_a_file: false, index_pages, pack_pages }
    }

    fn open(&mut self, path: PathBuf) -> Result<Option<NumberedFile>, ObjectError> {
        self.files_opened += 1;
        match self.files.open_ambient_file(&path) {
            Err(error) if is_absent(&error) => {
                self.has_lost_a_file = true;
                Ok(None)
            }
            opened => Ok(Some(NumberedFile { number: self.files_opened, file: opened? })),
        }
    }
}

/// A pack that was listed. Once open, its files stay readable even if git deletes them.
pub struct PackFile {
    pub index_path: PathBuf,
    index: Option<PackIndex>,
    data: Option<NumberedFile>,
}

impl PackFile {
    pub fn new(index_path: PathBuf) -> Self {
        Self { index_path, index: None, data: None }
    }

    pub fn close(&mut self) {
        (self.index, self.data) = (None, None);
    }

    /// The pack, and where the object's entry starts in it. None if it lacks the object, or is gone.
    pub fn find<'a>(
        &'a mut self,
        id: ObjectId,
        reading: &'a mut PackReading,
    ) -> Result<Option<(OpenPack<'a>, u64)>, ObjectError> {
        self.open_index(reading)?;
        let Some(index) = &self.index else { return Ok(None) };
        let Some(offset) = index.offset_of(id, &mut reading.index_pages)? else { return Ok(None) };
        if self.data.is_none()
            && let Some(data) = reading.open(self.index_path.with_extension("pack"))?
        {
            let checksum = index.pack_checksum(&mut reading.index_pages)?;
            let length = checksum.as_bytes().len();
            if data.file.read_within(data.file.size().saturating_sub(length as u64), length)? != checksum.as_bytes() {
                return Err(ObjectError::Damaged("its pack is cut short, or is not the one that the index describes"));
            }
            self.data = Some(data);
        }
        Ok(self.data.as_ref().map(|data| (OpenPack { index, data, reading }, offset)))
    }

    /// The first `most` ids that start with `prefix`.
    pub fn ids_with_prefix(
        &mut self,
        prefix: Prefix,
        most: usize,
        reading: &mut PackReading,
    ) -> Result<Vec<ObjectId>, ObjectError> {
        self.open_index(reading)?;
        self.index
            .as_ref()
            .map_or(Ok(Vec::new()), |index| index.ids_with_prefix(prefix, most, &mut reading.index_pages))
    }

    fn open_index(&mut self, reading: &mut PackReading) -> Result<(), ObjectError> {
        if self.index.is_none()
            && let Some(file) = reading.open(self.index_path.clone())?
        {
            self.index = Some(PackIndex::open(file, reading.hash_kind, &mut reading.index_pages)?);
        }
        Ok(())
    }
}

/// A pack with both of its files open.
pub struct OpenPack<'a> {
    index: &'a PackIndex,
    data: &'a NumberedFile,
    reading: &'a mut PackReading,
}

impl OpenPack<'_> {
    /// For reading a large entry without displacing the cached pages.
    pub fn file(&self) -> Arc<dyn OpenFile> {
        self.data.file.clone()
    }
}

impl Pack for OpenPack<'_> {
    fn number(&self) -> u64 {
        self.data.number
    }

    fn bytes_at(&mut self, offset: u64) -> Result<&[u8], ObjectError> {
        Ok(self.reading.pack_pages.bytes_at(self.data, offset)?)
    }

    fn offset_of(&mut self, id: ObjectId) -> Result<Option<u64>, ObjectError> {
        self.index.offset_of(id, &mut self.reading.index_pages)
    }
}
