//! One round of scouting: this thread walks, and each scout takes the next piece when it is ready for one.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;

use repo_reader_source::{Clock, Fault, Snapshot, TreeEntry, Walk};
use serde::Deserialize;

use super::{Mission, Place};
use crate::sandbox::Walks;

/// How far the walk may be ahead of the scouts.
const WAITING_PIECES: usize = 32;

pub struct Round {
    /// In git order. It is empty only if the walk gave nothing.
    pub needed: Vec<TreeEntry>,
    pub walked: usize,
    /// False if no scout could help, so that another round would be in vain.
    pub was_scouted: bool,
    /// How the walk ended, if it did.
    pub ending: Option<Result<(), Fault>>,
}

/// Some entries, and their positions in the round.
type Piece = (Range<usize>, Vec<TreeEntry>);

/// As the core's `as_scout` writes it.
#[derive(Deserialize)]
struct Report {
    needed: HashSet<String>,
    until: Option<String>,
}

/// Has `scouts` go through about `length` entries of `walk`.
pub fn run(mission: &Mission, scouts: usize, place: &Place, walk: &mut dyn Walk, length: usize) -> Round {
    let (sender, pieces) = mpsc::sync_channel(WAITING_PIECES);
    let (pieces, skip_to) = (Arc::new(Mutex::new(pieces)), Arc::<Mutex<String>>::default());
    thread::scope(|scope| {
        let start_scout = |pieces| {
            let share = Share { place: place.clone(), pieces, taken: Arc::default(), skip_to: skip_to.clone() };
            thread::Builder::new().spawn_scoped(scope, || scout(mission, share)).ok()
        };
        // Only the scouts hold the receiver, so sending fails once they have all stopped.
        let scouts: Vec<_> = std::iter::repeat_n(pieces, scouts).filter_map(start_scout).collect();
        let (entries, ending) = deal(mission, walk, length, sender, &skip_to);

        let (mut is_needed, mut was_scouted) = (vec![true; entries.len()], false);
        for (report, taken) in scouts.into_iter().filter_map(|scout| scout.join().ok()?) {
            was_scouted |= !taken.is_empty();
            for position in taken.into_iter().flatten() {
                let entry = &entries[position];
                is_needed[position] = report.needed.contains(&entry.path)
                    || report.until.as_ref().is_some_and(|until| entry.key() >= *until);
            }
        }
        // By the last entry the core learns how far the walk has come, and whether to skip a directory.
        is_needed.last_mut().into_iter().for_each(|last| *last = true);
        let walked = entries.len();
        let needed = entries.into_iter().zip(is_needed).filter_map(|(entry, is_needed)| is_needed.then_some(entry));
        Round { needed: needed.collect(), walked, was_scouted, ending }
    })
}

/// Walks, and sends the scouts what it finds. Gives all of that, and how the walk ended if it did.
fn deal(
    mission: &Mission,
    walk: &mut dyn Walk,
    length: usize,
    sender: SyncSender<Piece>,
    skip_to: &Mutex<String>,
) -> (Vec<TreeEntry>, Option<Result<(), Fault>>) {
    let mut entries = Vec::new();
    loop {
        let batch = match walk.next_entries() {
            Ok(batch) if !batch.is_empty() => batch,
            ending => return (entries, Some(ending.map(drop))),
        };
        let mut pieces = (entries.len()..).step_by(mission.pace.piece).zip(batch.chunks(mission.pace.piece));
        let was_sent = pieces.all(|(start, piece)| sender.send((start..start + piece.len(), piece.to_vec())).is_ok());
        let is_in_skipped_directory = batch.last().is_some_and(|last| last.key() < *lock(skip_to));
        entries.extend(batch);
        if !was_sent || is_in_skipped_directory || entries.len() >= length || mission.deadline.is_running_short() {
            return (entries, None);
        }
    }
}

/// A scout's report, and the positions of the entries that it was given. None if it failed.
fn scout(mission: &Mission, share: Share) -> Option<(Report, Vec<Range<usize>>)> {
    let Mission { reader, source, tool, arguments, deadline, .. } = mission;
    let taken = share.taken.clone();
    let report = reader.scout(source.clone(), tool, arguments, deadline, Arc::new(share))?;
    Some((serde_json::from_str(&report).ok()?, std::mem::take(&mut lock(&taken))))
}

/// One scout's part of a round, which it sees as a walk.
#[derive(Clone)]
struct Share {
    place: Place,
    pieces: Arc<Mutex<Receiver<Piece>>>,
    taken: Arc<Mutex<Vec<Range<usize>>>>,
    /// The furthest key that a scout has asked for. The core asks so to get out of an excluded directory.
    skip_to: Arc<Mutex<String>>,
}

impl Walks for Share {
    fn start(
        &self,
        snapshot: &dyn Snapshot,
        directory: &str,
        _depth: Option<u32>,
        first_key: &str,
    ) -> Result<Box<dyn Walk>, Fault> {
        // The call may name other directories too, and its ref may have moved since it began.
        let is_ours = directory == self.place.directory && snapshot.commit() == self.place.commit;
        let mut skip_to = lock(&self.skip_to);
        if is_ours && first_key > skip_to.as_str() {
            first_key.clone_into(&mut skip_to);
        }
        Ok(Box::new(SharedWalk { share: is_ours.then(|| self.clone()), first_key: first_key.to_owned() }))
    }
}

struct SharedWalk {
    /// None for a walk that this round is not about, which is empty.
    share: Option<Share>,
    first_key: String,
}

impl Walk for SharedWalk {
    fn next_entries(&mut self) -> Result<Vec<TreeEntry>, Fault> {
        let Some(Share { pieces, taken, .. }) = &self.share else { return Ok(Vec::new()) };
        loop {
            let Ok((positions, mut entries)) = lock(pieces).recv() else { return Ok(Vec::new()) };
            lock(taken).push(positions);
            entries.drain(..entries.partition_point(|entry| entry.key() < self.first_key));
            if !entries.is_empty() {
                return Ok(entries);
            }
        }
    }

    fn size(&self, _index: u32) -> Option<u64> {
        None
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
