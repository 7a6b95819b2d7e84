//! From a revision to a commit, as gitrevisions(7) has it.

use std::ops::ControlFlow;

use gix_hash::{ObjectId, Prefix};
use repo_reader_source::refs::{self, Step};
use repo_reader_source::{Fault, FaultKind};

use super::operation::operation_under_way;
use super::repository::Repository;

/// Keeps suggestions within the guest's memory, however many refs there are.
const MAX_REF_NAMES: usize = 50_000;

/// The commit that a [`Revision::Named`](repo_reader_source::Revision::Named) means.
pub fn resolve(repository: &Repository, revision: &str) -> Result<ObjectId, Fault> {
    find_commit(repository, revision).map_err(|fault| repository.or_denied(fault, None))
}

fn find_commit(repository: &Repository, revision: &str) -> Result<ObjectId, Fault> {
    let (name, steps) = refs::split(revision);
    let not_found = || {
        // Each operation has a ref of its own for the other side, and they are easily mixed up.
        let is_of_operation = ["MERGE_HEAD", "REBASE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD"].contains(&revision);
        if let Some((operation, Some(incoming))) = is_of_operation.then(|| operation_under_way(repository)).flatten() {
            let remark = format!("The {} under way has stopped at {incoming}.", operation.name());
            return Fault::new(FaultKind::RefNotFound, remark);
        }
        let shallow = "This clone is shallow, so git fetch --unshallow may bring it.";
        Fault::new(FaultKind::RefNotFound, if repository.is_shallow() { shallow } else { "" })
    };
    let object = find_object(repository, name)?.ok_or_else(not_found)?;
    let mut commit = repository.peel_to_commit(object)?.ok_or_else(|| Fault::new(FaultKind::RefNotFound, ""))?;
    for Step { generations, parent } in refs::steps(steps) {
        for _ in 0..generations {
            commit = *repository.parents_of(commit)?.get(parent).ok_or_else(not_found)?;
            repository.store().header(commit)?.ok_or_else(not_found)?;
        }
    }
    Ok(commit)
}

/// In git's order: a full id, a ref, a short id. Then the one remote-tracking branch of that name.
fn find_object(repository: &Repository, name: &str) -> Result<Option<ObjectId>, Fault> {
    let store = repository.store();
    let full_length = store.hash_kind().len_in_hex();
    if name.len() == full_length
        && let Ok(id) = ObjectId::from_hex(name.as_bytes())
    {
        return Ok(store.header(id)?.map(|_| id));
    }
    // A store may use the name as a path.
    if !refs::is_name(name) {
        return Ok(None);
    }
    if let Some(found) = full_names(name).find_map(|full| store.find_ref(&full).transpose()) {
        return found.map(Some);
    }
    let mut candidates = Vec::new();
    if let Some(prefix) = Prefix::from_hex(name).ok().filter(|_| name.len() < full_length) {
        candidates = store.ids_with_prefix(prefix)?;
        candidates.retain(|&id| matches!(repository.peel_to_commit(id), Ok(Some(_))));
        repository.clock().check()?;
    }
    if let Some(git) = repository.directory().filter(|_| candidates.is_empty()) {
        let names = git.config().remotes().into_iter().map(|remote| format!("refs/remotes/{remote}/{name}"));
        for name in names.filter(|name| refs::is_name(name)) {
            candidates.extend(store.find_ref(&name)?);
        }
    }
    match candidates.as_slice() {
        [] => Ok(None),
        [only] => Ok(Some(*only)),
        _ => Err(Fault::new(FaultKind::RefNotFound, "It is ambiguous: give more of the id, or the remote's name too.")),
    }
}

/// The refs that a name may stand for, in the order that git tries them.
pub fn full_names(name: &str) -> impl Iterator<Item = String> {
    let of_other_worktree = name.strip_prefix("worktrees/").and_then(|rest| Some(rest.split_once('/')?.1));
    let own = name.strip_prefix("main-worktree/").or(of_other_worktree).unwrap_or(name);
    let is_full = own.starts_with("refs/") || own.bytes().all(|byte| byte.is_ascii_uppercase() || byte == b'_');
    let longer = ["refs", "refs/tags", "refs/heads", "refs/remotes"].map(|place| format!("{place}/{name}"));
    is_full.then(|| name.to_owned()).into_iter().chain(longer).chain([format!("refs/remotes/{name}/HEAD")])
}

/// A name for `HEAD` that resolves to the same commit.
pub fn default_name(repository: &Repository) -> Result<String, Fault> {
    let head = repository.store().head_branch()?;
    Ok(match head.as_deref().and_then(|head| head.strip_prefix("refs/heads/")).filter(|name| refs::is_name(name)) {
        Some(branch) if repository.store().find_ref(&format!("refs/tags/{branch}"))?.is_some() => {
            format!("heads/{branch}")
        }
        Some(branch) => branch.to_owned(),
        None => "HEAD".to_owned(),
    })
}

/// Branches and tags, with a remote-tracking branch under the name that it has on its remote.
/// When the time is up, it gives those that it has.
pub fn short_names(repository: &Repository) -> Result<Vec<String>, Fault> {
    let mut names = Vec::new();
    repository.store().for_each_ref(&mut |full, _| {
        let on_remote = || full.strip_prefix("refs/remotes/")?.split_once('/').map(|(_, branch)| branch);
        let name = full.strip_prefix("refs/heads/").or_else(|| full.strip_prefix("refs/tags/")).or_else(on_remote);
        names.extend(name.filter(|name| *name != "HEAD").map(str::to_owned));
        let has_room = names.len() < MAX_REF_NAMES && repository.clock().check().is_ok();
        if has_room { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    })?;
    names.sort_unstable();
    names.dedup();
    Ok(names)
}
