//! Jobs that are done by the thread that found them.
//!
//! Waking a pool thread can take as long as a small read does. So the thread that reads a request
//! also answers it, and then reads on. A watcher starts a new reader when a job has taken more
//! than a tick, so a slow call holds up no other.

use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex};
use std::thread::{self, Thread};
use std::time::Duration;

use super::lock;

const TICK: Duration = Duration::from_millis(2);

pub type Job = Box<dyn FnOnce()>;

struct Team<Find> {
    find_job: Mutex<Find>,
    baton: Mutex<Baton>,
}

#[derive(Clone, Copy, Default)]
struct Baton {
    /// Some thread is looking for the next job, or there are no more.
    is_held: bool,
    jobs_started: u64,
}

/// Does jobs in the background until `find_job` gives none.
pub fn start(find_job: impl FnMut() -> Option<Job> + Send + 'static) -> io::Result<()> {
    let team = Arc::new(Team { find_job: Mutex::new(find_job), baton: Mutex::default() });
    thread::Builder::new().name("watcher".to_owned()).spawn(move || team.watch()).map(drop)
}

impl<Find: FnMut() -> Option<Job> + Send + 'static> Team<Find> {
    fn watch(self: Arc<Self>) {
        let mut seen = 0;
        loop {
            let Baton { is_held, jobs_started } = *lock(&self.baton);
            if jobs_started != seen {
                seen = jobs_started;
                thread::sleep(TICK);
            } else if is_held {
                thread::park();
            } else if let Err(error) = self.replace_runner() {
                tracing::warn!(%error, "no thread could be started, so calls wait for each other");
                thread::sleep(Duration::from_secs(1));
            }
        }
    }

    fn replace_runner(self: &Arc<Self>) -> io::Result<()> {
        let (team, watcher) = (self.clone(), thread::current());
        let mut baton = lock(&self.baton);
        if !baton.is_held {
            thread::Builder::new().name("runner".to_owned()).spawn(move || team.run(&watcher))?;
            baton.is_held = true;
        }
        Ok(())
    }

    fn run(&self, watcher: &Thread) {
        loop {
            let Some(job) = lock(&self.find_job)() else { return };
            {
                let mut baton = lock(&self.baton);
                baton.is_held = false;
                baton.jobs_started += 1;
            }
            watcher.unpark();
            let _ = catch_unwind(AssertUnwindSafe(job));
            if std::mem::replace(&mut lock(&self.baton).is_held, true) {
                return;
            }
        }
    }
}
