//! The local source in a native host: the machine's file system, and git objects through gix.

mod graph;
mod platform;
mod roots;
mod store;
#[cfg(test)]
mod tests;

pub use roots::LocalRoots;
