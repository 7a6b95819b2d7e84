//! `list_repository_files` and `search_repository`, which only the larger world has.

mod cursor;
mod list;
mod literal;
mod matcher;
mod results;
mod scope;
mod search;
mod searcher;

pub use list::TOOL as LIST_TOOL;
pub use search::TOOL as SEARCH_TOOL;
pub use searcher::{Excerpt, Match};
