//! The `history` import, as the trait that the core reads through.

use repo_reader_source::history::{
    Change, Commit, Description, Entry, History, Need, ObjectId, Overview, Peeled, Reference, Uncommitted,
};
use repo_reader_source::{Fault, File};

use crate::bindings::repo_reader::reader::history as wit;

repo_reader_source::convert_history!(wit);

impl History for wit::History {
    fn overview(&self) -> Result<Overview, Fault> {
        Ok(self.overview()?.into())
    }

    fn commit(&self, id: ObjectId) -> Result<Commit, Fault> {
        Ok(self.commit(id.as_bytes())?.into())
    }

    fn description(&self, id: ObjectId) -> Result<Description, Fault> {
        Ok(self.description(id.as_bytes())?.into())
    }

    fn abbreviate(&self, id: ObjectId) -> String {
        self.abbreviate(id.as_bytes())
    }

    fn entry(&self, tree: ObjectId, path: &str) -> Result<Option<Entry>, Fault> {
        Ok(self.entry(tree.as_bytes(), path)?.map(Into::into))
    }

    fn changes(&self, old: Option<ObjectId>, new: ObjectId, path: &str, limit: u32) -> Result<Vec<Change>, Fault> {
        let changes = self.changes(old.as_ref().map(ObjectId::as_bytes), new.as_bytes(), path, limit)?;
        Ok(changes.into_iter().map(Into::into).collect())
    }

    fn changes_outside(&self, old: Option<ObjectId>, new: ObjectId, limit: u32) -> Result<Vec<Change>, Fault> {
        let changes = self.changes_outside(old.as_ref().map(ObjectId::as_bytes), new.as_bytes(), limit)?;
        Ok(changes.into_iter().map(Into::into).collect())
    }

    fn expect(&self, need: Need, ids: &[ObjectId]) {
        self.expect(need.into(), &Vec::from_iter(ids.iter().copied().map(Vec::from)));
    }

    fn blob(&self, id: ObjectId) -> Result<Box<dyn File>, Fault> {
        Ok(Box::new(self.blob(id.as_bytes())?))
    }

    fn refs(&self) -> Result<Vec<Reference>, Fault> {
        Ok(self.refs()?.into_iter().map(Into::into).collect())
    }

    fn peel(&self, target: ObjectId) -> Result<Option<Peeled>, Fault> {
        Ok(self.peel(target.as_bytes())?.map(Into::into))
    }

    fn upstream(&self, branch: &str) -> Result<Option<String>, Fault> {
        Ok(self.upstream(branch)?)
    }

    fn worktree_files(&self, paths: &[String]) -> Result<Uncommitted, Fault> {
        Ok(self.worktree_files(paths)?.into())
    }

    fn index(&self) -> Result<Uncommitted, Fault> {
        Ok(self.index()?.into())
    }

    fn worktree(&self, path: &str) -> Result<Uncommitted, Fault> {
        Ok(self.worktree(path)?.into())
    }
}
