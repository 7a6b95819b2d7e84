//! Where two commits parted.

use repo_reader_source::history::{History, ObjectId};

use super::queue::{MAX_MARKED, Marks, Queue};
use crate::error::{Code, Result};

const FROM_LEFT: u8 = 1;
const FROM_RIGHT: u8 = 2;
/// An ancestor of a common ancestor, and so not one of the nearest.
const STALE: u8 = 4;

/// The common ancestors that are not ancestors of another, newest first. There are none if the two
/// histories are unrelated, and several after merges that cross.
pub fn merge_bases(history: &dyn History, left: ObjectId, right: ObjectId) -> Result<Vec<ObjectId>> {
    let candidates = common_ancestors(history, left, right)?;
    let mut bases = Vec::new();
    // Where times are equal or out of order, the walk can end before it learns that one is below another.
    'candidates: for &candidate in &candidates {
        for &other in candidates.iter().filter(|&&other| other != candidate) {
            if common_ancestors(history, candidate, other)?.contains(&candidate) {
                continue 'candidates;
            }
        }
        bases.push(candidate);
    }
    Ok(bases)
}

/// Marks the ancestors of each side, newest first, until every commit that is waiting is stale.
fn common_ancestors(history: &dyn History, left: ObjectId, right: ObjectId) -> Result<Vec<ObjectId>> {
    let (mut marks, mut queue, mut found) = (Marks::default(), Queue::default(), Vec::new());
    let mut reached = vec![(left, FROM_LEFT), (right, FROM_RIGHT)];
    loop {
        for (id, flags) in reached {
            if marks.add(id, flags) & flags != flags {
                let commit = history.commit(id)?;
                queue.push(commit.time, (id, commit.parents));
            }
        }
        if marks.len() > MAX_MARKED {
            return Code::LimitExceeded
                .fail(format!("base and ref parted over {MAX_MARKED} commits ago. Give a nearer commit as base."));
        }
        let is_unfinished = queue.iter().any(|(id, _)| marks.get(*id) & STALE == 0);
        let Some((id, parents)) = queue.pop().filter(|_| is_unfinished) else { break };
        let mut flags = marks.get(id);
        if flags == FROM_LEFT | FROM_RIGHT {
            found.extend((!found.contains(&id)).then_some(id));
            flags |= STALE;
        }
        reached = parents.into_iter().map(|parent| (parent, flags)).collect();
    }
    found.retain(|&id| marks.get(id) & STALE == 0);
    Ok(found)
}
