//! Finds the first line that holds a text.

use memchr::memmem::Finder;

use crate::text::{Chunk, Sink, after_lines, count_newlines};

pub struct LineFinder<'a> {
    finder: Finder<'a>,
    first_line: u64,
    /// The end of the line that the chunk before stopped in, where a match may have begun.
    carried_over: Vec<u8>,
    pub found_line: Option<u64>,
}

impl<'a> LineFinder<'a> {
    /// `text` is not empty and has no line break.
    pub fn new(text: &'a str, first_line: u64) -> Self {
        Self { finder: Finder::new(text), first_line, carried_over: Vec::new(), found_line: None }
    }
}

impl Sink for LineFinder<'_> {
    fn wanted_line(&self) -> Option<u64> {
        self.found_line.is_none().then_some(self.first_line)
    }

    fn take(&mut self, chunk: &Chunk<'_>) {
        let Some(start) = after_lines(chunk.text, self.first_line.saturating_sub(chunk.first_line)) else { return };
        let (text, line) = (&chunk.text[start..], self.first_line.max(chunk.first_line));
        let overlap = self.finder.needle().len() - 1;
        let carried_bytes = self.carried_over.len();
        self.carried_over.extend_from_slice(&text[..text.len().min(overlap)]);
        self.found_line = match self.finder.find(&self.carried_over) {
            Some(position) if position < carried_bytes => Some(line),
            _ => self.finder.find(text).map(|position| line + count_newlines(&text[..position])),
        };
        if text.len() > overlap {
            text[text.len() - overlap..].clone_into(&mut self.carried_over);
        }
    }

    fn restart(&mut self) {
        (self.carried_over, self.found_line) = (Vec::new(), None);
    }
}
