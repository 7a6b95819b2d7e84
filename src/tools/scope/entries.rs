//! The entries of a scope one by one, in git order, for as long as there is time.
//!
//! Each root has a walk, and the walks are merged. An entry is judged by the glob first, so that
//! exclusion files are fetched only where something is selected.
//!
//! Invariant: `passed` is an entry that the caller may see, and everything up to it has been dealt
//! with. A page that ends early ends there, so its cursor loses nothing and names nothing excluded.

use std::collections::VecDeque;

use repo_reader_source::{EntryKind, LeftOut, TreeEntry, Walk, join, split};

use super::roots::{Root, Scope};
use crate::error::{Code, Error, Result};
use crate::repository::{Guard, prefixes};
use crate::tools::paging::Cursor;

/// Which entries a tool wants.
#[derive(Clone, Copy)]
pub enum Wanted {
    /// Regular files at any depth.
    Files,
    /// Every kind, to so many levels.
    All { depth: Option<u32> },
}

pub enum Step {
    Entry(TreeEntry),
    /// A submodule or nested repository that may hold wanted entries. If it is wanted itself, `is_listed`.
    NotEntered {
        entry: TreeEntry,
        is_listed: bool,
    },
    /// `DIRECTORY/*`, which stands for all in a directory that cannot be listed, or whose exclusion rules
    /// cannot be read.
    Unreadable(String, Error),
    /// The call is short of time, or the source can do no more in it.
    Paused(Cursor),
    End,
}

pub struct Entries<'a> {
    scope: &'a Scope,
    wanted: Wanted,
    running_short: &'a dyn Fn() -> bool,
    first_key: &'a str,
    /// The roots whose walks have not begun.
    waiting: &'a [Root],
    streams: Vec<Stream<'a>>,
    /// The stream and the place in its batch that the latest entry came from.
    latest: (usize, u32),
    /// What the walks have reported as not checked out, until the caller takes it.
    pub left_out: Vec<LeftOut>,
    /// The key of the latest step. Two roots may hold the same entry.
    given: String,
    passed: Option<String>,
    /// Whether entries after `passed` went by unexamined, so that to pause now would waste that work.
    is_behind: bool,
    is_short: bool,
}

/// One root's entries. A file has no walk.
struct Stream<'a> {
    root: &'a Root,
    walk: Option<Box<dyn Walk>>,
    batch: VecDeque<Candidate>,
    /// Where to start the walk again, to skip the rest of a directory in which nothing is wanted.
    skip_to: Option<String>,
}

struct Candidate {
    key: String,
    entry: TreeEntry,
    index: u32,
    is_selected: bool,
    is_not_entered: bool,
}

impl<'a> Entries<'a> {
    pub fn new(scope: &'a Scope, wanted: Wanted, from: &'a Cursor, running_short: &'a dyn Fn() -> bool) -> Self {
        Self {
            scope,
            wanted,
            running_short,
            first_key: &from.key,
            waiting: &scope.roots,
            streams: Vec::new(),
            latest: (0, 0),
            left_out: Vec::new(),
            given: String::new(),
            passed: None,
            is_behind: false,
            is_short: false,
        }
    }

    pub fn next(&mut self) -> Result<Step> {
        self.advance().or_else(|error| match self.passed.as_deref().filter(|_| error.ends_call()) {
            // The next call finds out whether the trouble lasts.
            Some(key) if key == self.given => Ok(Step::Paused(Cursor::after(key))),
            // One root passed it by, but another may still want it.
            Some(key) if key > self.first_key => Ok(Step::Paused(Cursor::at(key, 0))),
            _ => Err(error),
        })
    }

    /// The size of the file that `next` gave last.
    pub fn size(&self, path: &str) -> Option<u64> {
        match &self.streams[self.latest.0].walk {
            Some(walk) => walk.size(self.latest.1),
            None => self.scope.open_file(path).ok()?.size(),
        }
    }

