//! The operator's settings. They never come from a model.
//!
//! Each is declared once, in the table. Its flag, its environment variable, its default and its
//! syntax all follow from that line, so they are the same in every product.

#![deny(missing_docs)]

mod directories;
mod setting;
mod table;
mod values;

pub use directories::{CONFIG_DIRECTORY, EXCLUSION_FILE, exclusion_files, is_system_directory};
pub use setting::{Flag, Kind, Setting};
pub use table::*;
pub use values::Values;
