//! The commits of `git log BASE..REF -- PATH`, in its order.
//!
//! The walk takes the newest waiting commit and queues its parents. With a path, a merge that has the
//! same content as one parent is left out, and only that parent is followed. The ancestors of a base
//! are *hidden*. One may be reached from the base only after it has been taken, so a range is walked to
//! its end before anything is given out.
//!
//! Where a file was renamed, its old name is followed beside the path asked for, which an earlier file
//! may have had. So the log holds all of git's commits, and a commit may be waiting once for each.
//!
//! A [`Position`] says where a page starts: walk from these tips, and skip so many commits. Walking
//! again from earlier tips is exact whatever the commits' times are. The tips move forward where a
//! single commit is waiting, which is exact too, and when time or memory runs short, so that every
//! page advances. Only in that last case can times that are out of order make a commit come twice.

use std::rc::Rc;

use repo_reader_source::history::{Commit, Entry, Mode, ObjectId};

use super::context::{Context, MAX_CHANGES};
use super::queue::{MAX_MARKED, Marks, Queue};
use super::renames::renamed_from;
use crate::error::Result;

const QUEUED: u16 = 1;
const HIDDEN: u16 = 2;
/// A base itself. Unlike its ancestors, it can be the one parent that a merge is followed to.
const BASE: u16 = 4;
const QUEUED_BY_OLD_NAME: u16 = 8;
const FOUND: u16 = 16;

/// How many commits a range is walked past its seeming end, in case of a wrong clock. It is git's figure.
const SLOP: u32 = 5;
/// The commits that are held before any is given out.
const MAX_FOUND: usize = 150_000;
/// One change shows that a directory differs, unless it is excluded.
const FIRST_CHANGES: u32 = 4;

#[derive(Clone)]
pub struct Tip {
    pub id: ObjectId,
    pub is_hidden: bool,
    /// The name that the path has there.
    pub path: Option<Rc<str>>,
}

#[derive(Clone)]
pub struct Position {
    pub tips: Rc<[Tip]>,
    pub skip: u64,
}

pub struct Logged {
    pub id: ObjectId,
    pub path: Option<Rc<str>>,
    /// Where a page starts whose first commit this is.
    pub position: Position,
}

pub struct Log {
    pub commits: Vec<Logged>,
    /// None at the end of the history.
    pub next: Option<Position>,
}

/// At most `wanted` commits from `start` on. There may be fewer, or none, before the end.
pub fn log(context: &Context<'_>, asked: Option<&str>, start: &Position, wanted: usize) -> Result<Log> {
    let mut walk = Walk::start(context, asked, &start.tips)?;
    let is_range = start.tips.iter().any(|tip| tip.is_hidden);
    let skip = usize::try_from(start.skip).unwrap_or(usize::MAX);
    let (mut position, mut found) = (Position { tips: start.tips.clone(), skip: 0 }, Vec::new());
    while walk.has_more() && (is_range || found.len() <= skip.saturating_add(wanted)) {
        if walk.should_pause() || found.len() == MAX_FOUND {
            break;
        }
        if !is_range && walk.has_narrowed() {
            position = Position { tips: walk.tips(), skip: 0 };
        }
        if let Some(Waiting { id, path, .. }) = walk.step()?
            && walk.marks.add(id, FOUND) & FOUND == 0
        {
            found.push(Logged { id, path, position: position.clone() });
            position.skip += 1;
        }
    }
    if is_range {
        found.retain(|commit| walk.marks.get(commit.id) & HIDDEN == 0);
        found.iter_mut().zip(0..).for_each(|(commit, skip)| commit.position.skip = skip);
    }
    let paused = walk.has_more().then(|| Position { tips: walk.tips(), skip: skip.saturating_sub(found.len()) as u64 });
    let mut rest = found.into_iter().skip(skip);
    let commits = rest.by_ref().take(wanted).collect();
    Ok(Log { commits, next: rest.next().map(|following| following.position).or(paused) })
}

