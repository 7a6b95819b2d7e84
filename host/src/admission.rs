//! Lets about as many local calls run as there are cores.
//!
//! A local call is bound by the processor, so more at once would finish no sooner, and each holds
//! memory. A call takes its permit only when it opens a local project, so one that waits for a forge
//! holds up nobody.

use std::sync::{Arc, Condvar, LazyLock, Mutex, OnceLock, PoisonError};
use std::thread;
use std::time::Duration;

use repo_reader_source::{Fault, Location, Project, Source};

use crate::deadline::Deadline;

/// How often a waiting call looks whether it was cancelled.
const POLL: Duration = Duration::from_millis(50);

/// How many threads can run at once. Finding out means reading several files, so it is done once.
pub fn cores() -> usize {
    static CORES: LazyLock<usize> = LazyLock::new(|| thread::available_parallelism().map_or(1, usize::from));
    *CORES
}

/// A counting semaphore, for threads.
pub struct Permits {
    free: Mutex<usize>,
    freed: Condvar,
}

pub struct Permit(Arc<Permits>);

impl Permits {
    pub fn for_each_core() -> Arc<Self> {
        Self::new(cores().max(2))
    }

    pub fn new(count: usize) -> Arc<Self> {
        Arc::new(Self { free: Mutex::new(count), freed: Condvar::new() })
    }

    /// None if the call was cancelled while it waited.
    fn acquire(self: &Arc<Self>, deadline: &Deadline) -> Option<Permit> {
        let mut free = self.free.lock().unwrap_or_else(PoisonError::into_inner);
        while *free == 0 {
            if deadline.is_cancelled() {
                return None;
            }
            free = self.freed.wait_timeout(free, POLL).unwrap_or_else(PoisonError::into_inner).0;
        }
        *free -= 1;
        Some(Permit(self.clone()))
    }
}

impl Drop for Permit {
    fn drop(&mut self) {
        *self.0.free.lock().unwrap_or_else(PoisonError::into_inner) += 1;
        self.0.freed.notify_one();
    }
}

/// The local projects for one call, which holds its permit until this is dropped.
pub struct Admitted {
    local: Arc<dyn Source>,
    permits: Arc<Permits>,
    deadline: Deadline,
    permit: OnceLock<Option<Permit>>,
}

impl Admitted {
    pub fn new(local: Arc<dyn Source>, permits: Arc<Permits>, deadline: Deadline) -> Self {
        Self { local, permits, deadline, permit: OnceLock::new() }
    }

    fn admit(&self, project: Box<dyn Project>) -> Box<dyn Project> {
        // A cancelled call goes on without a permit, to be stopped at the guest's next step.
        self.permit.get_or_init(|| self.deadline.paused(|| self.permits.acquire(&self.deadline)));
        project
    }
}

impl Source for Admitted {
    fn open_project(&self, name: Option<&str>) -> Result<Box<dyn Project>, Fault> {
        self.local.open_project(name).map(|project| self.admit(project))
    }

    fn project_names(&self) -> Result<Vec<String>, Fault> {
        self.local.project_names()
    }

    fn has_history(&self) -> bool {
        self.local.has_history()
    }

    fn locate(&self, url: &str) -> Result<Location, Fault> {
        self.local.locate(url)
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;

    use repo_reader_source::MemorySource;

    use super::*;

    #[test]
    fn a_call_waits_for_a_permit_off_its_clock_unless_it_is_cancelled() {
        let permits = Permits::new(1);
        let open = |deadline: &Deadline| {
            let source = Admitted::new(Arc::new(MemorySource::default()), permits.clone(), deadline.clone());
            source.open_project(None).map(|_| source).ok().unwrap()
        };
        let [first, second, cancelled] = [(); 3].map(|()| Deadline::after(Duration::from_secs(600)));
        let running = open(&first);
        cancelled.cancel();
        drop(open(&cancelled));
        thread::scope(|scope| {
            let (opened, has_opened) = mpsc::channel();
            let (open, second) = (&open, &second);
            scope.spawn(move || opened.send(open(second)).is_ok());
            assert!(has_opened.recv_timeout(4 * POLL).is_err());
            drop(running);
            has_opened.recv().unwrap();
        });
        assert!(second.remaining() > first.remaining() + POLL);
    }
}
