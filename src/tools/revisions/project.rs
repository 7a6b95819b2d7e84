//! A project's history during one call.

use std::rc::Rc;

use repo_reader_source::WORKTREE;
use repo_reader_source::history::{History, INDEX, ObjectId, Uncommitted};
use serde::{Deserialize, Serialize};

use crate::error::{Code, Result};
use crate::repository::{Repository, View};
use crate::settings::Settings;
use crate::tools::scope::Selection;
use crate::tools::tool::Host;

pub struct OpenHistory {
    // Declared before the repository, so that it is dropped first.
    pub history: Box<dyn History>,
    pub repository: Repository,
}

/// What a ref stands for.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum State {
    Commit(ObjectId),
    Index,
    Worktree,
}

impl OpenHistory {
    /// Opens the project, and gives the selection back with any pasted URL taken apart.
    pub fn open(host: Host<'_>, selection: Selection, settings: &Settings) -> Result<(Self, Selection)> {
        let (repository, selection) = selection.open(host.source, settings, "HEAD")?;
        Ok((Self { history: repository.history()?, repository }, selection))
    }

    /// The commit that a ref names. The working tree and the index stand for `HEAD`.
    pub fn commit(&mut self, git_ref: &str) -> Result<(ObjectId, Rc<View>)> {
        let view = self.repository.view(Some(if matches!(git_ref, WORKTREE | INDEX) { "HEAD" } else { git_ref }))?;
        match State::of(&view) {
            State::Commit(id) => Ok((id, view)),
            _ => Code::Unavailable.fail("The source gave no commit id for this ref."),
        }
    }

    /// None if no commit goes by this name, as for `HEAD` before the first commit.
    pub fn commit_if_any(&mut self, git_ref: &str) -> Result<Option<ObjectId>> {
        match self.commit(git_ref) {
            Err(error) if error.code == Code::RefNotFound => Ok(None),
            found => Ok(Some(found?.0)),
        }
    }
}

impl State {
    pub fn of(view: &View) -> Self {
        match view.commit.as_deref().and_then(ObjectId::from_hex) {
            Some(id) => Self::Commit(id),
            None if view.snapshot.name() == INDEX => Self::Index,
            None => Self::Worktree,
        }
    }

    /// A ref that means this state for good.
    pub fn pinned(self) -> String {
        match self {
            Self::Commit(id) => id.to_string(),
            Self::Index => INDEX.to_owned(),
            Self::Worktree => WORKTREE.to_owned(),
        }
    }

    /// Its tree. Of a working tree, only what is at or below `within` is up to date.
    pub fn tree(self, history: &dyn History, within: &str) -> Result<Uncommitted> {
        Ok(match self {
            Self::Commit(id) => Uncommitted::plain(history.commit(id)?.tree),
            Self::Index => history.index()?,
            Self::Worktree => history.worktree(within)?,
        })
    }
}