struct Waiting {
    id: ObjectId,
    commit: Commit,
    path: Option<Rc<str>>,
    /// What the commit has at `path`.
    entry: Option<Entry>,
}

struct Walk<'a> {
    context: &'a Context<'a>,
    asked: Option<&'a str>,
    queue: Queue<Waiting>,
    marks: Marks,
    /// The time of the last commit taken, and of the last that was not hidden.
    last_time: Option<i64>,
    last_shown_time: i64,
    slop: u32,
    has_met_root: bool,
}

impl<'a> Walk<'a> {
    fn start(context: &'a Context<'a>, asked: Option<&'a str>, tips: &[Tip]) -> Result<Self> {
        let (queue, marks) = Default::default();
        let mut walk = Self {
            context,
            asked,
            queue,
            marks,
            last_time: None,
            last_shown_time: i64::MAX,
            slop: SLOP,
            has_met_root: false,
        };
        for tip in tips {
            if tip.is_hidden {
                walk.marks.add(tip.id, BASE);
                walk.queue_hidden(tip.id)?;
            } else {
                walk.queue(walk.load(tip.id, tip.path.clone())?);
            }
        }
        Ok(walk)
    }

    fn has_more(&self) -> bool {
        self.slop > 0 && self.queue.next_time().is_some()
    }

    /// Among commits of one time, a parent may have been taken before its child, so time alone pauses
    /// a walk only between two different times.
    fn should_pause(&self) -> bool {
        self.marks.len() > MAX_MARKED || (self.last_time > self.queue.next_time() && (self.context.running_short)())
    }

    /// Whether a new walk from here would meet no commit that this one has taken. From each of those, a
    /// line of parents leads to a waiting commit or to a root. If it can lead only to the one that is
    /// waiting, none of them is that one's ancestor.
    fn has_narrowed(&mut self) -> bool {
        let has_narrowed = self.queue.iter().len() == 1 && !self.has_met_root;
        if has_narrowed && self.marks.len() > 4096 {
            self.marks = Marks::default();
        }
        has_narrowed
    }

    fn tips(&self) -> Rc<[Tip]> {
        let tip = |waiting: &Waiting| {
            let is_hidden = self.marks.get(waiting.id) & HIDDEN != 0;
            Tip { id: waiting.id, is_hidden, path: waiting.path.clone().filter(|_| !is_hidden) }
        };
        self.queue.iter().map(tip).collect()
    }

    /// Takes one commit, and gives it back if it belongs in the log.
    fn step(&mut self) -> Result<Option<Waiting>> {
        let Some(taken) = self.queue.pop() else { return Ok(None) };
        self.last_time = Some(taken.commit.time);
        if self.marks.get(taken.id) & HIDDEN != 0 {
            taken.commit.parents.iter().try_for_each(|&parent| self.queue_hidden(parent))?;
            let may_hide_more = self.queue.next_time() >= Some(self.last_shown_time);
            let has_visible = self.queue.iter().any(|waiting| self.marks.get(waiting.id) & HIDDEN == 0);
            self.slop = if may_hide_more || has_visible { SLOP } else { self.slop - 1 };
            return Ok(None);
        }
        self.last_shown_time = taken.commit.time;
        self.has_met_root |= taken.commit.parents.is_empty();
        if taken.commit.is_shallow {
            self.context.gaps.shallow.set(true);
        }
        let Some(path) = &taken.path else {
            for &parent in &taken.commit.parents {
                if self.marks.get(parent) & QUEUED == 0 {
                    self.queue(self.load(parent, None)?);
                }
            }
            return Ok(Some(taken));
        };
        Ok(self.follow_path(&taken, path)?.then_some(taken))
    }

