//! Serves the core's `history` import from a project's [`History`].

use repo_reader_source::history::History;
use wasmtime::Result;
use wasmtime::component::{HasSelf, Linker, Resource};

use super::bindings::repo_reader::reader::history as wit;
use super::imports::{CoreState, Fallible, FileHandle, ProjectHandle, tell};

pub struct HistoryHandle(Box<dyn History>);

type This = Resource<HistoryHandle>;
type Id = wit::ObjectId;

/// Provides the `history` import.
pub fn link_history(linker: &mut Linker<CoreState>) -> Result<()> {
    wit::add_to_linker::<_, HasSelf<_>>(linker, |state| state)
}

impl CoreState {
    fn history(&self, this: &This) -> Result<&dyn History> {
        self.check_deadline()?;
        Ok(&*self.table.get(this)?.0)
    }
}

fn each<T, U: From<T>>(items: Vec<T>) -> Vec<U> {
    items.into_iter().map(Into::into).collect()
}

impl wit::Host for CoreState {
    /// Definitions that are asked for with no source at hand are all given.
    fn is_available(&mut self) -> Result<bool> {
        Ok(self.call().map_or(true, |(source, _)| source.has_history()))
    }
}

impl wit::HostHistory for CoreState {
    fn open(&mut self, project: Resource<ProjectHandle>) -> Fallible<This> {
        let history = self.table.get(&project)?.0.history();
        self.hold(history.map(HistoryHandle))
    }

    fn overview(&mut self, this: This) -> Fallible<wit::Overview> {
        tell(self.history(&this)?.overview().map(Into::into))
    }

    fn commit(&mut self, this: This, id: Id) -> Fallible<wit::Commit> {
        tell(self.history(&this)?.commit(id.into()).map(Into::into))
    }

    fn description(&mut self, this: This, id: Id) -> Fallible<wit::Description> {
        tell(self.history(&this)?.description(id.into()).map(Into::into))
    }

    fn abbreviate(&mut self, this: This, id: Id) -> Result<String> {
        self.history(&this).map(|history| history.abbreviate(id.into()))
    }

    fn entry(&mut self, this: This, tree: Id, path: String) -> Fallible<Option<wit::Entry>> {
        tell(self.history(&this)?.entry(tree.into(), &path).map(|entry| entry.map(Into::into)))
    }

    fn changes(
        &mut self,
        this: This,
        old: Option<Id>,
        new: Id,
        path: String,
        limit: u32,
    ) -> Fallible<Vec<wit::Change>> {
        tell(self.history(&this)?.changes(old.map(Into::into), new.into(), &path, limit).map(each))
    }

    fn changes_outside(&mut self, this: This, old: Option<Id>, new: Id, limit: u32) -> Fallible<Vec<wit::Change>> {
        tell(self.history(&this)?.changes_outside(old.map(Into::into), new.into(), limit).map(each))
    }

    fn expect(&mut self, this: This, need: wit::Need, ids: Vec<Id>) -> Result<()> {
        self.history(&this).map(|history| history.expect(need.into(), &each(ids)))
    }

    fn blob(&mut self, this: This, id: Id) -> Fallible<Resource<FileHandle>> {
        let blob = self.history(&this)?.blob(id.into());
        self.hold(blob.map(FileHandle))
    }

    fn refs(&mut self, this: This) -> Fallible<Vec<wit::Reference>> {
        tell(self.history(&this)?.refs().map(each))
    }

    fn peel(&mut self, this: This, target: Id) -> Fallible<Option<wit::Peeled>> {
        tell(self.history(&this)?.peel(target.into()).map(|peeled| peeled.map(Into::into)))
    }

    fn upstream(&mut self, this: This, branch: String) -> Fallible<Option<String>> {
        tell(self.history(&this)?.upstream(&branch))
    }

    fn worktree_files(&mut self, this: This, paths: Vec<String>) -> Fallible<wit::Uncommitted> {
        tell(self.history(&this)?.worktree_files(&paths).map(Into::into))
    }

    fn index(&mut self, this: This) -> Fallible<wit::Uncommitted> {
        tell(self.history(&this)?.index().map(Into::into))
    }

    fn worktree(&mut self, this: This, path: String) -> Fallible<wit::Uncommitted> {
        tell(self.history(&this)?.worktree(&path).map(Into::into))
    }

    fn drop(&mut self, this: This) -> Result<()> {
        self.release(this)
    }
}

repo_reader_source::convert_history!(wit);
