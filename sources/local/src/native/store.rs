//! An [`ObjectStore`] on gix, whose open repository is kept between calls while it is current.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::io::{BufRead, BufReader, Read};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};
use std::time::SystemTime;

use flate2::bufread::ZlibDecoder;
use gix::odb::pack;
use gix::refs::Target;
use gix::{Repository, ThreadSafeRepository};
use gix_hash::{ObjectId, Prefix};
use gix_object::Kind;
use repo_reader_source::Fault;

use super::reftable::ask_git;
use crate::fs::{Disk, FileSystem};
use crate::git::{GitDirectory, ObjectStore, after_replacement, damaged, does_not_open, unreadable_ref};
use crate::sync::{Cached, lock};

const COMPRESSED_BUFFER_BYTES: usize = 64 << 10;
/// As in git.
const MAX_SYMBOLIC_REFS: usize = 5;
const MAX_REOPENINGS: usize = 2;

/// Changes when git packs objects or refs, or is configured anew.
#[derive(Clone, PartialEq)]
pub struct Stamp(PathBuf, [Option<(SystemTime, u64)>; 4]);

impl Stamp {
    fn of(git: &GitDirectory) -> Self {
        let files = ["config", "packed-refs", "objects/pack", "objects/info/alternates"].map(|name| {
            let metadata = fs::metadata(git.common.join(name)).ok()?;
            Some((metadata.modified().ok()?, metadata.len()))
        });
        Self(git.path.clone(), files)
    }
}

/// The repository as it was last opened. Dropping it unmaps its packs.
pub type KeptRepository = Cached<Stamp, ThreadSafeRepository>;

/// A handle for one call. Opening anew lets go of packs that `git gc` has deleted.
fn current(kept: &KeptRepository, git: &GitDirectory, cache_bytes: usize) -> Result<(Repository, Stamp), Fault> {
    // Trust only decides which programs a repository may configure, and none is run.
    let options = || gix::open::Options::isolated().with_trust(gix::sec::Trust::Full).open_path_as_is(true);
    let open = || ThreadSafeRepository::open_opts(&git.path, options()).map_err(|error| does_not_open(&error));
    let stamp = Stamp::of(git);
    let mut repository = kept.get_or_make(stamp.clone(), open)?.to_thread_local();
    repository.objects.set_pack_cache(move || Box::new(pack::cache::lru::MemoryCappedHashmap::new(cache_bytes)));
    Ok((repository, stamp))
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
    open: Mutex<(Repository, Stamp)>,
    held_limit: u64,
    cache: PackCache,
    /// gix follows only one step of these.
    replacements: HashMap<ObjectId, ObjectId>,
}

impl GixStore {
    pub fn open(kept: Arc<KeptRepository>, git: Arc<GitDirectory>, held_limit: u64) -> Result<Self, Fault> {
        let cache = PackCache::take();
        let open = current(&kept, &git, cache.0)?;
        let replacements = open.0.objects.store_ref().replacements().collect();
        Ok(Self { open: Mutex::new(open), kept, git, held_limit, cache, replacements })
    }

    /// `git gc` can move an object while it is looked for, so a miss is not believed if the packs have
    /// changed since the repository was opened.
    fn find<T>(&self, id: ObjectId, find: impl Fn(&Repository) -> gix::Result<Option<T>>) -> Result<Option<T>, Fault> {
        let mut open = lock(&self.open);
        let mut found = find(&open.0);
        for _ in 0..MAX_REOPENINGS {
            if matches!(found, Ok(Some(_))) || Stamp::of(&self.git) == open.1 {
                break;
            }
            *open = current(&self.kept, &self.git, self.cache.0)?;
            found = find(&open.0);
        }
        found.map_err(|error| damaged(id, &error))
    }

    fn uses_reftable(&self) -> bool {
        lock(&self.open).0.config_snapshot().string("extensions.refStorage").is_some_and(|name| name == "reftable")
    }
}

impl ObjectStore for GixStore {
    fn hash_kind(&self) -> gix_hash::Kind {
        lock(&self.open).0.object_hash()
    }

    fn held_limit(&self) -> u64 {
        self.held_limit
    }

    fn header(&self, id: ObjectId) -> Result<Option<(Kind, u64)>, Fault> {
        let id = after_replacement(&self.replacements, id)?;
        self.find(id, |repository| Ok(repository.try_find_header(id)?.map(|header| (header.kind(), header.size()))))
    }

