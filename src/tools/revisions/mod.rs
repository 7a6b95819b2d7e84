//! What the diff, log, blame and refs tools share.

mod backlog;
mod commit;
mod kept;
pub mod link;
mod notes;
mod project;
mod range;
mod target;
mod visible;

pub use backlog::Backlog;
pub use commit::{CommitNode, CommitText, INCLUDE_MESSAGE, author_name, fit, iso_date, one_line, shown_date, shown_id};
pub use kept::{Kept, Name, name};
pub use notes::note_gaps;
pub use project::{OpenHistory, State};
pub use range::{REVERSED, Range, about_base, about_field};
pub use target::Target;
pub use visible::{Views, Visible, views_of};
