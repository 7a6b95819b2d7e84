//! An [`ObjectStore`] that fetches what it lacks.

use std::io::Read;
use std::ops::ControlFlow;
use std::sync::{Arc, Mutex, MutexGuard};

use gix_hash::{ObjectId, Prefix};
use gix_object::Kind;
use repo_reader_git::ObjectStore;
use repo_reader_git::paged::ObjectStream;
use repo_reader_source::Fault;

use super::cache::ScopedCache;
use super::fetcher::{Fetcher, too_large};
use super::large::LargeBlob;
use super::pack::MAX_OBJECT_BYTES;
use super::refs::HEAD;
use super::server::Server;
use crate::lock::lock;
use crate::net::MaxAge;

pub struct RemoteStore {
    pub server: Arc<Server>,
    state: Mutex<Fetcher>,
}

impl RemoteStore {
    pub fn new(server: Server, cache: ScopedCache) -> Self {
        let server = Arc::new(server);
        Self { state: Mutex::new(Fetcher::new(server.clone(), cache)), server }
    }

    pub fn state(&self) -> MutexGuard<'_, Fetcher> {
        lock(&self.state)
    }

    pub fn knows_ref(&self, full_name: &str) -> bool {
        self.state().refs.knows(full_name)
    }

    /// Learns these refs, which are full names, in one request.
    pub fn look_up(&self, names: &[String], max_age: MaxAge) -> Result<(), Fault> {
        let Fetcher { refs, plan, .. } = &mut *self.state();
        refs.look_up(&self.server, names, max_age)?;
        plan.head = refs.get(HEAD).map(|head| head.peeled);
        Ok(())
    }

    /// Runs `work`, for which an object that is not at hand is missing.
    pub fn without_fetching<T>(&self, work: impl FnOnce() -> T) -> T {
        self.state().is_offline = true;
        let result = work();
        self.state().is_offline = false;
        result
    }
}

impl ObjectStore for RemoteStore {
    fn hash_kind(&self) -> gix_hash::Kind {
        self.server.hash_kind
    }

    fn held_limit(&self) -> u64 {
        MAX_OBJECT_BYTES
    }

    fn header(&self, id: ObjectId) -> Result<Option<(Kind, u64)>, Fault> {
        let mut state = self.state();
        match state.header(id) {
            None => state.obtain(id).map(|()| state.header(id)),
            found => Ok(found),
        }
    }

    fn object(&self, id: ObjectId) -> Result<Option<(Kind, Vec<u8>)>, Fault> {
        let mut state = self.state();
        if let Some(found) = state.serve(id)? {
            return Ok(Some(found));
        }
        if state.large_header(id).is_none() {
            state.obtain(id)?;
        }
        if state.large_header(id).is_some() { Err(too_large(&self.server)) } else { state.serve(id) }
    }

    fn stream(&self, id: ObjectId) -> Result<Option<Box<dyn Read + Send>>, Fault> {
        let (mut state, server) = (self.state(), self.server.clone());
        let Some((kind, size)) = state.large_header(id) else { return Ok(None) };
        let (request, input) = state.download_large(id)?;
        let stream = Some(ObjectStream::arriving(id, kind, size, input, server.client.limits.clone()));
        Ok(Some(Box::new(LargeBlob { request, server, stream })))
    }

    fn ids_with_prefix(&self, prefix: Prefix) -> Result<Vec<ObjectId>, Fault> {
        self.state().commits_with_prefix(prefix)
    }

    /// The server has peeled a tag already, which saves fetching it.
    fn find_ref(&self, name: &str) -> Result<Option<ObjectId>, Fault> {
        // Whoever needs `HEAD` to be fresh has looked it up before.
        self.look_up(&[name.to_owned()], if name == HEAD { MaxAge::Recent } else { MaxAge::Fresh })?;
        Ok(self.state().refs.get(name).map(|found| found.peeled))
    }

    fn head_branch(&self) -> Result<Option<String>, Fault> {
        self.find_ref(HEAD).map(|_| self.state().refs.head_branch.clone())
    }

    fn for_each_ref(&self, visit: &mut dyn FnMut(&str, ObjectId) -> ControlFlow<()>) -> Result<(), Fault> {
        let refs = &mut self.state().refs;
        refs.list_branches_and_tags(&self.server)?;
        _ = refs.iter().try_for_each(|(name, found)| visit(name, found.target));
        Ok(())
    }

    /// The core opens some files only to learn what they are, so nothing is fetched until one is read.
    fn prefetch(&self, ids: &[ObjectId]) {
        let Fetcher { objects, plan, .. } = &mut *self.state();
        ids.iter().filter(|id| !objects.has(**id)).for_each(|id| plan.note_opened(*id));
    }
}
