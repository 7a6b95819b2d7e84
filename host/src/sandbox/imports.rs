//! Serves the core's `source` import from a [`Source`].

use std::sync::Arc;

use repo_reader_source::{self as native, Cache, Clock, Source};
use wasmtime::component::{HasSelf, Linker, Resource, ResourceTable};
use wasmtime::{Result, Store, Trap, UpdateDeadline};

use super::bindings::repo_reader::reader::source as wit;
use super::engine;
use super::limits::MemoryLimit;
use crate::Deadline;
use crate::admission::TimeSlice;

/// For outlines and the results of history. A [`Reader`](crate::Reader)'s instances share one cache.
pub(super) const CACHE_BYTES: usize = 64 << 20;

pub struct ProjectHandle(pub(super) Box<dyn native::Project>);
pub struct SnapshotHandle(pub(super) Box<dyn native::Snapshot>);
pub struct FileHandle(pub(super) Box<dyn native::File>);

/// The source and the clock of the call under way.
pub(super) type Call = (Arc<dyn Source>, Arc<dyn Clock>);

/// The data of a store that runs a core.
pub struct CoreState {
    pub(super) table: ResourceTable,
    pub(super) call: Option<Call>,
    time_slice: Option<TimeSlice>,
    pub(super) cache: Cache,
    /// Whether the core has asked for a project's layout. The bare core cannot.
    pub(super) knows_layouts: bool,
    pub(crate) memory: MemoryLimit,
}

impl CoreState {
    /// A store that holds its guest to `memory_limit` bytes and to each call's deadline.
    pub fn store(memory_limit: usize) -> Store<Self> {
        let (table, cache, memory) = (ResourceTable::new(), Cache::new(CACHE_BYTES), MemoryLimit::new(memory_limit));
        let state = Self { table, call: None, time_slice: None, cache, knows_layouts: false, memory };
        let mut store = Store::new(engine(), state);
        store.limiter(|state| &mut state.memory);
        store.set_epoch_deadline(1);
        store.epoch_deadline_callback(|mut store| {
            store.data_mut().time_slice.iter_mut().for_each(TimeSlice::renew);
            store.data().check_deadline().map(|()| UpdateDeadline::Continue(1))
        });
        store
    }

    /// Gives the guest a source for its next call.
    pub fn begin_call(&mut self, source: Arc<dyn Source>, deadline: Deadline) {
        self.time_slice = Some(TimeSlice::first(deadline.clone()));
        self.call = Some((source, Arc::new(deadline)));
    }

    /// Lets go of the source.
    pub fn end_call(&mut self) {
        (self.call, self.time_slice) = (None, None);
    }

    /// The most bytes of memory that the guest has had.
    pub fn memory_used(&self) -> usize {
        self.memory.used
    }

    pub(super) fn check_deadline(&self) -> Result<()> {
        match &self.call {
            Some((_, clock)) if clock.remaining().is_zero() => Err(Trap::Interrupt.into()),
            _ => Ok(()),
        }
    }

    pub(super) fn call(&self) -> Result<&Call> {
        self.check_deadline()?;
        self.call.as_ref().ok_or_else(|| wasmtime::Error::msg("no call is under way"))
    }

    pub(super) fn clock(&self) -> Result<&Arc<dyn Clock>> {
        Ok(&self.call()?.1)
    }

    pub(super) fn hold<T: Send + 'static>(&mut self, made: Result<T, native::Fault>) -> Fallible<Resource<T>> {
        Ok(match made {
            Ok(handle) => Ok(self.table.push(handle)?),
            Err(fault) => Err(fault.into()),
        })
    }

    pub(super) fn hold_opened(&mut self, results: Vec<native::Opened>) -> Result<Vec<wit::Opened>> {
        let lower = |opened| {
            Ok(match opened {
                native::Opened::File(file) => wit::Opened::File(self.table.push(FileHandle(file))?),
                native::Opened::Directory => wit::Opened::Directory,
                native::Opened::Symlink { path, target } => wit::Opened::Symlink(wit::Symlink { path, target }),
                native::Opened::Submodule { path, commit } => wit::Opened::Submodule(wit::Submodule { path, commit }),
                native::Opened::Missing => wit::Opened::Missing,
                native::Opened::Failed(fault) => wit::Opened::Failed(fault.into()),
            })
        };
        results.into_iter().map(lower).collect()
    }

    pub(super) fn release<T: 'static>(&mut self, handle: Resource<T>) -> Result<()> {
        self.table.delete(handle)?;
        Ok(())
    }
}

/// Provides the `source` import.
pub fn link_source(linker: &mut Linker<CoreState>) -> Result<()> {
    wit::add_to_linker::<_, HasSelf<_>>(linker, |state| state)
}

