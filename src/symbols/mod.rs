//! Definitions in source files: getting them from the parser, and telling which one a name means.

mod cache;
#[cfg(all(feature = "symbols", target_arch = "wasm32"))]
mod imported;
mod name;
mod outline;
mod parser;

pub use name::{Located, MAX_SHOWN_CHARS, Name, no_such_symbol};
pub use outline::{Batch, Loaded, Outline, Outlined, SourceFile, unknown_language};
pub use parser::{AVAILABLE, require};