    fn object(&self, id: ObjectId) -> Result<Option<(Kind, Vec<u8>)>, Fault> {
        let id = after_replacement(&self.replacements, id)?;
        self.find(id, |repository| {
            Ok(repository.try_find_object(id)?.map(|object| (object.kind, object.detach().data)))
        })
    }

    /// gix gives only whole objects, so this goes to the files itself.
    fn stream(&self, id: ObjectId) -> Result<Option<Box<dyn Read + Send>>, Fault> {
        let repository = &lock(&self.open).0;
        let store = repository.objects.store_ref();
        let id = after_replacement(&self.replacements, id)?;
        let alternates = store.alternate_db_paths().unwrap_or_default();
        let mut directories = [store.path()].into_iter().chain(alternates.iter().map(PathBuf::as_path));
        Ok(directories.find_map(|objects| loose(objects, id).or_else(|| packed(objects, id))))
    }

    fn ids_with_prefix(&self, prefix: Prefix) -> Result<Vec<ObjectId>, Fault> {
        let mut ids = HashSet::new();
        _ = lock(&self.open).0.objects.lookup_prefix(prefix, Some(&mut ids));
        Ok(ids.into_iter().collect())
    }

    fn find_ref(&self, name: &str) -> Result<Option<ObjectId>, Fault> {
        if self.uses_reftable() {
            let id = ask_git(&self.git, &["rev-parse", "--verify", "--quiet", "--end-of-options", name])?;
            return Ok(ObjectId::from_hex(id.as_bytes()).ok());
        }
        let (repository, mut name) = (&lock(&self.open).0, gix::bstr::BString::from(name));
        for _ in 0..MAX_SYMBOLIC_REFS {
            let Ok(partial) = <&gix::refs::PartialNameRef>::try_from(&name) else { break };
            let found = match repository.refs.try_find(partial) {
                // A name too long for the file system.
                Err(_) if name.len() > 200 => None,
                found => found.map_err(|error| unreadable_ref(&error))?,
            };
            // gix also tries longer names.
            match found.filter(|found| found.name.as_bstr().len() <= name.len()).map(|found| found.target) {
                Some(Target::Object(id)) => return Ok(Some(id)),
                Some(Target::Symbolic(target)) => name = target.into_inner(),
                None => break,
            }
        }
        Ok(None)
    }

    fn head_branch(&self) -> Result<Option<String>, Fault> {
        if self.uses_reftable() {
            return Ok(Some(ask_git(&self.git, &["symbolic-ref", "--quiet", "HEAD"])?).filter(|name| !name.is_empty()));
        }
        Ok(lock(&self.open).0.head_name().ok().flatten().map(|name| name.to_string()))
    }

    fn for_each_ref(&self, visit: &mut dyn FnMut(&str, ObjectId) -> ControlFlow<()>) -> Result<(), Fault> {
        if self.uses_reftable() {
            let lines = ask_git(&self.git, &["for-each-ref", "--format=%(refname) %(objectname)"])?;
            let pairs = lines.lines().filter_map(|line| line.split_once(' '));
            _ = pairs
                .filter_map(|(name, id)| Some((name, id.parse().ok()?)))
                .try_for_each(|(name, id)| visit(name, id));
            return Ok(());
        }
        // A handle of its own, so that `visit` may read objects.
        let repository = lock(&self.open).0.clone();
        // The loose ones are first, so that a ref which is being packed is seen in one place or the other.
        let mut seen = HashSet::new();
        for loose in repository.refs.loose_iter().map_err(|error| does_not_open(&error))?.flatten() {
            let name = loose.name.to_string();
            let id = match loose.target {
                Target::Object(id) => Some(id),
                Target::Symbolic(_) => self.find_ref(&name).unwrap_or_default(),
            };
            if id.is_some_and(|id| visit(&name, id).is_break()) {
                return Ok(());
            }
            seen.insert(name);
        }
        let Some(packed) = repository.refs.cached_packed_buffer().map_err(|error| does_not_open(&error))? else {
            return Ok(());
        };
        let refs = packed.iter().map_err(|error| does_not_open(&error))?.flatten();
        let mut unseen = refs
            .map(|packed| (packed.name.as_bstr().to_string(), packed.target()))
            .filter(|(name, _)| !seen.contains(name));
        _ = unseen.try_for_each(|(name, id)| visit(&name, id));
        Ok(())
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
        GixStore::open(Arc::default(), git, 1 << 20).unwrap().for_each_ref(&mut visit).unwrap();
        assert_eq!(names, ["refs/heads/first", "refs/heads/main"]);
    }
}
