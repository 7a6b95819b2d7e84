//! Which local project a name means.

use std::sync::Arc;

use repo_reader_source::{Fault, FaultKind};

use crate::root::Root;

/// The project with this path, else this directory name, else this origin. `.` is the first, and no
/// name is the only one.
pub fn choose<'a>(roots: &'a [Arc<Root>], name: Option<&str>) -> Result<&'a Arc<Root>, Fault> {
    let not_found = |message| Err(Fault::new(FaultKind::ProjectNotFound, message));
    let name = match (name.map(|name| name.trim_end_matches('/')), roots) {
        (None, [only]) | (Some("."), [only, ..]) => return Ok(only),
        (None, _) => return not_found(""),
        (Some(name), _) => name,
    };
    let is_origin =
        |url: &str| project_in(url).is_some_and(|own| own.eq_ignore_ascii_case(name.trim_end_matches(".git")));
    let has_origin = |root: &Root| matches!(root.find_repository(), (top, Ok(git)) if top == root.path && git.config().get("remote.origin.url").is_some_and(is_origin));
    let tests: [&dyn Fn(&Root) -> bool; 3] =
        [&|root| root.has_path(name), &|root| root.has_directory_name(name), &has_origin];
    for test in tests {
        let mut matching = roots.iter().filter(|root| test(root));
        match (matching.next(), matching.next()) {
            (Some(root), None) => return Ok(root),
            (Some(_), Some(_)) => return not_found("Several projects have this name. Give a path as project_path."),
            (None, _) => {}
        }
    }
    not_found("")
}

/// `group/project`, from a remote's URL in either of git's forms.
fn project_in(url: &str) -> Option<&str> {
    let path = match url.split_once("://") {
        Some((_, rest)) => rest.split_once('/')?.1,
        None => url.split_once(':')?.1,
    };
    Some(path.trim_matches('/').trim_end_matches(".git"))
}
