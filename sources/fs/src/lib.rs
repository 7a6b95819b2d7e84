//! The file system, as much of it as reading a repository needs.
//!
//! It is reached in two ways. [`FileSystem`] takes whole paths and follows symlinks, so it is only
//! for paths that the operator or git chose. A path from a caller goes through [`Directory`], one
//! name at a time and with symlinks refused, so that it cannot leave the directory it started in.

mod confined;
#[cfg(not(target_family = "wasm"))]
mod disk;
mod handles;
#[cfg(target_family = "wasm")]
mod preopens;
pub mod spelling;
pub mod sync;

pub use confined::{Confined, Stop};
#[cfg(not(target_family = "wasm"))]
pub use disk::Disk;
pub use handles::{Directory, FileSystem, OpenFile, Status, StoredFile, Time, io_fault, is_absent, special_file};
#[cfg(target_family = "wasm")]
pub use preopens::Preopens;