    fn advance(&mut self) -> Result<Step> {
        while let Some(Candidate { key, entry, index, is_selected, is_not_entered }) = self.pop()? {
            let is_wanted = (is_selected || is_not_entered) && key != self.given;
            self.is_short |= (is_wanted || index == 0) && (self.running_short)();
            if let Some(passed) =
                self.passed.as_ref().filter(|passed| self.is_short && !self.is_behind && **passed < key)
            {
                return Ok(Step::Paused(Cursor::after(passed)));
            }
            // A batch's last entry is always examined, in case the source cannot give another batch.
            let Stream { root, batch, .. } = &self.streams[self.latest.0];
            if !is_wanted && !self.is_short && !batch.is_empty() {
                self.is_behind = true;
                continue;
            }
            let (key, step) = match self.shows(root, &entry) {
                Ok(false) => continue,
                Ok(true) if is_not_entered => (key, Step::NotEntered { entry, is_listed: is_selected }),
                Ok(true) => match entry.unlisted {
                    Some(fault) => (key, Step::Unreadable(entry.path, fault.into())),
                    None => (key, Step::Entry(entry)),
                },
                Err(error) if error.ends_call() => return Err(error),
                Err(error) => {
                    let closed = self.scope.files.rules.closed(split(&entry.path).0);
                    let stand_in = join(&closed.ok_or_else(|| error.clone())?.directory, "*");
                    if !is_wanted || stand_in == self.given || stand_in.as_str() < self.first_key {
                        continue;
                    }
                    (stand_in.clone(), Step::Unreadable(stand_in, error))
                }
            };
            if is_wanted {
                self.given.clone_from(&key);
            }
            (self.passed, self.is_behind) = (Some(key), false);
            if is_wanted {
                return Ok(step);
            }
        }
        Ok(Step::End)
    }

    fn shows(&self, root: &Root, entry: &TreeEntry) -> Result<bool> {
        let is_directory = matches!(entry.kind, EntryKind::Directory | EntryKind::Submodule);
        let by_alias = root
            .alias
            .as_ref()
            .map(|alias| self.scope.files.rules.check(&join(alias, root.below(&entry.path)), is_directory));
        match by_alias {
            Some(Err(error)) if error.code == Code::Excluded => Ok(false),
            Some(Err(error)) => Err(error),
            _ => self.scope.files.shows(&entry.path, entry.kind),
        }
    }

    /// The entry with the least key in any walk. A walk begins only when its turn has come.
    fn pop(&mut self) -> Result<Option<Candidate>> {
        loop {
            for stream in self.streams.iter_mut().filter(|stream| stream.batch.is_empty()) {
                stream.refill(self.scope, self.wanted, self.first_key)?;
                self.left_out.extend(stream.take_left_out(self.scope, self.wanted));
            }
            self.streams.retain(|stream| !stream.batch.is_empty());
            let least = self.streams.iter().enumerate().map(|(index, stream)| (&stream.batch[0].key, index)).min();
            match self.waiting.split_first() {
                Some((root, rest)) if least.is_none_or(|(key, _)| root.first_key() <= *key) => {
                    self.waiting = rest;
                    self.streams.push(Stream::new(root, self.scope, self.wanted, self.first_key));
                }
                _ => {
                    let Some((_, stream)) = least else { return Ok(None) };
                    return Ok(self.streams[stream]
                        .batch
                        .pop_front()
                        .inspect(|popped| self.latest = (stream, popped.index)));
                }
            }
        }
    }
}

impl<'a> Stream<'a> {
    fn new(root: &'a Root, scope: &Scope, wanted: Wanted, first_key: &str) -> Self {
        // Named outright, a file counts even where git ignores it.
        let file = root.file.iter().filter(|path| path.as_str() >= first_key);
        let file =
            file.map(|path| Candidate::new(TreeEntry::new(path.clone(), EntryKind::File), 0, root, scope, wanted));
        let is_ahead = root.directory.is_empty() || first_key < past(&root.directory).as_str();
        let skip_to = (root.file.is_none() && is_ahead).then(|| first_key.to_owned());
        Self { root, walk: None, batch: file.collect(), skip_to }
    }

