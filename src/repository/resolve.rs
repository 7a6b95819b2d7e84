//! Follows a path, symlink by symlink, with the exclusion rules checked at every step.

use std::rc::Rc;

use repo_reader_source::{Child, Fault, FaultKind, File, Opened, join, split};

use super::exclusions::{Exclusions, excluded, is_git_directory};
use super::path::{self, escape_error};
use super::project::View;
use crate::error::{Code, Result};
use crate::order::sorted_by_key;

/// As on Linux.
const MAX_SYMLINKS: usize = 40;

/// Where a path led.
pub struct Target {
    pub found: Found,
    /// The path as asked for, once tidied.
    pub asked: String,
    /// The path with no symlink in it.
    pub path: String,
    pub via_symlink: bool,
}

pub enum Found {
    File(Box<dyn File>),
    Directory,
    Submodule { path: String, commit: String },
    Missing,
}

/// One path on its way to a target.
struct Trail {
    /// Every path that has stood for it, the one to open next being last.
    names: Vec<String>,
    /// What a link's text has from a `..` on. It applies once the path before is known to be a
    /// real directory; to cancel it against a name that is a symlink would read another file.
    after: Vec<String>,
    /// The path and `after` at each link taken. To be there again is a loop, and a forge charges
    /// a request for each turn.
    links: Vec<(String, Vec<String>)>,
}

impl View {
    /// Resolves paths as a request gave them, opening them together.
    pub fn resolve(&self, asked: &[&str], rules: &Exclusions) -> Vec<Result<Target>> {
        let readings: Vec<_> = asked.iter().map(|asked| path::readings(asked, &self.directories)).collect();
        let mut targets = self.follow(readings.iter().map(|readings| readings[0].clone()), Some(rules));
        let is_missing = |target: &Result<Target>| matches!(target, Ok(Target { found: Found::Missing, .. }));
        for (target, readings) in targets.iter_mut().zip(readings).filter(|(target, _)| is_missing(target)) {
            let mut others = readings.into_iter().skip(1).flat_map(|reading| self.follow([reading], Some(rules)));
            if let Some(other) = others.find(|other| !is_missing(other)) {
                *target = other;
            }
        }
        targets
    }

    /// Resolves paths that are already tidy.
    pub(super) fn resolve_exactly(&self, paths: &[&str], rules: Option<&Exclusions>) -> Vec<Result<Target>> {
        self.follow(paths.iter().map(|path| Ok((*path).to_owned())), rules)
    }

    fn follow(
        &self,
        paths: impl IntoIterator<Item = Result<String>>,
        rules: Option<&Exclusions>,
    ) -> Vec<Result<Target>> {
        let (mut done, mut pending) = (Vec::new(), Vec::new());
        for (index, path) in paths.into_iter().enumerate() {
            let mut trail = Trail { names: Vec::new(), after: Vec::new(), links: Vec::new() };
            match path.and_then(|path| trail.go_to(path, rules)) {
                Ok(()) => pending.push((index, trail)),
                Err(error) => done.push((index, Err(error))),
            }
        }
        while !pending.is_empty() {
            let paths: Vec<_> = pending.iter().map(|(_, trail)| trail.path().to_owned()).collect();
            let mut results = self.snapshot.open(&paths).into_iter();
            for (index, mut trail) in std::mem::take(&mut pending) {
                let opened =
                    results.next().unwrap_or_else(|| Opened::Failed(Fault::unreadable("The source gave no result.")));
                match self.step(&mut trail, opened, rules) {
                    Ok(None) => pending.push((index, trail)),
                    Ok(Some(found)) => done.push((index, Ok(trail.into_target(found)))),
                    Err(error) => done.push((index, Err(error))),
                }
            }
        }
        sorted_by_key(done, |(index, _)| *index).into_iter().map(|(_, target)| target).collect()
    }

