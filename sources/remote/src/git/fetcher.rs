//! Gets a missing object, in whichever way the server takes.
//!
//! Servers differ in what they serve, and few say so beforehand. Each way is tried when the one before is declined:
//!
//! | way | for |
//! |---|---|
//! | by id, with the filter that fits best | most servers |
//! | by id, with the filter for blobs | those that take no other filter, and JGit for trees |
//! | through a commit that contains it | JGit without filters or bitmaps, and version 0 |
//! | from the refs, ever deeper | those that serve only what their refs point at |

use std::collections::{BTreeSet, HashMap, HashSet};
use std::io::BufRead;
use std::sync::Arc;

use gix_hash::{ObjectId, Prefix};
use gix_object::Kind;
use repo_reader_source::{Fault, FaultKind};

use super::cache::{MIN_SHORT_ID_DIGITS, ScopedCache};
use super::containing::Containing;
use super::objects::Objects;
use super::pack::{End, MAX_OBJECT_BYTES, PackError};
use super::packets::ReplyError;
use super::plan::{Plan, Reason};
use super::refs::{HEAD, Refs};
use super::server::{Fetch, Server, Without};
use crate::net::{Failure, Request};

/// How many generations a search from the refs asks for, one after another. None is all of them.
const SEARCH_DEPTHS: [Option<u32>; 3] = [Some(64), Some(2048), None];
const MAX_SEARCHED_TIPS: usize = 4096;

/// The request for an object that is too large to hold, and its zlib stream.
type Download = (Request, Box<dyn BufRead + Send>);

pub struct Fetcher {
    server: Arc<Server>,
    pub refs: Refs,
    pub objects: Objects,
    pub plan: Plan,
    pub is_offline: bool,
    /// The kind and size of each object that is too large to hold.
    large: HashMap<ObjectId, (Kind, u64)>,
    /// The download that showed the latest large object's size, which its reader can go on with.
    begun: Option<(ObjectId, Download)>,
    declined: HashSet<ObjectId>,
    /// Some servers take only the filter that leaves out blobs.
    filters_trees: bool,
    serves_trees_and_blobs: bool,
    /// A fetch that failed has had its retries, so the next file does not start them again.
    failure: Option<Fault>,
}

/// A pack that has come.
struct Received {
    count: usize,
    end: End,
    request: Request,
}

impl Received {
    fn is_complete(&self) -> bool {
        matches!(self.end, End::Complete)
    }
}

impl Fetcher {
    pub fn new(server: Arc<Server>, cache: ScopedCache) -> Self {
        Self {
            refs: Refs::default(),
            objects: Objects::new(server.hash_kind, cache, server.client.limits.clone()),
            plan: Plan::new(server.has_filters()),
            is_offline: false,
            large: HashMap::new(),
            begun: None,
            declined: HashSet::new(),
            filters_trees: server.has_filters(),
            serves_trees_and_blobs: server.may_take_any_id(),
            failure: None,
            server,
        }
    }

    pub fn header(&self, id: ObjectId) -> Option<(Kind, u64)> {
        self.large_header(id).or_else(|| self.objects.header(id))
    }

    pub fn large_header(&self, id: ObjectId) -> Option<(Kind, u64)> {
        self.large.get(&id).copied()
    }

    fn has(&self, id: ObjectId) -> bool {
        self.large_header(id).is_some() || self.objects.has(id)
    }

    /// An object that is at hand.
    pub fn serve(&mut self, id: ObjectId) -> Result<Option<(Kind, Vec<u8>)>, Fault> {
        let found = self.objects.object(id)?;
        if let Some((kind, bytes)) = &found {
            self.plan.note_served(id, *kind, bytes, self.is_offline, &self.objects);
        }
        Ok(found)
    }

