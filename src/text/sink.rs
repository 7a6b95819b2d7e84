//! What a pass over a file feeds.

/// The marked text of one block. It holds whole characters, but may start and end inside a line.
pub struct Chunk<'a> {
    pub text: &'a [u8],
    /// The line that it starts in.
    pub first_line: u64,
    /// The line that the next chunk starts in.
    pub next_line: u64,
    pub last: bool,
}

/// Receives a file's text from `TextFile::scan`, chunk by chunk, in order.
///
/// Before each chunk, the scan asks which line is wanted, and may skip the chunks before that line.
/// Invariant: no chunk that holds any of the wanted line is skipped. A sink stops the scan by wanting
/// none. It cannot fail: errors come from the file, and `scan` returns them.
pub trait Sink {
    /// The first line that it still needs any of. None when it has all it wants.
    fn wanted_line(&self) -> Option<u64>;

    fn take(&mut self, chunk: &Chunk<'_>);

    /// Forgets what it took, because the file proved to be in another encoding and is read again.
    fn restart(&mut self);
}
