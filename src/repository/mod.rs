//! From a request's project, ref and path to an open file, or to the reason why not.

mod exclusions;
mod explain;
mod glob;
mod path;
mod project;
mod refs;
mod resolve;
mod url;

pub use project::{Repository, View};
pub use resolve::Found;
pub use url::{Pasted, is_url};
#[cfg(feature = "browse")]
pub use {exclusions::Exclusions, glob::Glob};
