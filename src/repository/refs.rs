//! Which refs a source is asked for, and the error when there is none.

use repo_reader_source::history::INDEX;
use repo_reader_source::{WORKTREE, refs};

use crate::error::{Code, Error, Result, echo};
use crate::near::nearest;

const SUGGESTED_REFS: usize = 3;

/// A ref as a source knows it: `HEAD` for `@`, and without `^{}` or `^{commit}`, since a source always peels tags.
///
/// It lets through names with `~` and `^` steps. Git's other revision syntax can name trees and
/// blobs, which would be a way round exclusions, or needs the reflog or a search of all history.
pub fn for_source(given: &str) -> Result<String> {
    let (name, steps) = refs::split(given);
    let pieces: Vec<_> = steps.split("^{commit}").flat_map(|piece| piece.split("^{}")).collect();
    let is_steps = |piece: &&str| {
        piece.bytes().all(|byte| matches!(byte, b'~' | b'^' | b'0'..=b'9'))
            && !piece.starts_with(|first: char| first.is_ascii_digit())
    };
    if matches!(given, WORKTREE | INDEX) || (refs::is_name(name) && pieces.iter().all(is_steps)) {
        return Ok([if name == "@" { "HEAD" } else { name }, &pieces.concat()].concat());
    }
    let is_gits =
        given.starts_with(":/") || ["@{", "^{/", "^{tag}", "^{object}"].iter().any(|syntax| given.contains(syntax));
    Code::RefNotFound.fail(if is_gits {
        let stash = if given.starts_with("stash@") { " The latest stash is 'stash'." } else { "" };
        format!("'{}' is git syntax that is not supported here. Give a branch, tag or commit id, with ~N if you like.{stash}", echo(given))
    } else {
        format!("'{}' cannot name a commit. Give a branch, tag or commit id, with ~N if you like, and put the file in path.", echo(given))
    })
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
