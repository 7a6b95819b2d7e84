//! An [`ObjectStore`] on gix, whose mapped packs are kept between calls while they are current.

use std::collections::HashSet;
use std::fs;
use std::io::{BufRead, BufReader, Read};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::SystemTime;

use flate2::bufread::ZlibDecoder;
use gix_hash::{ObjectId, Prefix};
use gix_object::{Find, FindHeader, Kind};
use gix_odb::{self as odb, HandleArc};
use gix_pack as pack;
use repo_reader_source::history::Commit;
use repo_reader_source::{Clock, Fault};

use super::graph::CommitGraph;
use crate::fs::{Disk, FileSystem};
use crate::git::{GitDirectory, ObjectStore, Replacements, damaged, does_not_open};
use crate::sync::{Cached, lock};

const COMPRESSED_BUFFER_BYTES: usize = 64 << 10;
const MAX_REOPENINGS: usize = 2;

/// Changes when git packs objects, or borrows them from elsewhere.
#[derive(Clone, PartialEq)]
pub struct Stamp(PathBuf, [Option<(SystemTime, u64)>; 2]);

impl Stamp {
    fn of(git: &GitDirectory) -> Self {
        let files = ["objects/pack", "objects/info/alternates"].map(|name| {
            let metadata = fs::metadata(git.common.join(name)).ok()?;
            Some((metadata.modified().ok()?, metadata.len()))
        });
        Self(git.common.clone(), files)
    }
}

/// The objects as they were last opened. Dropping them unmaps the packs.
pub type KeptRepository = Cached<Stamp, Arc<odb::Store>>;

/// A handle for one call. Opening anew lets go of packs that `git gc` has deleted.
fn current(kept: &KeptRepository, git: &GitDirectory, cache_bytes: usize) -> Result<(HandleArc, Stamp), Fault> {
    let open = || odb::Store::at_opts(git.common.join("objects"), git.hash_kind(), &mut [].into_iter(), <_>::default());
    let stamp = Stamp::of(git);
    let store = kept.get_or_make(stamp.clone(), || open().map(Arc::new)).map_err(|error| does_not_open(&error))?;
    let cache = move || Box::new(pack::cache::lru::MemoryCappedHashmap::new(cache_bytes)) as _;
    Ok((store.to_cache_arc().with_pack_cache(cache), stamp))
}

/// One call's room for delta bases, which neighbouring files in a search share. Only a few calls at a
/// time get a large one, so that the caches of all calls together stay small.
struct PackCache(usize);

static LARGE_PACK_CACHES_LEFT: AtomicUsize = AtomicUsize::new(4);

impl PackCache {
    const LARGE: usize = 16 << 20;
    const SMALL: usize = 1 << 20;

    fn take() -> Self {
        let is_large = LARGE_PACK_CACHES_LEFT.try_update(Relaxed, Relaxed, |left| left.checked_sub(1)).is_ok();
        Self(if is_large { Self::LARGE } else { Self::SMALL })
    }
}

impl Drop for PackCache {
    fn drop(&mut self) {
        LARGE_PACK_CACHES_LEFT.fetch_add(usize::from(self.0 == Self::LARGE), Relaxed);
    }
}

pub struct GixStore {
    kept: Arc<KeptRepository>,
    git: Arc<GitDirectory>,
    clock: Arc<dyn Clock>,
    open: Mutex<(HandleArc, Stamp)>,
    held_limit: u64,
    cache: PackCache,
    replacements: Replacements,
    graph: OnceLock<Option<CommitGraph>>,
}

impl GixStore {
    pub fn open(
        kept: Arc<KeptRepository>,
        git: Arc<GitDirectory>,
        held_limit: u64,
        clock: Arc<dyn Clock>,
    ) -> Result<Self, Fault> {
        let cache = PackCache::take();
        let open = current(&kept, &git, cache.0)?;
        let (replacements, graph) = Default::default();
        Ok(Self { open: Mutex::new(open), kept, git, clock, held_limit, cache, replacements, graph })
    }

    /// `git gc` can move an object while it is looked for, so a miss is not believed if the packs have
    /// changed since the repository was opened.
    fn find<T, E: std::error::Error>(
        &self,
        id: ObjectId,
        find: impl Fn(&HandleArc, ObjectId) -> Result<Option<T>, E>,
    ) -> Result<Option<T>, Fault> {
        let id = self.replacements.follow(self.git.refs(&*self.clock), id)?;
        let mut open = lock(&self.open);
        let mut found = find(&open.0, id);
        for _ in 0..MAX_REOPENINGS {
            if matches!(found, Ok(Some(_))) || Stamp::of(&self.git) == open.1 {
                break;
            }
            *open = current(&self.kept, &self.git, self.cache.0)?;
            found = find(&open.0, id);
        }
        found.map_err(|error| damaged(id, &error))
    }
}

