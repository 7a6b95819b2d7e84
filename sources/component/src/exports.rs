//! The WIT exports, each a conversion to and from the traits.

use std::cell::RefCell;

use repo_reader_source as native;

use crate::bindings::exports::repo_reader::reader::{browse, setup, source as wit};
use crate::call;

pub struct Component;
pub struct Project(pub Box<dyn native::Project>);
pub struct Snapshot(Box<dyn native::Snapshot>);
pub struct File(RefCell<Box<dyn native::File>>);
pub struct Walk(RefCell<Box<dyn native::Walk>>);
pub struct Sweep(RefCell<Box<dyn native::Sweep>>);
pub struct Counter(RefCell<Box<dyn native::Counter>>);

native::convert_enums!(wit);
native::convert!(browse in browse);
native::convert!(credentials in setup);

pub fn export_file(file: Box<dyn native::File>) -> wit::File {
    wit::File::new(File(RefCell::new(file)))
}

fn export_opened(opened: native::Opened) -> wit::Opened {
    match opened {
        native::Opened::File(file) => wit::Opened::File(export_file(file)),
        native::Opened::Directory => wit::Opened::Directory,
        native::Opened::Symlink { path, target } => wit::Opened::Symlink(wit::Symlink { path, target }),
        native::Opened::Submodule { path, commit } => wit::Opened::Submodule(wit::Submodule { path, commit }),
        native::Opened::Missing => wit::Opened::Missing,
        native::Opened::Failed(fault) => wit::Opened::Failed(fault.into()),
    }
}

impl setup::Guest for Component {
    fn begin_call(
        variables: Vec<(String, String)>,
        credentials: setup::Credentials,
        roots: Vec<setup::Root>,
    ) -> Result<(), String> {
        call::begin(&variables, credentials.into(), roots)
    }
}

impl wit::Guest for Component {
    type File = File;
    type Snapshot = Snapshot;
    type Project = Project;

    fn project_names() -> Result<Vec<String>, wit::Fault> {
        Ok(call::with_source(|source, _| source.project_names())?)
    }

    fn locate(url: String) -> Result<wit::Location, wit::Fault> {
        Ok(call::with_source(|source, _| source.locate(&url))?.into())
    }
}

impl wit::GuestProject for Project {
    fn open(name: Option<String>) -> Result<wit::Project, wit::Fault> {
        let project = call::with_source(|source, clock| {
            source.open_project(name.as_deref()).inspect(|project| project.set_clock(clock))
        })?;
        Ok(wit::Project::new(Self(project)))
    }

    fn resolve(&self, revision: wit::Revision) -> Result<wit::Snapshot, wit::Fault> {
        let snapshot = self.0.resolve((&revision).into())?;
        Ok(wit::Snapshot::new(Snapshot(snapshot)))
    }

    fn directories(&self) -> Vec<String> {
        self.0.directories()
    }

    fn file_limit(&self) -> Option<u32> {
        self.0.file_limit()
    }

    fn ref_names(&self) -> Result<Vec<String>, wit::Fault> {
        Ok(self.0.ref_names()?)
    }

    fn exclusion_rules(&self) -> Result<Vec<String>, wit::Fault> {
        Ok(self.0.exclusion_rules()?)
    }
}

impl wit::GuestSnapshot for Snapshot {
    fn name(&self) -> String {
        self.0.name()
    }

    fn commit(&self) -> Option<String> {
        self.0.commit()
    }

    fn open(&self, paths: Vec<String>) -> Vec<wit::Opened> {
        self.0.open(&paths).into_iter().map(export_opened).collect()
    }

    fn children(&self, directory: String) -> Result<Vec<wit::Child>, wit::Fault> {
        Ok(self.0.children(&directory)?.into_iter().map(Into::into).collect())
    }

    fn paths_named(&self, name: String) -> Result<Vec<String>, wit::Fault> {
        Ok(self.0.paths_named(&name)?)
    }
}

impl wit::GuestFile for File {
    fn size(&self) -> Option<u64> {
        self.0.borrow().size()
    }

    fn content_id(&self) -> Option<String> {
        self.0.borrow().content_id()
    }

    fn read(&self, offset: u64, max_bytes: u32) -> Result<Vec<u8>, wit::Fault> {
        call::check_time()?;
        Ok(self.0.borrow_mut().read(offset, max_bytes)?)
    }

    fn lfs_object(&self, oid: String, size: u64) -> Result<wit::File, wit::Fault> {
        Ok(export_file(self.0.borrow().lfs_object(&oid, size)?))
    }
}

impl browse::Guest for Component {
    type Walk = Walk;
    type Sweep = Sweep;
    type Counter = Counter;

    fn time_left() -> browse::Allowance {
        call::time_left().into()
    }

    fn layout_of(project: wit::ProjectBorrow<'_>) -> Result<browse::Layout, wit::Fault> {
        Ok(project.get::<Project>().0.layout()?.into())
    }

    fn open_rule_files(snapshot: wit::SnapshotBorrow<'_>, paths: Vec<String>) -> Vec<wit::Opened> {
        snapshot.get::<Snapshot>().0.open_rule_files(&paths).into_iter().map(export_opened).collect()
    }
}

impl browse::GuestWalk for Walk {
    fn start(
        snapshot: wit::SnapshotBorrow<'_>,
        directory: String,
        depth: Option<u32>,
        first_key: String,
    ) -> Result<browse::Walk, wit::Fault> {
        let walk = snapshot.get::<Snapshot>().0.walk(&directory, depth, &first_key)?;
        Ok(browse::Walk::new(Self(RefCell::new(walk))))
    }

    fn next(&self) -> Result<Vec<browse::TreeEntry>, wit::Fault> {
        call::check_time()?;
        Ok(self.0.borrow_mut().next_entries()?.into_iter().map(Into::into).collect())
    }

    fn size(&self, index: u32) -> Option<u64> {
        self.0.borrow().size(index)
    }

    fn take_left_out(&self) -> Vec<browse::LeftOut> {
        self.0.borrow_mut().take_left_out().into_iter().map(Into::into).collect()
    }
}

impl browse::GuestSweep for Sweep {
    fn start(snapshot: wit::SnapshotBorrow<'_>) -> Option<browse::Sweep> {
        Some(browse::Sweep::new(Self(RefCell::new(snapshot.get::<Snapshot>().0.sweep()?))))
    }

    fn open(&self, path: String) -> Result<wit::File, wit::Fault> {
        Ok(export_file(self.0.borrow_mut().open(&path)?))
    }
}

impl browse::GuestCounter for Counter {
    fn start(snapshot: wit::SnapshotBorrow<'_>, needles: browse::Needles) -> Option<browse::Counter> {
        Some(browse::Counter::new(Self(RefCell::new(snapshot.get::<Snapshot>().0.counter(&needles.into())?))))
    }

    fn submit(&self, paths: Vec<String>) {
        self.0.borrow_mut().submit(paths);
    }

    fn collect(&self) -> Vec<browse::Verdict> {
        self.0.borrow_mut().collect().into_iter().map(Into::into).collect()
    }
}
