//! The notes that say where history ends early.

use serde::Serialize;

use super::visible::Visible;
use crate::git::{Gaps, RENAME_LIMIT};
use crate::tools::paging::{Head, Results};

/// False if the page had no room for one of them.
pub fn note_gaps(gaps: &Gaps, visible: &Visible, results: &mut Results<impl Head, impl Serialize + Clone>) -> bool {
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
        (
            "unsearched",
            &gaps.unsearched,
            "Some changed files were not searched, since they are too large or, as in a partial clone, cannot be read.",
        ),
    ];
    let notes = notes.into_iter().filter(|(_, is_so, _)| is_so.get()).map(|(topic, _, text)| (topic, text.to_owned()));
    let unreadable =
        visible.unreadable.get().map(|error| ("unreadable", format!("A directory is left out. {}", error.message)));
    notes.chain(unreadable).map(|(topic, text)| results.note(topic, text)).filter(|fits| !fits).count() == 0
}
