//! One state of a project.

use std::cell::RefCell;
use std::rc::Rc;

use repo_reader_source::{Child, Fault, Opened, Snapshot, join};

/// A snapshot, and what has been learned about it.
pub struct View {
    pub snapshot: Rc<dyn Snapshot>,
    /// A working tree has none.
    pub commit: Option<String>,
    /// Where the top is on the host.
    pub directories: Vec<String>,
    /// Where the snapshot's own top lies below this view's. Only [`Self::open`] heeds it.
    prefix: String,
    last_listing: RefCell<Option<(String, Rc<[Child]>)>>,
}

impl View {
    pub(super) fn new(snapshot: Rc<dyn Snapshot>, directories: Vec<String>) -> Self {
        Self {
            commit: snapshot.commit(),
            snapshot,
            directories,
            prefix: String::new(),
            last_listing: RefCell::default(),
        }
    }

    /// The same state with paths from the top of the repository in which the project is `prefix`.
    /// It reaches outside the project, so it is for exclusion files only.
    pub(super) fn of_repository(&self, prefix: &str) -> Self {
        let above = |directory: &String| Some(directory.strip_suffix(prefix)?.to_owned());
        let directories = self.directories.iter().filter_map(above).collect();
        Self { prefix: prefix.to_owned(), ..Self::new(self.snapshot.clone(), directories) }
    }

    /// Exactly one result for each path.
    pub fn open(&self, paths: &[String]) -> Vec<Opened> {
        let mut opened = match paths {
            [] => Vec::new(),
            _ if self.prefix.is_empty() => self.snapshot.open(paths),
            _ => self.open_from_above(paths),
        };
        opened.resize_with(paths.len(), || Opened::Failed(Fault::unreadable("The source gave no result.")));
        opened
    }

    fn open_from_above(&self, paths: &[String]) -> Vec<Opened> {
        let (down, up) = (format!("{}/", self.prefix), "../".repeat(self.prefix.split('/').count()));
        let from_project =
            |path: &String| path.strip_prefix(&down).map_or_else(|| format!("{up}{path}"), str::to_owned);
        let mut opened = self.snapshot.open(&paths.iter().map(from_project).collect::<Vec<_>>());
        for opened in &mut opened {
            if let Opened::Symlink { path, .. } = opened {
                *path = path.strip_prefix(&up).map_or_else(|| join(&self.prefix, path), str::to_owned);
            }
        }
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
