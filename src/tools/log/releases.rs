//! The `release` of each commit in a log.

use repo_reader_source::history::ObjectId;

use crate::error::Result;
use crate::git::{Context, ReleaseSearch};
use crate::tools::refs::tags_oldest_first;

pub const NOT_SEARCHED: &str = "Some commits lack release, since the search for it was cut short. \
    list_repository_refs with contains finds it for one.";

pub enum Release<'a> {
    Tag(&'a str),
    Unreleased,
    NotSearched,
}

pub struct Releases {
    names: Vec<String>,
    search: ReleaseSearch,
}

impl Releases {
    pub fn new(context: &Context<'_>) -> Result<Self> {
        let (names, commits): (_, Vec<_>) = tags_oldest_first(context.history)?.into_iter().unzip();
        Ok(Self { names, search: ReleaseSearch::new(context.history, &commits)? })
    }

    pub fn of(&mut self, context: &Context<'_>, id: ObjectId) -> Result<Release<'_>> {
        if !self.search.walk_back_to(context, context.history.commit(id)?.time)? {
            return Ok(Release::NotSearched);
        }
        Ok(self.search.first_tag(id).map_or(Release::Unreleased, |place| Release::Tag(&self.names[place])))
    }
}
