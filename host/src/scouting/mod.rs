//! Spreads a call that looks through many files over the idle processors.
//!
//! One instance of the core answers the call, as it would alone. Ahead of it go *scouts*: further
//! instances, which are given the same call and a share of the walk's entries each. A scout reports
//! which entries the call needs, and the rest are withheld from the instance that answers. So the
//! host knows nothing of patterns, text or exclusions, and the threads change only where a page that
//! is short of time ends.
//!
//! Invariant: an entry is withheld only if a scout has reported that it is not needed.

mod round;
#[cfg(test)]
mod tests;

use std::collections::{HashMap, VecDeque};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use repo_reader_source::{Clock, Fault, Snapshot, Source, TreeEntry, Walk};

use crate::admission::Permits;
use crate::sandbox::Walks;
use crate::{Deadline, Reader};

/// The tools that can be scouted for. A read walks when it looks for a symbol.
pub const TOOLS: [&str; 3] = ["search_repository", "outline_repository", "read_repository_files"];

/// More would only wait for the walk, which one thread makes.
pub const MAX_SCOUTS: usize = 8;

/// How many entries the scouts go through before the answer goes on.
///
/// A round has three times as many as the call has had before it. So a call that ends early has not
/// looked much too far, and a long one has few rounds, at whose ends the scouts wait for each other.
#[derive(Clone, Copy)]
pub struct Pace {
    /// A call gets this many by itself first, since most need no more.
    pub unscouted: usize,
    /// What a scout takes at a time.
    pub piece: usize,
    /// A round's entries are held in memory.
    pub longest_round: usize,
    /// A round also ends after three times the call's time so far, or after this if that is longer.
    /// Otherwise a few huge files, which the answer may never come to, could use up the call.
    pub least_time: Duration,
}

impl Default for Pace {
    fn default() -> Self {
        Self { unscouted: 256, piece: 64, longest_round: 16 << 10, least_time: Duration::from_millis(50) }
    }
}

/// A call, as its scouts are given it.
#[derive(Clone)]
pub struct Mission {
    pub reader: Arc<Reader>,
    pub source: Arc<dyn Source>,
    pub tool: String,
    pub arguments: Vec<u8>,
    pub deadline: Deadline,
    /// Each scout but the first needs one. The first has the call's own.
    pub permits: Arc<Permits>,
    pub most_scouts: usize,
    pub pace: Pace,
}

/// The walks of the instance that answers.
pub struct Scouting(Arc<Progress>);

struct Progress {
    mission: Mission,
    entries_seen: AtomicUsize,
    /// The key from which each directory was last walked.
    first_keys: Mutex<HashMap<String, String>>,
    is_over: AtomicBool,
}

impl Scouting {
    pub fn new(mission: Mission) -> Self {
        let (entries_seen, first_keys, is_over) = Default::default();
        Self(Arc::new(Progress { mission, entries_seen, first_keys, is_over }))
    }
}

impl Walks for Scouting {
    fn start(
        &self,
        snapshot: &dyn Snapshot,
        directory: &str,
        depth: Option<u32>,
        first_key: &str,
    ) -> Result<Box<dyn Walk>, Fault> {
        // Scouts judge by a call's first look at a directory. One that starts over is after something else.
        let mut first_keys = self.0.first_keys.lock().unwrap_or_else(PoisonError::into_inner);
        if first_keys.insert(directory.to_owned(), first_key.to_owned()).is_some_and(|before| first_key <= &*before) {
            self.0.is_over.store(true, Relaxed);
        }
        Ok(Box::new(ScoutedWalk {
            progress: self.0.clone(),
            place: Place { commit: snapshot.commit(), directory: directory.to_owned() },
            walk: snapshot.walk(directory, depth, first_key)?,
            ready: VecDeque::new(),
            ending: None,
        }))
    }
}

/// What a walk is of.
#[derive(Clone)]
struct Place {
    commit: Option<String>,
    directory: String,
}

struct ScoutedWalk {
    progress: Arc<Progress>,
    place: Place,
    walk: Box<dyn Walk>,
    /// What the latest round has left to give.
    ready: VecDeque<TreeEntry>,
    /// How the walk ended in that round, if it did.
    ending: Option<Result<(), Fault>>,
}

impl ScoutedWalk {
    const BATCH: usize = 256;

    /// Runs a round, if it is worth while and there are processors to spare.
    fn scout(&mut self) {
        let Progress { mission, entries_seen, is_over, .. } = &*self.progress;
        let seen = entries_seen.load(Relaxed);
        if seen < mission.pace.unscouted || is_over.load(Relaxed) || mission.deadline.is_running_short() {
            return;
        }
        let permits = mission.permits.take_spare(mission.most_scouts - 1);
        if permits.is_empty() {
            return;
        }
        let length = (seen * 3).min(mission.pace.longest_round);
        let (limit, left) = (mission.deadline.limit(), mission.deadline.remaining());
        let time = (limit - left).saturating_mul(3).max(mission.pace.least_time).min(left / 8);
        let mission = &Mission { deadline: mission.deadline.hurried_after(time), ..mission.clone() };
        let round = round::run(mission, 1 + permits.len(), &self.place, &mut *self.walk, length);
        entries_seen.fetch_add(round.walked, Relaxed);
        is_over.fetch_or(!round.was_scouted, Relaxed);
        (self.ready, self.ending) = (round.needed.into(), round.ending);
    }
}

impl Walk for ScoutedWalk {
    fn next_entries(&mut self) -> Result<Vec<TreeEntry>, Fault> {
        if self.ready.is_empty() && self.ending.is_none() {
            self.scout();
        }
        if !self.ready.is_empty() {
            return Ok(self.ready.drain(..self.ready.len().min(Self::BATCH)).collect());
        }
        if let Some(ending) = self.ending.clone() {
            return ending.map(|()| Vec::new());
        }
        self.walk.next_entries().inspect(|entries| _ = self.progress.entries_seen.fetch_add(entries.len(), Relaxed))
    }

    /// None of the [`TOOLS`] asks.
    fn size(&self, _index: u32) -> Option<u64> {
        None
    }
}
