//! An [`ObjectStore`] that fetches what it lacks.

use std::collections::{HashMap, HashSet};
use std::io::{BufRead, Read};
use std::ops::ControlFlow;
use std::sync::{Arc, Mutex, MutexGuard};

use gix_hash::{ObjectId, Prefix};
use gix_object::Kind;
use repo_reader_git::ObjectStore;
use repo_reader_git::paged::ObjectStream;
use repo_reader_source::{Fault, FaultKind};

use super::cache::ScopedCache;
use super::large::LargeBlob;
use super::objects::Objects;
use super::pack::{End, MAX_OBJECT_BYTES, PackError};
use super::packets::ReplyError;
use super::plan::{Plan, Reason};
use super::refs::{HEAD, Refs};
use super::server::{Fetch, Server, Without};
use crate::lock::lock;
use crate::net::{Failure, MaxAge, Request};

pub struct RemoteStore {
    pub server: Arc<Server>,
    state: Mutex<State>,
}

pub struct State {
    pub refs: Refs,
    pub objects: Objects,
    pub plan: Plan,
    /// The kind and size of each object that is too large to hold.
    large: HashMap<ObjectId, (Kind, u64)>,
    /// The download that showed the latest large object's size, which its reader can go on with.
    begun: Option<(ObjectId, Request, Box<dyn BufRead + Send>)>,
    declined: HashSet<ObjectId>,
    /// Some servers take only the filter that leaves out blobs.
    filters_trees: bool,
    is_offline: bool,
    /// A fetch that failed has had its retries, so the next file does not start them again.
    failure: Option<Fault>,
}

impl RemoteStore {
    pub fn new(server: Server, cache: ScopedCache) -> Self {
        let state = State {
            refs: Refs::default(),
            objects: Objects::new(server.hash_kind, cache, server.client.limits.clone()),
            plan: Plan::new(server.has_filters()),
            large: HashMap::new(),
            begun: None,
            declined: HashSet::new(),
            filters_trees: server.has_filters(),
            is_offline: false,
            failure: None,
        };
        Self { server: Arc::new(server), state: Mutex::new(state) }
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        lock(&self.state)
    }

