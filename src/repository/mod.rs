//! From a request's project, ref and path to an open file, or to the reason why not.

mod exclusions;
mod explain;
mod glob;
mod path;
mod project;
mod refs;
mod resolve;
mod url;
mod view;

pub use exclusions::Exclusions;
pub use glob::Glob;
pub use project::Repository;
pub use resolve::Found;
pub use url::{Pasted, is_url};
pub use view::View;
