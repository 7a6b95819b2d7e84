//! Serves the core's `browse` import from a [`Source`](native::Source).

use repo_reader_source::{self as native, Allowance};
use wasmtime::Result;
use wasmtime::component::{HasSelf, Linker, Resource};

use super::bindings::repo_reader::reader::{browse as wit, source};
use super::imports::{CoreState, Fallible, FileHandle, ProjectHandle, SnapshotHandle, tell};

pub struct WalkHandle(Box<dyn native::Walk>);
pub struct SweepHandle(Box<dyn native::Sweep>);
pub struct CounterHandle(Box<dyn native::Counter>);

pub fn link_browse(linker: &mut Linker<CoreState>) -> Result<()> {
    wit::add_to_linker::<_, HasSelf<_>>(linker, |state| state)
}

impl wit::Host for CoreState {
    fn time_left(&mut self) -> Result<wit::Allowance> {
        let left = self.call.as_ref().map(|(source, clock)| clock.time_left().max(source.time_left()));
        Ok(left.unwrap_or(Allowance::Plenty).into())
    }

    fn layout_of(&mut self, project: Resource<ProjectHandle>) -> Fallible<wit::Layout> {
        self.knows_layouts = true;
        tell(self.table.get(&project)?.0.layout().map(Into::into))
    }

    fn open_rule_files(
        &mut self,
        snapshot: Resource<SnapshotHandle>,
        paths: Vec<String>,
    ) -> Result<Vec<source::Opened>> {
        let opened = self.table.get(&snapshot)?.0.open_rule_files(&paths);
        self.hold_opened(opened)
    }
}

impl wit::HostWalk for CoreState {
    fn start(
        &mut self,
        snapshot: Resource<SnapshotHandle>,
        directory: String,
        depth: Option<u32>,
        first_key: String,
    ) -> Fallible<Resource<WalkHandle>> {
        let walk = self.table.get(&snapshot)?.0.walk(&directory, depth, &first_key);
        self.hold(walk.map(WalkHandle))
    }

    fn next(&mut self, this: Resource<WalkHandle>) -> Fallible<Vec<wit::TreeEntry>> {
        tell(self.table.get_mut(&this)?.0.next_entries().map(|entries| entries.into_iter().map(Into::into).collect()))
    }

    fn size(&mut self, this: Resource<WalkHandle>, index: u32) -> Result<Option<u64>> {
        Ok(self.table.get(&this)?.0.size(index))
    }

    fn take_left_out(&mut self, this: Resource<WalkHandle>) -> Result<Vec<wit::LeftOut>> {
        Ok(self.table.get_mut(&this)?.0.take_left_out().into_iter().map(Into::into).collect())
    }

    fn drop(&mut self, this: Resource<WalkHandle>) -> Result<()> {
        self.release(this)
    }
}

impl wit::HostSweep for CoreState {
    fn start(&mut self, snapshot: Resource<SnapshotHandle>) -> Result<Option<Resource<SweepHandle>>> {
        let sweep = self.table.get(&snapshot)?.0.sweep();
        Ok(sweep.map(|sweep| self.table.push(SweepHandle(sweep))).transpose()?)
    }

    fn open(&mut self, this: Resource<SweepHandle>, path: String) -> Fallible<Resource<FileHandle>> {
        let file = self.table.get_mut(&this)?.0.open(&path);
        self.hold(file.map(FileHandle))
    }

    fn drop(&mut self, this: Resource<SweepHandle>) -> Result<()> {
        self.release(this)
    }
}

impl wit::HostCounter for CoreState {
    fn start(
        &mut self,
        snapshot: Resource<SnapshotHandle>,
        needles: wit::Needles,
    ) -> Result<Option<Resource<CounterHandle>>> {
        let counter = self.table.get(&snapshot)?.0.counter(&needles.into());
        Ok(counter.map(|counter| self.table.push(CounterHandle(counter))).transpose()?)
    }

    fn submit(&mut self, this: Resource<CounterHandle>, paths: Vec<String>) -> Result<()> {
        self.table.get_mut(&this)?.0.submit(paths);
        Ok(())
    }

    fn collect(&mut self, this: Resource<CounterHandle>) -> Result<Vec<wit::Verdict>> {
        Ok(self.table.get_mut(&this)?.0.collect().into_iter().map(Into::into).collect())
    }

    fn drop(&mut self, this: Resource<CounterHandle>) -> Result<()> {
        self.release(this)
    }
}

native::convert!(browse in wit);
