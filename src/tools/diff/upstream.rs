//! The note for a base that is a stale local branch.

use repo_reader_source::history::ObjectId;

use crate::error::{Result, echo};
use crate::git::MergeBaseSearch;
use crate::tools::revisions::OpenHistory;

/// No note is worth a longer walk than this.
const MAX_STEPS: usize = 20_000;

/// A note if `base` is a local branch, and its upstream would give another answer since it has more commits.
/// `from_merge_base` is true for a log too: then only the commits that `tip` has as well matter.
pub fn behind_upstream(open: &mut OpenHistory, base: &str, tip: ObjectId, from_merge_base: bool) -> Option<String> {
    let branch = base.strip_prefix("refs/heads/").or(base.strip_prefix("heads/")).unwrap_or(base);
    let name = open.history.upstream(branch).ok()??;
    let [own, upstream] = [base, &name].map(|name| open.commit_if_any(name).ok().flatten());
    // Whoever compares a branch with its upstream knows that they differ.
    let (own, upstream) = (own?, upstream.filter(|&upstream| Some(upstream) != own && upstream != tip)?);
    let nearest = |left, right| nearest_common(open, left, right).ok().flatten();
    let shared = if from_merge_base { nearest(upstream, tip)? } else { upstream };
    let name = echo(name.strip_prefix("refs/remotes/").or(name.strip_prefix("refs/heads/")).unwrap_or(&name));
    (nearest(own, shared)? != shared).then(|| {
        format!("{} is behind its upstream, which changes this answer. For that one, give {name} as base.", echo(base))
    })
}

fn nearest_common(open: &OpenHistory, left: ObjectId, right: ObjectId) -> Result<Option<ObjectId>> {
    let mut search = MergeBaseSearch::new(&*open.history, left, right)?;
    let bases = (0..MAX_STEPS).find_map(|_| search.step(&*open.history).transpose()).transpose()?;
    Ok(bases.and_then(|bases| bases.first().copied()))
}
