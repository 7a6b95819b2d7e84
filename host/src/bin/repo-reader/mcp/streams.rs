//! Lines on standard input and output. These streams can only block, so each has a thread.

use std::io::{self, BufRead, BufReader, ErrorKind, Read, Write};
use std::thread;

use tokio::sync::{mpsc, oneshot, watch};

pub enum Line {
    Whole(Vec<u8>),
    /// It was skipped to its end.
    TooLong,
}

/// The lines of standard input. The last one needs no newline.
pub fn read_lines(limit: usize) -> mpsc::Receiver<Line> {
    let (sender, lines) = mpsc::channel(1);
    thread::spawn(move || {
        let mut input = BufReader::with_capacity(64 << 10, Blocking(io::stdin()));
        let mut next = || {
            let mut line = Vec::new();
            input.by_ref().take(limit as u64).read_until(b'\n', &mut line)?;
            if line.len() == limit && !line.ends_with(b"\n") {
                return input.skip_until(b'\n').map(|_| Some(Line::TooLong));
            }
            Ok((!line.is_empty()).then_some(Line::Whole(line)))
        };
        let warn = |error: &io::Error| tracing::warn!(%error, "reading standard input");
        while next().inspect_err(warn).ok().flatten().is_some_and(|line| sender.blocking_send(line).is_ok()) {}
    });
    lines
}

/// Standard output, as a queue of lines.
pub struct Output {
    lines: mpsc::UnboundedSender<String>,
    unwritten: watch::Sender<usize>,
}

impl Output {
    /// Keeps `unwritten` at the number of bytes in the queue. The result comes at the first failure
    /// to write, or once the `Output` is dropped and all is written.
    pub fn start(unwritten: watch::Sender<usize>) -> (Self, oneshot::Receiver<io::Result<()>>) {
        let ((lines, mut queue), (report, result)) = (mpsc::unbounded_channel(), oneshot::channel());
        let output = Self { lines, unwritten: unwritten.clone() };
        thread::spawn(move || {
            let mut stdout = Blocking(io::stdout());
            let write = |line: String| {
                stdout.write_all(line.as_bytes())?;
                unwritten.send_modify(|bytes| *bytes -= line.len());
                stdout.flush()
            };
            report.send(std::iter::from_fn(|| queue.blocking_recv()).try_for_each(write))
        });
        (output, result)
    }

    pub fn send(&self, message: String) {
        let line = message + "\n";
        self.unwritten.send_modify(|bytes| *bytes += line.len());
        // A failure to write ends the server by way of the result.
        _ = self.lines.send(line);
    }

    /// Waits until fewer than `most` bytes are queued.
    pub async fn drained_to(&self, most: usize) {
        _ = self.unwritten.subscribe().wait_for(|&bytes| bytes < most).await;
    }
}

/// Waits even if a parent left the stream in non-blocking mode.
struct Blocking<S>(S);

fn retrying<T>(mut step: impl FnMut() -> io::Result<T>) -> io::Result<T> {
    loop {
        match step() {
            Err(error) if error.kind() == ErrorKind::WouldBlock => thread::sleep(std::time::Duration::from_millis(2)),
            result => return result,
        }
    }
}

impl<S: Read> Read for Blocking<S> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        retrying(|| self.0.read(buffer))
    }
}

impl<S: Write> Write for Blocking<S> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        retrying(|| self.0.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        retrying(|| self.0.flush())
    }
}
