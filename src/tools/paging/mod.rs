//! What every tool shares whose answer is a list in pages.

mod cursor;
mod results;

pub use cursor::{CURSOR, Cursor};
pub use results::{End, Full, Head, Results};
