//! A commit's files. It tells the plan what a search will read, and leaves to a forge's API the
//! sizes in a listing and the objects of Git LFS.

use std::sync::{Arc, Mutex};

use gix_hash::ObjectId;
use repo_reader_git::subtree::Subtree;
use repo_reader_git::{CommitSnapshot, Repository};
use repo_reader_source::{Child, EntryKind, Fault, File, Opened, Snapshot, Sweep, TreeEntry, Walk};

use super::store::RemoteStore;
use crate::forge::Supplement;
use crate::lock::lock;

/// The core reads the exclusion files of a whole batch at once, and a search then fetches its files together.
const BATCH: usize = 2000;

#[derive(Clone)]
pub struct RemoteSnapshot(Arc<Shared>);

struct Shared {
    store: Arc<RemoteStore>,
    supplement: Option<Arc<Supplement>>,
    commit: ObjectId,
    files: Mutex<Subtree>,
    ids: CommitSnapshot,
    /// The files of a walk's latest batch, until a search opens one of them.
    walked: Mutex<Vec<String>>,
}

impl RemoteSnapshot {
    pub fn new(
        store: Arc<RemoteStore>,
        repository: &Repository,
        supplement: Option<Arc<Supplement>>,
        commit: ObjectId,
        name: String,
    ) -> Result<Self, Fault> {
        let snapshot = || CommitSnapshot::new(repository.clone(), commit, name.clone());
        let (files, ids) = (Subtree::whole(Box::new(snapshot()?), repository.clock().clone()), snapshot()?);
        Ok(Self(Arc::new(Shared {
            store,
            supplement,
            commit,
            files: Mutex::new(files),
            ids,
            walked: Mutex::default(),
        })))
    }

    fn id_at(&self, path: &str) -> Option<ObjectId> {
        self.0.ids.id_at(path).ok()?
    }
}

impl Snapshot for RemoteSnapshot {
    fn name(&self) -> String {
        self.0.ids.name()
    }

    fn commit(&self) -> Option<String> {
        self.0.ids.commit()
    }

    fn open(&self, paths: &[String]) -> Vec<Opened> {
        let with_lfs = |(opened, path): (Opened, &String)| match opened {
            Opened::File(blob) => {
                Opened::File(Box::new(RemoteFile { blob, snapshot: self.clone(), path: path.clone() }))
            }
            other => other,
        };
        lock(&self.0.files).open(paths).into_iter().zip(paths).map(with_lfs).collect()
    }

    fn children(&self, directory: &str) -> Result<Vec<Child>, Fault> {
        self.0.ids.children(directory)
    }

    /// A suggestion is not worth a request.
    fn paths_named(&self, name: &str) -> Result<Vec<String>, Fault> {
        self.0.store.without_fetching(|| lock(&self.0.files).paths_named(name))
    }

    fn walk(&self, directory: &str, depth: Option<u32>, first_key: &str) -> Result<Box<dyn Walk>, Fault> {
        Ok(Box::new(RemoteWalk {
            inner: self.0.ids.walk(directory, depth, first_key)?,
            snapshot: self.clone(),
            directory: directory.to_owned(),
            is_deep: depth != Some(1),
            batch: Vec::new(),
            failure: None,
        }))
    }

    fn sweep(&self) -> Option<Box<dyn Sweep>> {
        Some(Box::new(self.clone()))
    }
}

impl Sweep for RemoteSnapshot {
    fn open(&mut self, path: &str) -> Result<Box<dyn File>, Fault> {
        let walked = std::mem::take(&mut *lock(&self.0.walked));
        if !walked.is_empty() {
            let ids =
                walked.iter().filter(|later| later.as_str() >= path).filter_map(|later| self.id_at(later)).collect();
            self.0.store.state().plan.expect_files(ids);
        }
        Snapshot::open(self, &[path.to_owned()]).remove(0).into_file()
    }
}

struct RemoteWalk {
    inner: Box<dyn Walk>,
    snapshot: RemoteSnapshot,
    directory: String,
    is_deep: bool,
    batch: Vec<TreeEntry>,
    /// What ended the latest batch early. The core hears of it once it has dealt with that batch.
    failure: Option<Fault>,
}

impl Walk for RemoteWalk {
    fn next_entries(&mut self) -> Result<Vec<TreeEntry>, Fault> {
        let limits = &self.snapshot.0.store.server.client.limits;
        self.batch.clear();
        while self.failure.is_none()
            && (self.batch.is_empty() || (self.batch.len() < BATCH && limits.has_spare_requests()))
        {
            match self.inner.next_entries() {
                Ok(entries) if entries.is_empty() => break,
                Ok(entries) => self.batch.extend(entries),
                Err(fault) => self.failure = Some(fault),
            }
        }
        let files = self.batch.iter().filter(|entry| entry.kind == EntryKind::File);
        *lock(&self.snapshot.0.walked) = files.map(|entry| entry.path.clone()).collect();
        self.failure.clone().filter(|_| self.batch.is_empty()).map_or_else(|| Ok(self.batch.clone()), Err)
    }

    fn size(&self, index: u32) -> Option<u64> {
        let Shared { supplement, commit, .. } = &*self.snapshot.0;
        let path = &self.batch.get(index as usize).filter(|entry| entry.kind == EntryKind::File)?.path;
        let directories = [""].into_iter().chain(path.match_indices('/').map(|(slash, _)| &path[..slash]));
        let walked = directories.filter(|directory| directory.len() >= self.directory.len());
        let with_trees = walked.filter_map(|directory| Some((directory, self.snapshot.id_at(directory)?.into())));
        supplement.as_ref()?.size((*commit).into(), path, with_trees, self.is_deep)
    }
}

struct RemoteFile {
    blob: Box<dyn File>,
    snapshot: RemoteSnapshot,
    path: String,
}

impl File for RemoteFile {
    fn size(&self) -> Option<u64> {
        self.blob.size()
    }

    fn content_id(&self) -> Option<String> {
        self.blob.content_id()
    }

    fn read(&mut self, offset: u64, max_bytes: u32) -> Result<Vec<u8>, Fault> {
        self.blob.read(offset, max_bytes)
    }

    fn lfs_object(&self, oid: &str, size: u64) -> Result<Box<dyn File>, Fault> {
        let Shared { supplement, commit, .. } = &*self.snapshot.0;
        match supplement.as_ref().zip(self.snapshot.id_at(&self.path)) {
            Some((forge, pointer)) => forge.lfs_object((*commit).into(), &self.path, pointer.into(), oid, size),
            None => self.blob.lfs_object(oid, size),
        }
    }
}
