//! The local source in a native host: the machine's file system, and git objects through gix.

mod platform;
mod roots;
pub(crate) mod store;

pub use roots::LocalRoots;
