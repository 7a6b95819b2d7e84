//! One state of a project.

use std::cell::RefCell;
use std::rc::Rc;

use repo_reader_source::{Child, Fault, Snapshot};

/// A snapshot, and what has been learned about it.
pub struct View {
    pub snapshot: Box<dyn Snapshot>,
    pub commit: Option<String>,
    /// Where the project's top is on the host.
    pub(super) directories: Vec<String>,
    last_listing: RefCell<Option<(String, Rc<[Child]>)>>,
}

impl View {
    pub(super) fn new(snapshot: Box<dyn Snapshot>, directories: Vec<String>) -> Self {
        Self { commit: snapshot.commit(), snapshot, directories, last_listing: RefCell::default() }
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
