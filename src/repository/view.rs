//! One state of a project.

use std::cell::RefCell;
use std::rc::Rc;

use repo_reader_source::{Child, Fault, Opened, Snapshot};

/// A snapshot, and what has been learned about it.
pub struct View {
    pub snapshot: Rc<dyn Snapshot>,
    /// A working tree has none.
    pub commit: Option<String>,
    /// Where the top is on the host.
    pub directories: Vec<String>,
    /// Whether [`Self::open`] is for exclusion files, and so takes paths from the repository's top.
    is_for_rules: bool,
    last_listing: RefCell<Option<(String, Rc<[Child]>)>>,
}

impl View {
    pub(super) fn new(snapshot: Rc<dyn Snapshot>, directories: Vec<String>) -> Self {
        Self { commit: snapshot.commit(), snapshot, directories, is_for_rules: false, last_listing: RefCell::default() }
    }

    /// The same state with paths from the top of the repository in which the project is `prefix`.
    /// It reaches outside the project, so it is for exclusion files only.
    pub(super) fn for_rules(&self, prefix: &str) -> Self {
        let above = |directory: &String| Some(directory.strip_suffix(prefix)?.to_owned());
        let directories = self.directories.iter().filter_map(above).collect();
        Self { is_for_rules: true, ..Self::new(self.snapshot.clone(), directories) }
    }

    /// Exactly one result for each path.
    pub fn open(&self, paths: &[String]) -> Vec<Opened> {
        let mut opened = match paths {
            [] => Vec::new(),
            _ if self.is_for_rules => self.snapshot.open_rule_files(paths),
            _ => self.snapshot.open(paths),
        };
        opened.resize_with(paths.len(), || Opened::Failed(Fault::unreadable("The source gave no result.")));
        opened
    }

    pub(super) fn children(&self, directory: &str) -> Result<Rc<[Child]>, Fault> {
        let mut last = self.last_listing.borrow_mut();
        if let Some((_, children)) = last.as_ref().filter(|(listed, _)| listed == directory) {
            return Ok(children.clone());
        }
        *last = None;
        let children: Rc<[Child]> = self.snapshot.children(directory)?.into();
        *last = Some((directory.to_owned(), children.clone()));
        Ok(children)
    }
}