    /// Learns these refs, which are full names, in one request.
    pub fn look_up(&self, names: &[String], max_age: MaxAge) -> Result<(), Fault> {
        let State { refs, plan, .. } = &mut *self.state();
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

impl State {
    fn header(&self, id: ObjectId) -> Option<(Kind, u64)> {
        self.large_header(id).or_else(|| self.objects.header(id))
    }

    fn large_header(&self, id: ObjectId) -> Option<(Kind, u64)> {
        self.large.get(&id).copied()
    }

    fn has(&self, id: ObjectId) -> bool {
        self.large_header(id).is_some() || self.objects.has(id)
    }

    /// Afterwards the object is at hand, or known to be large, unless the server declines to send it.
    fn obtain(&mut self, server: &Server, id: ObjectId) -> Result<(), Fault> {
        if self.is_offline || self.declined.contains(&id) {
            return Ok(());
        }
        let (planned, reason) = self.plan.fetch_for(id, &self.objects, &self.large);
        let wants_only_commits = reason == Reason::Step && planned.without == Without::TreesAndBlobs;
        match self.fetch_with_any_filter(server, &planned, wants_only_commits)? {
            Some((received, is_complete)) => self.plan.note_outcome(reason, is_complete, received),
            None if planned.wants == [id] => {
                return Ok(_ = self.declined.insert(id));
            }
            None => self.plan.forget_guesses(),
        }
        if reason == Reason::Level {
            // The level below then comes in one batch too.
            for tree in planned.wants {
                self.serve(tree)?;
            }
        }
        if self.has(id) {
            return Ok(());
        }
        // Alone, an object is the first in its pack, so no limit keeps it out.
        let alone = Fetch { wants: vec![id], depth: Some(1), without: Without::TreesAndBlobs };
        match self.fetch_with_any_filter(server, &alone, false)? {
            Some(_) if self.has(id) => Ok(()),
            Some(_) => Err(too_large(server)),
            None => Ok(_ = self.declined.insert(id)),
        }
    }

    /// A server does not say which filters it takes, so one that declines is asked again with the commonest.
    fn fetch_with_any_filter(
        &mut self,
        server: &Server,
        fetch: &Fetch,
        stops_at_blobs: bool,
    ) -> Result<Option<(usize, bool)>, Fault> {
        let received = self.fetch(server, fetch, stops_at_blobs)?;
        if received.is_some() || fetch.without == Without::Blobs || !self.filters_trees {
            return Ok(received);
        }
        let plainer = Fetch { wants: fetch.wants.clone(), without: Without::Blobs, ..*fetch };
        self.fetch(server, &plainer, stops_at_blobs).inspect(|received| self.filters_trees = received.is_none())
    }

    /// How many objects came, and whether that was all. None if the server declined.
    fn fetch(&mut self, server: &Server, fetch: &Fetch, stops_at_blobs: bool) -> Result<Option<(usize, bool)>, Fault> {
        self.failure.clone().map_or(Ok(()), Err)?;
        let without = if self.filters_trees { fetch.without } else { Without::Blobs };
        let request = server.fetch(&Fetch { wants: fetch.wants.clone(), without, ..*fetch })?;
        self.begun = None;
        let received =
            server.send(&request, |packets, was_cached| match self.objects.receive(packets, stops_at_blobs) {
                // An object whose bytes were changed on the way has another id. Only the first want is sure
                // to come, since git leaves out a tree that its filter has already met inside another.
                Ok((_, End::Complete)) if !self.objects.has(fetch.wants[0]) => Err(server.client.garbled()),
                Ok(received) => Ok(Some(received)),
                // What the server lacked when the reply was cached may have been pushed since.
                Err(PackError::Reply(ReplyError::Declined)) if !was_cached => Ok(None),
                Err(PackError::Reply(error)) => Err(error.into_failure(&server.client)),
                Err(PackError::OutOfTime(fault)) => Err(Failure::Permanent(fault)),
            });
        Ok(received.inspect_err(|fault| self.failure = Some(fault.clone()))?.map(|(count, end)| {
            let is_complete = matches!(end, End::Complete);
            if let (End::AtLarge { kind, size, rest }, &[id]) = (end, &fetch.wants[..]) {
                self.large.entry(id).or_insert((kind, size));
                self.begun = Some((id, request, rest));
            }
            (count, is_complete)
        }))
    }

    fn serve(&mut self, id: ObjectId) -> Result<Option<(Kind, Vec<u8>)>, Fault> {
        let found = self.objects.object(id)?;
        if let Some((kind, bytes)) = found.as_ref().filter(|_| !self.is_offline) {
            self.plan.note_served(id, *kind, bytes, &self.objects);
        }
        Ok(found)
    }
}

fn too_large(server: &Server) -> Fault {
    let message = format!(
        "{} sends this only as more than the {MAX_OBJECT_BYTES} bytes that can be held at once. Read a clone instead.",
        server.client.forge.web
    );
    Fault::new(FaultKind::TooLarge, message)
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
            None => state.obtain(&self.server, id).map(|()| state.header(id)),
            found => Ok(found),
        }
    }

    fn object(&self, id: ObjectId) -> Result<Option<(Kind, Vec<u8>)>, Fault> {
        let mut state = self.state();
        if let Some(found) = state.serve(id)? {
            return Ok(Some(found));
        }
        if state.large_header(id).is_none() {
            state.obtain(&self.server, id)?;
        }
        if state.large_header(id).is_some() { Err(too_large(&self.server)) } else { state.serve(id) }
    }

    fn stream(&self, id: ObjectId) -> Result<Option<Box<dyn Read + Send>>, Fault> {
        let (mut state, server) = (self.state(), self.server.clone());
        let Some((kind, size)) = state.large_header(id) else { return Ok(None) };
        if state.begun.as_ref().is_none_or(|(begun, ..)| *begun != id) {
            state.fetch(&server, &Fetch { wants: vec![id], depth: None, without: Without::Blobs }, false)?;
        }
        let (_, request, input) =
            state.begun.take().ok_or_else(|| server.client.garbled().into_fault(&server.client))?;
        let stream = Some(ObjectStream::arriving(id, kind, size, input, server.client.limits.clone()));
        Ok(Some(Box::new(LargeBlob { request, server, stream })))
    }

    /// The protocol has no way to ask.
    fn ids_with_prefix(&self, _prefix: Prefix) -> Result<Vec<ObjectId>, Fault> {
        Ok(Vec::new())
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
        let State { objects, plan, .. } = &mut *self.state();
        ids.iter().filter(|id| !objects.has(**id)).for_each(|id| plan.note_opened(*id));
    }
}
