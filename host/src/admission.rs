//! Shares the processors between calls, so that a light call never waits for heavy ones.
//!
//! Nothing in a request tells how heavy it is. So every call starts at once, and one that is still
//! running after a time slice must queue for a processor. From then on it gives way after each slice.
//! The wait is off the call's clock, so a heavy call gets as far as it would on an idle server.

use std::sync::{Condvar, LazyLock, Mutex, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use crate::deadline::Deadline;

const SLICE: Duration = Duration::from_millis(250);

/// How often a waiting call looks whether it was cancelled.
const POLL: Duration = Duration::from_millis(50);

static PROCESSORS: LazyLock<Queue> = LazyLock::new(|| Queue::new(cores() as u64));

/// How many threads can run at once. Finding out means reading several files, so it is done once.
pub fn cores() -> usize {
    static CORES: LazyLock<usize> = LazyLock::new(|| thread::available_parallelism().map_or(1, usize::from));
    *CORES
}

/// One call's use of the processors.
pub struct TimeSlice {
    deadline: Deadline,
    started: Instant,
    /// The first slice needs none.
    permit: Option<Permit<'static>>,
}

impl TimeSlice {
    pub fn first(deadline: Deadline) -> Self {
        Self { deadline, started: Instant::now(), permit: None }
    }

    /// If the slice is used up, waits for the next. Call it only from the guest's own code, where the
    /// thread holds no lock that another call may need.
    pub fn renew(&mut self) {
        if self.started.elapsed() >= SLICE && self.deadline.is_cpu_bound() {
            self.permit = None;
            self.permit = Some(PROCESSORS.acquire(&self.deadline));
            self.started = Instant::now();
        }
    }
}

/// A semaphore that serves threads in the order in which they came.
struct Queue {
    /// The next ticket to give out, and the first that must still wait.
    tickets: Mutex<(u64, u64)>,
    released: Condvar,
}

struct Permit<'a>(&'a Queue);

impl Queue {
    fn new(permits: u64) -> Self {
        Self { tickets: Mutex::new((0, permits)), released: Condvar::new() }
    }

    /// A cancelled call stops waiting, and then ends at its guest's next step.
    fn acquire(&self, deadline: &Deadline) -> Permit<'_> {
        deadline.paused(|| {
            let mut tickets = self.tickets.lock().unwrap_or_else(PoisonError::into_inner);
            let own = tickets.0;
            tickets.0 += 1;
            while own >= tickets.1 && !deadline.is_cancelled() {
                tickets = self.released.wait_timeout(tickets, POLL).unwrap_or_else(PoisonError::into_inner).0;
            }
        });
        Permit(self)
    }
}

impl Drop for Permit<'_> {
    fn drop(&mut self) {
        self.0.tickets.lock().unwrap_or_else(PoisonError::into_inner).1 += 1;
        self.0.released.notify_all();
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;

    use super::*;

    #[test]
    fn a_call_waits_for_a_permit_off_its_clock_unless_it_is_cancelled() {
        let queue = Queue::new(1);
        let [first, second, cancelled] = [(); 3].map(|()| Deadline::after(Duration::from_secs(600)));
        let running = queue.acquire(&first);
        cancelled.cancel();
        thread::scope(|scope| {
            let (started, has_started) = mpsc::channel();
            let (queue, second) = (&queue, &second);
            drop(queue.acquire(&cancelled));
            scope.spawn(move || started.send(queue.acquire(second)).is_ok());
            assert!(has_started.recv_timeout(4 * POLL).is_err());
            drop(running);
            has_started.recv().unwrap();
        });
        assert!(second.remaining() > first.remaining() + POLL);
    }

    #[test]
    fn only_a_local_call_that_has_used_up_a_slice_needs_a_permit() {
        for (age, is_cpu_bound, needs_permit) in
            [(Duration::ZERO, true, false), (SLICE, false, false), (SLICE, true, true)]
        {
            let mut slice = TimeSlice::first(Deadline::after(Duration::from_secs(600)));
            slice.deadline.set_cpu_bound(is_cpu_bound);
            slice.started = if age.is_zero() { slice.started + 100 * SLICE } else { slice.started - age };
            slice.renew();
            assert_eq!(slice.permit.is_some(), needs_permit);
        }
    }
}
