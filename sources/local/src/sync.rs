use std::sync::{Mutex, MutexGuard, PoisonError};

/// A call that panicked must not take later ones down with it.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