impl ObjectStore for GixStore {
    fn hash_kind(&self) -> gix_hash::Kind {
        lock(&self.open).0.store_ref().object_hash()
    }

    fn held_limit(&self) -> u64 {
        self.held_limit
    }

    fn header(&self, id: ObjectId) -> Result<Option<(Kind, u64)>, Fault> {
        Ok(self.find(id, |objects, id| objects.try_header(&id))?.map(|header| (header.kind, header.size)))
    }

    fn object(&self, id: ObjectId) -> Result<Option<(Kind, Vec<u8>)>, Fault> {
        self.find(id, |objects, id| {
            let mut bytes = Vec::new();
            let kind = objects.try_find(&id, &mut bytes).map(|object| object.map(|object| object.kind));
            kind.map(|kind| Some((kind?, bytes)))
        })
    }

    /// The graph knows nothing of replace refs, so git too does without it where there are any.
    fn indexed_commit(&self, id: ObjectId) -> Option<Commit> {
        let open = || CommitGraph::open(&self.git).filter(|_| self.replacements.are_none(self.git.refs(&*self.clock)));
        self.graph.get_or_init(open).as_ref()?.commit(id)
    }

    /// gix gives only whole objects, so this goes to the files itself.
    fn stream(&self, id: ObjectId) -> Result<Option<Box<dyn Read + Send>>, Fault> {
        let id = self.replacements.follow(self.git.refs(&*self.clock), id)?;
        let store = lock(&self.open).0.store();
        let alternates = store.alternate_db_paths().unwrap_or_default();
        let mut directories = [store.path()].into_iter().chain(alternates.iter().map(PathBuf::as_path));
        Ok(directories.find_map(|objects| loose(objects, id).or_else(|| packed(objects, id))))
    }

    fn ids_with_prefix(&self, prefix: Prefix) -> Result<Vec<ObjectId>, Fault> {
        let mut ids = HashSet::new();
        _ = lock(&self.open).0.lookup_prefix(prefix, Some(&mut ids));
        Ok(ids.into_iter().collect())
    }

    fn find_ref(&self, name: &str) -> Result<Option<ObjectId>, Fault> {
        self.git.refs(&*self.clock).find(name)
    }

    fn head_branch(&self) -> Result<Option<String>, Fault> {
        self.git.refs(&*self.clock).symbolic_target("HEAD")
    }

    fn for_each_ref(&self, visit: &mut dyn FnMut(&str, ObjectId) -> ControlFlow<()>) -> Result<(), Fault> {
        self.git.refs(&*self.clock).for_each("refs/", visit)
    }
}

fn loose(objects: &Path, id: ObjectId) -> Option<Box<dyn Read + Send>> {
    let hex = id.to_string();
    let file = Disk.open_ambient_file(&objects.join(&hex[..2]).join(&hex[2..])).ok()?;
    let mut stream = BufReader::with_capacity(64, ZlibDecoder::new(file.reader(0, COMPRESSED_BUFFER_BYTES)));
    stream.by_ref().take(32).skip_until(0).ok()?;
    Some(Box::new(stream))
}

/// None if no pack has the blob whole.
fn packed(objects: &Path, id: ObjectId) -> Option<Box<dyn Read + Send>> {
    let paths = fs::read_dir(objects.join("pack")).ok()?.flatten().map(|entry| entry.path());
    paths.filter(|path| path.extension().is_some_and(|extension| extension == "idx")).find_map(|path| {
        let index = pack::index::File::at(&path, id.kind()).ok()?;
        let offset = index.pack_offset_at_index(index.lookup(id)?);
        let mut reader =
            Disk.open_ambient_file(&path.with_extension("pack")).ok()?.reader(offset, COMPRESSED_BUFFER_BYTES);
        let entry = pack::data::Entry::from_read(&mut reader, offset, id.kind().len_in_bytes()).ok()?;
        entry.header.is_base().then(|| Box::new(ZlibDecoder::new(reader)) as _)
    })
}

#[cfg(test)]
mod tests {
    use repo_reader_fixtures::repository::Repository;

    use super::*;

    #[test]
    fn a_ref_that_is_packed_while_the_refs_are_listed_is_still_given_once() {
        let repository = Repository::init(&[]);
        repository.commit();
        repository.git(&["branch", "first"]);
        let git = Arc::new(GitDirectory::at(Arc::new(Disk), repository.path.join(".git")));
        let mut names = Vec::new();
        let mut visit = |name: &str, _| {
            repository.git(&["pack-refs", "--all"]);
            names.push(name.to_owned());
            ControlFlow::Continue(())
        };
        GixStore::open(Arc::default(), git, 1 << 20, Arc::new(repo_reader_source::Unlimited))
            .unwrap()
            .for_each_ref(&mut visit)
            .unwrap();
        assert_eq!(names, ["refs/heads/first", "refs/heads/main"]);
    }
}