    fn refill(&mut self, scope: &Scope, wanted: Wanted, first_key: &str) -> Result<()> {
        if let Some(key) = self.skip_to.take() {
            self.walk = None;
            self.walk = Some(scope.files.view.snapshot.walk(&self.root.directory, wanted.depth(), &key)?);
        }
        let Some(walk) = &mut self.walk else { return Ok(()) };
        for (mut entry, index) in walk.next_entries()?.into_iter().zip(0..) {
            let stand_in = entry.unlisted.take().map(|fault| {
                let (directory, below) = (&entry.path, self.root.below(&entry.path));
                let is_selected = wanted.enters(below) && scope.globs.may_select_in(directory, below);
                let entry = TreeEntry { path: join(directory, "*"), kind: EntryKind::File, unlisted: Some(fault) };
                Candidate { key: entry.key(), entry, index, is_selected, is_not_entered: false }
            });
            let candidates = [Candidate::new(entry, index, self.root, scope, wanted)].into_iter().chain(stand_in);
            self.batch.extend(candidates.filter(|candidate| candidate.key.as_str() >= first_key));
        }

        let Some(last) = self.batch.back() else { return Ok(()) };
        let examined = self.batch.iter().filter(|each| each.is_selected || each.is_not_entered).chain([last]);
        scope.files.rules.prefetch(&mut examined.map(Candidate::directory));
        let directory = split(&last.entry.path).0;
        let excluded = scope.files.rules.closed(directory).filter(|closed| closed.error.code == Code::Excluded);
        let unselected = prefixes(directory)
            .filter(|above| above.len() > self.root.directory.len())
            .find(|above| !scope.globs.may_select_in(above, self.root.below(above)));
        self.skip_to = unselected.or(excluded.as_ref().map(|closed| closed.directory.as_str())).map(past);
        Ok(())
    }

    /// What a sparse checkout leaves out, as far as the tool would have wanted it.
    fn take_left_out(&mut self, scope: &Scope, wanted: Wanted) -> Vec<LeftOut> {
        let mut left_out = self.walk.as_mut().map(|walk| walk.take_left_out()).unwrap_or_default();
        left_out.retain(|LeftOut { path, .. }| {
            let below = self.root.below(path);
            below.rsplit_once('/').is_none_or(|(directory, _)| wanted.enters(directory))
                && (scope.globs.selects(path, below, false) || scope.globs.may_select_in(path, below))
        });
        left_out
    }
}

/// The first key after all that lies in a directory, since `0` comes right after `/`.
fn past(directory: &str) -> String {
    format!("{directory}0")
}

impl Wanted {
    pub fn depth(self) -> Option<u32> {
        match self {
            Self::Files => None,
            Self::All { depth } => depth,
        }
    }

    /// Whether a walk goes on into a directory at this path from its root.
    pub fn enters(self, below: &str) -> bool {
        self.depth().is_none_or(|depth| below.split('/').count() < depth as usize)
    }
}

impl Candidate {
    fn new(entry: TreeEntry, index: u32, root: &Root, scope: &Scope, wanted: Wanted) -> Self {
        let (path, below) = (&entry.path, root.below(&entry.path));
        let is_directory = matches!(entry.kind, EntryKind::Directory | EntryKind::Submodule);
        let is_selected = (entry.kind == EntryKind::File || matches!(wanted, Wanted::All { .. }))
            && scope.globs.selects(path, below, is_directory);
        let is_not_entered =
            entry.kind == EntryKind::Submodule && wanted.enters(below) && scope.globs.may_select_in(path, below);
        Self { key: entry.key(), entry, index, is_selected, is_not_entered }
    }

    /// The deepest directory whose exclusion files decide about it.
    fn directory(&self) -> &str {
        match self.entry.kind {
            EntryKind::Directory | EntryKind::Submodule => &self.entry.path,
            EntryKind::File | EntryKind::Symlink => split(&self.entry.path).0,
        }
    }
}
