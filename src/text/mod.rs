//! Stored bytes in, lines of text out, in memory that does not grow with the file.
//!
//! Everything past the decoder works on *marked text*: UTF-8 in which only LF ends a line, plus two
//! bytes that UTF-8 never uses, [`REPLACED`] and [`LONE_CR`]. The renderer undoes both.

mod binary;
mod blocks;
mod decoder;
mod encoding;
mod file;
mod index;
mod marked;
mod scan;
mod sink;
mod sniff;

pub use binary::has_nul;
pub use encoding::Encoding;
pub use file::{TextFile, decode_whole};
pub use index::Facts;
pub use marked::*;
pub use scan::{count_chars, count_newlines};
pub use sink::{Chunk, Sink};
