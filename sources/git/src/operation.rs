//! Which git command has stopped part-way in a working tree, told by the same signs as `git status` uses.

use repo_reader_source::history::Operation;

use crate::repository::Repository;

/// The operation, and the ref of the commit that it is bringing in if there is one.
pub fn operation_under_way(repository: &Repository) -> Option<(Operation, Option<&'static str>)> {
    let git = repository.directory()?;
    let has_file = |name: &str| git.files.open_ambient_file(&git.path.join(name)).is_ok();
    let has_ref = |name: &str| matches!(repository.store().find_ref(name), Ok(Some(_)));
    // `MERGE_HEAD` is a file even where refs are in reftable, and may name several commits.
    let stopped_at = if has_file("MERGE_HEAD") {
        Some((Operation::Merge, "MERGE_HEAD"))
    } else {
        [(Operation::CherryPick, "CHERRY_PICK_HEAD"), (Operation::Revert, "REVERT_HEAD")]
            .into_iter()
            .find(|(_, name)| has_ref(name))
    };
    let incoming = stopped_at.map(|(_, name)| name);
    if has_file("rebase-apply/applying") {
        Some((Operation::Am, None))
    } else if has_file("rebase-merge/head-name") || has_file("rebase-apply/head-name") {
        // `REBASE_HEAD` can outlive its rebase, so by itself it is no sign of one.
        Some((Operation::Rebase, incoming.or(Some("REBASE_HEAD").filter(|name| has_ref(name)))))
    } else if let Some((operation, _)) = stopped_at {
        Some((operation, incoming))
    } else if let Ok(steps) = git.read(&git.path.join("sequencer/todo")) {
        // One commit of several has been resolved and committed, and the rest wait.
        Some((if steps.starts_with(b"revert") { Operation::Revert } else { Operation::CherryPick }, None))
    } else {
        has_file("BISECT_LOG").then_some((Operation::Bisect, None))
    }
}
