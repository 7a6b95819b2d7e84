//! The log on standard error. A thread of its own writes it, so that a call never waits for a
//! client that reads the log slowly, or not at all.

use std::io::{self, Write};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;
use std::{mem, thread};

use anyhow::Result;
use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::layer::SubscriberExt;

const MAX_PENDING_BYTES: usize = 1 << 20;
const GATHERING_TIME: Duration = Duration::from_millis(20);
const LAST_WRITE_TIME: Duration = Duration::from_millis(500);

static BACKLOG: Mutex<Backlog> = Mutex::new(Backlog { text: Vec::new(), dropped_lines: 0, is_writing: false });
static CHANGED: Condvar = Condvar::new();

struct Backlog {
    text: Vec<u8>,
    dropped_lines: u64,
    is_writing: bool,
}

/// Waits a moment for the last lines when dropped.
pub struct Log(());

pub fn start(level: LevelFilter) -> Result<Log> {
    // Only our own events: libraries log whole messages.
    let ours = Targets::new().with_target(env!("CARGO_CRATE_NAME"), level);
    let lines = tracing_subscriber::fmt::layer().with_target(false).with_writer(|| Appender);
    tracing::subscriber::set_global_default(tracing_subscriber::registry().with(lines).with(ours))?;
    thread::Builder::new().name("log".to_owned()).spawn(write_batches)?;
    Ok(Log(()))
}

impl Drop for Log {
    fn drop(&mut self) {
        drop(CHANGED.wait_timeout_while(backlog(), LAST_WRITE_TIME, |log| log.is_writing || !log.text.is_empty()));
    }
}

struct Appender;

impl Write for Appender {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        let mut log = backlog();
        if log.text.is_empty() {
            CHANGED.notify_all();
        }
        if log.text.len() < MAX_PENDING_BYTES {
            log.text.extend_from_slice(line);
        } else {
            log.dropped_lines += 1;
        }
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn backlog() -> MutexGuard<'static, Backlog> {
    BACKLOG.lock().unwrap_or_else(PoisonError::into_inner)
}

fn write_batches() {
    loop {
        drop(CHANGED.wait_while(backlog(), |log| log.text.is_empty()));
        thread::sleep(GATHERING_TIME);
        let (text, dropped_lines) = {
            let mut log = backlog();
            log.is_writing = true;
            (mem::take(&mut log.text), mem::take(&mut log.dropped_lines))
        };
        // There is nowhere to report that the log cannot be written.
        let _ = io::stderr().write_all(&text);
        if dropped_lines > 0 {
            tracing::warn!(dropped_lines, "standard error was not being read");
        }
        backlog().is_writing = false;
        CHANGED.notify_all();
    }
}
