//! Joins refs, the search for an object and its decoding into an [`ObjectStore`].

use std::io::Read;
use std::ops::ControlFlow;
use std::sync::{Arc, Mutex};

use gix_hash::{ObjectId, Prefix};
use gix_object::Kind;
use repo_reader_source::{Clock, Fault};

use super::database::{Database, Location};
use super::decoder::Decoder;
use super::entry::Content;
use super::error::ObjectError;
use super::id_check::IdCheck;
use super::stream::ObjectStream;
use crate::directory::GitDirectory;
use crate::refs::Replacements;
use crate::store::ObjectStore;
use repo_reader_fs::sync::lock;

/// However low the limit on blobs is set, commits and trees have to be held.
const MIN_OBJECT_LIMIT: u64 = 1 << 20;

/// The objects and refs of a git directory, read a page at a time.
pub struct PagedStore {
    git: Arc<GitDirectory>,
    clock: Arc<dyn Clock>,
    replacements: Replacements,
    hash_kind: gix_hash::Kind,
    held_limit: u64,
    objects: Mutex<(Database, Decoder)>,
}

impl PagedStore {
    /// Opens a repository for one call. This lists its packs, but opens none of them.
    ///
    /// Reading an object may hold three times `held_limit`, and the caches take up to 10 MiB more.
    pub fn open(git: Arc<GitDirectory>, held_limit: u64, clock: Arc<dyn Clock>) -> Result<Self, Fault> {
        let hash_kind = git.hash_kind();
        let decoder = Decoder::new(hash_kind, held_limit.max(MIN_OBJECT_LIMIT), clock.clone());
        let objects = Mutex::new((Database::open(&git, clock.clone())?, decoder));
        Ok(Self { git, clock, replacements: Replacements::default(), hash_kind, held_limit, objects })
    }

    /// What `read` makes of an object or its replacement, whose id it is given.
    fn find<T>(
        &self,
        id: ObjectId,
        read: impl Fn(ObjectId, Location<'_>, &mut Decoder) -> Result<T, ObjectError>,
    ) -> Result<Option<T>, Fault> {
        let stored = self.replacements.follow(self.git.refs(&*self.clock), id)?;
        let (database, decoder) = &mut *lock(&self.objects);
        database.find(stored, |location| read(stored, location, decoder))
    }
}

impl ObjectStore for PagedStore {
    fn hash_kind(&self) -> gix_hash::Kind {
        self.hash_kind
    }

    fn held_limit(&self) -> u64 {
        self.held_limit
    }

    fn header(&self, id: ObjectId) -> Result<Option<(Kind, u64)>, Fault> {
        self.find(id, |id, location, decoder| {
            let (kind, size) = match location {
                Location::Loose(file) => {
                    ObjectStream::loose(id, file, self.clock.clone()).map(|own| (own.kind, own.size))?
                }
                Location::Packed(mut pack, offset) => decoder.header(&mut pack, offset)?,
            };
            // Nobody need read a file that is said to be empty, so this may be the only chance to check.
            if size == 0 {
                IdCheck::of_whole(id, kind, &[])?;
            }
            Ok((kind, size))
        })
    }

    fn object(&self, id: ObjectId) -> Result<Option<(Kind, Vec<u8>)>, Fault> {
        self.find(id, |id, location, decoder| match location {
            Location::Loose(file) => {
                let stream = ObjectStream::loose(id, file, self.clock.clone())?;
                Ok((stream.kind, stream.into_bytes(self.held_limit.max(MIN_OBJECT_LIMIT))?))
            }
            Location::Packed(mut pack, offset) => {
                let (kind, bytes) = decoder.object(&mut pack, offset)?;
                IdCheck::of_whole(id, kind, &bytes)?;
                Ok((kind, bytes))
            }
        })
    }

    fn stream(&self, id: ObjectId) -> Result<Option<Box<dyn Read + Send>>, Fault> {
        let stream = self.find(id, |id, location, decoder| match location {
            Location::Loose(file) => ObjectStream::loose(id, file, self.clock.clone()).map(Some),
            Location::Packed(mut pack, offset) => {
                let entry = decoder.entry(&mut pack, offset)?;
                let Content::Whole(kind) = entry.content else { return Ok(None) };
                Ok(Some(ObjectStream::packed(id, kind, &entry, pack.file(), self.clock.clone())))
            }
        })?;
        Ok(stream.flatten().filter(|stream| stream.kind == Kind::Blob).map(|stream| Box::new(stream) as _))
    }

    fn ids_with_prefix(&self, prefix: Prefix) -> Result<Vec<ObjectId>, Fault> {
        // A prefix that was parsed from a few digits is padded to the length of the shortest kind of id.
        let padded = format!("{:0<width$}", prefix.to_string(), width = self.hash_kind.len_in_hex());
        let id = padded.parse::<ObjectId>().ok().filter(|id| id.kind() == self.hash_kind);
        match id.and_then(|id| Prefix::new(&id, prefix.hex_len()).ok()) {
            Some(prefix) => lock(&self.objects).0.ids_with_prefix(prefix),
            None => Ok(Vec::new()),
        }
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
