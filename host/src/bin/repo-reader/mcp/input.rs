//! Lines from standard input.

use std::io;
use std::pin::Pin;

use tokio::io::{AsyncBufReadExt, AsyncRead, BufReader};

const BUFFER_BYTES: usize = 64 << 10;

pub enum Line {
    Whole(Vec<u8>),
    /// It was skipped to its end.
    TooLong,
}

pub struct Lines {
    input: BufReader<Pin<Box<dyn AsyncRead + Send>>>,
    limit: usize,
    /// The line so far. It lives here because `next` may be dropped at any await.
    partial: Line,
}

impl Lines {
    /// It needs a runtime.
    pub fn from_stdin(limit: usize) -> Self {
        Self { input: BufReader::with_capacity(BUFFER_BYTES, stdin()), limit, partial: Line::Whole(Vec::new()) }
    }

    /// None at the end of the input. The last line needs no newline.
    pub async fn next(&mut self) -> io::Result<Option<Line>> {
        loop {
            let available = self.input.fill_buf().await?;
            let newline = available.iter().position(|&byte| byte == b'\n');
            let piece = &available[..newline.map_or(available.len(), |index| index + 1)];
            match &mut self.partial {
                Line::Whole(line) if piece.is_empty() && line.is_empty() => return Ok(None),
                Line::Whole(line) if line.len() + piece.len() <= self.limit => line.extend_from_slice(piece),
                partial => *partial = Line::TooLong,
            }
            let length = piece.len();
            self.input.consume(length);
            if newline.is_some() || length == 0 {
                return Ok(Some(std::mem::replace(&mut self.partial, Line::Whole(Vec::new()))));
            }
        }
    }
}

/// Tokio's own standard input sends every read through another thread, so it is the last resort.
fn stdin() -> Pin<Box<dyn AsyncRead + Send>> {
    #[cfg(unix)]
    if let Ok(polled) = polled::Stdin::new() {
        return Box::pin(polled);
    }
    Box::pin(tokio::io::stdin())
}

#[cfg(unix)]
mod polled {
    use std::fs::File;
    use std::io::{self, Read};
    use std::os::fd::{AsFd, AsRawFd};
    use std::os::unix::fs::FileTypeExt;
    use std::pin::Pin;
    use std::task::{Context, Poll, ready};

    use tokio::io::unix::AsyncFd;
    use tokio::io::{AsyncRead, Interest, ReadBuf};

    /// A pipe or socket, read only when it has bytes. It stays in blocking mode, which it may
    /// share with standard output and with the parent process.
    pub struct Stdin(AsyncFd<File>);

    impl Stdin {
        pub fn new() -> io::Result<Self> {
            let file = File::from(io::stdin().as_fd().try_clone_to_owned()?);
            let kind = file.metadata()?.file_type();
            if !kind.is_fifo() && !kind.is_socket() {
                return Err(io::ErrorKind::Unsupported.into());
            }
            // SAFETY: a `File` owns its descriptor, and nothing else can reach this one to replace it.
            Ok(Self(unsafe { AsyncFd::register_with_interest(file, Interest::READABLE) }?))
        }
    }

    impl AsyncRead for Stdin {
        fn poll_read(self: Pin<&mut Self>, context: &mut Context, buffer: &mut ReadBuf) -> Poll<io::Result<()>> {
            loop {
                let mut readiness = ready!(self.0.poll_read_ready(context))?;
                if let Ok(read) = readiness.try_io(|file| read_now(file.get_ref(), buffer.initialize_unfilled())) {
                    return Poll::Ready(read.map(|length| buffer.advance(length)));
                }
            }
        }
    }

    fn read_now(mut file: &File, buffer: &mut [u8]) -> io::Result<usize> {
        let mut request = libc::pollfd { fd: file.as_raw_fd(), events: libc::POLLIN, revents: 0 };
        loop {
            // SAFETY: the pointer is to one valid `pollfd`, as the count says.
            let read = match unsafe { libc::poll(&raw mut request, 1, 0) } {
                0 => Err(io::ErrorKind::WouldBlock.into()),
                1 => file.read(buffer),
                _ => Err(io::Error::last_os_error()),
            };
            if !read.as_ref().is_err_and(|error| error.kind() == io::ErrorKind::Interrupted) {
                return read;
            }
        }
    }
}
