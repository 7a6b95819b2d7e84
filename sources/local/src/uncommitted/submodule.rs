//! A submodule as the repository around it sees it.

use std::sync::Arc;

use gix_hash::ObjectId;
use repo_reader_source::Fault;

use super::{LocalRepository, Part};
use crate::fs::Confined;
use crate::git::{Config, GitDirectory, to_api};
use crate::open_root::OpenRoot;

const MAX_GITMODULES_BYTES: u64 = 1 << 20;

/// The commit that is checked out at `path`, and whether there are uncommitted changes. None if nothing
/// is checked out, or git is told to ignore the submodule.
pub fn state(
    outer: &OpenRoot,
    git: &GitDirectory,
    files: &Confined,
    path: &str,
) -> Result<Option<(ObjectId, bool)>, Fault> {
    let ignored = ignore_setting(git, files, path).unwrap_or_default();
    let Some(open) = outer.nested(path).filter(|_| ignored != "all").map(Arc::new) else { return Ok(None) };
    let head = open.repository().and_then(|repository| repository.store().find_ref("HEAD"));
    let Some(head) = head.unwrap_or_default().filter(|head| head.kind() == git.hash_kind()) else { return Ok(None) };
    let has_changes = || {
        // As in `git diff`, untracked files count only if a setting says so.
        let part = if ignored == "none" { Part::All } else { Part::Tracked };
        let (now, committed) =
            (LocalRepository::open(open.clone())?.worktree(part)?, open.repository()?.tree_of(head)?);
        Ok(now.tree != to_api(&committed) || !now.dirty_submodules.is_empty())
    };
    match if ignored == "dirty" { Ok(false) } else { has_changes() } {
        Err(fault) if Fault::is_out_of_time(&fault) => Err(fault),
        // One that cannot be checked is shown, so that its changes are not missed in silence.
        is_dirty => Ok(Some((head, is_dirty.unwrap_or(true)))),
    }
}

/// `submodule.NAME.ignore` from the settings or from `.gitmodules`, or else `diff.ignoreSubmodules`.
fn ignore_setting(git: &GitDirectory, files: &Confined, path: &str) -> Option<String> {
    let bytes = files.file(".gitmodules").and_then(|file| file.read_start(MAX_GITMODULES_BYTES)).unwrap_or_default();
    let modules = Config::parse(&String::from_utf8_lossy(&bytes));
    let is_its = |name: &&str| modules.get(&format!("submodule.{name}.path")) == Some(path);
    let key = modules.subsections("submodule").into_iter().find(is_its).map(|name| format!("submodule.{name}.ignore"));
    let own = key.and_then(|key| git.config().get(&key).or(modules.get(&key)));
    own.or(git.config().get("diff.ignoresubmodules")).map(str::to_owned)
}
