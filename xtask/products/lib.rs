//! The bare core, the plugin, the edge component and the npm package's parts.
//!
//! This crate's build script makes them. As a build script it shares its Cranelift with the
//! program's, where `xtask` itself would have to compile a second one.

/// Holds each component as `repo-reader*.wasm`, and as machine code for the tests in `*.cwasm`.
pub const DIRECTORY: &str = env!("OUT_DIR");
