//! Everything below one directory, and nothing else. Each name is opened from its parent's handle
//! with symlinks refused, so no rename or new link, at any moment, leads outside.

use std::collections::VecDeque;
use std::io;
use std::sync::{Arc, Mutex};

use repo_reader_source::{EntryKind, split};

use super::handles::{Directory, OpenFile};
use crate::sync::lock;

/// Each costs a file descriptor.
const MAX_OPEN_DIRECTORIES: usize = 16;

pub struct Confined {
    top: Arc<dyn Directory>,
    /// The directories used last, the latest at the back, each with its path. The core comes to a few
    /// neighbours again and again: for their exclusion files, and then for each file.
    latest: Mutex<VecDeque<(String, Arc<dyn Directory>)>>,
}

/// Where a path's directories ran out.
pub struct Stop<'a> {
    pub parent: Arc<dyn Directory>,
    /// The path of the name in `parent` that did not open as a directory.
    pub path: &'a str,
    pub error: io::Error,
}

impl Confined {
    pub fn new(top: Arc<dyn Directory>) -> Self {
        Self { top, latest: Mutex::default() }
    }

    /// Goes down `path`, which should hold only directories.
    pub fn descend<'a>(&self, path: &'a str) -> Result<Arc<dyn Directory>, Stop<'a>> {
        let mut latest = lock(&self.latest);
        let leads_there =
            |open: &str| path.strip_prefix(open).is_some_and(|rest| matches!(rest.as_bytes(), [] | [b'/', ..]));
        let nearest = match latest.back() {
            Some((open, directory)) if open == path => return Ok(directory.clone()),
            _ => (0..latest.len()).filter(|&at| leads_there(&latest[at].0)).max_by_key(|&at| latest[at].0.len()),
        };
        let nearest = nearest.and_then(|at| latest.remove(at));
        let (mut end, mut parent) =
            nearest.as_ref().map_or((0, self.top.clone()), |(open, parent)| (open.len(), parent.clone()));
        latest.extend(nearest);
        while end < path.len() {
            let start = end + usize::from(end > 0);
            end = path[start..].find('/').map_or(path.len(), |slash| start + slash);
            match parent.subdirectory(&path[start..end]) {
                Ok(child) => parent = child,
                Err(error) => return Err(Stop { parent, path: &path[..end], error }),
            }
            if latest.len() == MAX_OPEN_DIRECTORIES {
                latest.pop_front();
            }
            latest.push_back((path[..end].to_owned(), parent.clone()));
        }
        Ok(parent)
    }

    pub fn directory(&self, path: &str) -> io::Result<Arc<dyn Directory>> {
        self.descend(path).map_err(|stop| stop.error)
    }

    pub fn file(&self, path: &str) -> io::Result<Arc<dyn OpenFile>> {
        let (directory, name) = split(path);
        self.directory(directory)?.file(name)
    }

    pub fn stat(&self, path: &str) -> io::Result<(Option<EntryKind>, u64)> {
        let (directory, name) = split(path);
        self.directory(directory)?.stat(name)
    }
}
