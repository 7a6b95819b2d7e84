//! Joins refs, the search for an object and its decoding into an [`ObjectStore`].

use std::collections::HashMap;
use std::io::Read;
use std::ops::ControlFlow;
use std::sync::{Arc, Mutex};

use gix_hash::{ObjectId, Prefix};
use gix_object::Kind;
use repo_reader_source::{Clock, Fault, FaultKind};

use super::database::{Database, Location};
use super::decoder::Decoder;
use super::entry::Content;
use super::error::ObjectError;
use super::id_check::IdCheck;
use super::refs::Refs;
use super::stream::ObjectStream;
use crate::git::directory::GitDirectory;
use crate::git::store::{ObjectStore, after_replacement};
use crate::sync::lock;

/// However low the limit on blobs is set, commits and trees have to be held.
const MIN_OBJECT_LIMIT: u64 = 1 << 20;
const MAX_REPLACEMENTS: usize = 50_000;

/// The objects and refs of a git directory, read a page at a time.
pub struct PagedStore {
    refs: Refs,
    hash_kind: gix_hash::Kind,
    held_limit: u64,
    objects: Mutex<Objects>,
}

struct Objects {
    database: Database,
    decoder: Decoder,
    /// Read with the first object.
    replacements: Option<HashMap<ObjectId, ObjectId>>,
}

impl PagedStore {
    /// Opens a repository for one call. This lists its packs, but opens none of them.
    ///
    /// Reading an object may hold three times `held_limit`, and the caches take up to 10 MiB more.
    pub fn open(directory: Arc<GitDirectory>, held_limit: u64, clock: Arc<dyn Clock>) -> Result<Self, Fault> {
        if directory.uses_reftable() {
            return Err(Fault::unsupported(
                "This repository keeps its refs in reftable, which cannot be read here. Use the repo-reader program, \
                 run git refs migrate --ref-format=files, or leave ref out to read the working tree.",
            ));
        }
        let hash_kind = directory.hash_kind();
        let objects = Objects {
            database: Database::open(&directory, clock.clone())?,
            decoder: Decoder::new(hash_kind, held_limit.max(MIN_OBJECT_LIMIT), clock.clone()),
            replacements: None,
        };
        Ok(Self { refs: Refs { git: directory, clock }, hash_kind, held_limit, objects: Mutex::new(objects) })
    }

    /// What `read` makes of an object or its replacement, whose id it is given.
    fn find<T>(
        &self,
        id: ObjectId,
        read: impl Fn(ObjectId, Location<'_>, &mut Decoder) -> Result<T, ObjectError>,
    ) -> Result<Option<T>, Fault> {
        let Objects { database, decoder, replacements } = &mut *lock(&self.objects);
        let replacements = match replacements {
            Some(replacements) => replacements,
            None => replacements.insert(self.read_replacements()?),
        };
        let stored = after_replacement(replacements, id)?;
        database.find(stored, |location| read(stored, location, decoder))
    }

    fn read_replacements(&self) -> Result<HashMap<ObjectId, ObjectId>, Fault> {
        const DIRECTORY: &str = "refs/replace/";
        const SWITCH: &str = "core.usereplacerefs";
        let (config, mut replacements) = (self.refs.git.config(), HashMap::new());
        if config.get(SWITCH).is_none() || config.is_true(SWITCH) {
            self.refs.for_each(DIRECTORY, &mut |name, replacement| {
                let replaced = name.strip_prefix(DIRECTORY).and_then(|hex| hex.parse::<ObjectId>().ok());
                replacements.extend(replaced.map(|replaced| (replaced, replacement)));
                if replacements.len() > MAX_REPLACEMENTS { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
            })?;
        }
        if replacements.len() > MAX_REPLACEMENTS {
            let message = format!(
                "The repository has over {MAX_REPLACEMENTS} replace refs. Set core.useReplaceRefs to false, or use \
                 the repo-reader program."
            );
            return Err(Fault::new(FaultKind::TooLarge, message));
        }
        Ok(replacements)
    }

    fn clock(&self) -> Arc<dyn Clock> {
        self.refs.clock.clone()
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
                Location::Loose(file) => ObjectStream::loose(id, file, self.clock()).map(|own| (own.kind, own.size))?,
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
                let stream = ObjectStream::loose(id, file, self.clock())?;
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
            Location::Loose(file) => ObjectStream::loose(id, file, self.clock()).map(Some),
            Location::Packed(mut pack, offset) => {
                let entry = decoder.entry(&mut pack, offset)?;
                let Content::Whole(kind) = entry.content else { return Ok(None) };
                Ok(Some(ObjectStream::packed(id, kind, &entry, pack.file(), self.clock())))
            }
        })?;
        Ok(stream.flatten().filter(|stream| stream.kind == Kind::Blob).map(|stream| Box::new(stream) as _))
    }

    fn ids_with_prefix(&self, prefix: Prefix) -> Result<Vec<ObjectId>, Fault> {
        // A prefix that was parsed from a few digits is padded to the length of the shortest kind of id.
        let padded = format!("{:0<width$}", prefix.to_string(), width = self.hash_kind.len_in_hex());
        let id = padded.parse::<ObjectId>().ok().filter(|id| id.kind() == self.hash_kind);
        match id.and_then(|id| Prefix::new(&id, prefix.hex_len()).ok()) {
            Some(prefix) => lock(&self.objects).database.ids_with_prefix(prefix),
            None => Ok(Vec::new()),
        }
    }

    fn find_ref(&self, name: &str) -> Result<Option<ObjectId>, Fault> {
        self.refs.find(name)
    }

    fn head_branch(&self) -> Result<Option<String>, Fault> {
        self.refs.head_branch()
    }

    fn for_each_ref(&self, visit: &mut dyn FnMut(&str, ObjectId) -> ControlFlow<()>) -> Result<(), Fault> {
        self.refs.for_each("refs/", visit)
    }
}
