//! A copy of a text, without what its grammar would misread.

use std::ops::Range;

use crate::limits::{self, Exceeded};

/// Every byte keeps its position, so a node in the copy is also one in the text.
#[derive(Clone)]
pub struct Simplified {
    pub bytes: Vec<u8>,
    /// Attributes that were blanked, in order. They still belong to the definition below them.
    pub(super) attributes: Vec<Range<usize>>,
}

impl Simplified {
    pub fn new(text: &str) -> Result<Self, Exceeded> {
        limits::check_memory(text.len())?;
        Ok(Self { bytes: text.as_bytes().to_vec(), attributes: Vec::new() })
    }

    pub fn blank(&mut self, range: Range<usize>) {
        self.bytes[range].iter_mut().filter(|byte| **byte != b'\n').for_each(|byte| *byte = b' ');
    }

    /// Whether the token that starts at `position` of the text has been blanked.
    pub fn hides(&self, position: usize) -> bool {
        self.bytes[position] == b' '
    }

    pub fn blank_attribute(&mut self, range: Range<usize>) -> Result<(), Exceeded> {
        self.blank(range.clone());
        limits::push(&mut self.attributes, range)
    }
}
