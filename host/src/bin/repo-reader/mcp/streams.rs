//! Lines on standard input and output. These streams can only block, so other threads use them.

use std::io::{self, BufRead, BufReader, ErrorKind, Read, Write};
use std::thread;

use tokio::sync::{Mutex, mpsc};

/// The lines of standard input. The last needs no newline. One that is longer than `limit` is cut just past it.
pub fn read_lines(limit: usize) -> mpsc::Receiver<Vec<u8>> {
    let (sender, lines) = mpsc::channel(1);
    thread::spawn(move || {
        let mut input = BufReader::with_capacity(64 << 10, Blocking(io::stdin()));
        let mut next = || {
            let mut line = Vec::new();
            input.by_ref().take((limit as u64).saturating_add(1)).read_until(b'\n', &mut line)?;
            if line.len() > limit && !line.ends_with(b"\n") {
                input.skip_until(b'\n')?;
            }
            Ok(line)
        };
        let warn = |error: &io::Error| tracing::warn!(%error, "reading standard input");
        while next().inspect_err(warn).is_ok_and(|line| !line.is_empty() && sender.blocking_send(line).is_ok()) {}
    });
    lines
}

/// Standard output. Its lock keeps the lines in the order in which they were sent.
pub struct Output(Mutex<mpsc::Sender<io::Error>>);

impl Output {
    /// Also gives the receiver of the first failure to write.
    pub fn new() -> (Self, mpsc::Receiver<io::Error>) {
        let (sender, errors) = mpsc::channel(1);
        (Self(Mutex::new(sender)), errors)
    }

    /// Ends once the line is written.
    pub async fn send(&self, message: String) {
        let errors = self.0.lock().await;
        let write = move || {
            let mut stdout = Blocking(io::stdout().lock());
            stdout.write_all((message + "\n").as_bytes()).and_then(|()| stdout.flush())
        };
        if let Ok(Err(error)) = tokio::task::spawn_blocking(write).await {
            _ = errors.try_send(error);
        }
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