/// A trap, or else what the guest is told.
pub(super) type Fallible<T> = Result<Result<T, wit::Fault>>;

pub(super) fn tell<T>(result: Result<T, native::Fault>) -> Fallible<T> {
    Ok(result.map_err(Into::into))
}

impl wit::Host for CoreState {
    fn project_names(&mut self) -> Fallible<Vec<String>> {
        tell(self.call()?.0.project_names())
    }

    fn locate(&mut self, url: String) -> Fallible<wit::Location> {
        tell(self.call()?.0.locate(&url).map(Into::into))
    }
}

impl wit::HostProject for CoreState {
    fn open(&mut self, name: Option<String>) -> Fallible<Resource<ProjectHandle>> {
        let (source, clock) = self.call()?;
        let project = source.open_project(name.as_deref()).inspect(|project| project.set_clock(clock));
        self.hold(project.map(ProjectHandle))
    }

    fn resolve(
        &mut self,
        this: Resource<ProjectHandle>,
        revision: wit::Revision,
    ) -> Fallible<Resource<SnapshotHandle>> {
        let snapshot = self.table.get(&this)?.0.resolve((&revision).into());
        self.hold(snapshot.map(SnapshotHandle))
    }

    fn directories(&mut self, this: Resource<ProjectHandle>) -> Result<Vec<String>> {
        Ok(self.table.get(&this)?.0.directories())
    }

    fn file_limit(&mut self, this: Resource<ProjectHandle>) -> Result<Option<u32>> {
        Ok(self.table.get(&this)?.0.file_limit())
    }

    fn ref_names(&mut self, this: Resource<ProjectHandle>) -> Fallible<Vec<String>> {
        tell(self.table.get(&this)?.0.ref_names())
    }

    fn exclusion_rules(&mut self, this: Resource<ProjectHandle>) -> Fallible<Vec<String>> {
        let project = &self.table.get(&this)?.0;
        let has_rules_above = |layout: native::Layout| !layout.prefix.is_empty() || layout.enclosing_project.is_some();
        if !self.knows_layouts && project.layout().is_ok_and(has_rules_above) {
            let message = "This project lies inside a repository, and the bare core cannot see the rules above it. \
                Serve the repository's top, or load repo-reader-full.wasm.";
            return tell(Err(native::Fault::unreadable(message)));
        }
        tell(project.exclusion_rules())
    }

    fn drop(&mut self, this: Resource<ProjectHandle>) -> Result<()> {
        self.release(this)
    }
}

impl wit::HostSnapshot for CoreState {
    fn name(&mut self, this: Resource<SnapshotHandle>) -> Result<String> {
        Ok(self.table.get(&this)?.0.name())
    }

    fn commit(&mut self, this: Resource<SnapshotHandle>) -> Result<Option<String>> {
        Ok(self.table.get(&this)?.0.commit())
    }

    fn open(&mut self, this: Resource<SnapshotHandle>, paths: Vec<String>) -> Result<Vec<wit::Opened>> {
        let results = self.table.get(&this)?.0.open(&paths);
        self.hold_opened(results)
    }

    fn children(&mut self, this: Resource<SnapshotHandle>, directory: String) -> Fallible<Vec<wit::Child>> {
        tell(
            self.table
                .get(&this)?
                .0
                .children(&directory)
                .map(|children| children.into_iter().map(Into::into).collect()),
        )
    }

    fn paths_named(&mut self, this: Resource<SnapshotHandle>, name: String) -> Fallible<Vec<String>> {
        tell(self.table.get(&this)?.0.paths_named(&name))
    }

    fn drop(&mut self, this: Resource<SnapshotHandle>) -> Result<()> {
        self.release(this)
    }
}

impl wit::HostFile for CoreState {
    fn size(&mut self, this: Resource<FileHandle>) -> Result<Option<u64>> {
        Ok(self.table.get(&this)?.0.size())
    }

    fn content_id(&mut self, this: Resource<FileHandle>) -> Result<Option<String>> {
        Ok(self.table.get(&this)?.0.content_id())
    }

    fn read(&mut self, this: Resource<FileHandle>, offset: u64, max_bytes: u32) -> Fallible<Vec<u8>> {
        self.check_deadline()?;
        tell(self.table.get_mut(&this)?.0.read(offset, max_bytes))
    }

    fn lfs_object(&mut self, this: Resource<FileHandle>, oid: String, size: u64) -> Fallible<Resource<FileHandle>> {
        let object = self.table.get(&this)?.0.lfs_object(&oid, size);
        self.hold(object.map(FileHandle))
    }

    fn drop(&mut self, this: Resource<FileHandle>) -> Result<()> {
        self.release(this)
    }
}

native::convert_enums!(wit);
