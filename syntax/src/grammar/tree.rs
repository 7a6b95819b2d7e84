//! Runs tree-sitter within the limits.
//!
//! There is no clock, so time is bounded by counting work in proportion to the text's length. Both
//! the parser's steps and the bytes that its lexer reads are counted, because a lexer that keeps
//! rescanning a long stretch takes few steps.

use std::cell::Cell;
use std::ops::ControlFlow;

use tree_sitter::{Language, ParseOptions, ParseState, Range, Tree};

use crate::limits::{Exceeded, check_memory};

/// tree-sitter reports progress once in this many steps.
const STEPS_PER_REPORT: usize = 100;
const STEPS_PER_BYTE: usize = 4;
const READS_PER_BYTE: usize = 32;
/// What any file gets besides, however short. Python's lexer, for one, reads a block of comments
/// again at each of its lines.
const BASE_STEPS: usize = 100_000;
const BASE_READS: usize = 64 << 20;
const CHUNK_BYTES: usize = 256;

/// Parses one text, and parts of it again, on one allowance of work.
pub struct Parser<'a> {
    parser: tree_sitter::Parser,
    text: &'a [u8],
    steps_left: usize,
    reads_left: usize,
}

impl<'a> Parser<'a> {
    pub fn new(language: &Language, text: &'a [u8]) -> Result<Self, Exceeded> {
        check_memory(0)?;
        let mut parser = tree_sitter::Parser::new();
        parser.set_language(language).expect("every grammar is of a version that this tree-sitter reads");
        let (steps_left, reads_left) =
            (BASE_STEPS + text.len() * STEPS_PER_BYTE, BASE_READS + text.len() * READS_PER_BYTE);
        Ok(Self { parser, text, steps_left, reads_left })
    }

    /// Reads these bytes as if they were a whole file. Its nodes keep their positions in the text.
    pub fn parse_part(&mut self, part: Range) -> Result<Tree, Exceeded> {
        self.parser.set_included_ranges(&[part]).map_err(|_| Exceeded::Work)?;
        self.parse()
    }

    pub fn parse(&mut self) -> Result<Tree, Exceeded> {
        let Self { parser, text, steps_left, reads_left } = self;
        let exceeded = Cell::new(None);
        let spend = |left: &mut usize, amount| match left.checked_sub(amount) {
            Some(rest) => *left = rest,
            None => exceeded.set(Some(Exceeded::Work)),
        };

        let mut end = text.len();
        let mut read = |offset: usize, _| -> &[u8] {
            spend(reads_left, CHUNK_BYTES);
            if exceeded.get().is_some() {
                // The lexer cannot be interrupted, but it stops when it is told that the text is over.
                end = end.min(offset);
            }
            match text[..end].get(offset..) {
                // Kotlin's lexer loops for ever on some last lines that lack a line break.
                Some([]) => b"\n",
                Some(rest) => &rest[..rest.len().min(CHUNK_BYTES)],
                None => b"",
            }
        };
        let mut report = |_: &ParseState| {
            spend(steps_left, STEPS_PER_REPORT);
            if let Err(memory) = check_memory(0) {
                exceeded.set(Some(memory));
            }
            if exceeded.get().is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        };
        let tree = parser.parse_with_options(&mut read, None, Some(ParseOptions::new().progress_callback(&mut report)));
        tree.filter(|_| exceeded.get().is_none()).ok_or(exceeded.get().unwrap_or(Exceeded::Work))
    }
}
