//! The part of a repository's snapshot that a root serves.

use std::sync::{Arc, OnceLock};

use repo_reader_source::{
    Child, Clock, Counter, EntryKind, Fault, File, LeftOut, MAX_PATHS_NAMED, Needles, Opened, Snapshot, Sweep,
    TreeEntry, Walk, join, split,
};

use crate::clock::CallClock;
use crate::counter::{Reopen, ThreadedCounter};

/// How far to look for a file of the same name elsewhere.
const SUGGESTION_ENTRIES: usize = 50_000;

/// Turns paths from the root into paths from the repository's top, and back.
pub struct Subtree {
    whole: Box<dyn Snapshot>,
    /// The root's path from the top. It is empty for most roots.
    prefix: String,
    clock: Arc<CallClock>,
    /// The first files, gathered once for all of a call's suggestions.
    files: OnceLock<Vec<String>>,
    /// How to open this same subtree for another thread, if that can be done.
    pub reopen: Option<Reopen>,
    /// Exclusion files are found under any spelling of their directory.
    pub ignores_case: bool,
}

impl Subtree {
    pub fn new(whole: Box<dyn Snapshot>, prefix: String, clock: Arc<CallClock>) -> Self {
        Self { whole, prefix, clock, files: OnceLock::new(), reopen: None, ignores_case: false }
    }

    /// All of a snapshot. It gains a way to find files by name.
    pub fn whole(snapshot: Box<dyn Snapshot>, clock: Arc<dyn Clock>) -> Self {
        Self::new(snapshot, String::new(), Arc::new(CallClock::new(clock)))
    }

    /// A directory of the whole snapshot as it is stored, where a caller may have used another case.
    fn stored_spelling(&self, directory: &str) -> Option<String> {
        directory.split('/').try_fold(String::new(), |above, name| {
            Some(join(&above, &stored_name(self.whole.children(&above).ok()?, name)?))
        })
    }

    fn first_files(&self) -> Vec<String> {
        let mut walk = self.walk("", None, "").ok();
        let batches = std::iter::from_fn(|| walk.as_mut()?.next_entries().ok().filter(|batch| !batch.is_empty()));
        let entries = batches.flatten().take(SUGGESTION_ENTRIES);
        entries
            .filter(|entry| matches!(entry.kind, EntryKind::File | EntryKind::Symlink))
            .map(|entry| entry.path)
            .collect()
    }
}

/// The one of `children` that a file system which ignores case opens by this name.
pub fn stored_name(children: Vec<Child>, name: &str) -> Option<String> {
    let alike = children.into_iter().map(|child| child.name).filter(|own| own.to_lowercase() == name.to_lowercase());
    alike.max_by_key(|own| own == name)
}

fn below(directory: &str, path: &str) -> String {
    if path.is_empty() { directory.to_owned() } else { join(directory, path) }
}

impl Snapshot for Subtree {
    fn name(&self) -> String {
        self.whole.name()
    }

    fn commit(&self) -> Option<String> {
        self.whole.commit()
    }

    fn open(&self, paths: &[String]) -> Vec<Opened> {
        let key = join(&self.prefix, "");
        let from_root = |mut opened| {
            if let Opened::Symlink { path, .. } | Opened::Submodule { path, .. } = &mut opened {
                // In an old commit, a link may stand where the root is now. Nothing is in the root then.
                *path = path.strip_prefix(&key)?.to_owned();
            }
            Some(opened)
        };
        let opened = self.whole.open(&Vec::from_iter(paths.iter().map(|path| below(&self.prefix, path))));
        opened.into_iter().map(|opened| from_root(opened).unwrap_or(Opened::Missing)).collect()
    }

    fn open_rule_files(&self, paths: &[String]) -> Vec<Opened> {
        if !self.ignores_case {
            return self.whole.open_rule_files(paths);
        }
        let respelled = paths.chunk_by(|left, right| split(left).0 == split(right).0).flat_map(|neighbours| {
            let directory = split(&neighbours[0]).0.to_owned();
            let is_missing = matches!(self.whole.open(std::slice::from_ref(&directory))[..], [Opened::Missing]);
            let stored = is_missing.then(|| self.stored_spelling(&directory)).flatten().unwrap_or(directory);
            neighbours.iter().map(move |path| join(&stored, split(path).1))
        });
        let respelled: Vec<_> = respelled.collect();
        let mut opened = self.whole.open_rule_files(&respelled);
        // The core knows a link by the path that it asked for.
        for ((opened, stored), asked) in opened.iter_mut().zip(&respelled).zip(paths) {
            if let Opened::Symlink { path, .. } = opened
                && path == stored
            {
                path.clone_from(asked);
            }
        }
        opened
    }

    fn children(&self, directory: &str) -> Result<Vec<Child>, Fault> {
        self.whole.children(&below(&self.prefix, directory))
    }

    fn paths_named(&self, name: &str) -> Result<Vec<String>, Fault> {
        let files = self.files.get_or_init(|| self.clock.for_suggestions(|| self.first_files()));
        Ok(files
            .iter()
            .filter(|path| split(path).1.eq_ignore_ascii_case(name))
            .take(MAX_PATHS_NAMED)
            .cloned()
            .collect())
    }

    fn walk(&self, directory: &str, depth: Option<u32>, first_key: &str) -> Result<Box<dyn Walk>, Fault> {
        let inner = self.whole.walk(&below(&self.prefix, directory), depth, &join(&self.prefix, first_key))?;
        Ok(Box::new(Below { inner, key: join(&self.prefix, "") }))
    }

    fn sweep(&self) -> Option<Box<dyn Sweep>> {
        Some(Box::new(Below { inner: self.whole.sweep()?, key: join(&self.prefix, "") }))
    }

    fn counter(&self, needles: &Needles) -> Option<Box<dyn Counter>> {
        Some(Box::new(ThreadedCounter::start(self.reopen.clone()?, needles, self.clock.clone())?))
    }
}

/// A walk or a sweep of the whole snapshot, within the directory that has this key.
struct Below<T> {
    inner: T,
    key: String,
}

impl Walk for Below<Box<dyn Walk>> {
    fn next_entries(&mut self) -> Result<Vec<TreeEntry>, Fault> {
        let mut entries = self.inner.next_entries()?;
        entries.iter_mut().for_each(|entry| entry.path.replace_range(..self.key.len(), ""));
        Ok(entries)
    }

    fn size(&self, index: u32) -> Option<u64> {
        self.inner.size(index)
    }

    fn take_left_out(&mut self) -> Vec<LeftOut> {
        let mut left_out = self.inner.take_left_out();
        left_out.iter_mut().for_each(|each| each.path.replace_range(..self.key.len(), ""));
        left_out
    }
}

impl Sweep for Below<Box<dyn Sweep>> {
    fn open(&mut self, path: &str) -> Result<Box<dyn File>, Fault> {
        self.inner.open(&[&self.key, path].concat())
    }
}
