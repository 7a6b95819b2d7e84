//! A view with its exclusions applied, which is all that a tool sees of a repository.

use std::cell::Cell;
use std::rc::Rc;

use repo_reader_source::{EntryKind, LeftOut, split};

use super::exclusions::Exclusions;
use super::path;
use super::resolve::{Found, Guard, Target};
use super::view::View;
use crate::error::{Code, Result};

pub struct FilteredView {
    pub view: Rc<View>,
    pub rules: Exclusions,
    pub(super) head: Option<Rc<View>>,
    /// How many names have been looked through for suggestions.
    pub(super) names_tried: Cell<usize>,
}

impl FilteredView {
    /// Resolves paths as a request gave them, opening them together.
    pub fn resolve(&self, asked: &[&str]) -> Vec<Result<Target>> {
        let candidates: Vec<_> = asked.iter().map(|asked| path::candidates(asked, &self.view.directories)).collect();
        let firsts = || candidates.iter().map(|candidates| &candidates[0]);
        self.rules.prefetch(&mut firsts().flatten().map(|path| split(path).0));
        let mut targets = self.view.resolve(firsts().cloned(), &self.rules);
        let is_missing = |target: &Result<Target>| matches!(target, Ok(Target { found: Found::Missing, .. }));
        for (target, candidates) in targets.iter_mut().zip(candidates).filter(|(target, _)| is_missing(target)) {
            let mut others = candidates.into_iter().skip(1).flat_map(|other| self.view.resolve([other], &self.rules));
            if let Some(other) = others.find(|other| !is_missing(other)) {
                *target = other;
            }
        }
        targets
    }

    /// Whether a path that is not checked out may be named, by what it is in `HEAD`. None if that cannot be told.
    pub fn shows_left_out(&self, LeftOut { path, is_nested }: &LeftOut) -> Option<bool> {
        let checked = match is_nested {
            true => self.rules.check(path, false).and_then(|()| self.rules.check_inside(path)),
            false => self.head.as_ref()?.resolve_one(path, &self.rules).map(drop),
        };
        checked.map_or_else(|error| (error.code == Code::Excluded).then_some(false), |()| Some(true))
    }

    /// Whether an entry may be named to the caller: no rule covers it, or where it leads. It fails
    /// if the rules above it cannot be read, or the source can do no more in this call.
    pub fn shows(&self, path: &str, kind: EntryKind) -> Result<bool> {
        let beyond = match (self.rules.check(path, matches!(kind, EntryKind::Directory | EntryKind::Submodule)), kind) {
            (Err(error), _) if error.code != Code::Excluded => return Err(error),
            (checked @ Err(_), _) | (checked, EntryKind::File) => checked,
            (Ok(()), EntryKind::Symlink) => self.view.resolve_one(path, &self.rules).map(drop),
            (Ok(()), EntryKind::Directory | EntryKind::Submodule) => self.rules.check_inside(path),
        };
        match beyond {
            Err(error) if error.ends_call() => Err(error),
            beyond => Ok(!beyond.is_err_and(|error| error.code == Code::Excluded)),
        }
    }
}