    /// Queues the parents that the path's history goes on in. True if the commit changed the path.
    fn follow_path(&mut self, child: &Waiting, path: &Rc<str>) -> Result<bool> {
        let (mut parents, mut has_relevant, mut differs_from_hidden) = (Vec::new(), false, false);
        for &id in &child.commit.parents {
            let parent = self.load(id, Some(path.clone()))?;
            let is_relevant = self.marks.get(id) & (HIDDEN | BASE) != HIDDEN;
            match (self.differs(Some(&parent), child, path)?, is_relevant) {
                (false, true) => {
                    self.queue(parent);
                    return Ok(false);
                }
                (true, true) => has_relevant = true,
                (differs, false) => differs_from_hidden |= differs,
            }
            parents.push(parent);
        }
        for parent in parents {
            let is_file = |entry: Option<Entry>| entry.is_some_and(|entry| entry.mode != Mode::Directory);
            if is_file(child.entry)
                && !is_file(parent.entry)
                && self.marks.get(parent.id) & HIDDEN == 0
                && let Some((old, entry)) =
                    renamed_from(self.context, parent.id, parent.commit.tree, child.commit.tree, path)?
            {
                let commit = parent.commit.clone();
                self.queue(Waiting { id: parent.id, commit, path: Some(old.into()), entry: Some(entry) });
                if self.asked != Some(&**path) {
                    continue;
                }
            }
            self.queue(parent);
        }
        Ok(has_relevant
            || differs_from_hidden
            || (child.commit.parents.is_empty() && self.differs(None, child, path)?))
    }

    /// Hidden changes do not count: those of excluded files in a directory, and of symlinks that name one.
    fn differs(&self, parent: Option<&Waiting>, child: &Waiting, path: &str) -> Result<bool> {
        let sides = [parent.and_then(|parent| parent.entry), child.entry];
        if sides[0] == sides[1] || sides.iter().flatten().all(|entry| entry.mode.is_file()) {
            return Ok(sides[0] != sides[1]);
        }
        for limit in [FIRST_CHANGES, MAX_CHANGES] {
            let old = parent.map(|parent| parent.commit.tree);
            let changes = self.context.history.changes(old, child.commit.tree, path, limit)?;
            for change in &changes {
                if !(self.context.hides)(change)? {
                    return Ok(true);
                }
            }
            if changes.len() < limit as usize {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn load(&self, id: ObjectId, path: Option<Rc<str>>) -> Result<Waiting> {
        let commit = self.context.history.commit(id)?;
        let entry = path.as_ref().map(|path| self.context.history.entry(commit.tree, path)).transpose()?.flatten();
        Ok(Waiting { id, commit, path, entry })
    }

    fn queue(&mut self, commit: Waiting) {
        let asked = self.asked;
        let has_old_name = |waiting: &Waiting| waiting.path.is_some() && waiting.path.as_deref() != asked;
        let mark = if has_old_name(&commit) { QUEUED_BY_OLD_NAME } else { QUEUED };
        let lacks_file =
            |waiting: &Waiting| waiting.id == commit.id && has_old_name(waiting) && waiting.entry.is_none();
        if self.marks.add(commit.id, mark) & mark == 0 {
            self.queue.push(commit.commit.time, commit);
        } else if has_old_name(&commit)
            && commit.entry.is_some()
            && let Some(waiting) = self.queue.find_mut(lacks_file)
        {
            // It was first reached along a line that never had the file, and so never saw it renamed.
            *waiting = commit;
        }
    }

    /// Hides a commit and its parents, and their ancestors as far as the walk has already gone.
    fn queue_hidden(&mut self, id: ObjectId) -> Result<()> {
        let commit = self.load(id, None)?;
        let mut pending = commit.commit.parents.clone();
        self.marks.add(id, HIDDEN);
        self.queue(commit);
        while let Some(id) = pending.pop() {
            let was = self.marks.add(id, HIDDEN);
            if was & HIDDEN == 0 && was & (QUEUED | QUEUED_BY_OLD_NAME) != 0 {
                pending.extend(self.context.history.commit(id)?.parents);
            }
        }
        Ok(())
    }
}