    /// None means that the trail goes on.
    fn step(&self, trail: &mut Trail, opened: Opened, rules: Option<&Exclusions>) -> Result<Option<Found>> {
        let met = match &opened {
            Opened::Symlink { path, .. } | Opened::Submodule { path, .. } => Some(path.as_str()),
            Opened::File(_) | Opened::Directory => Some(trail.path()),
            Opened::Missing | Opened::Failed(_) => None,
        };
        if let (Some(met), Some(rules)) = (met, rules) {
            self.check_stored_name(met, met != trail.path() || matches!(opened, Opened::Directory), rules)?;
        }
        let found = match opened {
            Opened::Symlink { path, target } => return self.take_link(trail, &path, &target, rules).map(|()| None),
            Opened::Directory if !trail.after.is_empty() => {
                let (directory, after) = (trail.path().to_owned(), std::mem::take(&mut trail.after));
                return trail.walk(&directory, after, rules).map(|()| None);
            }
            Opened::File(file) if trail.after.is_empty() => return Ok(Some(Found::File(file))),
            Opened::File(_) | Opened::Missing => Ok(Found::Missing),
            Opened::Directory => Ok(Found::Directory),
            Opened::Submodule { path, commit } => Ok(Found::Submodule { path, commit }),
            Opened::Failed(fault) => Err(fault.into()),
        };
        // A rule for directories only must not tell one that exists from one that does not.
        rules.map_or(Ok(()), |rules| trail.names.iter().try_for_each(|name| rules.check(name, true)))?;
        found.map(Some)
    }

    fn take_link(&self, trail: &mut Trail, link: &str, text: &str, rules: Option<&Exclusions>) -> Result<()> {
        let place = (trail.path().to_owned(), trail.after.clone());
        let advances = trail.links.len() < MAX_SYMLINKS && !trail.links.contains(&place);
        trail.links.push(place);
        let below = trail.path().strip_prefix(link).filter(|_| advances && !text.contains('\0'));
        let Some(below) = below.map(str::to_owned) else {
            return Code::Unreadable.fail("The path is a loop of symlinks. Continue without it.");
        };
        let (directory, text) = match path::inside(text, &self.directories) {
            Some(rest) if self.commit.is_none() => ("", rest),
            _ if text.starts_with('/') => return Err(escape_error()),
            _ => (split(link).0, text),
        };
        let mut names: Vec<_> = path::components(text).chain(path::components(&below)).map(str::to_owned).collect();
        names.append(&mut trail.after);
        trail.walk(directory, names, rules)
    }

    /// A file system may open a file by a name other than its own. Where that could dodge a rule,
    /// the directories' listings say what the file is really called.
    fn check_stored_name(&self, met: &str, is_directory: bool, rules: &Exclusions) -> Result<()> {
        if self.commit.is_some() || !rules.may_cover_an_alias(met) {
            return Ok(());
        }
        let fold = |name: &str| path::nfc(name).to_lowercase();
        let mut stored = String::new();
        for name in path::components(met) {
            let children = match self.children(&stored) {
                Err(fault) if fault.kind == FaultKind::Unsupported => return Ok(()),
                children => children?,
            };
            let names = || children.iter().map(|child| child.name.as_str());
            let exact = names().find(|child| *child == name);
            stored =
                join(&stored, exact.or_else(|| names().find(|child| fold(child) == fold(name))).ok_or_else(excluded)?);
        }
        rules.check(&stored, is_directory)
    }

    pub(super) fn children(&self, directory: &str) -> Result<Rc<[Child]>, Fault> {
        let mut last = self.last_listing.borrow_mut();
        if let Some((_, children)) = last.as_ref().filter(|(listed, _)| listed == directory) {
            return Ok(children.clone());
        }
        *last = None;
        let children: Rc<[Child]> = self.snapshot.children(directory)?.into();
        *last = Some((directory.to_owned(), children.clone()));
        Ok(children)
    }
}

impl Trail {
    fn path(&self) -> &str {
        self.names.last().map_or("", String::as_str)
    }

    /// Goes from a real directory along `names`, as far as can be done without looking.
    fn walk(&mut self, directory: &str, mut names: Vec<String>, rules: Option<&Exclusions>) -> Result<()> {
        let ups = names.iter().take_while(|name| *name == "..").count();
        let downs = names[ups..].iter().take_while(|name| *name != "..").count();
        self.after = names.split_off(ups + downs);
        let mut path: Vec<_> = path::components(directory).collect();
        path.truncate(path.len().checked_sub(ups).ok_or_else(escape_error)?);
        path.extend(names[ups..].iter().map(String::as_str));
        self.go_to(path.join("/"), rules)
    }

    fn go_to(&mut self, path: String, rules: Option<&Exclusions>) -> Result<()> {
        if rules.map_or_else(|| path::prefixes(&path).any(is_git_directory), |rules| rules.covers(&path, false)) {
            return Err(excluded());
        }
        self.names.push(path);
        Ok(())
    }

    fn into_target(self, found: Found) -> Target {
        Target {
            found,
            asked: self.names[0].clone(),
            path: self.path().to_owned(),
            via_symlink: !self.links.is_empty(),
        }
    }
}
