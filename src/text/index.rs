//! The line index, which lets a pass skip to the block that holds a line.
//!
//! The first pass over a file notes the line that each block starts in. The indexes of the latest
//! large files are cached by content id, so that a later page reads only the blocks that it shows.
//!
//! Invariant: an index is used only for the same bytes, decoded in the same encoding.

use std::cell::RefCell;
use std::rc::Rc;

use super::blocks::BLOCK;
use super::encoding::{Encoding, Layout};

/// Each takes 8 bytes for every block: 256 KiB for the largest file.
const KEPT_INDEXES: usize = 8;

/// What is true of a whole file.
#[derive(Clone, Copy)]
pub struct Facts {
    pub total_lines: u64,
    pub size_bytes: u64,
    pub encoding: Encoding,
    pub bom: bool,
}

pub struct LineIndex {
    pub layout: Layout,
    pub facts: Facts,
    /// The line that each block starts in.
    pub block_lines: Vec<u64>,
}

impl LineIndex {
    /// The last block that decoding can start at and still see all of `line`.
    pub fn block_before(&self, line: u64) -> usize {
        // A block may start inside a character, which garbles only a line that is skipped, provided that
        // the decoder recovers by the line's end. It does in UTF-16, UTF-32 and ASCII-compatible encodings.
        let recovers = match self.layout.encoding {
            Encoding::Other(encoding) => encoding.is_ascii_compatible() || self.layout.encoding.unit_bytes() == 2,
            _ => true,
        };
        if !recovers || self.layout.cr_ends_lines {
            return 0;
        }
        self.block_lines.partition_point(|&first| first < line).saturating_sub(1)
    }
}

/// A content id, and the encoding that the caller named.
pub type Key = (String, Option<Encoding>);

thread_local! {
    /// The most recently used is last.
    static CACHE: RefCell<Vec<(Key, Rc<LineIndex>)>> = const { RefCell::new(Vec::new()) };
}

/// A small file is counted faster than it is looked up.
pub fn worth_keeping(size: u64) -> bool {
    size > 2 * BLOCK as u64
}

pub fn cached(key: &Key) -> Option<Rc<LineIndex>> {
    CACHE.with_borrow_mut(|cache| {
        let position = cache.iter().position(|(kept, _)| kept == key)?;
        cache[position..].rotate_left(1);
        cache.last().map(|(_, index)| index.clone())
    })
}

pub fn keep(key: Key, index: Rc<LineIndex>) {
    CACHE.with_borrow_mut(|cache| {
        if cache.len() == KEPT_INDEXES {
            cache.remove(0);
        }
        cache.push((key, index));
    });
}
