//! The `history` export, as conversions to and from the trait.

use repo_reader_source::history::History;

use crate::bindings::exports::repo_reader::reader::history as wit;
use crate::bindings::exports::repo_reader::reader::source::{Fault, File, ProjectBorrow};
use crate::call;
use crate::exports::{Component, Project, export_file};

pub struct OpenHistory(Box<dyn History>);

type Id = wit::ObjectId;

repo_reader_source::convert_history!(wit);

impl wit::Guest for Component {
    type History = OpenHistory;

    /// Before the first call nothing is known of the projects, and any of them may have a history.
    fn is_available() -> bool {
        call::with_source(|source, _| Ok(source.has_history())).unwrap_or(true)
    }
}

impl wit::GuestHistory for OpenHistory {
    fn open(project: ProjectBorrow<'_>) -> Result<wit::History, Fault> {
        Ok(wit::History::new(Self(project.get::<Project>().0.history()?)))
    }

    fn overview(&self) -> Result<wit::Overview, Fault> {
        Ok(self.0.overview()?.into())
    }

    fn commit(&self, id: Id) -> Result<wit::Commit, Fault> {
        Ok(self.0.commit(id.into())?.into())
    }

    fn description(&self, id: Id) -> Result<wit::Description, Fault> {
        Ok(self.0.description(id.into())?.into())
    }

    fn abbreviate(&self, id: Id) -> String {
        self.0.abbreviate(id.into())
    }

    fn entry(&self, tree: Id, path: String) -> Result<Option<wit::Entry>, Fault> {
        Ok(self.0.entry(tree.into(), &path)?.map(Into::into))
    }

    fn changes(&self, old: Option<Id>, new: Id, path: String, limit: u32) -> Result<Vec<wit::Change>, Fault> {
        Ok(self.0.changes(old.map(Into::into), new.into(), &path, limit)?.into_iter().map(Into::into).collect())
    }

    fn changes_outside(&self, old: Option<Id>, new: Id, limit: u32) -> Result<Vec<wit::Change>, Fault> {
        Ok(self.0.changes_outside(old.map(Into::into), new.into(), limit)?.into_iter().map(Into::into).collect())
    }

    fn expect(&self, need: wit::Need, ids: Vec<Id>) {
        self.0.expect(need.into(), &Vec::from_iter(ids.into_iter().map(Into::into)));
    }

    fn blob(&self, id: Id) -> Result<File, Fault> {
        Ok(export_file(self.0.blob(id.into())?))
    }

    fn refs(&self) -> Result<Vec<wit::Reference>, Fault> {
        Ok(self.0.refs()?.into_iter().map(Into::into).collect())
    }

    fn peel(&self, target: Id) -> Result<Option<wit::Peeled>, Fault> {
        Ok(self.0.peel(target.into())?.map(Into::into))
    }

    fn upstream(&self, branch: String) -> Result<Option<String>, Fault> {
        Ok(self.0.upstream(&branch)?)
    }

    fn worktree_files(&self, paths: Vec<String>) -> Result<wit::Uncommitted, Fault> {
        Ok(self.0.worktree_files(&paths)?.into())
    }

    fn index(&self) -> Result<wit::Uncommitted, Fault> {
        Ok(self.0.index()?.into())
    }

    fn worktree(&self, path: String) -> Result<wit::Uncommitted, Fault> {
        Ok(self.0.worktree(&path)?.into())
    }
}
