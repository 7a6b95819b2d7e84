//! The notes that say where history ends early.

use super::visible::Visible;
use crate::history::{Gaps, RENAME_LIMIT};
use crate::tools::paging::{Head, Results};

pub fn note_gaps(gaps: &Gaps, visible: &Visible, results: &mut Results<impl Head, impl serde::Serialize + Clone>) {
    let rename_limit = format!(
        "There are too many files to compare for renames (the limit is {RENAME_LIMIT} deleted by {RENAME_LIMIT} added), \
         so some that moved and changed count as new."
    );
    let notes = [
        (
            "shallow",
            &gaps.shallow,
            "History ends early, since this clone is shallow: its oldest commit seems to add every file. \
             git fetch --unshallow brings the rest.",
        ),
        ("rename limit", &gaps.rename_limit, &rename_limit),
        (
            "rename unreadable",
            &gaps.rename_unreadable,
            "Some files could not be read, as in a partial clone, so one that moved and changed may count as new.",
        ),
        (
            "too large",
            &gaps.too_large,
            "History ends early: an older version is too large to compare, so the commit after it has its lines.",
        ),
    ];
    for (topic, _, text) in notes.into_iter().filter(|(_, is_so, _)| is_so.get()) {
        _ = results.note(topic, text.to_owned());
    }
    if let Some(error) = visible.unreadable.get() {
        _ = results.note("unreadable", format!("A directory is left out. {}", error.message));
    }
}
