//! Which two states a diff compares.

use std::rc::Rc;

use repo_reader_source::history::ObjectId;

use crate::error::{Code, Result};
use crate::history::merge_bases;
use crate::repository::View;
use crate::tools::history::{OpenHistory, REVERSED, Range, State, about_base, foreign_cursor};

/// In a cursor, the old side of a first commit.
pub const NOTHING: &str = "-";

const MERGE: &str =
    "This is a merge, compared with its first parent. For the second, add ^2 to ref and give that as base.";

pub struct Sides {
    /// None before the first commit.
    pub old: Option<Rc<View>>,
    pub new: Rc<View>,
    /// The commit, if the request is to show one.
    pub shown_commit: Option<ObjectId>,
    /// What may surprise about the choice of sides.
    pub note: Option<&'static str>,
    /// The commit's parent is unknown, since the clone is shallow.
    pub is_shallow: bool,
}

impl Sides {
    fn of(old: Option<Rc<View>>, new: Rc<View>) -> Self {
        Self { old, new, shown_commit: None, note: None, is_shallow: false }
    }

    pub fn resolve(open: &mut OpenHistory, range: &Range, from_merge_base: bool) -> Result<Self> {
        let mut sides = Self::of(None, open.repository.view(range.tip.as_deref())?);
        let old = match (range.base.as_deref(), State::of(&sides.new)) {
            (None, _) if from_merge_base => {
                return Code::InvalidRequest
                    .fail("merge_base needs base. Give the branch that ref would be merged into.");
            }
            (Some(base), new) if from_merge_base || range.is_symmetric => {
                let (base, tip) = (open.commit(base).map_err(about_base(base))?.0, open.commit(&new.pinned())?.0);
                let unrelated = "base and ref have no commit in common, or a shallow clone lacks it. To compare them \
                    as they are, leave merge_base out and write no three dots.";
                let nearest = merge_bases(&*open.history, base, tip)?.first().copied();
                sides.note = (nearest == Some(tip) && base != tip && new == State::Commit(tip)).then_some(REVERSED);
                Some(nearest.ok_or(Code::InvalidRequest.error(unrelated))?.to_string())
            }
            (Some(base), _) => Some(base.to_owned()),
            (None, State::Commit(id)) => {
                let commit = open.history.commit(id)?;
                (sides.shown_commit, sides.is_shallow) = (Some(id), commit.is_shallow);
                sides.note = (commit.parents.len() > 1).then_some(MERGE);
                commit.parents.first().map(ObjectId::to_string)
            }
            (None, _) => open.commit_if_any("HEAD")?.map(|_| "HEAD".to_owned()),
        };
        sides.old = old.map(|name| open.repository.view(Some(&name)).map_err(about_base(&name))).transpose()?;
        Ok(sides)
    }

    /// The sides by the [`names`](Self::names) that a cursor holds.
    pub fn pinned(open: &mut OpenHistory, old: &str, new: &str) -> Result<Self> {
        let mut view = |name| {
            open.repository
                .view(Some(name))
                .map_err(|error| if error.code == Code::RefNotFound { foreign_cursor() } else { error })
        };
        Ok(Self::of((old != NOTHING).then(|| view(old)).transpose()?, view(new)?))
    }

    pub fn names(&self) -> (Option<String>, String) {
        (self.old.as_ref().map(|old| State::of(old).pinned()), State::of(&self.new).pinned())
    }

    /// The new side first.
    pub fn views(&self) -> Vec<Rc<View>> {
        [self.new.clone()].into_iter().chain(self.old.clone()).collect()
    }
}
