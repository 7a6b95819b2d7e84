//! The conformance table against the bare core, the program, the plugin and the npm package.

mod native;
mod npm;
#[cfg(unix)]
mod npm_command;
mod plugin;
mod plugin_memory;
