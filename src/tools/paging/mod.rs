//! What every tool shares whose answer is a list in pages.

mod cursor;
mod results;

pub use cursor::{CURSOR, Cursor, check_cursor, cursor, foreign_cursor};
pub use results::{End, Full, Head, Results};
