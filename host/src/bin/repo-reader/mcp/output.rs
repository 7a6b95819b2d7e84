//! Answers on standard output, and the count of those still owed.

use std::collections::VecDeque;
use std::io::{self, ErrorKind, Write};
use std::sync::{Arc, Condvar, Mutex, OnceLock, PoisonError};
use std::thread;
use std::time::Duration;

use tokio_util::sync::CancellationToken;

use super::lock;

#[cfg(target_os = "linux")]
const PIPE_BYTES: libc::c_int = 512 << 10;

pub struct Output {
    state: Mutex<State>,
    settled: Condvar,
    /// Cancelled at the first failure to write.
    pub broken: CancellationToken,
    failure: OnceLock<io::Error>,
}

#[derive(Default)]
struct State {
    owed: usize,
    waiters: usize,
    unwritten: VecDeque<(String, Owed)>,
    is_writing: bool,
}

/// One answer, which counts as owed until every clone is dropped.
#[derive(Clone)]
pub struct Owed(Arc<Debt>);

struct Debt(Arc<Output>);

impl Drop for Debt {
    fn drop(&mut self) {
        let mut state = lock(&self.0.state);
        state.owed -= 1;
        if state.waiters > 0 {
            self.0.settled.notify_all();
        }
    }
}

impl Output {
    pub fn new() -> Arc<Self> {
        // An answer that fits the pipe goes in one step. If this fails, it takes several.
        #[cfg(target_os = "linux")]
        // SAFETY: this command takes a number, and touches no memory.
        let _ = unsafe { libc::fcntl(libc::STDOUT_FILENO, libc::F_SETPIPE_SZ, PIPE_BYTES) };
        Arc::new(Self {
            state: Mutex::default(),
            settled: Condvar::new(),
            broken: CancellationToken::new(),
            failure: OnceLock::new(),
        })
    }

    /// A client that has gone is no failure of the server's.
    pub fn verdict(&self) -> anyhow::Result<()> {
        match self.failure.get() {
            Some(error) if !matches!(error.kind(), ErrorKind::BrokenPipe | ErrorKind::ConnectionReset) => {
                anyhow::bail!("writing to standard output: {error}")
            }
            _ => Ok(()),
        }
    }

    pub fn owe(self: &Arc<Self>) -> Owed {
        lock(&self.state).owed += 1;
        Owed(Arc::new(Debt(self.clone())))
    }

    pub fn wait_until_owing_fewer(&self, than: usize, patience: Duration) {
        let mut state = lock(&self.state);
        state.waiters += 1;
        let waited = self.settled.wait_timeout_while(state, patience, |state| state.owed >= than);
        waited.unwrap_or_else(PoisonError::into_inner).0.waiters -= 1;
    }
}

impl Owed {
    /// Writes `message`, or leaves it to the thread that is writing already. So a client that does
    /// not read ties up one thread.
    pub fn pay(self, mut message: String) {
        let output = self.0.0.clone();
        message.push('\n');
        let mut state = lock(&output.state);
        state.unwritten.push_back((message, self));
        if std::mem::replace(&mut state.is_writing, true) {
            return;
        }
        while let Some((message, owed)) = state.unwritten.pop_front() {
            drop(state);
            if let Err(error) = write_whole(message.as_bytes()) {
                _ = output.failure.set(error);
                output.broken.cancel();
            }
            drop(owed);
            state = lock(&output.state);
        }
        state.is_writing = false;
    }
}

/// Also copes with a parent that left the stream in non-blocking mode.
fn write_whole(mut bytes: &[u8]) -> io::Result<()> {
    let mut stdout = io::stdout().lock();
    loop {
        let step = if bytes.is_empty() { stdout.flush().map(|()| 0) } else { stdout.write(bytes) };
        match step {
            Ok(0) if bytes.is_empty() => return Ok(()),
            Ok(0) => return Err(ErrorKind::WriteZero.into()),
            Ok(written) => bytes = &bytes[written..],
            Err(error) if error.kind() == ErrorKind::WouldBlock => thread::sleep(Duration::from_millis(1)),
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
}
