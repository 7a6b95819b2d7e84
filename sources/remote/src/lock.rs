use std::sync::{Mutex, MutexGuard, PoisonError};

/// The source traits ask for `Send`, though a guest has one thread. Hold no guard across an `await`.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
