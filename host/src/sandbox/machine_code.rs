//! The precompiled components that the program carries.

use wasmtime::Result;
use wasmtime::component::Component;

use super::engine::engine;

/// A `.cwasm` file of the build script's.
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

impl MachineCode {
    /// Fails if the code is for another CPU.
    pub(crate) fn load(&self) -> Result<Component> {
        // SAFETY: the build script made it with this same version of wasmtime.
        unsafe { Component::deserialize(engine(), &self.0) }
    }
}
