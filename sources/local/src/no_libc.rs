//! Stand-ins for C's allocator, which a component cannot import.
//!
//! gix-pack turns on zlib-rs's `c-allocator` feature, and features cannot be turned off again. zlib-rs
//! then refers to these functions, but prefers Rust's allocator and never calls them.

use std::ffi::c_void;
use std::ptr::null_mut;

// SAFETY: this target has no C library, so nothing else in the module has these three names. Failing
// every allocation is within their contract.
#[unsafe(no_mangle)]
extern "C" fn malloc(_size: usize) -> *mut c_void {
    null_mut()
}

#[unsafe(no_mangle)]
extern "C" fn calloc(_count: usize, _size: usize) -> *mut c_void {
    null_mut()
}

#[unsafe(no_mangle)]
extern "C" fn free(_pointer: *mut c_void) {}
