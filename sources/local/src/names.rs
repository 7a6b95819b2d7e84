//! Which local project a name means.

use crate::{Fault, FaultKind};

/// What a directory answers to.
pub trait LocalNames {
    /// Whether this is its path, less any final `/`.
    fn has_path(&self, path: &str) -> bool;

    /// Whether this is its last name.
    fn has_directory_name(&self, name: &str) -> bool;

    /// The URL of the remote `origin`.
    fn origin_url(&self) -> Option<String>;
}

/// The project with this path, else this directory name, else this origin. `.` is the first, and no
/// name is the only one.
pub fn choose<'a, P: LocalNames>(projects: &'a [P], name: Option<&str>) -> Result<&'a P, Fault> {
    let not_found = |message| Err(Fault::new(FaultKind::ProjectNotFound, message));
    let name = match (name.map(|name| name.trim_end_matches('/')), projects) {
        (None, [only]) | (Some("."), [only, ..]) => return Ok(only),
        (None, _) => return not_found(""),
        (Some(name), _) => name,
    };
    let is_origin =
        |url: String| project_in(&url).is_some_and(|own| own.eq_ignore_ascii_case(name.trim_end_matches(".git")));
    let tests: [&dyn Fn(&P) -> bool; 3] =
        [&|project| project.has_path(name), &|project| project.has_directory_name(name), &|project| {
            project.origin_url().is_some_and(is_origin)
        }];
    for test in tests {
        let mut matching = projects.iter().filter(|project| test(project));
        match (matching.next(), matching.next()) {
            (Some(project), None) => return Ok(project),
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
