//! The commits of `git log BASE..REF -- PATH`, in its order, and those of `git log -L`.
//!
//! The walk takes the newest waiting commit and queues its parents. With a path, a merge that has the
//! same content as one parent is left out, and only that parent is followed. The ancestors of a base
//! are *hidden*. One may be reached from the base only after it has been taken, so while a hidden commit
//! is waiting, the commits that have been found are held back.
//!
//! Where a file was renamed, its old name is followed beside the path asked for, which an earlier file
//! may have had. So the log holds all of git's commits, and a commit may be waiting once for each name.
//!
//! A [`Walk`] is plain data, so that it can be put aside and taken up in a later call.

use std::collections::VecDeque;
use std::ops::{Range, RangeInclusive};

use repo_reader_source::history::{Commit, Entry, Mode, Need, ObjectId};
use serde::{Deserialize, Serialize};

use super::context::{Context, MAX_CHANGES};
use super::merge_base::MergeBaseSearch;
use super::queue::{MAX_MARKED, Marks, Queue};
use super::renames::renamed_from;
use super::versions::{Texts, file_in, file_in_parent, union};
use crate::error::Result;

/// Its parents are known. As in git, hiding a commit at once hides its ancestors only that far.
const READ: u16 = 1;
const QUEUED: u16 = 2;
const QUEUED_BY_OLD_NAME: u16 = 4;
const HIDDEN: u16 = 8;
/// A base itself. Unlike its ancestors, it can be the one parent that a merge is followed to.
const BASE: u16 = 16;
const FOUND: u16 = 32;
/// The bits from this one up hold the number, from 1, of the one parent that a merge was followed to.
const ONLY_PARENT_SHIFT: u32 = 8;

/// How many commits a range is walked past its seeming end, in case of a wrong clock. It is git's figure.
const SLOP: u32 = 5;
/// The most commits that are held back.
const MAX_HELD: usize = 100_000;
/// One change shows that a directory differs, unless it is excluded.
const FIRST_CHANGES: u32 = 4;

/// Which commits belong in a log.
pub struct Criteria {
    /// A commit must change one of these, if there are any. The empty path is the project's top.
    pub paths: Vec<String>,
    /// Of the committer's time. The walk does not go below a commit that is too old.
    pub times: RangeInclusive<i64>,
}

/// What the walk is after, on one line of history.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub enum Follow {
    /// Changes to the paths that were asked for.
    Asked,
    /// Changes to the one file that was asked for, which has this name here.
    Renamed(String),
    /// Changes to these lines, counted from 0, of this file.
    Lines(String, Vec<Range<u32>>),
    /// Nothing: this is a base.
    Base,
    /// Nothing: this is an ancestor of a base.
    Hidden,
}

