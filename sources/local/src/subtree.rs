//! The part of a repository's snapshot that a root serves.

use std::sync::{Arc, OnceLock};

use repo_reader_source::{
    Child, Clock, EntryKind, Fault, File, MAX_PATHS_NAMED, Opened, Snapshot, Sweep, TreeEntry, Walk, join, split,
};

use crate::clock::CallClock;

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
}

impl Subtree {
    pub(crate) fn new(whole: Box<dyn Snapshot>, prefix: String, clock: Arc<CallClock>) -> Self {
        Self { whole, prefix, clock, files: OnceLock::new() }
    }

    /// All of a snapshot. It gains a way to find files by name.
    pub fn whole(snapshot: Box<dyn Snapshot>, clock: Arc<dyn Clock>) -> Self {
        Self::new(snapshot, String::new(), Arc::new(CallClock::new(clock)))
    }

    /// The directory that a path starts from, and the rest of it. Only the core's look for exclusion
    /// files starts with `../`. None if it leads above the repository.
    fn start_of<'a>(&self, mut path: &'a str) -> Option<(&str, &'a str)> {
        let mut start = self.prefix.as_str();
        while let Some(rest) = path.strip_prefix("../") {
            (start, path) = (split((!start.is_empty()).then_some(start)?).0, rest);
        }
        Some((start, path))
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
        let from_top: Vec<_> =
            paths.iter().filter_map(|path| self.start_of(path)).map(|(start, rest)| below(start, rest)).collect();
        let mut found = self.whole.open(&from_top).into_iter();
        let from_root = |asked: &String| {
            let ((start, rest), mut opened) = (self.start_of(asked)?, found.next()?);
            if let Opened::Symlink { path, .. } | Opened::Submodule { path, .. } = &mut opened {
                // In an old commit, a link may stand where the root is now. Nothing is in the root then.
                *path = [&asked[..asked.len() - rest.len()], path.strip_prefix(&join(start, ""))?].concat();
            }
            Some(opened)
        };
        paths.iter().map(from_root).map(|opened| opened.unwrap_or(Opened::Missing)).collect()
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
}

impl Sweep for Below<Box<dyn Sweep>> {
    fn open(&mut self, path: &str) -> Result<Box<dyn File>, Fault> {
        self.inner.open(&[&self.key, path].concat())
    }
}
