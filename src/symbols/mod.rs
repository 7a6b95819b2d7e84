//! Definitions in source files: getting them from the parser, and telling which one a name means.

#[cfg(all(feature = "full", target_arch = "wasm32"))]
mod imported;
mod loose;
mod manifest;
mod name;
mod outline;
mod parser;
mod sightings;
mod spelling;

pub use manifest::top_package;
pub use name::{Located, MAX_SHOWN_CHARS, Name, is_secondary_path, no_such_symbol};
pub use outline::{
    Batch, Loaded, MAX_BATCH_BYTES, MAX_BATCH_FILES, Outline, Outlined, SourceFile, parse_all, unknown_language,
};
pub use parser::{AVAILABLE, require, usages};
pub use sightings::{Reason, Sighting, Sightings, WordLines, lines_in_doubt};
pub use spelling::holds_word;
