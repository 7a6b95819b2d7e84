//! Runs futures over WASI pollables, and limits how many requests they have open.
//!
//! A future that must wait hands in its pollable and its waker. When all are waiting, [`block_on`]
//! blocks until any pollable is ready and then wakes every future. A call has a few dozen at most,
//! so it is not worth tracking which one the event was for.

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
    static WAITING: RefCell<Vec<(Option<Pollable>, Waker)>> = const { RefCell::new(Vec::new()) };
    static ACTIVE: Cell<usize> = const { Cell::new(0) };
    static PARKED: Cell<usize> = const { Cell::new(0) };
    static PERMIT_FREED: Cell<bool> = const { Cell::new(false) };
}

/// The time on a clock that never goes back.
pub fn now() -> Duration {
    Duration::from_nanos(monotonic_clock::now())
}

/// Blocks until `future` is done. It may be called from inside another future, which then waits.
pub fn block_on<T>(future: impl Future<Output = T>) -> T {
    let outer = WAITING.take();
    let mut freed_for_outer = false;
    let mut future = pin!(future);
    loop {
        freed_for_outer |= PERMIT_FREED.replace(false);
        if let Poll::Ready(value) = future.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
            WAITING.set(outer);
            PERMIT_FREED.set(PERMIT_FREED.get() || freed_for_outer);
            return value;
        }
        let waiting = WAITING.take();
        // A future that waits for a permit has no pollable, and can go on at once if one was freed.
        if !PERMIT_FREED.get() {
            let tick = monotonic_clock::subscribe_duration(TICK.as_nanos() as u64);
            poll(&waiting.iter().flat_map(|(pollable, _)| pollable).chain([&tick]).collect::<Vec<_>>());
        }
        // This also drops the pollables, which WASI wants gone before the streams that they came from.
        waiting.into_iter().for_each(|(_, waker)| waker.wake());
    }
}

/// Lets the other futures run. It may return before `pollable` is ready.
pub async fn pause(pollable: Option<Pollable>) {
    let waker = poll_fn(|context| Poll::Ready(context.waker().clone())).await;
    WAITING.with_borrow_mut(|waiting| waiting.push((pollable, waker)));
    let mut paused = false;
    poll_fn(|_| if std::mem::replace(&mut paused, true) { Poll::Ready(()) } else { Poll::Pending }).await;
}

pub async fn sleep(length: Duration) {
    let end = now() + length;
    while now() < end {
        pause(None).await;
    }
}

/// The right to have one request open. It is *active* while a future works on the request, and
/// *parked* once the response is left for the core to read at its own pace.
pub struct Permit {
    parked: bool,
}

impl Permit {
    pub async fn take() -> Self {
        // A parked permit is freed only by the core, so one request may always go ahead.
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

    /// Call it when the response outlives the future that sent the request.
    pub fn park(&mut self) {
        if !std::mem::replace(&mut self.parked, true) {
            ACTIVE.set(ACTIVE.get() - 1);
            PARKED.set(PARKED.get() + 1);
        }
    }
}

impl Drop for Permit {
    fn drop(&mut self) {
        let count = if self.parked { &PARKED } else { &ACTIVE };
        count.set(count.get() - 1);
        PERMIT_FREED.set(true);
    }
}
