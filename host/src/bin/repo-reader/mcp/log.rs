//! The log on standard error. A thread of its own writes it, so that a call never waits for a
//! client that reads the log slowly, or not at all.

use std::io::{self, Write};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::Duration;

use anyhow::Result;
use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::layer::SubscriberExt;

const MAX_QUEUED_LINES: usize = 4096;
const LAST_WRITE_TIME: Duration = Duration::from_millis(500);

static DROPPED_LINES: AtomicU64 = AtomicU64::new(0);

/// Lines to write. None ends the log.
struct Queue(mpsc::SyncSender<Option<Vec<u8>>>);

/// Gives the function that ends the log, after a moment's wait for its last lines.
pub fn start(level: LevelFilter) -> Result<impl FnOnce()> {
    let ((queue, lines), (ended, has_ended)) = (mpsc::sync_channel(MAX_QUEUED_LINES), mpsc::channel());
    // Only our own events: libraries log whole messages.
    let ours = Targets::new().with_target(env!("CARGO_CRATE_NAME"), level);
    let layer = tracing_subscriber::fmt::layer().with_target(false).with_writer(Arc::new(Queue(queue.clone())));
    tracing::subscriber::set_global_default(tracing_subscriber::registry().with(layer).with(ours))?;
    thread::spawn(move || {
        while let Ok(Some(line)) = lines.recv() {
            // There is nowhere to report that the log cannot be written.
            _ = io::stderr().write_all(&line);
            if let dropped_lines @ 1.. = DROPPED_LINES.swap(0, Ordering::Relaxed) {
                _ = writeln!(io::stderr(), "standard error was not being read dropped_lines={dropped_lines}");
            }
        }
        ended.send(())
    });
    Ok(move || _ = queue.try_send(None).map(|()| has_ended.recv_timeout(LAST_WRITE_TIME)))
}

impl Write for &Queue {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        DROPPED_LINES.fetch_add(self.0.try_send(Some(line.to_vec())).is_err().into(), Ordering::Relaxed);
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
