//! Decides which paths of one view are excluded.
//!
//! Each directory has [`DirectoryRules`], made from its parent's and its own exclusion files. They are
//! made when first needed and kept in a cache of bounded size.
//!
//! Invariant: no path is judged before the files of every directory above it have been read.
//! [`Guard::prefetch`] only saves requests, so a caller that forgets it is slow but never wrong.

use std::borrow::Cow;
use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use repo_reader_source::{join, split};

use super::exclusion_files::{ExclusionFiles, Findings, rules_unreadable};
use super::path::{self, prefixes};
use super::resolve::Guard;
use super::rules::{ProjectRules, RuleList, as_exclusion, comparable, excluded};
use crate::error::{Code, Error, Result, shorten};

/// The memory for the rules of one directory and those above it.
const MAX_RULES_BYTES: usize = 16 << 20;
/// When this much has been added to the cache, all but the directories in use are dropped.
const CACHE_BYTES: usize = 8 << 20;
/// About what one parsed line or one cache entry takes, beside its text.
const OVERHEAD_BYTES: usize = 160;
/// The most bytes of directory names that are asked about ahead of need.
const PREFETCH_BYTES: usize = 256 << 10;
/// Each level costs a lookup of its whole path, so the work grows with the square of the depth.
const MAX_DEPTH: usize = 256;

/// Paths in this module are from the repository's top, unless they are called `asked`.
pub struct Exclusions {
    project: Rc<ProjectRules>,
    files: ExclusionFiles,
    /// The rules of the project that a linked worktree lies in.
    enclosing: Option<Rc<dyn Guard>>,
    by_directory: RefCell<BTreeMap<String, Rc<DirectoryRules>>>,
    /// The directory asked about last. A walk asks about each of its files in turn.
    latest: RefCell<Option<(String, Rc<DirectoryRules>)>>,
    added_bytes: Cell<usize>,
}

/// What holds inside one directory.
#[derive(Clone, Default)]
struct DirectoryRules {
    /// Its own lists and those from above, each with the length of the prefix that its patterns leave out.
    lists: Vec<(usize, Rc<RuleList>)>,
    bytes: usize,
    closed: Option<Closed>,
    /// Inside a linked worktree, the length of the prefix that leads to it.
    worktree_start: Option<usize>,
}

/// A directory of which nothing is served.
#[derive(Clone)]
pub struct Closed {
    /// From the project's top.
    pub directory: String,
    /// `excluded`, or why its rules could not be read.
    pub error: Error,
}

impl Exclusions {
    pub(super) fn new(project: Rc<ProjectRules>, files: ExclusionFiles, enclosing: Option<Rc<dyn Guard>>) -> Self {
        let (by_directory, latest, added_bytes) = Default::default();
        Self { project, files, enclosing, by_directory, latest, added_bytes }
    }

    /// The highest directory at or above `asked` of which nothing is served.
    pub fn closed(&self, asked: &str) -> Option<Closed> {
        self.rules_in(&self.in_repository(asked)).closed.clone()
    }

    /// The project's directory in a larger repository, or empty.
    pub fn prefix(&self) -> &str {
        &self.project.prefix
    }

    /// As [`Guard::check`], for a path that lies outside the project. Of the project's own rules, those
    /// that hold at any depth hold there too.
    pub fn check_outside(&self, path: &str, is_directory: bool) -> Result<()> {
        let is_covered = |above: &str| {
            self.project.excludes(&format!("../{}", self.comparable(above)), is_directory || above != path)
        };
        if prefixes(path).filter(|above| !path::is_within(self.prefix(), above)).any(is_covered) {
            return Err(excluded());
        }
        self.check_in(split(path).0, Some((split(path).1, is_directory)))
    }

    /// Frees the memory of large rules, while other views are read.
    pub fn release_memory(&self) {
        if self.added_bytes.get() > CACHE_BYTES / 100
            || self.by_directory.borrow().values().any(|rules| rules.bytes > CACHE_BYTES / 100)
        {
            self.by_directory.take();
            self.latest.take();
        }
    }

