//! A single-threaded runtime whose thread also does the blocking work.
//!
//! Waking a pool thread and being woken by it can take as long as a small read does. So the thread
//! that drives the runtime steps out of it, does the job and steps back in. A watcher starts a new
//! driver when a job has taken more than a tick, so a slow call holds up no other.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{self, Thread};
use std::time::Duration;

use anyhow::Result;
use tokio::runtime::{self, Runtime};
use tokio::sync::{mpsc, oneshot};

const TICK: Duration = Duration::from_millis(2);

type Job = Box<dyn FnOnce() + Send>;

/// Hands jobs to the runtime's driver.
#[derive(Clone)]
pub struct Relay(mpsc::UnboundedSender<Job>);

struct Team {
    runtime: Runtime,
    jobs: tokio::sync::Mutex<mpsc::UnboundedReceiver<Job>>,
    baton: Mutex<Baton>,
    watcher: Thread,
}

#[derive(Default)]
struct Baton {
    /// Some thread is driving the runtime, or is about to.
    is_held: bool,
    jobs_started: u64,
}

impl Relay {
    /// Gives none if `work` panicked.
    pub async fn run<T: Send + 'static>(&self, work: impl FnOnce() -> T + Send + 'static) -> Option<T> {
        let (sender, receiver) = oneshot::channel();
        self.0.send(Box::new(move || drop(sender.send(work())))).ok()?;
        receiver.await.ok()
    }
}

/// Runs a future to its end. The calling thread is the watcher, and the drivers outlive it.
pub fn block_on<F>(start: impl FnOnce(Relay) -> F) -> Result<()>
where
    F: Future<Output = Result<()>> + Send + 'static,
{
    let (sender, jobs) = mpsc::unbounded_channel();
    let runtime = runtime::Builder::new_current_thread().enable_all().build()?;
    let team = Arc::new(Team { runtime, jobs: jobs.into(), baton: Mutex::default(), watcher: thread::current() });

    let main = team.runtime.spawn(start(Relay(sender.clone())));
    let (finished, outcome) = std::sync::mpsc::channel();
    let watcher = thread::current();
    team.runtime.spawn(async move {
        let _ = finished.send(main.await);
        watcher.unpark();
    });

    team.replace_driver()?;
    let mut seen = 0;
    loop {
        if let Ok(outcome) = outcome.try_recv() {
            return outcome?;
        }
        let (is_held, jobs_started) = {
            let baton = team.baton();
            (baton.is_held, baton.jobs_started)
        };
        if jobs_started != seen {
            seen = jobs_started;
            thread::sleep(TICK);
        } else if is_held {
            thread::park();
        } else if let Err(error) = team.replace_driver() {
            tracing::warn!(%error, "no thread could be started, so calls wait for each other");
            thread::sleep(Duration::from_secs(1));
        }
    }
}

impl Team {
    fn baton(&self) -> MutexGuard<'_, Baton> {
        self.baton.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn replace_driver(self: &Arc<Self>) -> std::io::Result<()> {
        let team = self.clone();
        let mut baton = self.baton();
        if !baton.is_held {
            thread::Builder::new().name("driver".to_owned()).spawn(move || team.drive())?;
            baton.is_held = true;
        }
        Ok(())
    }

    fn drive(&self) {
        while let Some(job) = self.runtime.block_on(async { self.jobs.lock().await.recv().await }) {
            {
                let mut baton = self.baton();
                baton.is_held = false;
                baton.jobs_started += 1;
            }
            self.watcher.unpark();
            // The job's owner learns of a panic from its closed channel.
            let _ = catch_unwind(AssertUnwindSafe(job));
            if std::mem::replace(&mut self.baton().is_held, true) {
                return;
            }
        }
    }
}
