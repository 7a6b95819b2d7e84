//! The imports, as the traits that the core reads through.

use repo_reader_source::{Allowance, Child, Fault, File, Location, Opened, Project, Revision, Snapshot, Source};
#[cfg(feature = "full")]
use repo_reader_source::{Counter, Layout, Needles, Sweep, Walk};

use crate::bindings::repo_reader::reader::source as wit;
#[cfg(feature = "full")]
use crate::bindings::repo_reader::reader::{browse, history};
use crate::tools::Host;

repo_reader_source::convert_enums!(wit, time_left);

pub const HOST: Host<'static> = Host { source: &Imported, running_short: &|| time_left() != Allowance::Plenty };

struct Imported;

fn time_left() -> Allowance {
    #[cfg(feature = "full")]
    return browse::time_left().into();
    #[cfg(not(feature = "full"))]
    Allowance::Plenty
}

fn lift(opened: wit::Opened) -> Opened {
    match opened {
        wit::Opened::File(file) => Opened::File(Box::new(file)),
        wit::Opened::Directory => Opened::Directory,
        wit::Opened::Symlink(wit::Symlink { path, target }) => Opened::Symlink { path, target },
        wit::Opened::Submodule(wit::Submodule { path, commit }) => Opened::Submodule { path, commit },
        wit::Opened::Missing => Opened::Missing,
        wit::Opened::Failed(fault) => Opened::Failed(fault.into()),
    }
}

impl Source for Imported {
    fn open_project(&self, name: Option<&str>) -> Result<Box<dyn Project>, Fault> {
        Ok(Box::new(wit::Project::open(name)?))
    }

    fn project_names(&self) -> Result<Vec<String>, Fault> {
        Ok(wit::project_names()?)
    }

    #[cfg(feature = "full")]
    fn has_history(&self) -> bool {
        history::is_available()
    }

    fn locate(&self, url: &str) -> Result<Location, Fault> {
        Ok(wit::locate(url)?.into())
    }
}

impl Project for wit::Project {
    fn resolve(&self, revision: Revision<'_>) -> Result<Box<dyn Snapshot>, Fault> {
        Ok(Box::new(self.resolve(&revision.into())?))
    }

    #[cfg(feature = "full")]
    fn layout(&self) -> Result<Layout, Fault> {
        Ok(browse::layout_of(self)?.into())
    }

    fn directories(&self) -> Vec<String> {
        self.directories()
    }

    fn file_limit(&self) -> Option<u32> {
        self.file_limit()
    }

    fn ref_names(&self) -> Result<Vec<String>, Fault> {
        Ok(self.ref_names()?)
    }

    #[cfg(feature = "full")]
    fn history(&self) -> Result<Box<dyn repo_reader_source::history::History>, Fault> {
        Ok(Box::new(history::History::open(self)?))
    }

    fn exclusion_rules(&self) -> Result<Vec<String>, Fault> {
        Ok(self.exclusion_rules()?)
    }
}

impl Snapshot for wit::Snapshot {
    fn name(&self) -> String {
        self.name()
    }

    fn commit(&self) -> Option<String> {
        self.commit()
    }

    fn open(&self, paths: &[String]) -> Vec<Opened> {
        self.open(paths).into_iter().map(lift).collect()
    }

    #[cfg(feature = "full")]
    fn open_rule_files(&self, paths: &[String]) -> Vec<Opened> {
        browse::open_rule_files(self, paths).into_iter().map(lift).collect()
    }

    fn children(&self, directory: &str) -> Result<Vec<Child>, Fault> {
        Ok(self.children(directory)?.into_iter().map(Into::into).collect())
    }

    fn paths_named(&self, name: &str) -> Result<Vec<String>, Fault> {
        Ok(self.paths_named(name)?)
    }

    #[cfg(feature = "full")]
    fn walk(&self, directory: &str, depth: Option<u32>, first_key: &str) -> Result<Box<dyn Walk>, Fault> {
        Ok(Box::new(browse::Walk::start(self, directory, depth, first_key)?))
    }

    #[cfg(feature = "full")]
    fn sweep(&self) -> Option<Box<dyn Sweep>> {
        Some(Box::new(browse::Sweep::start(self)?))
    }

    #[cfg(feature = "full")]
    fn counter(&self, needles: &Needles) -> Option<Box<dyn Counter>> {
        Some(Box::new(browse::Counter::start(self, &needles.clone().into())?))
    }
}

impl File for wit::File {
    fn size(&self) -> Option<u64> {
        self.size()
    }

    fn content_id(&self) -> Option<String> {
        self.content_id()
    }

    fn read(&mut self, offset: u64, max_bytes: u32) -> Result<Vec<u8>, Fault> {
        Ok(Self::read(self, offset, max_bytes)?)
    }

    fn lfs_object(&self, oid: &str, size: u64) -> Result<Box<dyn File>, Fault> {
        Ok(Box::new(self.lfs_object(oid, size)?))
    }
}