    fn comparable<'a>(&self, path: &'a str) -> Cow<'a, str> {
        comparable(path, self.project.case)
    }

    fn in_repository(&self, asked: &str) -> String {
        if asked.is_empty() { self.project.prefix.clone() } else { join(&self.project.prefix, asked) }
    }

    /// Empty for the project's top, and for what lies outside the project.
    fn in_project<'a>(&self, path: &'a str) -> &'a str {
        let prefix = &self.project.prefix;
        if path::is_within(path, prefix) { path[prefix.len()..].trim_start_matches('/') } else { "" }
    }

    /// Whether a rule names `path` itself. `above` are its directory's rules.
    fn excludes(&self, above: &DirectoryRules, path: &str, is_directory: bool) -> bool {
        let (asked, path) = (self.comparable(self.in_project(path)), self.comparable(path));
        (!asked.is_empty() && self.project.excludes(&asked, is_directory))
            || above.lists.iter().any(|(start, list)| list.excludes(&path[*start..], is_directory))
    }

    /// Checks a directory, and then an entry of it, given by its name and whether it is a directory.
    fn check_in(&self, directory: &str, entry: Option<(&str, bool)>) -> Result<()> {
        let rules = self.rules_in(directory);
        if let Some(closed) = &rules.closed {
            return Err(closed.error.clone());
        }
        if entry.is_some_and(|(name, is_directory)| self.excludes(&rules, &join(directory, name), is_directory)) {
            return Err(excluded());
        }
        // A linked worktree is another ref of this repository, so today's rules hold for it as for any ref.
        let Some(start) = rules.worktree_start else { return Ok(()) };
        self.check_in(directory.get(start..).unwrap_or_default(), entry).map_err(as_exclusion)
    }

    fn rules_in(&self, directory: &str) -> Rc<DirectoryRules> {
        let latest = self.latest.take().filter(|(latest, _)| latest == directory);
        let latest = latest.unwrap_or_else(|| (directory.to_owned(), self.find_rules(directory)));
        self.latest.borrow_mut().insert(latest).1.clone()
    }

    fn find_rules(&self, directory: &str) -> Rc<DirectoryRules> {
        if let Some(rules) = self.by_directory.borrow().get(directory) {
            return rules.clone();
        }
        let chain: Vec<_> = chain(directory).collect();
        self.load(chain.iter().copied().collect());
        let by_directory = self.by_directory.borrow();
        // A directory is left out of the cache only if one above it is closed.
        chain.iter().rev().find_map(|directory| by_directory.get(*directory)).expect("the top has rules").clone()
    }

    /// Makes the rules of `directories`, which hold each one's parent.
    fn load(&self, directories: BTreeSet<&str>) {
        let mut by_directory = self.by_directory.borrow_mut();
        // A directory that is already known to be excluded is not looked in.
        let (mut unknown, mut nearest_known) = (Vec::new(), BTreeMap::new());
        for directory in directories {
            let above = nearest_known.get(split(directory).0).cloned();
            let known = match (by_directory.get(directory), above) {
                (Some(rules), _) => rules.clone(),
                (None, None) if !directory.is_empty() => continue,
                (None, above) => {
                    let above: Rc<DirectoryRules> = above.unwrap_or_default();
                    let is_open = directory.is_empty() || !self.excludes(&above, directory, true);
                    unknown.push((directory, is_open));
                    if !is_open {
                        continue;
                    }
                    above
                }
            };
            if known.closed.is_none() {
                nearest_known.insert(directory, known);
            }
        }
        drop(nearest_known);

        let to_look_in: Vec<_> =
            unknown.iter().filter(|(_, is_open)| *is_open).map(|(directory, _)| *directory).collect();
        let mut findings = self.files.look_in(&to_look_in).into_iter();
        for (directory, is_open) in unknown {
            let own = is_open.then(|| findings.next()).flatten();
            if self.added_bytes.get() > CACHE_BYTES {
                by_directory.retain(|kept, _| path::is_within(directory, kept));
                self.added_bytes.set(0);
            }
            let above =
                if directory.is_empty() { Some(Rc::default()) } else { by_directory.get(split(directory).0).cloned() };
            let Some(above) = above.filter(|above| above.closed.is_none()) else { continue };
            let rules = self.read_rules(&above, directory, own).unwrap_or_else(|error| {
                let closed = Some(Closed { directory: self.in_project(directory).to_owned(), error });
                Rc::new(DirectoryRules { closed, ..DirectoryRules::default() })
            });
            self.added_bytes
                .update(|bytes| bytes + directory.len() + OVERHEAD_BYTES + rules.bytes.saturating_sub(above.bytes));
            by_directory.insert(directory.to_owned(), rules);
        }
    }

    /// The rules of an open directory, or the error that closes it.
    fn read_rules(
        &self,
        above: &Rc<DirectoryRules>,
        directory: &str,
        findings: Option<Findings<'_>>,
    ) -> Result<Rc<DirectoryRules>> {
        let is_excluded = !directory.is_empty() && self.excludes(above, directory, true);
        let findings = findings.filter(|_| !is_excluded).ok_or_else(excluded)?;
        if directory.split('/').count() > MAX_DEPTH {
            return Code::Unreadable.fail(format!("The path is over the limit of {MAX_DEPTH} directories deep."));
        }
        let mut rules = above.clone();
        if !self.in_project(directory).is_empty() && findings.is_linked_worktree {
            Rc::make_mut(&mut rules).worktree_start = Some(directory.len() + 1);
        }
        let is_closed = findings.is_closed();
        for candidate in findings.candidates {
            let path = candidate.path.clone();
            let unreadable = |error| {
                let subject =
                    if self.in_project(directory).is_empty() { "Nothing" } else { "Nothing in this directory" };
                let place = match (is_closed, directory) {
                    (true, "") => "the top directory".to_owned(),
                    (true, _) => format!("the directory {}", shorten(directory, 200)),
                    (false, _) => shorten(&path, 200),
                };
                rules_unreadable(subject, &place, error)
            };
            for text in candidate.read().map_err(unreadable)? {
                if text.trim().is_empty() && !directory.is_empty() && split(&path).1 == ".aiexclude" {
                    return Err(excluded());
                }
                let rules = Rc::make_mut(&mut rules);
                rules.bytes += text.len() + text.lines().count() * OVERHEAD_BYTES;
                if rules.bytes > MAX_RULES_BYTES {
                    return Err(unreadable(
                        Code::Unreadable.error("With those above it, it has too many rules. Use fewer than 80000."),
                    ));
                }
                let start = if directory.is_empty() { 0 } else { self.comparable(directory).len() + 1 };
                rules.lists.push((start, Rc::new(RuleList::parse(&text, self.project.case))));
            }
        }
        Ok(rules)
    }
}

