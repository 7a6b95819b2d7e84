//! Which refs a source is asked for, and the error when there is none.

use repo_reader_source::{Revision, WORKTREE, refs};

use crate::error::{Code, Error, Result, echo};
use crate::near::nearest;

const SUGGESTED_REFS: usize = 3;

/// `@` is git's short name for `HEAD`, which is the one that a source knows.
pub fn spelled_out(given: &str) -> String {
    if refs::split(given).0 == "@" { given.replacen('@', "HEAD", 1) } else { given.to_owned() }
}

/// Lets through names with `~` and `^` steps. Git's other revision syntax can name trees and
/// blobs, which would be a way round exclusions, or search the whole history.
pub fn revision(given: &str) -> Result<Revision<'_>> {
    if given == WORKTREE {
        return Ok(Revision::Worktree);
    }
    let peeled = given.strip_suffix("^{commit}").or_else(|| given.strip_suffix("^{}")).unwrap_or(given);
    let (name, steps) = refs::split(peeled);
    if refs::is_name(name) && steps.bytes().all(|byte| matches!(byte, b'~' | b'^' | b'0'..=b'9')) {
        return Ok(Revision::Named(peeled));
    }
    Code::RefNotFound.fail(format!(
        "'{}' cannot name a commit. Give a branch, tag or commit id, with ~N if you like, and put the file in path.",
        echo(given)
    ))
}

/// `remark` is the source's, and may be empty.
pub fn not_found(given: &str, remark: &str, names: &[String]) -> Error {
    let names = || names.iter().map(String::as_str).filter(|name| *name != given && name.len() <= 255);
    let related = |name: &&str| {
        matches!((given, *name), ("main", "master") | ("master", "main"))
            || name.strip_suffix(given).is_some_and(|start| start.ends_with(['/', 'v']))
            || given.strip_suffix(name).is_some_and(|start| start.ends_with(['/', 'v']))
    };
    let mut near: Vec<_> = names().filter(related).collect();
    near.sort_unstable();
    near.extend(nearest(given, names().filter(|name| !related(name))));
    near.dedup();
    near.truncate(SUGGESTED_REFS);
    let near = if near.is_empty() { String::new() } else { format!("Near refs: {}.", near.join(", ")) };
    let sentences = ["No commit goes by this ref.", remark, &near, "Correct ref, or leave it out."];
    Code::RefNotFound.error(sentences.into_iter().filter(|sentence| !sentence.is_empty()).collect::<Vec<_>>().join(" "))
}