    /// Afterwards the object is at hand, or known to be large, unless the server declines to send it.
    pub fn obtain(&mut self, id: ObjectId) -> Result<(), Fault> {
        if self.is_offline || self.declined.contains(&id) {
            return Ok(());
        }
        let (planned, reason, kind) = self.plan.fetch_for(id, self.refs.is_tip(id), &mut self.objects, &self.large);
        let wants_only_commits = reason == Reason::Step && planned.without == Without::TreesAndBlobs;
        let mut outcome = self.fetch(&planned, wants_only_commits)?;
        match outcome {
            Some((count, is_complete)) => self.plan.note_outcome(reason, is_complete, count),
            None if planned.wants != [id] => self.plan.forget_guesses(),
            None => {}
        }
        if reason == Reason::Level {
            // The level below then comes in one batch too.
            for tree in &planned.wants {
                self.serve(*tree)?;
            }
        }
        if !self.has(id) && (outcome.is_some() || planned.wants != [id]) {
            // Alone, an object is the first of its kind in its pack, so no limit keeps it out.
            outcome = self.fetch(&Fetch::alone(id, kind), false)?;
        }
        if self.has(id) {
            return Ok(());
        }
        if outcome.is_some() {
            return Err(too_large(&self.server));
        }
        if !self.server.takes_any_id() && !self.search_from_refs(false, |fetcher| fetcher.has(id))? {
            let message = format!(
                "{} serves only what its refs point at, and this is not near enough to any. Give a branch or a tag, or \
                 read a clone instead.",
                self.server.client.forge.web
            );
            return Err(Fault::new(FaultKind::TooLarge, message));
        }
        if !self.has(id) {
            self.declined.insert(id);
        }
        Ok(())
    }

    /// A blob that is too large to hold, from its start.
    pub fn download_large(&mut self, id: ObjectId) -> Result<Download, Fault> {
        if self.begun.as_ref().is_none_or(|(begun, _)| *begun != id) {
            self.fetch(&Fetch::alone(id, Kind::Blob), false)?;
        }
        let client = &self.server.client;
        self.begun.take().map(|(_, download)| download).ok_or_else(|| client.garbled().into_fault(client))
    }

    /// The protocol has no way to ask. So this looks among the commits that have been fetched, in this call or
    /// an earlier one, then at the refs, and then in as much of their history as a pack may hold.
    pub fn commits_with_prefix(&mut self, prefix: Prefix) -> Result<Vec<ObjectId>, Fault> {
        let known = |fetcher: &Self| {
            let tips =
                fetcher.refs.tips().flat_map(|tip| [tip.target, tip.peeled]).filter(|id| prefix.cmp_oid(id).is_eq());
            BTreeSet::from_iter(tips.chain(fetcher.objects.commits_with_prefix(prefix)))
        };
        if prefix.hex_len() < MIN_SHORT_ID_DIGITS {
            return Ok(Vec::new());
        }
        if known(self).is_empty() {
            self.list_refs_if_few()?;
        }
        if known(self).is_empty() {
            // Most are of recent commits, and a server without filters would take long to pack those of every ref.
            let wants = Vec::from_iter(self.refs.get(HEAD).map(|head| head.target));
            let recent = Fetch { wants, haves: Vec::new(), depth: SEARCH_DEPTHS[0], without: Without::TreesAndBlobs };
            self.with_any_filter(&recent, true)?;
            self.search_from_refs(true, |fetcher| !known(fetcher).is_empty())?;
        }
        // The caller would take a commit that it fails to fetch for no commit.
        known(self).into_iter().map(|id| if self.has(id) { Ok(id) } else { self.obtain(id).map(|()| id) }).collect()
    }

    /// Fetches more and more history until `is_found`. False if some of it was still out of reach.
    fn search_from_refs(&mut self, wants_only_commits: bool, is_found: impl Fn(&Self) -> bool) -> Result<bool, Fault> {
        let mut has_seen_all = false;
        for depth in SEARCH_DEPTHS {
            if is_found(self) {
                break;
            }
            if depth.is_none() {
                self.list_refs_if_few()?;
            }
            let mut seen = HashSet::new();
            let tips = self.refs.tips().map(|tip| tip.target).filter(|id| seen.insert(*id)).take(MAX_SEARCHED_TIPS);
            let without = if wants_only_commits { Without::TreesAndBlobs } else { Without::Nothing };
            let fetch = Fetch { wants: tips.collect(), haves: Vec::new(), depth, without };
            has_seen_all = self.with_any_filter(&fetch, wants_only_commits)?.is_none_or(|pack| pack.is_complete());
        }
        Ok(has_seen_all || is_found(self))
    }

    fn list_refs_if_few(&mut self) -> Result<(), Fault> {
        match self.refs.list_branches_and_tags(&self.server) {
            Err(fault) if fault.kind == FaultKind::TooLarge => Ok(()),
            listed => listed,
        }
    }

