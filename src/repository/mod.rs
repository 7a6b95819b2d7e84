//! From a request's project, ref and path to an open file, or to the reason why not.

mod exclusion_files;
mod exclusions;
mod explain;
mod filtered;
mod glob;
mod lock_files;
mod path;
mod project;
mod refs;
mod resolve;
mod rules;
mod upstream;
mod url;
mod view;
mod worktrees;

pub use filtered::FilteredView;
pub use glob::Globs;
pub use lock_files::is_lock_file;
pub use path::{is_within, prefixes, split_lines};
pub use project::{Policy, Repository};
pub use resolve::{Found, Guard, Target};
pub use url::{Pasted, is_url};
pub use view::View;
