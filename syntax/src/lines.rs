//! A text's lines, by number.
//!
//! A grammar may be shown a copy with fewer line breaks than the text, so the rows in its tree are never used.

use crate::limits::{self, Exceeded};

pub struct Lines<'a> {
    text: &'a str,
    /// The byte at which each line starts.
    starts: Vec<u32>,
}

impl<'a> Lines<'a> {
    pub fn new(text: &'a str) -> Result<Self, Exceeded> {
        let mut starts = vec![0];
        for (position, _) in text.match_indices('\n').filter(|(position, _)| position + 1 < text.len()) {
            limits::push(&mut starts, position as u32 + 1)?;
        }
        Ok(Self { text, starts })
    }

    pub fn count(&self) -> u32 {
        self.starts.len() as u32
    }

    /// The line that holds the byte at `position`, counted from 1. Past the text's end, it is the last line.
    pub fn number_at(&self, position: usize) -> u32 {
        self.starts.partition_point(|&start| start as usize <= position) as u32
    }

    pub fn start(&self, line: u32) -> usize {
        self.starts.get(line as usize - 1).map_or(self.text.len(), |&start| start as usize)
    }

    /// With its line break.
    pub fn text(&self, line: u32) -> &'a str {
        &self.text[self.start(line)..self.start(line + 1)]
    }

    /// How many bytes of white space the line starts with.
    pub fn indentation(&self, line: u32) -> usize {
        self.text(line).bytes().take_while(|byte| matches!(byte, b' ' | b'\t')).count()
    }
}
