//! What calls share.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::Duration;

const IDLE: Duration = Duration::from_secs(10);

/// A call that panicked must not take later ones down with it.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// One value, kept from call to call while its key stays the same, and dropped once it lies unused.
pub struct Cached<K, V>(Arc<Mutex<Slot<K, V>>>);

struct Slot<K, V> {
    entry: Option<(K, V)>,
    was_used: bool,
    is_watched: bool,
}

impl<K, V> Default for Cached<K, V> {
    fn default() -> Self {
        Self(Arc::new(Mutex::new(Slot { entry: None, was_used: false, is_watched: false })))
    }
}

impl<K: PartialEq + Send + 'static, V: Clone + Send + 'static> Cached<K, V> {
    /// Calls that come while the value is being made wait for it, so it is made once.
    pub fn get_or_make<E>(&self, key: K, make: impl FnOnce() -> Result<V, E>) -> Result<V, E> {
        let mut slot = lock(&self.0);
        let value = slot.entry.take().filter(|(kept, _)| *kept == key).map_or_else(make, |(_, value)| Ok(value))?;
        (slot.entry, slot.was_used) = (Some((key, value.clone())), true);
        slot.is_watched = slot.is_watched || self.drop_when_idle();
        Ok(value)
    }

    /// False where there are no threads, as in the sandbox.
    fn drop_when_idle(&self) -> bool {
        let watched = Arc::downgrade(&self.0);
        let is_still_used = move || {
            thread::sleep(IDLE);
            watched.upgrade().is_some_and(|slot| {
                let mut slot = lock(&slot);
                slot.is_watched = std::mem::take(&mut slot.was_used);
                slot.entry = slot.entry.take().filter(|_| slot.is_watched);
                slot.is_watched
            })
        };
        thread::Builder::new().spawn(move || while is_still_used() {}).is_ok()
    }
}
