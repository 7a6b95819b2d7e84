//! Lines from standard input.

use std::io::{self, BufRead, BufReader, Read};

const BUFFER_BYTES: usize = 64 << 10;

pub enum Line {
    Whole(Vec<u8>),
    /// It was skipped to its end.
    TooLong,
}

pub struct Lines {
    input: BufReader<WaitingStdin>,
    pub limit: usize,
}

impl Lines {
    pub fn from_stdin(limit: usize) -> Self {
        Self { input: BufReader::with_capacity(BUFFER_BYTES, WaitingStdin), limit }
    }

    /// None at the end of the input. The last line needs no newline.
    pub fn next(&mut self) -> io::Result<Option<Line>> {
        let mut line = Vec::new();
        self.input.by_ref().take(self.limit as u64).read_until(b'\n', &mut line)?;
        if line.len() == self.limit && !line.ends_with(b"\n") {
            return self.input.skip_until(b'\n').map(|_| Some(Line::TooLong));
        }
        Ok((!line.is_empty()).then_some(Line::Whole(line)))
    }
}

/// Waits for bytes even if a parent left the stream in non-blocking mode.
struct WaitingStdin;

impl Read for WaitingStdin {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            match io::stdin().read(buffer) {
                #[cfg(unix)]
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => {
                    let mut request = libc::pollfd { fd: libc::STDIN_FILENO, events: libc::POLLIN, revents: 0 };
                    // SAFETY: the pointer is to one valid `pollfd`, as the count says.
                    unsafe { libc::poll(&raw mut request, 1, -1) };
                }
                read => return read,
            }
        }
    }
}
