//! The precompiled components that the program carries.
//!
//! Wasmtime copies machine code to memory of its own before it runs it, and that copy is about a third
//! of a short command's time. On x86-64 Linux the code runs where the system mapped it as part of the
//! program. Elsewhere that needs more than a change of permission, so it is copied.

use wasmtime::component::Component;
use wasmtime::{Config, Result};

use super::engine::engine;

/// A `.cwasm` file of the build script's. Permissions are set by the page, so it starts at one.
#[repr(C, align(4096))]
pub(crate) struct MachineCode<Bytes: ?Sized = [u8]>(pub Bytes);

/// The [`MachineCode`] that the build script wrote under this name.
macro_rules! include_machine_code {
    ($name:literal) => {{
        static CODE: &$crate::sandbox::MachineCode =
            &$crate::sandbox::MachineCode(*include_bytes!(concat!(env!("OUT_DIR"), "/", $name)));
        CODE
    }};
}
pub(crate) use include_machine_code;

const RUNS_IN_PLACE: bool = cfg!(all(target_os = "linux", target_arch = "x86_64"));

impl MachineCode {
    /// Fails if the code is for another CPU.
    pub(crate) fn load(&'static self) -> Result<Component> {
        if RUNS_IN_PLACE {
            // SAFETY: the build script made it with this same version of wasmtime, and a static never changes.
            unsafe { Component::deserialize_raw(engine(), (&self.0).into()) }
        } else {
            // SAFETY: the build script made it with this same version of wasmtime.
            unsafe { Component::deserialize(engine(), &self.0) }
        }
    }
}

/// Wasmtime changes the permissions only of memory that it owns, unless it is told how.
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
pub(super) fn allow_running_in_place(config: &mut Config) {
    use rustix::mm::{MprotectFlags, mprotect};

    struct AnyPages;

    impl wasmtime::CustomCodeMemory for AnyPages {
        fn required_alignment(&self) -> usize {
            align_of::<MachineCode<()>>()
        }

        fn publish_executable(&self, text: *const u8, length: usize) -> Result<()> {
            // SAFETY: wasmtime passes whole pages that hold only machine code, which nothing writes to again.
            Ok(unsafe { mprotect(text.cast_mut().cast(), length, MprotectFlags::READ | MprotectFlags::EXEC) }?)
        }

        /// Pages that wasmtime owns are unmapped next, and the program's own stay as they are.
        fn unpublish_executable(&self, _text: *const u8, _length: usize) -> Result<()> {
            Ok(())
        }
    }

    config.with_custom_code_memory(Some(std::sync::Arc::new(AnyPages)));
}

#[cfg(not(all(target_os = "linux", target_arch = "x86_64")))]
pub(super) fn allow_running_in_place(_config: &mut Config) {}
