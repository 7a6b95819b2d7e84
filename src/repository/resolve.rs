//! Follows a path, symlink by symlink, with the exclusion rules checked at every step.

use repo_reader_source::{FaultKind, File, Opened, join, split};

use super::path::{self, escape_error};
use super::rules::{ends_in_vcs_directory, excluded};
use super::view::View;
use crate::error::{Code, Result};

/// As on Linux.
const MAX_SYMLINKS: usize = 40;

/// What may not be reached. Its paths are normalised.
pub trait Guard {
    /// Says that paths in these directories will be checked, so that their rules can be fetched together.
    fn prefetch(&self, _directories: &mut dyn Iterator<Item = &str>) {}

    /// Fails if a rule from above covers the path.
    fn check(&self, path: &str, is_directory: bool) -> Result<()>;

    /// Fails if nothing in a directory is served, which its own exclusion files may also decide.
    fn check_inside(&self, _directory: &str) -> Result<()> {
        Ok(())
    }

    /// Whether a file system that folds names could open something excluded by this path. Such a
    /// system may ignore case, normal form or trailing dots, or take `GIT~1` for `.git`.
    fn may_cover_an_alias(&self, _path: &str) -> bool {
        false
    }
}

/// The guard for the exclusion files themselves, which are read even if a rule covers them.
pub struct GitOnly;

impl Guard for GitOnly {
    fn check(&self, path: &str, _is_directory: bool) -> Result<()> {
        if path::prefixes(path).any(ends_in_vcs_directory) { Err(excluded()) } else { Ok(()) }
    }
}

/// Where a path led.
pub struct Target {
    pub found: Found,
    /// The path as asked for, once normalised.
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

/// The state of one path while its symlinks are followed.
struct Lookup {
    /// Every path that has stood for it, the one to open next being last.
    names: Vec<String>,
    /// The rest of a link's text, from a `..` on. It waits until the path before it is known to be a
    /// real directory, because `link/..` is not the directory that holds `link`.
    after: Vec<String>,
    /// The path and `after` at each link taken. Meeting one again shows a loop at once, which
    /// matters where each link costs a request.
    links: Vec<(String, Vec<String>)>,
}

impl View {
    pub(super) fn resolve_one(&self, path: &str, rules: &dyn Guard) -> Result<Target> {
        self.resolve([Ok(path.to_owned())], rules).remove(0)
    }

    /// Resolves normalised paths, opening them together.
    pub(super) fn resolve(
        &self,
        paths: impl IntoIterator<Item = Result<String>>,
        rules: &dyn Guard,
    ) -> Vec<Result<Target>> {
        let (mut done, mut pending) = (Vec::new(), Vec::new());
        for (index, path) in paths.into_iter().enumerate() {
            let mut lookup = Lookup { names: Vec::new(), after: Vec::new(), links: Vec::new() };
            match path.and_then(|path| lookup.go_to(path, rules)) {
                Ok(()) => pending.push((index, lookup)),
                Err(error) => done.push((index, Err(error))),
            }
        }
        while !pending.is_empty() {
            let paths: Vec<_> = pending.iter().map(|(_, lookup)| lookup.path().to_owned()).collect();
            let results = self.open(&paths);
            let directories = paths.iter().zip(&results).filter(|(_, opened)| matches!(opened, Opened::Directory));
            rules.prefetch(&mut directories.map(|(path, _)| path.as_str()));
            for ((index, mut lookup), opened) in std::mem::take(&mut pending).into_iter().zip(results) {
                match self.step(&mut lookup, opened, rules) {
                    Ok(None) => pending.push((index, lookup)),
                    Ok(Some(found)) => done.push((index, Ok(lookup.into_target(found)))),
                    Err(error) => done.push((index, Err(error))),
                }
            }
        }
        done.sort_by_cached_key(|(index, _)| *index);
        done.into_iter().map(|(_, target)| target).collect()
    }

