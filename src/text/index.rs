//! What one pass learned about a large file, kept by content id so that later pages skip the pass.

use std::cell::RefCell;
use std::rc::Rc;

use super::blocks::BLOCK;
use super::sniff::Layout;
use super::{Encoding, Facts};

/// Each takes 8 bytes for every block: 256 KiB for the largest file.
const KEPT_SURVEYS: usize = 8;

pub struct Survey {
    pub layout: Layout,
    pub facts: Facts,
    /// The line that each block starts in.
    pub block_lines: Vec<u64>,
}

impl Survey {
    /// The last block that decoding can start at and still see all of `line`.
    pub fn block_before(&self, line: u64) -> usize {
        // Decoding may start amid a character, which is harmless in a line that is passed over.
        // Only UTF-16 and UTF-32, by their even units, and ASCII's relatives recover by its end.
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
    static SURVEYS: RefCell<Vec<(Key, Rc<Survey>)>> = const { RefCell::new(Vec::new()) };
}

/// A small file is counted faster than it is looked up.
pub fn worth_keeping(size: u64) -> bool {
    size > 2 * BLOCK as u64
}

pub fn recall(key: &Key) -> Option<Rc<Survey>> {
    SURVEYS.with_borrow_mut(|surveys| {
        let position = surveys.iter().position(|(kept, _)| kept == key)?;
        surveys[position..].rotate_left(1);
        surveys.last().map(|(_, survey)| survey.clone())
    })
}

pub fn keep(key: Key, survey: Rc<Survey>) {
    SURVEYS.with_borrow_mut(|surveys| {
        if surveys.len() == KEPT_SURVEYS {
            surveys.remove(0);
        }
        surveys.push((key, survey));
    });
}