    /// How many objects came, and whether that was all. None if the server declined. Without a depth, it
    /// is trees or blobs that are wanted.
    fn fetch(&mut self, fetch: &Fetch, stops_at_blobs: bool) -> Result<Option<(usize, bool)>, Fault> {
        let mut received = None;
        if fetch.depth.is_some() || self.serves_trees_and_blobs {
            received = self.with_any_filter(fetch, stops_at_blobs)?;
        }
        if fetch.depth.is_none() && received.is_none() {
            let through_commits = Containing::find(&fetch.wants, &self.plan.served, &mut self.objects).into_fetch();
            received = self.with_any_filter(&through_commits, false)?;
            self.serves_trees_and_blobs &= received.is_none();
        }
        Ok(received.map(|received| {
            let outcome = (received.count, received.is_complete());
            if let (End::AtLarge { kind, size, rest }, &[id]) = (received.end, &fetch.wants[..])
                && !self.objects.has(id)
            {
                self.large.entry(id).or_insert((kind, size));
                self.begun = Some((id, (received.request, rest)));
            }
            outcome
        }))
    }

    /// A server does not say which filters it takes, so one that declines is asked again with the commonest.
    fn with_any_filter(&mut self, fetch: &Fetch, stops_at_blobs: bool) -> Result<Option<Received>, Fault> {
        if fetch.without != Without::TreesAndBlobs {
            return self.ask(fetch.clone(), stops_at_blobs);
        }
        let could_filter_trees = self.filters_trees;
        if could_filter_trees && let Some(received) = self.ask(fetch.clone(), stops_at_blobs)? {
            return Ok(Some(received));
        }
        let received = self.ask(Fetch { without: Without::Blobs, ..fetch.clone() }, stops_at_blobs)?;
        self.filters_trees = could_filter_trees && received.is_none();
        Ok(received)
    }

    /// As [`send`](Self::send), but tells a failure from a refusal that does not come in the usual words.
    fn ask(&mut self, mut fetch: Fetch, stops_at_blobs: bool) -> Result<Option<Received>, Fault> {
        self.failure.clone().map_or(Ok(()), Err)?;
        let Some(&first) = fetch.wants.first() else { return Ok(None) };
        let takes_any_id = self.server.takes_any_id();
        if !takes_any_id {
            // An annotated tag is advertised, but the commit that it leads to is not.
            let positions: HashMap<_, usize> = fetch.wants.iter().copied().zip(0..).collect();
            for (position, tip) in self.refs.tips().filter_map(|tip| Some((*positions.get(&tip.peeled)?, tip))) {
                fetch.wants[position] = tip.target;
            }
        }
        let fault = match self.send(&fetch, stops_at_blobs) {
            Err(fault) => fault,
            received => return received,
        };
        if fault.kind == FaultKind::Unavailable && fetch.depth.is_some() && !self.refs.is_tip(first) {
            // JGit fails on a depth for an object that it lacks, and says why only when asked without one.
            let probe = Fetch { wants: vec![first], haves: vec![first], depth: None, without: Without::Nothing };
            if !takes_any_id || matches!(self.send(&probe, false), Ok(None)) {
                return Ok(None);
            }
        }
        if fault.kind == FaultKind::RateLimited {
            // It may be too late for this call to turn to a forge's API, but the next one will.
            self.objects.cache.note_refusal();
        }
        Err(self.failure.insert(fault).clone())
    }

    /// None if the server declined.
    fn send(&mut self, fetch: &Fetch, stops_at_blobs: bool) -> Result<Option<Received>, Fault> {
        let (server, request) = (&self.server, self.server.fetch(fetch)?);
        self.begun = None;
        let received = server.send(&request, |packets, _| match self.objects.receive(packets, stops_at_blobs) {
            // JGit applies this filter even to a tree that is wanted.
            Ok((0, End::Complete)) if fetch.without == Without::TreesAndBlobs && fetch.depth.is_none() => Ok(None),
            // An object whose bytes were changed on the way has another id. Only the first want is sure
            // to come, since git leaves out a tree that its filter has already met inside another.
            Ok((_, End::Complete)) if !self.objects.has(fetch.wants[0]) => Err(server.client.garbled()),
            Ok(received) => Ok(Some(received)),
            Err(PackError::Reply(ReplyError::Declined)) => Ok(None),
            Err(PackError::Reply(error)) => Err(error.into_failure(&server.client)),
            Err(PackError::OutOfTime(fault)) => Err(Failure::Permanent(fault)),
        })?;
        Ok(received.map(|(count, end)| Received { count, end, request }))
    }
}

pub fn too_large(server: &Server) -> Fault {
    let message = format!(
        "{} sends this only as more than the {MAX_OBJECT_BYTES} bytes that can be held at once. Read a clone instead.",
        server.client.forge.web
    );
    Fault::new(FaultKind::TooLarge, message)
}
