//! A file as blocks of one size, so that no answer depends on how a source splits its reads.

use repo_reader_source::File;

use crate::error::{Code, Error, Result};

/// The first block also decides whether a lone CR ends a line.
pub const BLOCK: usize = 64 * 1024;

/// The first blocks are kept, so that a further pass over a small file reads nothing.
const KEPT_BLOCKS: usize = 4;

pub struct Blocks {
    pub file: Box<dyn File>,
    pub declared_size: Option<u64>,
    size_limit: u64,
    kept: Vec<Vec<u8>>,
    latest: Vec<u8>,
}

impl Blocks {
    pub fn new(file: Box<dyn File>, size_limit: u64) -> Result<Self> {
        let blocks = Self { declared_size: file.size(), file, size_limit, kept: Vec::new(), latest: Vec::new() };
        blocks.check_limit(blocks.declared_size.unwrap_or(0))?;
        Ok(blocks)
    }

    /// A block shorter than [`BLOCK`] is the last.
    pub fn get(&mut self, index: usize) -> Result<&[u8]> {
        if index < self.kept.len() {
            return Ok(&self.kept[index]);
        }
        // Freed first, so that the allocator hands out the same warm memory again.
        self.latest = Vec::new();
        let block = self.read(index as u64 * BLOCK as u64)?;
        if index == self.kept.len() && index < KEPT_BLOCKS {
            self.kept.push(block);
            return Ok(&self.kept[index]);
        }
        self.latest = block;
        Ok(&self.latest)
    }

    fn read(&mut self, offset: u64) -> Result<Vec<u8>> {
        let mut block = Vec::new();
        while block.len() < BLOCK {
            let wanted = BLOCK - block.len();
            let piece = self.file.read(offset + block.len() as u64, wanted as u32)?;
            match piece.len() {
                0 => break,
                length if length > wanted => return Err(changed()),
                _ if block.is_empty() => block = piece,
                _ => block.extend_from_slice(&piece),
            }
        }
        let end = offset + block.len() as u64;
        if self.declared_size.is_some_and(|size| end > size || (end < size && block.len() < BLOCK)) {
            return Err(changed());
        }
        self.check_limit(end)?;
        Ok(block)
    }

    fn check_limit(&self, size: u64) -> Result<()> {
        if size <= self.size_limit {
            return Ok(());
        }
        let (limit, size) =
            (self.size_limit, self.declared_size.map_or(String::new(), |size| format!("{size} bytes, ")));
        Code::TooLarge.fail(format!("The file is {size}over the limit of {limit} bytes. Continue without it."))
    }
}

pub fn changed() -> Error {
    Code::Unreadable
        .error("The file's bytes do not match its size, so it changed or was cut short while read. Ask again.")
}
