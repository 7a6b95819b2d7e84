//! Which two states a diff compares.

use std::rc::Rc;

use repo_reader_source::history::ObjectId;

use super::position::Position;
use super::upstream::behind_upstream;
use crate::cache;
use crate::error::{Code, Result};
use crate::git::MergeBaseSearch;
use crate::repository::View;
use crate::tools::paging::foreign_cursor;
use crate::tools::revisions::{OpenHistory, REVERSED, Range, State, about_base};

const SEARCH: &str = "diff merge base";

const MERGE: &str =
    "This is a merge, compared with its first parent. For the second, add ^2 to ref and give that as base.";

pub struct Sides {
    /// None before the first commit.
    pub old: Option<Rc<View>>,
    pub new: Rc<View>,
    /// The commit, if the request is to show one.
    pub shown_commit: Option<ObjectId>,
    /// What may surprise about the choice of sides, each with its topic.
    pub notes: Vec<(&'static str, String)>,
    /// The commit's parent is unknown, since the clone is shallow.
    pub is_shallow: bool,
    /// Where to go on, if time ran short before the old side was found.
    pub unfinished: Option<Position>,
}

impl Sides {
    /// The sides that a request names, or that its cursor has pinned.
    pub fn resolve(
        open: &mut OpenHistory,
        range: &Range,
        from_merge_base: bool,
        cursor: Option<&Position>,
        running_short: &dyn Fn() -> bool,
    ) -> Result<Self> {
        let mut pinned = |state: State| {
            let view = open.repository.view(Some(&state.pinned()));
            view.map_err(|error| if error.code == Code::RefNotFound { foreign_cursor() } else { error })
        };
        let (old, new) = match cursor {
            None => (None, open.repository.view(range.tip.as_deref())?),
            Some(&Position::MergeBase { new, .. }) => (None, pinned(new)?),
            Some(Position::File(place)) => {
                let [old, new] = place.pinned.sides.map(|side| side.map(&mut pinned).transpose());
                (old?, new?.ok_or_else(foreign_cursor)?)
            }
        };
        let mut sides = Self { old, new, shown_commit: None, notes: Vec::new(), is_shallow: false, unfinished: None };
        let from_merge_base = from_merge_base || range.is_symmetric;
        let old = match (cursor, range.base.as_deref(), State::of(&sides.new)) {
            (Some(Position::File(_)), ..) => return Ok(sides),
            (Some(&Position::MergeBase { base, tip, pages, .. }), ..) => {
                sides.merge_base(open, base, tip, pages, running_short)?
            }
            (_, None, _) if from_merge_base => {
                return Code::InvalidRequest
                    .fail("merge_base needs base. Give the branch that ref would be merged into.");
            }
            (_, Some(base), new) if from_merge_base => {
                let (base, tip) = (open.commit(base).map_err(about_base(base))?.0, open.commit(&new.pinned())?.0);
                sides.merge_base(open, base, tip, 0, running_short)?
            }
            (_, Some(base), _) => Some(base.to_owned()),
            (_, None, State::Commit(id)) => {
                let commit = open.history.commit(id)?;
                (sides.shown_commit, sides.is_shallow) = (Some(id), commit.is_shallow);
                sides.notes.extend((commit.parents.len() > 1).then(|| ("sides", MERGE.to_owned())));
                commit.parents.first().map(ObjectId::to_string)
            }
            (_, None, _) => open.commit_if_any("HEAD")?.map(|_| "HEAD".to_owned()),
        };
        sides.old = old.map(|name| open.repository.view(Some(&name)).map_err(about_base(&name))).transpose()?;
        if let Some(base) = range.base.as_deref().filter(|_| sides.old.is_some())
            && let Some(tip) = open.commit_if_any(&State::of(&sides.new).pinned())?
        {
            sides.notes.extend(behind_upstream(open, base, tip, from_merge_base).map(|note| ("upstream", note)));
        }
        Ok(sides)
    }

    /// The commit that git would take. None if the search is `unfinished`, after `pages` earlier pages.
    fn merge_base(
        &mut self,
        open: &OpenHistory,
        base: ObjectId,
        tip: ObjectId,
        pages: u32,
        running_short: &dyn Fn() -> bool,
    ) -> Result<Option<String>> {
        let (history, new) = (&*open.history, State::of(&self.new));
        let key = |pages| (open.repository.directories(), base, tip, pages);
        let kept: Option<MergeBaseSearch> = cache::get(SEARCH, &key(pages));
        // With a host that keeps nothing, stopping again would never get further.
        let may_stop = pages == 0 || kept.is_some();
        let mut search = kept.map_or_else(|| MergeBaseSearch::new(history, base, tip), Ok)?;
        let bases = loop {
            if let Some(bases) = (0..100).find_map(|_| search.step(history).transpose()) {
                break bases?;
            } else if may_stop && running_short() {
                let pages = pages.saturating_add(1);
                cache::put(SEARCH, &key(pages), &search);
                self.unfinished = Some(Position::MergeBase { base, tip, new, pages });
                return Ok(None);
            }
        };
        let unrelated = "base and ref have no commit in common, or a shallow clone lacks it. To compare them as they \
            are, leave merge_base out and write no three dots.";
        let nearest = *bases.first().ok_or(Code::InvalidRequest.error(unrelated))?;
        if nearest == tip && base != tip && new == State::Commit(tip) {
            self.notes.push(("sides", REVERSED.to_owned()));
        } else if let [_, other, ..] = bases[..] {
            let note = format!("There are {} merge bases, and this is git's choice. Another is {other}.", bases.len());
            self.notes.push(("sides", note));
        }
        Ok(Some(nearest.to_string()))
    }

    /// The old side and the new.
    pub fn states(&self) -> [Option<State>; 2] {
        [self.old.as_ref(), Some(&self.new)].map(|view| view.map(|view| State::of(view)))
    }

    /// The new side first.
    pub fn views(&self) -> Vec<Rc<View>> {
        [self.new.clone()].into_iter().chain(self.old.clone()).collect()
    }
}
