//! What to ask for when an object is missing, so that the next ones are not.
//!
//! The git model asks for one object at a time. The plan knows where that id came from, since it sees
//! each commit and tree that is served, and so it can ask for more of the same:
//!
//! | missing | fetched with it |
//! |---|---|
//! | a file | the files that have been opened, and those that a search or a diff comes to next |
//! | a commit that the core has announced | the others that it announced, without their trees |
//! | a commit's parent | more generations each time, with their trees if a path is being followed |
//! | a directory, where a whole tree was too much | the other directories of its level |
//! | anything else, such as a ref's commit | all its trees, and those of `HEAD` |
//!
//! Invariant: the plan only saves requests. A wrong guess makes a call slow, never its answer wrong.

use std::collections::{HashMap, HashSet};

use gix_hash::ObjectId;
use gix_object::{CommitRefIter, Kind, TreeRefIter};
use repo_reader_source::EXCLUSION_FILES;

use super::containing::Containing;
use super::objects::Objects;
use super::server::{Fetch, Without};

/// Like exclusion files, these are read without the caller asking for them.
const OTHER_SMALL_FILES: [&str; 3] = [".gitattributes", ".mailmap", ".git-blame-ignore-revs"];

const FIRST_BATCH: usize = 1024;
const MIN_BATCH: usize = 16;
const MAX_BATCH: usize = 4096;
const FIRST_STEP: u32 = 32;
const MAX_STEP: u32 = 2048;
/// The most lines of history that one step goes down.
const MAX_PARENTS: usize = 256;
const MAX_SMALL_FILES: usize = 512;
const MAX_SUBTREES: usize = 1 << 16;
const MAX_SERVED: usize = 1 << 14;

/// Why a fetch is made.
#[derive(Clone, Copy, PartialEq)]
pub enum Reason {
    Batch,
    Step,
    Level,
    Snapshot,
}

pub struct Plan {
    /// The commit that has the exclusion rules.
    pub head: Option<ObjectId>,
    /// A diff will want a commit's parent, whose trees are nearly all the same.
    pub reads_history: bool,
    pub follows_path: bool,
    has_filters: bool,
    /// What the core will come to, in order, and whether those are commits and tags rather than files.
    upcoming: (Vec<ObjectId>, bool),
    is_upcoming_new: bool,
    /// Files that are open, and those that the core reads unasked: rules, attributes and symlinks.
    small_files: Vec<ObjectId>,
    parents: Vec<ObjectId>,
    subtrees: Vec<ObjectId>,
    /// The commits that were served, each with its tree. The latest is last.
    pub served: Vec<(ObjectId, ObjectId)>,
    batch: usize,
    step: u32,
    /// One commit's trees were more than a pack may hold.
    is_vast: bool,
}

impl Plan {
    pub fn new(has_filters: bool) -> Self {
        Self {
            head: None,
            reads_history: false,
            follows_path: false,
            has_filters,
            upcoming: (Vec::new(), false),
            is_upcoming_new: false,
            small_files: Vec::new(),
            parents: Vec::new(),
            subtrees: Vec::new(),
            served: Vec::new(),
            batch: FIRST_BATCH,
            step: FIRST_STEP,
            is_vast: false,
        }
    }

    pub fn expect_files(&mut self, ids: Vec<ObjectId>) {
        (self.upcoming, self.is_upcoming_new) = ((ids, false), true);
    }

    pub fn expect_more_files(&mut self, ids: impl Iterator<Item = ObjectId>) {
        self.upcoming.0.extend(ids);
    }

    pub fn expect_commits(&mut self, ids: Vec<ObjectId>) {
        (self.upcoming, self.is_upcoming_new) = ((ids, true), true);
    }

    pub fn expects(&self, id: ObjectId) -> bool {
        self.small_files.contains(&id) || self.upcoming.0.contains(&id)
    }

    pub fn note_opened(&mut self, id: ObjectId) {
        remember(&mut self.small_files, id, MAX_SMALL_FILES);
    }

    /// A walk of history will go on from this commit.
    pub fn note_parent(&mut self, id: ObjectId) {
        remember(&mut self.parents, id, MAX_PARENTS);
    }

    /// Notes what an object leads to that is not at hand, unless it was read only to look ahead.
    pub fn note_served(&mut self, id: ObjectId, kind: Kind, bytes: &[u8], is_ahead: bool, objects: &Objects) {
        if kind == Kind::Commit {
            let fields = CommitRefIter::from_bytes(bytes, id.kind());
            if let Ok(tree) = { fields }.tree_id() {
                if self.served.len() == MAX_SERVED {
                    // The first ones are those of the call's own refs, whose files may be read at any time.
                    self.served.drain(MAX_SERVED / 64..MAX_SERVED / 2);
                }
                self.served.push((id, tree));
            }
            for parent in fields.parent_ids().filter(|parent| !is_ahead && !objects.has(*parent)) {
                self.note_parent(parent);
            }
        } else if kind == Kind::Tree && !is_ahead {
            for entry in TreeRefIter::from_bytes(bytes, id.kind()).map_while(Result::ok) {
                let is_rules = EXCLUSION_FILES.iter().chain(&OTHER_SMALL_FILES).any(|name| entry.filename == *name);
                let (id, mode) = (entry.oid.to_owned(), entry.mode);
                if mode.is_tree() && self.has_filters && !objects.has(id) {
                    remember(&mut self.subtrees, id, MAX_SUBTREES);
                } else if (mode.is_link() || (is_rules && mode.is_blob())) && !objects.has(id) {
                    self.note_opened(id);
                }
            }
        }
    }

