//! The WIT exports, each a conversion to and from the traits.

use std::cell::RefCell;
use std::rc::Rc;

use repo_reader_source as native;

use crate::bindings::exports::repo_reader::reader::{browse, setup, source as wit};
use crate::call;

pub struct Component;
pub struct Project(pub Box<dyn native::Project>);
pub struct Snapshot(Rc<dyn native::Snapshot>);
pub struct File(RefCell<Box<dyn native::File>>);
pub struct Walk(RefCell<Box<dyn native::Walk>>);

pub enum Sweep {
    Own(RefCell<Box<dyn native::Sweep>>),
    /// A snapshot with no faster way than `open`.
    Plain(Rc<dyn native::Snapshot>),
}

native::convert_enums!(wit);
native::convert!(entries in browse);
native::convert!(credentials in setup);

pub fn export_file(file: Box<dyn native::File>) -> wit::File {
    wit::File::new(File(RefCell::new(file)))
}

impl setup::Guest for Component {
    fn begin_call(variables: Vec<(String, String)>, credentials: setup::Credentials) -> Result<(), String> {
        call::begin(&variables, credentials.into())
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
        Ok(wit::Project::new(Self(call::with_source(|source, clock| {
            source.open_project_within(name.as_deref(), clock)
        })?)))
    }

    fn resolve(&self, revision: wit::Revision) -> Result<wit::Snapshot, wit::Fault> {
        let snapshot = self.0.resolve((&revision).into())?;
        Ok(wit::Snapshot::new(Snapshot(snapshot.into())))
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
        let lower = |opened| match opened {
            native::Opened::File(file) => wit::Opened::File(export_file(file)),
            native::Opened::Directory => wit::Opened::Directory,
            native::Opened::Symlink { path, target } => wit::Opened::Symlink(wit::Symlink { path, target }),
            native::Opened::Submodule { path, commit } => wit::Opened::Submodule(wit::Submodule { path, commit }),
            native::Opened::Missing => wit::Opened::Missing,
            native::Opened::Failed(fault) => wit::Opened::Failed(fault.into()),
        };
        self.0.open(&paths).into_iter().map(lower).collect()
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

    fn running_short() -> bool {
        call::running_short()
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
}

impl browse::GuestSweep for Sweep {
    fn new(snapshot: wit::SnapshotBorrow<'_>) -> Self {
        let snapshot = &snapshot.get::<Snapshot>().0;
        snapshot.sweep().map_or_else(|| Self::Plain(snapshot.clone()), |sweep| Self::Own(RefCell::new(sweep)))
    }

    fn open(&self, path: String) -> Result<wit::File, wit::Fault> {
        let file = match self {
            Self::Own(sweep) => sweep.borrow_mut().open(&path),
            Self::Plain(snapshot) => snapshot.open(&[path]).pop().unwrap_or(native::Opened::Missing).into_file(),
        };
        Ok(export_file(file?))
    }
}
