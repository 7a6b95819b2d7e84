//! The commits of a log, one after another, from wherever the last page ended.
//!
//! A cursor holds a [`Position`]: the commits to walk from, called the frontier, and how many of the log's
//! commits to skip from there. That gives the same log whatever the commits' times are. Wherever history
//! narrows to a single commit, that commit becomes the frontier, and the count starts again.
//!
//! Walking from the frontier for every page would repeat work. So the host keeps a bookmark for each
//! position, with the state of the walk and the commits that it has found.
//!
//! A host may keep nothing. So that paging still ends there, a call that is short of time makes the walk's
//! waiting commits the frontier, if they fit in a cursor. Only then can a commit come twice, where times are
//! equal or out of order.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use crate::error::{Code, Result};
use crate::git::{Basis, CLOCK_ERROR_SECONDS, Context, Criteria, Found, Frontier, Walk};
use crate::tools::revisions::{Backlog, Kept, Name, name};

/// How many more steps a walk that is short of time takes, in search of a better place to pause.
const GRACE_STEPS: u32 = 200;
/// While the host keeps its bookmarks, a longer frontier is not worth the caller's copying it.
const MAX_TIPS_IN_CURSOR: usize = 8;
/// Storing a walk takes time in proportion to its size. So that this stays a small part of the work, it
/// first takes a step for every so many commits that it remembers.
const SIZE_PER_STEP: usize = 32;

#[derive(Clone, Serialize, Deserialize)]
pub struct Position {
    pub frontier: Frontier,
    skip: u64,
    /// How far the walk has gone without finding the next commit, so that an empty page still advances.
    steps: u64,
}

impl From<Frontier> for Position {
    fn from(frontier: Frontier) -> Self {
        Self { frontier, skip: 0, steps: 0 }
    }
}

#[derive(Serialize, Deserialize)]
struct Bookmark {
    backlog: Backlog<Found>,
    /// The name of the walk that goes on after the backlog. None if it has finished.
    walk: Option<Name>,
    to_skip: u64,
    basis: Basis,
}

enum Source {
    Unstarted,
    Kept(Name),
    Walking(Box<Walk>),
    Finished,
}

pub struct Reader<'a> {
    context: &'a Context<'a>,
    criteria: &'a Criteria,
    kept: &'a Kept,
    /// Of the first commit in the backlog.
    position: Position,
    backlog: Backlog<Found>,
    source: Source,
    /// How many commits the walk has yet to find before it reaches `position`.
    to_skip: u64,
    was_lost: bool,
    /// The steps and the commits that this call has taken.
    steps: usize,
    taken: usize,
    /// The committer's time that the log has got back to.
    pub reached_time: Option<i64>,
}

impl<'a> Reader<'a> {
    /// A first page looks for no bookmark, since the exclusion rules may have changed after it was left.
    pub fn new(
        context: &'a Context<'a>,
        criteria: &'a Criteria,
        kept: &'a Kept,
        at: Position,
        is_first: bool,
    ) -> Result<Self> {
        let bookmark = if is_first { None } else { kept.get::<Bookmark>(&("log", &at)) };
        let (backlog, source, was_lost) = (VecDeque::new().into(), Source::Unstarted, !is_first && bookmark.is_none());
        let (to_skip, steps, taken, reached_time) = (at.skip, 0, 0, None);
        let mut reader = Self {
            context,
            criteria,
            kept,
            position: at,
            backlog,
            source,
            to_skip,
            was_lost,
            steps,
            taken,
            reached_time,
        };
        if let Some(Bookmark { backlog, walk, to_skip, basis }) = bookmark {
            context.resume(&basis)?;
            (reader.backlog, reader.to_skip) = (backlog, to_skip);
            reader.source = walk.map_or(Source::Finished, Source::Kept);
        }
        Ok(reader)
    }

    /// The next `count` commits or more. There are fewer at the end, or if `is_short` says that time is.
    pub fn upcoming(&mut self, count: usize, is_short: &dyn Fn() -> bool) -> Result<&VecDeque<Found>> {
        if !self.backlog.load(count, self.kept) {
            self.start_again();
        }
        let mut grace = GRACE_STEPS;
        while self.backlog.items.len() < count && self.open_walk()? {
            let Source::Walking(walk) = &mut self.source else { break };
            if is_short() && self.steps + self.taken > 0 {
                if grace == 0 || walk.is_between_times() {
                    // With no bookmark, only a walk that holds nothing back can go on in the next call.
                    let without_bookmark = if walk.is_between_times() { i64::MIN } else { 0 };
                    walk.release(if self.was_lost { without_bookmark } else { CLOCK_ERROR_SECONDS });
                    self.collect();
                    break;
                }
                grace -= 1;
            }
            self.step()?;
        }
        Ok(&self.backlog.items)
    }

    pub fn is_finished(&self) -> bool {
        self.backlog.is_empty() && matches!(self.source, Source::Finished)
    }