    /// None means that the lookup goes on.
    fn step(&self, lookup: &mut Lookup, opened: Opened, rules: &dyn Guard) -> Result<Option<Found>> {
        let met = match &opened {
            Opened::Symlink { path, .. } | Opened::Submodule { path, .. } => Some(path.as_str()),
            Opened::File(_) | Opened::Directory => Some(lookup.path()),
            Opened::Missing | Opened::Failed(_) => None,
        };
        if let Some(met) = met {
            self.check_stored_name(met, met != lookup.path() || matches!(opened, Opened::Directory), rules)?;
        }
        let found = match opened {
            Opened::Symlink { path, target } => return self.take_link(lookup, &path, &target, rules).map(|()| None),
            Opened::Directory if !lookup.after.is_empty() => {
                let (directory, after) = (lookup.path().to_owned(), std::mem::take(&mut lookup.after));
                return lookup.walk(&directory, after, rules).map(|()| None);
            }
            Opened::File(file) if lookup.after.is_empty() => return Ok(Some(Found::File(file))),
            Opened::File(_) | Opened::Missing => Ok(Found::Missing),
            Opened::Directory => rules.check_inside(lookup.path()).map(|()| Found::Directory),
            Opened::Submodule { path, commit } => Ok(Found::Submodule { path, commit }),
            Opened::Failed(fault) => Err(fault.into()),
        };
        // A rule for directories only must not tell one that exists from one that does not.
        lookup.names.iter().try_for_each(|name| rules.check(name, true))?;
        found.map(Some)
    }

    fn take_link(&self, lookup: &mut Lookup, link: &str, text: &str, rules: &dyn Guard) -> Result<()> {
        let place = (lookup.path().to_owned(), lookup.after.clone());
        let advances = lookup.links.len() < MAX_SYMLINKS && !lookup.links.contains(&place);
        lookup.links.push(place);
        let below = lookup.path().strip_prefix(link).filter(|_| advances && !text.contains('\0'));
        let Some(below) = below.map(str::to_owned) else {
            return Code::Unreadable.fail("The path is a loop of symlinks. Continue without it.");
        };
        let (directory, text) = match path::inside(text, &self.directories) {
            // In a link's text, `~` is an ordinary name.
            Some(rest) if self.commit.is_none() && !text.starts_with('~') => ("", rest),
            _ if text.starts_with('/') => return Err(escape_error()),
            _ => (split(link).0, text),
        };
        let mut names: Vec<_> = path::components(text).chain(path::components(&below)).map(str::to_owned).collect();
        names.append(&mut lookup.after);
        lookup.walk(directory, names, rules)
    }

    /// A file system may open a file by a name other than its own. Where that could dodge a rule,
    /// the directories' listings say what the file is really called.
    fn check_stored_name(&self, met: &str, is_directory: bool, rules: &dyn Guard) -> Result<()> {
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
}

impl Lookup {
    fn path(&self) -> &str {
        self.names.last().map_or("", String::as_str)
    }

    /// Goes from a real directory along `names`, as far as can be done without looking.
    fn walk(&mut self, directory: &str, mut names: Vec<String>, rules: &dyn Guard) -> Result<()> {
        let ups = names.iter().take_while(|name| *name == "..").count();
        let downs = names[ups..].iter().take_while(|name| *name != "..").count();
        self.after = names.split_off(ups + downs);
        let mut path: Vec<_> = path::components(directory).collect();
        path.truncate(path.len().checked_sub(ups).ok_or_else(escape_error)?);
        path.extend(names[ups..].iter().map(String::as_str));
        self.go_to(path.join("/"), rules)
    }

    fn go_to(&mut self, path: String, rules: &dyn Guard) -> Result<()> {
        rules.check(&path, false)?;
        self.names.push(path);
        Ok(())
    }

    fn into_target(self, found: Found) -> Target {
        let (asked, path) = (self.names[0].clone(), self.path().to_owned());
        Target { found, asked, path, via_symlink: !self.links.is_empty() }
    }
}
