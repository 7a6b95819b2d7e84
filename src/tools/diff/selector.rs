//! Which changed files a request selects.

use crate::error::{Code, Result, echo};
use crate::repository::{Found, Globs, Target, is_within};
use crate::tools::revisions::{Visible, link};
use crate::tools::scope::no_such_path;

/// The paths and the glob of a request.
pub struct Selector {
    /// Sorted. The empty path is the top.
    paths: Vec<String>,
    globs: Globs,
}

impl Selector {
    /// A path need exist on only one side.
    pub fn new(visible: &Visible, asked: &[String], globs: Globs, running_short: &dyn Fn() -> bool) -> Result<Self> {
        let mut paths = Vec::from_iter(asked.is_empty().then(String::new));
        for path in asked {
            let found = locate(visible, path, running_short).map_err(|error| match asked.len() {
                1 => error,
                _ => error.code.error(format!("'{}' in path: {}", echo(path), error.message)),
            });
            paths.extend(found?);
        }
        paths.sort_unstable();
        paths.dedup();
        Ok(Self { paths, globs })
    }

    /// Everything at or below these paths, which are taken as they are.
    pub fn of_paths(paths: &[&str]) -> Result<Self> {
        Ok(Self { paths: paths.iter().map(|&path| path.to_owned()).collect(), globs: Globs::parse(None, &[])? })
    }

    pub fn names(&self, path: &str) -> bool {
        self.paths.iter().any(|named| named == path)
    }

    /// The paths that lie in no other.
    pub fn outermost(&self) -> Vec<&str> {
        let is_outermost = |path: &&str| !self.paths.iter().any(|other| other != path && is_within(path, other));
        self.paths.iter().map(String::as_str).filter(is_outermost).collect()
    }

    pub fn selects(&self, path: &str) -> bool {
        self.paths.iter().filter(|root| is_within(path, root)).any(|root| {
            let below = if root == path { path } else { path[root.len()..].trim_start_matches('/') };
            self.globs.selects(path, below, false)
        })
    }
}

/// The path on each side that has it. For a symlink, that is both the link and where it leads.
fn locate(visible: &Visible, asked: &str, running_short: &dyn Fn() -> bool) -> Result<Vec<String>> {
    let mut targets: Vec<_> = visible.sides.iter().map(|side| side.resolve(&[asked]).remove(0)).collect();
    let mut paths = Vec::from_iter(visible.sides.iter().filter_map(|side| link::own_path(side, asked)));
    for target in &targets {
        match target {
            Err(error) if error.code == Code::Excluded || error.ends_call() => return Err(error.clone()),
            Ok(Target { found: Found::Submodule { path: submodule, .. }, path, .. }) if submodule != path => {}
            Ok(Target { found: Found::Missing, .. }) | Err(_) => {}
            Ok(Target { path, .. }) => paths.push(path.clone()),
        }
    }
    if paths.is_empty() { Err(no_such_path(&visible.sides[0], &targets.remove(0)?, running_short)) } else { Ok(paths) }
}
