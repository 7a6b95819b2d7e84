//! Runs precompiled code where it lies in the program's file. Copying it first would cost more than
//! a whole small read. Other systems sign their code pages or vary their page size, and copy.

use std::ptr::NonNull;
use std::sync::Arc;

use wasmtime::component::Component;
use wasmtime::{Config, CustomCodeMemory, Engine, Result};

const PAGE_BYTES: usize = 4096;

pub fn configure(config: &mut Config) {
    config.with_custom_code_memory(Some(Arc::new(Protection)));
}

/// # Safety
///
/// As for [`Component::deserialize`]. `code` is page-aligned, and is loaded only once.
pub unsafe fn load(engine: &Engine, code: &'static [u8]) -> Result<Component> {
    // SAFETY: the bytes are static and are never written.
    unsafe { Component::deserialize_raw(engine, NonNull::from(code)) }
}

struct Protection;

impl Protection {
    fn set(start: *const u8, length: usize, protection: libc::c_int) -> Result<()> {
        // SAFETY: wasmtime names whole pages that hold only its code, and they stay readable.
        match unsafe { libc::mprotect(start.cast_mut().cast(), length, libc::PROT_READ | protection) } {
            0 => Ok(()),
            _ => Err(std::io::Error::last_os_error().into()),
        }
    }
}

impl CustomCodeMemory for Protection {
    fn required_alignment(&self) -> usize {
        PAGE_BYTES
    }

    fn publish_executable(&self, start: *const u8, length: usize) -> Result<()> {
        Self::set(start, length, libc::PROT_EXEC)
    }

    fn unpublish_executable(&self, start: *const u8, length: usize) -> Result<()> {
        Self::set(start, length, libc::PROT_NONE)
    }
}