/// The top, then each directory down to `directory` or to the first that is too deep.
fn chain(directory: &str) -> impl Iterator<Item = &str> {
    [""].into_iter().chain(prefixes(directory).take(MAX_DEPTH + 1))
}

impl Guard for Exclusions {
    fn prefetch(&self, asked: &mut dyn Iterator<Item = &str>) {
        let mut asked: Vec<_> = asked.collect();
        // Neighbours are mostly equal, and dropping those first saves most of the sorting.
        asked.dedup();
        let asked = BTreeSet::from_iter(asked);
        let paths: Vec<_> = asked.into_iter().map(|asked| self.in_repository(asked)).collect();
        let (mut directories, mut bytes) = (BTreeSet::new(), 0);
        for directory in paths.iter().flat_map(|path| chain(path)) {
            if bytes < PREFETCH_BYTES && directories.insert(directory) {
                bytes += directory.len();
            }
        }
        self.load(directories);
    }

    fn check(&self, asked: &str, is_directory: bool) -> Result<()> {
        if asked.is_empty() {
            return self.check_inside("");
        }
        let path = self.in_repository(asked);
        self.check_in(split(&path).0, Some((split(&path).1, is_directory)))?;
        self.enclosing.iter().try_for_each(|enclosing| enclosing.check(asked, is_directory))
    }

    fn check_inside(&self, asked: &str) -> Result<()> {
        self.check_in(&self.in_repository(asked), None)?;
        self.enclosing.iter().try_for_each(|enclosing| enclosing.check_inside(asked))
    }

    fn may_cover_an_alias(&self, asked: &str) -> bool {
        let may_match = |asked: &str| {
            let path = self.in_repository(asked);
            let (lists, path) = (&self.rules_in(split(&path).0).lists, self.comparable(&path));
            asked.ends_with(['.', ' '])
                || self.project.may_exclude_in_any_case(asked)
                || lists.iter().any(|(start, list)| list.may_exclude_in_any_case(&path[*start..]))
        };
        !asked.is_ascii()
            || asked.contains(['~', ':', '\\'])
            || prefixes(asked).any(may_match)
            || self.enclosing.iter().any(|enclosing| enclosing.may_cover_an_alias(asked))
    }
}
