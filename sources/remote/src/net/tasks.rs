//! Runs futures over WASI pollables, and shares the connections between them.
//!
//! There are no wakers. A call has a few dozen futures at most, so each is polled after every wait.

use std::cell::{Cell, RefCell};
use std::future::poll_fn;
use std::pin::pin;
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use wasip2::clocks::monotonic_clock;
use wasip2::io::poll::{Pollable, poll};

/// The most requests open at once. A Cloudflare Worker gets no more.
pub const MAX_OPEN: usize = 6;

/// No wait is longer, so that time-outs are noticed and a host can interrupt the guest.
const TICK: Duration = Duration::from_millis(50);

thread_local! {
    static AWAITED: RefCell<Vec<Pollable>> = const { RefCell::new(Vec::new()) };
    static ACTIVE: Cell<usize> = const { Cell::new(0) };
    static PARKED: Cell<usize> = const { Cell::new(0) };
    static SLOT_FREED: Cell<bool> = const { Cell::new(false) };
}

/// The time on a clock that never goes back.
pub fn now() -> Duration {
    Duration::from_nanos(monotonic_clock::now())
}

/// Blocks until `future` is done. It may be called from inside another future, which then waits.
pub fn run<T>(future: impl Future<Output = T>) -> T {
    let outer = AWAITED.take();
    let mut freed_for_outer = false;
    let mut future = pin!(future);
    loop {
        freed_for_outer |= SLOT_FREED.replace(false);
        if let Poll::Ready(value) = future.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
            AWAITED.set(outer);
            SLOT_FREED.set(SLOT_FREED.get() || freed_for_outer);
            return value;
        }
        // They are dropped before the next round, as each must be before the stream that it is of.
        let mut awaited = AWAITED.take();
        if !SLOT_FREED.get() {
            awaited.push(monotonic_clock::subscribe_duration(TICK.as_nanos() as u64));
            poll(&awaited.iter().collect::<Vec<_>>());
        }
    }
}

/// Lets the other futures run. It may return before `pollable` is ready.
pub async fn pause(pollable: Option<Pollable>) {
    AWAITED.with_borrow_mut(|awaited| awaited.extend(pollable));
    let mut paused = false;
    poll_fn(|_| if std::mem::replace(&mut paused, true) { Poll::Ready(()) } else { Poll::Pending }).await;
}

pub async fn sleep(length: Duration) {
    let end = now() + length;
    while now() < end {
        pause(None).await;
    }
}

/// Runs the futures together. Earlier ones get connections first.
pub async fn all<T>(futures: impl IntoIterator<Item = impl Future<Output = T>>) -> Vec<T> {
    let mut tasks: Vec<_> = futures.into_iter().map(|future| (Box::pin(future), None)).collect();
    poll_fn(|context| {
        for (future, result) in tasks.iter_mut().filter(|(_, result)| result.is_none()) {
            if let Poll::Ready(value) = future.as_mut().poll(context) {
                *result = Some(value);
            }
        }
        if tasks.iter().any(|(_, result)| result.is_none()) {
            return Poll::Pending;
        }
        Poll::Ready(tasks.iter_mut().filter_map(|(_, result)| result.take()).collect())
    })
    .await
}

/// Runs two futures of different types together.
pub async fn both<A, B>(first: impl Future<Output = A>, second: impl Future<Output = B>) -> (A, B) {
    let (mut first, mut second) = (pin!(first), pin!(second));
    let (mut a, mut b) = (None, None);
    poll_fn(|context| {
        if a.is_none()
            && let Poll::Ready(value) = first.as_mut().poll(context)
        {
            a = Some(value);
        }
        if b.is_none()
            && let Poll::Ready(value) = second.as_mut().poll(context)
        {
            b = Some(value);
        }
        match (a.take(), b.take()) {
            (Some(a), Some(b)) => Poll::Ready((a, b)),
            unfinished => {
                (a, b) = unfinished;
                Poll::Pending
            }
        }
    })
    .await
}

/// The right to have one request open.
pub struct Slot {
    parked: bool,
}

impl Slot {
    pub async fn take() -> Self {
        // A parked slot is freed only by the core, so one request may always go ahead.
        while ACTIVE.get() >= MAX_OPEN.saturating_sub(PARKED.get()).max(1) {
            pause(None).await;
        }
        ACTIVE.set(ACTIVE.get() + 1);
        Self { parked: false }
    }

    /// Whether another response can wait for the core without starving the rest of a batch.
    pub fn can_park() -> bool {
        PARKED.get() < MAX_OPEN / 2
    }

    /// Marks the request as one that outlives the future that sent it.
    pub fn park(&mut self) {
        if !std::mem::replace(&mut self.parked, true) {
            ACTIVE.set(ACTIVE.get() - 1);
            PARKED.set(PARKED.get() + 1);
        }
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        let count = if self.parked { &PARKED } else { &ACTIVE };
        count.set(count.get() - 1);
        SLOT_FREED.set(true);
    }
}