impl Follow {
    /// The file's name here, if that may not be the one that was asked for.
    pub fn path(&self) -> Option<&String> {
        match self {
            Self::Renamed(path) | Self::Lines(path, _) => Some(path),
            _ => None,
        }
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Tip {
    pub id: ObjectId,
    pub follow: Follow,
}

/// Where a walk starts.
#[derive(Clone, Serialize, Deserialize)]
pub struct Frontier {
    pub tips: Vec<Tip>,
    /// There are two tips, and their merge bases are to be hidden.
    pub is_symmetric: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Found {
    pub tip: Tip,
    /// The committer's.
    pub time: i64,
    /// A new walk from just this commit would find it and all that follow it, and no others.
    pub is_whole_frontier: bool,
}

#[derive(Serialize, Deserialize)]
struct Waiting {
    tip: Tip,
    commit: Commit,
    /// What the commit has at each path that is followed.
    entries: Vec<Option<Entry>>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Walk {
    /// The search that a symmetric range begins with, and the tips that wait for it.
    opening: Option<(MergeBaseSearch, Vec<Tip>)>,
    queue: Queue<Waiting>,
    marks: Marks,
    held: VecDeque<Found>,
    /// How many of the commits held may be given out even while hidden ones are waiting.
    released: usize,
    pub is_range: bool,
    has_hidden_waiting: bool,
    /// The time of the last commit taken, and of the last that was neither hidden nor too new.
    pub last_time: Option<i64>,
    last_shown_time: Option<i64>,
    /// How many commits have been taken since the range seemed to end.
    overrun: u32,
    /// Some line of history has been followed to its end.
    has_met_end: bool,
    pub steps: u64,
    #[serde(skip)]
    texts: Texts,
}

impl Walk {
    pub fn start(context: &Context<'_>, criteria: &Criteria, frontier: &Frontier) -> Result<Self> {
        let mut walk = Self::default();
        match &frontier.tips[..] {
            [left, right] if frontier.is_symmetric => {
                let search = MergeBaseSearch::new(context.history, left.id, right.id)?;
                (walk.opening, walk.is_range) = (Some((search, frontier.tips.clone())), true);
            }
            tips => walk.queue_tips(context, criteria, tips)?,
        }
        Ok(walk)
    }

    fn queue_tips(&mut self, context: &Context<'_>, criteria: &Criteria, tips: &[Tip]) -> Result<()> {
        let need = if criteria.paths.is_empty() { Need::Commits } else { Need::AncestryWithTrees };
        context.history.expect(need, &Vec::from_iter(tips.iter().map(|tip| tip.id)));
        for Tip { id, follow } in tips {
            self.marks.add(*id, READ | if *follow == Follow::Base { BASE } else { 0 });
        }
        for tip in tips {
            let waiting = self.read(context, criteria, tip.id, tip.follow.clone())?;
            if matches!(tip.follow, Follow::Base | Follow::Hidden) {
                (self.is_range, self.has_hidden_waiting) = (true, true);
                self.hide(context, tip.id, &waiting.commit)?;
            }
            self.queue(waiting);
        }
        Ok(())
    }

    pub fn is_finished(&self) -> bool {
        self.opening.is_none() && (self.overrun == SLOP || self.queue.next_time().is_none())
    }

    /// How many commits it remembers.
    pub fn size(&self) -> usize {
        self.marks.len()
    }

    /// The next commit of the log, if the steps so far have settled it.
    pub fn next_found(&mut self) -> Option<Found> {
        while self.released > 0 || !self.has_hidden_waiting || self.is_finished() {
            let found = self.held.pop_front()?;
            self.released = self.released.saturating_sub(1);
            if !self.is_hidden(found.tip.id) {
                return Some(found);
            }
        }
        None
    }

    /// Gives up making sure of the commits that only a clock wrong by over `seconds` could still hide.
    pub fn release(&mut self, seconds: i64) {
        let hidden = self.queue.iter().find(|waiting| self.is_hidden(waiting.tip.id));
        let doubtful_time = hidden.map_or(i64::MIN, |waiting| waiting.commit.time.saturating_add(seconds));
        self.released = self.held.iter().take_while(|found| found.time > doubtful_time).count().max(self.released);
    }

    /// Whether the waiting commits are all that a new walk needs, as long as no clock was wrong. Among
    /// commits of one time, a parent may have been taken before its child, and would be met again.
    pub fn is_between_times(&self) -> bool {
        self.opening.is_none() && (self.last_time > self.queue.next_time() || self.has_narrowed())
    }

    /// The waiting commits, unless some that were found have yet to be given out.
    pub fn frontier(&self) -> Option<Frontier> {
        let tip = |Waiting { tip, .. }: &Waiting| match self.marks.get(tip.id) & (HIDDEN | BASE) {
            0 => tip.clone(),
            HIDDEN => Tip { id: tip.id, follow: Follow::Hidden },
            _ => Tip { id: tip.id, follow: Follow::Base },
        };
        let is_complete = self.opening.is_none() && self.held.iter().all(|found| self.is_hidden(found.tip.id));
        is_complete.then(|| Frontier { tips: self.queue.iter().map(tip).collect(), is_symmetric: false })
    }

    /// Whether a new walk from here would meet no commit that this one has taken. From each of those, a
    /// line of parents leads to a waiting commit or to an end. If it can lead only to the one that is
    /// waiting, none of them is that one's ancestor.
    fn has_narrowed(&self) -> bool {
        self.queue.iter().len() == 1 && !self.has_met_end && !self.is_range
    }

    fn is_hidden(&self, id: ObjectId) -> bool {
        self.is_range && self.marks.get(id) & HIDDEN != 0
    }

    /// Takes one commit.
    pub fn step(&mut self, context: &Context<'_>, criteria: &Criteria) -> Result<()> {
        self.steps += 1;
        if let Some((mut search, tips)) = self.opening.take() {
            let Some(bases) = search.step(context.history)? else {
                self.opening = Some((search, tips));
                return Ok(());
            };
            self.marks = search.marks;
            self.marks.reset(READ);
            let bases = bases.into_iter().map(|id| Tip { id, follow: Follow::Base });
            return self.queue_tips(context, criteria, &Vec::from_iter(bases.chain(tips)));
        }
        let is_whole_frontier = self.has_narrowed();
        if is_whole_frontier || self.marks.len() > MAX_MARKED {
            self.forget();
        }
        if self.held.len() >= MAX_HELD {
            self.released = self.held.len();
        }
        let Some(taken) = self.queue.pop() else { return Ok(()) };
        let (id, time) = (taken.tip.id, taken.commit.time);
        let is_too_old = time < *criteria.times.start();
        self.last_time = Some(time);
        self.has_met_end |= is_too_old || taken.commit.parents.is_empty();
        if self.is_hidden(id) || (is_too_old && self.has_hidden_waiting) {
            return self.follow_hidden(context, criteria, &taken);
        }
        if is_too_old {
            return Ok(());
        }
        context.gaps.shallow.update(|shallow| shallow || taken.commit.is_shallow);
        let is_change = match &taken.tip.follow {
            Follow::Lines(path, lines) => self.follow_lines(context, &taken.commit, path, lines)?,
            _ if criteria.paths.is_empty() => self.follow_all(context, criteria, &taken.commit).map(|()| true)?,
            _ => self.follow_paths(context, criteria, &taken)?,
        };
        if time <= *criteria.times.end() {
            self.last_shown_time = Some(time);
            if is_change && self.marks.add(id, FOUND) & FOUND == 0 {
                self.held.push_back(Found { tip: taken.tip, time, is_whole_frontier });
            }
        }
        Ok(())
    }

    /// Keeps the marks of only the waiting commits.
    fn forget(&mut self) {
        let marks = std::mem::take(&mut self.marks);
        self.held.retain(|found| marks.get(found.tip.id) & HIDDEN == 0);
        self.released = self.held.len();
        self.queue.iter().for_each(|waiting| _ = self.marks.add(waiting.tip.id, marks.get(waiting.tip.id)));
    }

    fn follow_all(&mut self, context: &Context<'_>, criteria: &Criteria, child: &Commit) -> Result<()> {
        for &id in &child.parents {
            if self.marks.get(id) & QUEUED == 0 {
                let parent = self.read(context, criteria, id, Follow::Asked)?;
                self.queue(parent);
            }
        }
        Ok(())
    }

    fn follow_hidden(&mut self, context: &Context<'_>, criteria: &Criteria, child: &Waiting) -> Result<()> {
        self.marks.add(child.tip.id, HIDDEN);
        for &id in &child.commit.parents {
            let parent = self.read(context, criteria, id, Follow::Hidden)?;
            self.hide(context, id, &parent.commit)?;
            self.queue(parent);
        }
        let has_waiting = |is_hidden| self.queue.iter().any(|waiting| self.is_hidden(waiting.tip.id) == is_hidden);
        let may_hide_more = self.last_shown_time.is_some_and(|time| self.queue.next_time() >= Some(time));
        let overrun = if may_hide_more || has_waiting(false) { 0 } else { self.overrun + 1 };
        (self.has_hidden_waiting, self.overrun) = (has_waiting(true), overrun);
        Ok(())
    }

    /// Hides a commit and its parents, and their ancestors as far as they have been read.
    fn hide(&mut self, context: &Context<'_>, id: ObjectId, commit: &Commit) -> Result<()> {
        let followed = |parents: &[ObjectId], marks: u16| match usize::from(marks >> ONLY_PARENT_SHIFT) {
            0 => parents.to_vec(),
            number => Vec::from_iter(parents.get(number - 1).copied()),
        };
        let mut pending = followed(&commit.parents, self.marks.add(id, HIDDEN));
        while let Some(id) = pending.pop() {
            let marks = self.marks.add(id, HIDDEN);
            if marks & (HIDDEN | READ) == READ {
                pending.extend(followed(&context.history.commit(id)?.parents, marks));
            }
        }
        Ok(())
    }

    /// Queues the parents that the paths' history goes on in. True if the commit changed one of the paths.
    fn follow_paths(&mut self, context: &Context<'_>, criteria: &Criteria, child: &Waiting) -> Result<bool> {
        let paths = paths_of(&child.tip.follow, criteria);
        let (mut parents, mut is_change) = (Vec::new(), false);
        for (&id, number) in child.commit.parents.iter().zip(1..) {
            let parent = self.read(context, criteria, id, child.tip.follow.clone())?;
            let differs = differs(context, Some(&parent), child, paths)?;
            if !differs && self.marks.get(id) & (HIDDEN | BASE) != HIDDEN {
                if child.tip.follow == Follow::Asked {
                    self.marks.add(child.tip.id, u16::from(u8::try_from(number).unwrap_or(0)) << ONLY_PARENT_SHIFT);
                }
                self.queue(parent);
                return Ok(false);
            }
            is_change |= differs;
            parents.push(parent);
        }
        let has_file = |it: &Waiting| matches!(it.entries[..], [Some(entry)] if entry.mode != Mode::Directory);
        for parent in parents {
            if has_file(child)
                && !has_file(&parent)
                && !self.is_hidden(parent.tip.id)
                && let Some((path, entry)) =
                    renamed_from(context, parent.tip.id, parent.commit.tree, child.commit.tree, &paths[0])?
            {
                let follow = if path == criteria.paths[0] { Follow::Asked } else { Follow::Renamed(path) };
                let tip = Tip { id: parent.tip.id, follow };
                self.queue(Waiting { tip, commit: parent.commit.clone(), entries: vec![Some(entry)] });
                if child.tip.follow != Follow::Asked {
                    continue;
                }
            }
            self.queue(parent);
        }
        Ok(is_change || (child.commit.parents.is_empty() && differs(context, None, child, paths)?))
    }

    /// Queues the parents that have some of the lines. True if no parent has them all unchanged.
    fn follow_lines(
        &mut self,
        context: &Context<'_>,
        child: &Commit,
        path: &str,
        lines: &[Range<u32>],
    ) -> Result<bool> {
        let blob = file_in(context.history, child.tree, path)?;
        let (mut parents, mut is_change) = (Vec::new(), blob.is_some());
        for &id in &child.parents {
            let (Some(blob), commit) = (blob, context.history.commit(id)?) else { break };
            let Some((path, old_blob)) = file_in_parent(context, (id, &commit), child, path)? else { continue };
            let old_lines;
            (old_lines, is_change) = self.texts.trace(context, old_blob, blob, lines)?;
            parents.retain(|_| is_change);
            if !old_lines.is_empty() {
                let tip = Tip { id, follow: Follow::Lines(path, old_lines) };
                parents.push(Waiting { tip, commit, entries: Vec::new() });
            }
            if !is_change {
                break;
            }
        }
        self.has_met_end |= parents.is_empty();
        parents.into_iter().for_each(|parent| self.queue(parent));
        Ok(is_change)
    }

    fn read(&mut self, context: &Context<'_>, criteria: &Criteria, id: ObjectId, follow: Follow) -> Result<Waiting> {
        let commit = context.history.commit(id)?;
        let entries = paths_of(&follow, criteria).iter().map(|path| context.history.entry(commit.tree, path));
        let entries = entries.collect::<Result<_, _>>()?;
        self.marks.add(id, READ);
        Ok(Waiting { tip: Tip { id, follow }, commit, entries })
    }

    fn queue(&mut self, new: Waiting) {
        let id = new.tip.id;
        let mark = if matches!(new.tip.follow, Follow::Renamed(_)) { QUEUED_BY_OLD_NAME } else { QUEUED };
        let marks = self.marks.add(id, mark | READ);
        match &new.tip.follow {
            _ if marks & mark == 0 => self.queue.push(new.commit.time, new),
            // It was first reached along a line that never had the file, and so never saw it renamed.
            Follow::Renamed(_) if new.entries[0].is_some() => {
                let lacks_file = |old: &Waiting| old.tip.follow.path().is_some() && old.entries[..] == [None];
                _ = self.queue.find_mut(|old| old.tip.id == id && lacks_file(old)).map(|old| *old = new);
            }
            // Another child may bring other lines, so a commit that has been taken is taken again for those.
            Follow::Lines(path, lines) if marks & HIDDEN == 0 => {
                match self.queue.find_mut(|old| old.tip.id == id && old.tip.follow.path() == Some(path)) {
                    Some(Waiting { tip: Tip { follow: Follow::Lines(_, old), .. }, .. }) => {
                        *old = union(old.iter().chain(lines).cloned());
                    }
                    _ => self.queue.push(new.commit.time, new),
                }
            }
            _ => {}
        }
    }
}

/// The paths whose entries decide whether a commit is a change.
pub fn paths_of<'a>(follow: &'a Follow, criteria: &'a Criteria) -> &'a [String] {
    match follow {
        Follow::Asked => &criteria.paths,
        Follow::Renamed(path) => std::slice::from_ref(path),
        _ => &[],
    }
}

/// Hidden changes do not count: those of excluded files in a directory, and of symlinks that name one.
fn differs(context: &Context<'_>, parent: Option<&Waiting>, child: &Waiting, paths: &[String]) -> Result<bool> {
    for (place, path) in paths.iter().enumerate() {
        let sides = [parent.and_then(|parent| parent.entries[place]), child.entries[place]];
        let old = parent.map(|parent| parent.commit.tree);
        if sides[0] != sides[1]
            && (sides.iter().flatten().all(|entry| entry.mode.is_file())
                || has_visible_change(context, old, child.commit.tree, path)?)
        {
            return Ok(true);
        }
    }
    Ok(false)
}

fn has_visible_change(context: &Context<'_>, old: Option<ObjectId>, new: ObjectId, path: &str) -> Result<bool> {
    for limit in [FIRST_CHANGES, MAX_CHANGES] {
        let changes = context.history.changes(old, new, path, limit)?;
        for change in &changes {
            if !(context.hides)(change)? {
                context.rely_on(&change.path);
                return Ok(true);
            }
        }
        if changes.len() < limit as usize {
            return Ok(false);
        }
    }
    Ok(true)
}