    pub fn position(&self) -> &Position {
        &self.position
    }

    /// The position after the next commit.
    pub fn following(&self) -> Position {
        match self.backlog.items.front().filter(|next| next.is_whole_frontier) {
            Some(next) => Position { skip: 1, ..Frontier { tips: vec![next.tip.clone()], is_symmetric: false }.into() },
            None => Position { skip: self.position.skip.saturating_add(1), ..self.position.frontier.clone().into() },
        }
    }

    pub fn advance(&mut self) {
        self.position = self.following();
        self.reached_time = self.backlog.items.pop_front().map(|taken| taken.time);
        self.taken += 1;
    }

    /// Leaves a bookmark, and gives the position of the next page if there is one.
    pub fn close(&mut self, budget: usize) -> Result<Option<Position>> {
        if self.is_finished() {
            return Ok(None);
        }
        if self.backlog.is_empty() {
            self.move_frontier(budget)?;
        }
        // Whatever fails here is for a later page to report.
        if self.walk_ahead().is_ok() {
            self.leave_bookmark();
        }
        Ok(Some(self.position.clone()))
    }

    /// Makes the position say how far a walk has got that has found nothing more.
    fn move_frontier(&mut self, budget: usize) -> Result<()> {
        let Source::Walking(walk) = &mut self.source else { return Ok(()) };
        self.reached_time = walk.frontier().and(walk.last_time).or(self.reached_time);
        let is_usable = |frontier: &Frontier| {
            let is_worth_it = if self.was_lost {
                walk.is_between_times() || !walk.is_range
            } else {
                walk.is_between_times() && frontier.tips.len() <= MAX_TIPS_IN_CURSOR
            };
            // An answer holds its cursor twice, in base64, so this is a third of the page.
            is_worth_it && name(frontier).len() < budget / 8
        };
        if let Some(frontier) = walk.frontier().filter(is_usable).filter(|_| (self.context.running_short)()) {
            (self.position, walk.steps) = (Position { skip: self.to_skip, ..frontier.into() }, 0);
        } else if self.was_lost && self.taken == 0 && walk.steps <= self.position.steps {
            return Code::LimitExceeded.fail(
                "This log takes longer than one call, and the host has not kept the work of the last. Give a nearer \
                 base or a larger max_bytes, or leave cursor out to start again.",
            );
        } else {
            self.position.steps = walk.steps;
        }
        Ok(())
    }

    fn walk_ahead(&mut self) -> Result<()> {
        while matches!(&self.source, Source::Walking(walk) if self.steps < walk.size() / SIZE_PER_STEP)
            && !self.was_lost
            && !(self.context.running_short)()
        {
            self.step()?;
        }
        Ok(())
    }

    fn leave_bookmark(&mut self) {
        let name = name(&(&self.position, self.backlog.items.len(), self.to_skip));
        let walk = match &self.source {
            Source::Unstarted => return,
            Source::Finished => None,
            Source::Kept(name) => Some(name.clone()),
            Source::Walking(walk) => {
                self.kept.put(&("walk", &name), walk);
                Some(name.clone())
            }
        };
        let mut backlog = std::mem::replace(&mut self.backlog, VecDeque::new().into());
        backlog.spill(name, self.kept);
        let bookmark = Bookmark { backlog, walk, to_skip: self.to_skip, basis: self.context.basis() };
        self.kept.put(&("log", &self.position), &bookmark);
    }

    /// False if there is nothing left to walk.
    fn open_walk(&mut self) -> Result<bool> {
        if let Source::Kept(name) = &self.source {
            match self.kept.get(&("walk", name)) {
                Some(walk) => self.source = Source::Walking(walk),
                None => self.start_again(),
            }
        }
        if let Source::Unstarted = self.source {
            self.source = Source::Walking(Walk::start(self.context, self.criteria, &self.position.frontier)?.into());
        }
        Ok(matches!(self.source, Source::Walking(_)))
    }

    /// The commits at hand stay, since the caller may be half-way through them.
    fn start_again(&mut self) {
        self.backlog = std::mem::take(&mut self.backlog.items).into();
        self.to_skip = self.position.skip.saturating_add(self.backlog.items.len() as u64);
        (self.source, self.was_lost) = (Source::Unstarted, true);
    }

    fn step(&mut self) -> Result<()> {
        if let Source::Walking(walk) = &mut self.source {
            walk.step(self.context, self.criteria)?;
            self.steps += 1;
        }
        self.collect();
        Ok(())
    }

    fn collect(&mut self) {
        let Source::Walking(walk) = &mut self.source else { return };
        while let Some(found) = walk.next_found() {
            match self.to_skip.checked_sub(1) {
                Some(left) => self.to_skip = left,
                None => self.backlog.items.push_back(found),
            }
        }
        if walk.is_finished() {
            self.source = Source::Finished;
        }
    }
}
