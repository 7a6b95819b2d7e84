//! An open git repository, kept between calls for as long as it is current.

use std::error::Error;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::SystemTime;

use gix::{ObjectId, Repository, ThreadSafeRepository};
use repo_reader_source::Fault;

use super::lock;
use super::spool::Spools;

/// Room for delta bases, which neighbouring files in a search share.
const PACK_CACHE_BYTES: usize = 16 << 20;

const FURTHER_LOOKS: usize = 2;

#[derive(Default)]
pub struct GitCache {
    open: Mutex<Option<(ThreadSafeRepository, Stamp)>>,
    spools: Arc<Spools>,
}

/// Changes when git packs objects or refs, or is configured anew.
type Stamp = [Option<(SystemTime, u64)>; 4];

fn stamp(repository: &ThreadSafeRepository) -> Stamp {
    let common = repository.objects_dir().parent().unwrap_or(repository.git_dir());
    ["config", "packed-refs", "objects/pack", "objects/info/alternates"].map(|name| {
        let metadata = fs::metadata(common.join(name)).ok()?;
        Some((metadata.modified().ok()?, metadata.len()))
    })
}

fn open_repository(git_directory: &Path) -> Result<ThreadSafeRepository, Fault> {
    // Trust only decides which programs a repository may configure, and none is run.
    let options = gix::open::Options::isolated().with_trust(gix::sec::Trust::Full).open_path_as_is(true);
    ThreadSafeRepository::open_opts(git_directory, options)
        .map_err(|error| Fault::unreadable(format!("The git repository does not open: {}.", cause(&error))))
}

fn for_one_call(shared: &ThreadSafeRepository) -> Repository {
    let mut repository = shared.to_thread_local();
    repository
        .objects
        .set_pack_cache(|| Box::new(gix::odb::pack::cache::lru::MemoryCappedHashmap::new(PACK_CACHE_BYTES)));
    repository
}

impl GitCache {
    pub fn open(&self, git_directory: &Path, held_limit: u64) -> Result<Git, Fault> {
        let mut open = lock(&self.open);
        // Opening anew lets go of packs that `git gc` has deleted.
        let (shared, stamp) = match open.take().filter(|(shared, then)| stamp(shared) == *then) {
            Some(current) => current,
            None => {
                let shared = open_repository(git_directory)?;
                let stamp = stamp(&shared);
                (shared, stamp)
            }
        };
        let repository = for_one_call(&open.insert((shared, stamp)).0);
        Ok(Git { repository: Arc::new(Mutex::new(repository)), spools: self.spools.clone(), held_limit })
    }
}

/// A repository during one call.
#[derive(Clone)]
pub struct Git {
    repository: Arc<Mutex<Repository>>,
    pub spools: Arc<Spools>,
    pub held_limit: u64,
}

impl Git {
    pub fn repository(&self) -> MutexGuard<'_, Repository> {
        lock(&self.repository)
    }

    pub fn common_directory(&self) -> PathBuf {
        self.repository().common_dir().to_owned()
    }

    /// `git gc` can move an object while it is looked for, so a miss is believed only
    /// after further looks through a repository opened anew.
    pub fn look<T>(&self, find: impl Fn(&Repository) -> gix::Result<Option<T>>) -> gix::Result<Option<T>> {
        let mut repository = self.repository();
        let mut found = find(&repository);
        for _ in 0..FURTHER_LOOKS {
            if matches!(found, Ok(Some(_))) {
                break;
            }
            let Ok(shared) = open_repository(repository.git_dir()) else { break };
            *repository = for_one_call(&shared);
            found = find(&repository);
        }
        found
    }

    /// What `find` learns of the object `id`, which should exist.
    pub fn learn<T>(&self, id: ObjectId, find: impl Fn(&Repository) -> gix::Result<Option<T>>) -> Result<T, Fault> {
        self.look(find).map_err(|error| damaged(id, &error))?.ok_or_else(|| self.missing(id))
    }

    pub fn has(&self, id: ObjectId) -> bool {
        matches!(self.look(|repository| repository.try_find_header(id)), Ok(Some(_)))
    }

    /// An object's bytes.
    pub fn object(&self, id: ObjectId) -> Result<Vec<u8>, Fault> {
        self.learn(id, |repository| Ok(repository.try_find_object(id)?.map(|object| object.detach().data)))
    }

    pub fn header(&self, id: ObjectId) -> Result<gix::odb::find::Header, Fault> {
        self.learn(id, |repository| repository.try_find_header(id))
    }

    pub fn missing(&self, id: ObjectId) -> Fault {
        let repository = self.repository();
        let config = repository.config_snapshot();
        let promises =
            |remote: &gix::bstr::BStr| config.boolean(format!("remote.{remote}.promisor").as_str()) == Some(true);
        let is_partial = repository.remote_names().iter().any(|remote| promises(remote.as_ref()));
        Fault::unreadable(if is_partial || config.string("extensions.partialClone").is_some() {
            format!(
                "This is a partial clone, and the object {id} is not available locally. Fetch it, as git show would."
            )
        } else {
            format!("The object {id} is missing from the repository. Run git fsck, or fetch again.")
        })
    }
}

pub fn damaged(id: ObjectId, error: &dyn Error) -> Fault {
    Fault::unreadable(format!("The object {id} is damaged: {}. Run git fsck, or fetch again.", cause(error)))
}

pub fn cause(mut error: &dyn Error) -> String {
    while let Some(source) = error.source() {
        error = source;
    }
    error.to_string().trim_end_matches('.').to_owned()
}
