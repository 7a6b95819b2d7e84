//! Finds the moves to and from excluded paths that the ordinary search for renames would miss.

use std::collections::HashSet;

use repo_reader_source::history::{Change, ObjectId};

use crate::error::Result;
use crate::git::{Context, Similar, find_renames};
use crate::repository::is_within;
use crate::tools::revisions::Visible;

/// The excluded files that were added or deleted outside `roots`, in the whole repository.
pub fn hidden_elsewhere(
    context: &Context<'_>,
    visible: &Visible,
    old: Option<ObjectId>,
    new: ObjectId,
    roots: &[&str],
    limit: u32,
) -> Result<Vec<Change>> {
    let mut hidden = Vec::new();
    for change in context.history.changes_outside(old, new, limit)?.into_iter().filter(is_one_sided) {
        if visible.hides_outside(&change.path, false)? {
            hidden.push(change);
        }
    }
    let mut inside = context.history.changes(old, new, "", limit)?;
    inside.retain(|change| is_one_sided(change) && !roots.iter().any(|root| is_within(&change.path, root)));
    visible.prefetch(&inside);
    for change in inside {
        if (context.hides)(&change)? {
            hidden.push(change);
        }
    }
    Ok(hidden)
}

/// The moves between a hidden file and a shown one, among the files that `pairs` leaves over. A search
/// that was cut short may miss other renames, but these decide what is shown, so no hurry skips them.
pub fn moves_across_rules(
    context: &Context<'_>,
    changes: &[Change],
    is_hidden: &[bool],
    pairs: &[(usize, usize)],
) -> Result<Vec<(usize, usize)>> {
    let paired: HashSet<_> = pairs.iter().flat_map(|&(from, to)| [from, to]).collect();
    let mut moves = Vec::new();
    for is_from_hidden in [true, false] {
        let takes_part = |place: &usize| {
            let is_deleted = changes[*place].new.is_none();
            !paired.contains(place) && is_hidden[*place] == (is_deleted == is_from_hidden)
        };
        let places = Vec::from_iter((0..changes.len()).filter(takes_part));
        let some = Vec::from_iter(places.iter().map(|&place| changes[place].clone()));
        let (found, _) = find_renames(context, &some, Similar::Always)?;
        moves.extend(found.into_iter().map(|(from, to)| (places[from], places[to])));
    }
    Ok(moves)
}

pub fn is_one_sided(change: &Change) -> bool {
    change.old.is_none() || change.new.is_none()
}
