//! From a request's project, ref and path to an open file, or to the reason why not.

mod exclusions;
mod explain;
mod path;
mod project;
mod refs;
mod resolve;
mod url;

#[cfg(feature = "browse")]
pub use exclusions::{Exclusions, Glob};
pub use project::{Repository, View};
pub use resolve::Found;
pub use url::{Pasted, is_url};
