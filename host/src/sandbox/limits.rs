//! The memory limit of one guest.

use wasmtime::ResourceLimiter;

const MAX_TABLE_ELEMENTS: usize = 100_000;

/// Refuses growth past a limit, and remembers enough to explain the trap that follows.
pub(crate) struct MemoryLimit {
    pub(crate) limit: usize,
    pub(crate) used: usize,
    pub(crate) exceeded: bool,
}

impl MemoryLimit {
    pub(crate) fn new(limit: usize) -> Self {
        Self { limit, used: 0, exceeded: false }
    }
}

impl ResourceLimiter for MemoryLimit {
    fn memory_growing(&mut self, current: usize, desired: usize, _maximum: Option<usize>) -> wasmtime::Result<bool> {
        let total = self.used + (desired - current);
        if total > self.limit {
            self.exceeded = true;
            return Ok(false);
        }
        self.used = total;
        Ok(true)
    }

    fn table_growing(&mut self, _current: usize, desired: usize, _maximum: Option<usize>) -> wasmtime::Result<bool> {
        Ok(desired <= MAX_TABLE_ELEMENTS)
    }
}
