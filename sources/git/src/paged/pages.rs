//! Buffered reading at any offset. In the sandbox each read is a call to the host, and neighbouring
//! bytes are nearly always wanted next.

use std::io;
use std::sync::Arc;

use super::error::{CUT_SHORT, ObjectError};
use repo_reader_fs::OpenFile;

/// A file that does not change, under a number that no other file in the same [`PageCache`] has.
pub struct NumberedFile {
    pub number: u64,
    pub file: Arc<dyn OpenFile>,
}

/// Pages of several files. It is direct-mapped: a page has one slot, and displaces what is there.
pub struct PageCache {
    page_bytes: u64,
    slots: Vec<Slot>,
}

#[derive(Clone, Default)]
struct Slot {
    /// The numbers of the file and of the page.
    key: Option<(u64, u64)>,
    bytes: Vec<u8>,
}

impl PageCache {
    pub fn new(page_bytes: usize, total_bytes: usize) -> Self {
        Self { page_bytes: page_bytes as u64, slots: vec![Slot::default(); total_bytes / page_bytes] }
    }

    /// The bytes from `offset` to the end of its page. There are none past the end of the file.
    pub fn bytes_at(&mut self, file: &NumberedFile, offset: u64) -> io::Result<&[u8]> {
        /// Keeps the first pages of different files apart.
        const SLOTS_BETWEEN_FILES: u64 = 37;
        let (page, within) = (offset / self.page_bytes, offset % self.page_bytes);
        let position = (page + file.number * SLOTS_BETWEEN_FILES) % self.slots.len() as u64;
        let (slot, key) = (&mut self.slots[position as usize], Some((file.number, page)));
        if slot.key != key {
            *slot = Slot { key, bytes: file.file.read_within(offset - within, self.page_bytes as usize)? };
        }
        Ok(slot.bytes.get(within as usize..).unwrap_or_default())
    }

    /// Fills `buffer` with the bytes from `offset`.
    pub fn read_exact(&mut self, file: &NumberedFile, offset: u64, buffer: &mut [u8]) -> Result<(), ObjectError> {
        let mut filled = 0;
        while filled < buffer.len() {
            match io::Read::read(&mut self.bytes_at(file, offset + filled as u64)?, &mut buffer[filled..])? {
                0 => return Err(CUT_SHORT),
                count => filled += count,
            }
        }
        Ok(())
    }
}