    /// A fetch that should bring `id`, and what kind of object that is, where a tag counts as a commit.
    /// No `large` object is added, since a pack is read only as far as the first.
    pub fn fetch_for(
        &mut self,
        id: ObjectId,
        is_tip: bool,
        objects: &mut Objects,
        large: &HashMap<ObjectId, (Kind, u64)>,
    ) -> (Fetch, Reason, Kind) {
        // Only what is not expected is worth looking for in the trees.
        let is_expected = is_tip || self.expects(id) || self.parents.contains(&id) || self.subtrees.contains(&id);
        let kind_in_tree = if is_expected { None } else { Containing::find(&[id], &self.served, objects).kind_of(id) };
        let fetch = |first, others: Vec<ObjectId>, depth, without| {
            let mut seen: HashSet<_> = large.keys().copied().chain([first]).collect();
            let missing = others.into_iter().filter(|other| seen.insert(*other) && !objects.has(*other));
            Fetch { wants: [first].into_iter().chain(missing).collect(), haves: Vec::new(), depth, without }
        };
        let (upcoming, are_commits) = &self.upcoming;
        if let Some(position) = upcoming.iter().position(|other| *other == id) {
            // A diff looks for renames first, so it may begin anywhere among its files.
            let size = if *are_commits { MAX_BATCH } else { self.batch };
            let is_whole = std::mem::take(&mut self.is_upcoming_new) && upcoming.len() <= size;
            let mut batch: Vec<_> =
                upcoming[if is_whole { 0 } else { position }..].iter().take(size).copied().collect();
            if *are_commits {
                return (fetch(id, batch, Some(1), Without::TreesAndBlobs), Reason::Batch, Kind::Commit);
            }
            batch.splice(..0, self.small_files.drain(..));
            return (fetch(id, batch, None, Without::Blobs), Reason::Batch, Kind::Blob);
        }
        if self.small_files.contains(&id) || kind_in_tree == Some(Kind::Blob) {
            self.small_files.retain(|other| !objects.has(*other));
            return (fetch(id, self.small_files.clone(), None, Without::Blobs), Reason::Batch, Kind::Blob);
        }
        let of_latest =
            self.served.last().filter(|(_, tree)| *tree == id && self.follows_path).map(|(commit, _)| *commit);
        if let Some(commit) = of_latest.or(self.parents.contains(&id).then_some(id)) {
            let without = if self.follows_path && !self.is_vast { Without::Blobs } else { Without::TreesAndBlobs };
            if of_latest.is_none() || !self.is_vast {
                let kind = if commit == id { Kind::Commit } else { Kind::Tree };
                return (fetch(commit, self.parents.split_off(0), Some(self.step), without), Reason::Step, kind);
            }
        }
        if let Some(position) = self.subtrees.iter().rposition(|other| *other == id) {
            let level = self.subtrees[position..].iter().take(FIRST_BATCH).copied().collect();
            return (fetch(id, level, None, Without::TreesAndBlobs), Reason::Level, Kind::Tree);
        }
        let (depth, without) =
            (1 + u32::from(self.reads_history), if self.is_vast { Without::TreesAndBlobs } else { Without::Blobs });
        match kind_in_tree {
            Some(kind) => (fetch(id, Vec::new(), None, without), Reason::Snapshot, kind),
            None => (
                fetch(id, self.head.take().into_iter().collect(), Some(depth), without),
                Reason::Snapshot,
                Kind::Commit,
            ),
        }
    }

    /// Asks for more next time if all of a pack fitted, and for less if only `received` objects did.
    pub fn note_outcome(&mut self, reason: Reason, is_complete: bool, received: usize) {
        // Without filters, files that nobody asked for are what fills a pack.
        match (reason, is_complete || (reason != Reason::Batch && !self.has_filters)) {
            (Reason::Batch, true) if received >= self.batch / 2 => self.batch = (self.batch * 2).min(MAX_BATCH),
            (Reason::Batch, false) => self.batch = (received * 2).clamp(MIN_BATCH, MAX_BATCH),
            (Reason::Step, true) => self.step = (self.step * 4).min(MAX_STEP),
            (Reason::Step, false) => self.step = (self.step / 4).max(2),
            (Reason::Snapshot, false) => self.is_vast = true,
            (Reason::Batch | Reason::Level | Reason::Snapshot, _) => {}
        }
    }

    /// A server declines a whole fetch for one id that it lacks, so none of the guesses is made again.
    pub fn forget_guesses(&mut self) {
        for guesses in [&mut self.upcoming.0, &mut self.small_files, &mut self.parents, &mut self.subtrees] {
            guesses.clear();
        }
    }
}

/// When the list is full, its older half goes.
fn remember(ids: &mut Vec<ObjectId>, id: ObjectId, most: usize) {
    if ids.len() == most {
        ids.drain(..most / 2);
    }
    ids.push(id);
}
