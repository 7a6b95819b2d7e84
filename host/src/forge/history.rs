//! The forge component's `history` resource as a [`History`].

use repo_reader_source::history::{
    Change, Commit, Description, Entry, History, Need, ObjectId, Overview, Peeled, Reference,
};
use repo_reader_source::{Fault, File};
use wasmtime::Store;
use wasmtime::component::ResourceAny;

use super::guest::State;
use super::guest::wit::{history as wit, source};
use super::handles::Handle;

repo_reader_source::convert_history!(wit);

impl Handle {
    pub(super) fn history_call<T>(
        &self,
        work: impl FnOnce(
            wit::GuestHistory<'_>,
            &mut Store<State>,
            ResourceAny,
        ) -> wasmtime::Result<Result<T, source::Fault>>,
    ) -> Result<T, Fault> {
        Ok(self
            .guest
            .call(|exports, store| work(exports.repo_reader_reader_history().history(), store, self.resource))??)
    }
}

impl History for Handle {
    fn overview(&self) -> Result<Overview, Fault> {
        Ok(self.history_call(|api, store, this| api.call_overview(store, this))?.into())
    }

    fn commit(&self, id: ObjectId) -> Result<Commit, Fault> {
        Ok(self.history_call(|api, store, this| api.call_commit(store, this, &id.into()))?.into())
    }

    fn description(&self, id: ObjectId) -> Result<Description, Fault> {
        Ok(self.history_call(|api, store, this| api.call_description(store, this, &id.into()))?.into())
    }

    fn entry(&self, tree: ObjectId, path: &str) -> Result<Option<Entry>, Fault> {
        Ok(self.history_call(|api, store, this| api.call_entry(store, this, &tree.into(), path))?.map(Into::into))
    }

    fn changes(&self, old: Option<ObjectId>, new: ObjectId, path: &str, limit: u32) -> Result<Vec<Change>, Fault> {
        let (old, new) = (old.map(Vec::from), new.into());
        let changes =
            self.history_call(|api, store, this| api.call_changes(store, this, old.as_ref(), &new, path, limit))?;
        Ok(changes.into_iter().map(Into::into).collect())
    }

    /// If the guest has failed, the next call reports it.
    fn expect(&self, need: Need, ids: &[ObjectId]) {
        let ids = Vec::from_iter(ids.iter().copied().map(Vec::from));
        _ = self.history_call(|api, store, this| api.call_expect(store, this, need.into(), &ids).map(Ok));
    }

    fn blob(&self, id: ObjectId) -> Result<Box<dyn File>, Fault> {
        Ok(self.adopt(self.history_call(|api, store, this| api.call_blob(store, this, &id.into()))?))
    }

    fn refs(&self) -> Result<Vec<Reference>, Fault> {
        Ok(self.history_call(|api, store, this| api.call_refs(store, this))?.into_iter().map(Into::into).collect())
    }

    fn peel(&self, target: ObjectId) -> Result<Option<Peeled>, Fault> {
        Ok(self.history_call(|api, store, this| api.call_peel(store, this, &target.into()))?.map(Into::into))
    }
}
