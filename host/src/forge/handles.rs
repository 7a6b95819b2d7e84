//! The forge component's resources as a [`Source`].

use std::sync::{Arc, OnceLock};

use repo_reader_source::history::History;
use repo_reader_source::{
    Allowance, Child, Fault, File, Layout, Location, Opened, Project, Revision, Snapshot, Source, Sweep, TreeEntry,
    Walk,
};
use wasmtime::Store;
use wasmtime::component::ResourceAny;

use super::guest::wit::{browse, source as wit};
use super::guest::{Call, Guest, State};

repo_reader_source::convert_enums!(wit);
repo_reader_source::convert!(browse in browse);

/// The forges for one call. The guest starts when it is first needed.
pub(super) struct ForgeSource {
    call: Call,
    guest: OnceLock<Result<Arc<Guest>, Fault>>,
}

impl ForgeSource {
    pub fn new(call: Call) -> Self {
        Self { call, guest: OnceLock::new() }
    }

    fn guest(&self) -> Result<Arc<Guest>, Fault> {
        self.guest.get_or_init(|| Guest::start(&self.call).map(Arc::new)).clone()
    }
}

impl Source for ForgeSource {
    fn open_project(&self, name: Option<&str>) -> Result<Box<dyn Project>, Fault> {
        let guest = self.guest()?;
        let resource =
            guest.call(|exports, store| exports.repo_reader_reader_source().project().call_open(store, name))??;
        Ok(Box::new(Handle { guest, resource }))
    }

    fn time_left(&self) -> Allowance {
        let Some(Ok(guest)) = self.guest.get() else { return Allowance::Plenty };
        let left = guest.call(|exports, store| exports.repo_reader_reader_browse().call_time_left(store));
        left.map_or(Allowance::Plenty, Into::into)
    }

    fn locate(&self, url: &str) -> Result<Location, Fault> {
        let found =
            self.guest()?.call(|exports, store| exports.repo_reader_reader_source().call_locate(store, url))??;
        Ok(found.into())
    }
}

/// A resource of the guest. Which one shows in the trait that it is boxed as.
pub(super) struct Handle {
    pub guest: Arc<Guest>,
    pub resource: ResourceAny,
}

impl Handle {
    fn source<T>(
        &self,
        work: impl FnOnce(&wit::Guest, &mut Store<State>, ResourceAny) -> wasmtime::Result<T>,
    ) -> Result<T, Fault> {
        self.guest.call(|exports, store| work(exports.repo_reader_reader_source(), store, self.resource))
    }

    fn browse<T>(
        &self,
        work: impl FnOnce(&browse::Guest, &mut Store<State>, ResourceAny) -> wasmtime::Result<T>,
    ) -> Result<T, Fault> {
        self.guest.call(|exports, store| work(exports.repo_reader_reader_browse(), store, self.resource))
    }

    fn adopt_opened(&self, paths: &[String], results: Result<Vec<wit::Opened>, Fault>) -> Vec<Opened> {
        let lift = |opened| match opened {
            wit::Opened::File(file) => Opened::File(self.adopt(file)),
            wit::Opened::Directory => Opened::Directory,
            wit::Opened::Symlink(wit::Symlink { path, target }) => Opened::Symlink { path, target },
            wit::Opened::Submodule(wit::Submodule { path, commit }) => Opened::Submodule { path, commit },
            wit::Opened::Missing => Opened::Missing,
            wit::Opened::Failed(fault) => Opened::Failed(fault.into()),
        };
        match results {
            Ok(results) => results.into_iter().map(lift).collect(),
            Err(fault) => paths.iter().map(|_| Opened::Failed(fault.clone())).collect(),
        }
    }

    pub fn adopt(&self, resource: ResourceAny) -> Box<Self> {
        Box::new(Self { guest: self.guest.clone(), resource })
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        // After a trap this fails, and the resource goes with the store.
        let _ = self.guest.call(|_, store| self.resource.resource_drop(store));
    }
}

