//! What the diff, log, blame and refs tools share.

mod commit;
pub mod link;
mod notes;
mod project;
mod range;
mod visible;

pub use commit::{CommitNode, CommitText, fit, iso_date};
pub use notes::note_gaps;
pub use project::{OpenHistory, State};
pub use range::{REVERSED, Range, about_base};
pub use visible::Visible;

use super::paging::Cursor;
pub use super::paging::foreign_cursor;
use crate::error::Error;

/// The fields that a cursor's key holds, parted by spaces. Only the last can hold a space itself.
pub fn cursor_fields<const N: usize>(cursor: &Cursor) -> Result<Option<[&str; N]>, Error> {
    let fields = || Vec::from_iter(cursor.key.splitn(N, ' ')).try_into().map_err(|_| foreign_cursor());
    (!cursor.is_start()).then(fields).transpose()
}
