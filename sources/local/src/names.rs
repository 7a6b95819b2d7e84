//! Which local project a name means.

use std::sync::Arc;

use repo_reader_source::{Fault, FaultKind};

use crate::root::Root;

/// The root of this name, or else a linked worktree inside a root. `.` is the first root, and no name is the only one.
pub fn choose(roots: &[Arc<Root>], name: Option<&str>) -> Result<Arc<Root>, Fault> {
    let name = match (name.map(|name| name.trim_end_matches('/')), roots) {
        (None, [only]) | (Some("."), [only, ..]) => return Ok(only.clone()),
        (None, _) => return Err(not_found("")),
        (Some(name), _) => name,
    };
    if let Some(root) = find(roots, name)? {
        return Ok(root);
    }
    let name = name.trim_start_matches("./");
    let (mut inside, mut outside) = (Vec::new(), Vec::new());
    for root in roots {
        let (own_top, Ok(git)) = root.find_repository() else { continue };
        for top in root.other_worktrees(own_top, &git) {
            if top.starts_with(&root.path) {
                inside.extend(root.linked_root(&top).map(Arc::new));
            } else if top.ends_with(name.trim_start_matches("../")) || root.respellings(&top).contains(&name.into()) {
                outside.push(top);
            }
        }
    }
    find(&inside, name)?.ok_or_else(|| match outside.first() {
        Some(top) => not_found(format!(
            "{0} is another worktree of a served repository, outside the root. To serve it, the operator can add \
             it as a root (--root {0}). Its branch can be read here as a ref.",
            top.display()
        )),
        None => not_found(""),
    })
}

fn not_found(message: impl Into<String>) -> Fault {
    Fault::new(FaultKind::ProjectNotFound, message)
}

/// The root with this path, else this directory name, else this origin.
fn find(roots: &[Arc<Root>], name: &str) -> Result<Option<Arc<Root>>, Fault> {
    let is_origin =
        |url: &str| project_in(url).is_some_and(|own| own.eq_ignore_ascii_case(name.trim_end_matches(".git")));
    let has_origin = |root: &Root| match root.find_repository() {
        (top, Ok(git)) if top == root.path => git.config().get("remote.origin.url").is_some_and(is_origin),
        _ => false,
    };
    let tests: [&dyn Fn(&Root) -> bool; 3] =
        [&|root| root.has_path(name), &|root| root.has_directory_name(name), &has_origin];
    for test in tests {
        let mut matching = roots.iter().filter(|root| test(root));
        match (matching.next(), matching.next()) {
            (Some(root), None) => return Ok(Some(root.clone())),
            (Some(_), Some(_)) => {
                return Err(not_found("Several projects have this name. Give a path as project_path."));
            }
            (None, _) => {}
        }
    }
    Ok(None)
}

/// `group/project`, from a remote's URL in either of git's forms.
fn project_in(url: &str) -> Option<&str> {
    let path = match url.split_once("://") {
        Some((_, rest)) => rest.split_once('/')?.1,
        None => url.split_once(':')?.1,
    };
    Some(path.trim_matches('/').trim_end_matches(".git"))
}