impl Project for Handle {
    fn resolve(&self, revision: Revision<'_>) -> Result<Box<dyn Snapshot>, Fault> {
        let revision = revision.into();
        Ok(self.adopt(self.source(|api, store, this| api.project().call_resolve(store, this, &revision))??))
    }

    fn layout(&self) -> Result<Layout, Fault> {
        Ok(self.browse(|api, store, this| api.call_layout_of(store, this))??.into())
    }

    fn file_limit(&self) -> Option<u32> {
        self.source(|api, store, this| api.project().call_file_limit(store, this)).ok()?
    }

    fn ref_names(&self) -> Result<Vec<String>, Fault> {
        Ok(self.source(|api, store, this| api.project().call_ref_names(store, this))??)
    }

    fn history(&self) -> Result<Box<dyn History>, Fault> {
        Ok(self.adopt(self.history_call(|api, store, this| api.call_open(store, this))?))
    }

    fn exclusion_rules(&self) -> Result<Vec<String>, Fault> {
        Ok(self.source(|api, store, this| api.project().call_exclusion_rules(store, this))??)
    }
}

impl Snapshot for Handle {
    fn name(&self) -> String {
        self.source(|api, store, this| api.snapshot().call_name(store, this)).unwrap_or_else(|_| "HEAD".to_owned())
    }

    fn commit(&self) -> Option<String> {
        self.source(|api, store, this| api.snapshot().call_commit(store, this)).ok()?
    }

    fn open(&self, paths: &[String]) -> Vec<Opened> {
        self.adopt_opened(paths, self.source(|api, store, this| api.snapshot().call_open(store, this, paths)))
    }

    fn open_rule_files(&self, paths: &[String]) -> Vec<Opened> {
        self.adopt_opened(paths, self.browse(|api, store, this| api.call_open_rule_files(store, this, paths)))
    }

    fn children(&self, directory: &str) -> Result<Vec<Child>, Fault> {
        let children = self.source(|api, store, this| api.snapshot().call_children(store, this, directory))??;
        Ok(children.into_iter().map(Into::into).collect())
    }

    fn paths_named(&self, name: &str) -> Result<Vec<String>, Fault> {
        Ok(self.source(|api, store, this| api.snapshot().call_paths_named(store, this, name))??)
    }

    fn walk(&self, directory: &str, depth: Option<u32>, first_key: &str) -> Result<Box<dyn Walk>, Fault> {
        Ok(self
            .adopt(self.browse(|api, store, this| api.walk().call_start(store, this, directory, depth, first_key))??))
    }

    fn sweep(&self) -> Option<Box<dyn Sweep>> {
        Some(self.adopt(self.browse(|api, store, this| api.sweep().call_start(store, this)).ok()??))
    }
}

impl File for Handle {
    fn size(&self) -> Option<u64> {
        self.source(|api, store, this| api.file().call_size(store, this)).ok()?
    }

    fn content_id(&self) -> Option<String> {
        self.source(|api, store, this| api.file().call_content_id(store, this)).ok()?
    }

    fn read(&mut self, offset: u64, max_bytes: u32) -> Result<Vec<u8>, Fault> {
        Ok(self.source(|api, store, this| api.file().call_read(store, this, offset, max_bytes))??)
    }

    fn lfs_object(&self, oid: &str, size: u64) -> Result<Box<dyn File>, Fault> {
        Ok(self.adopt(self.source(|api, store, this| api.file().call_lfs_object(store, this, oid, size))??))
    }
}

impl Walk for Handle {
    fn next_entries(&mut self) -> Result<Vec<TreeEntry>, Fault> {
        let entries = self.browse(|api, store, this| api.walk().call_next(store, this))??;
        Ok(entries.into_iter().map(Into::into).collect())
    }

    fn size(&self, index: u32) -> Option<u64> {
        self.browse(|api, store, this| api.walk().call_size(store, this, index)).ok()?
    }
}

impl Sweep for Handle {
    fn open(&mut self, path: &str) -> Result<Box<dyn File>, Fault> {
        Ok(self.adopt(self.browse(|api, store, this| api.sweep().call_open(store, this, path))??))
    }
}
