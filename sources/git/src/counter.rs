//! Looks for needles in a snapshot's files, on every core.
//!
//! Other threads start on a batch as soon as it is submitted, while the calling thread goes on with its
//! walk. When that thread comes to collect the batch, it helps to finish it. In a sandbox there are no
//! other threads, and it does all the work then.

use std::collections::VecDeque;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, LazyLock, Mutex, OnceLock};
use std::thread::{self, JoinHandle};

use repo_reader_source::{Clock, Counter, Fault, Finder, Needles, Snapshot, Sweep, Verdict};

use repo_reader_fs::sync::lock;

/// What a thread takes at a time. Neighbours share their directory, and often their delta bases.
const RUN: usize = 16;

/// More threads would only wait for the walk, which one thread makes.
const MAX_THREADS: usize = 8;

/// Finding this out means reading several files, so it is done once.
static THREADS: LazyLock<usize> =
    LazyLock::new(|| thread::available_parallelism().map_or(1, usize::from).min(MAX_THREADS));

/// Which thread a snapshot is opened for.
#[derive(Clone, Copy, PartialEq)]
pub enum Thread {
    Calling,
    /// It needs handles and caches of its own, or it would wait for the others' locks.
    Other,
}

/// Opens a snapshot once more.
pub type Reopen = Arc<dyn Fn(Thread) -> Result<Box<dyn Snapshot>, Fault> + Send + Sync>;

pub struct ThreadedCounter {
    shared: Arc<Shared>,
    own: Files,
    batches: VecDeque<(Arc<Batch>, Vec<JoinHandle<()>>)>,
}

struct Shared {
    finder: Finder,
    max_file_bytes: u32,
    clock: Arc<dyn Clock>,
    reopen: Reopen,
    /// What the threads of earlier batches have left, with their caches warm.
    idle: Mutex<Vec<Files>>,
}

struct Batch {
    paths: Vec<String>,
    verdicts: Vec<OnceLock<Verdict>>,
    /// The first run that no thread has taken.
    next_run: AtomicUsize,
}

/// One thread's way to the files.
struct Files {
    snapshot: Box<dyn Snapshot>,
    sweep: Option<Box<dyn Sweep>>,
}

impl ThreadedCounter {
    pub fn start(reopen: Reopen, needles: &Needles, clock: Arc<dyn Clock>) -> Option<Self> {
        let own = Files::open(&reopen, Thread::Calling)?;
        let (finder, max_file_bytes) = (needles.compile()?, needles.max_file_bytes);
        let shared = Arc::new(Shared { finder, max_file_bytes, clock, reopen, idle: Mutex::default() });
        Some(Self { shared, own, batches: VecDeque::new() })
    }
}

impl Counter for ThreadedCounter {
    fn submit(&mut self, paths: Vec<String>) {
        let threads = (paths.len() / RUN).min(*THREADS);
        let batch = Arc::new(Batch { verdicts: vec![OnceLock::new(); paths.len()], paths, next_run: 0.into() });
        let spawn = |_| {
            let (shared, batch) = (self.shared.clone(), batch.clone());
            let work = move || {
                let idle = lock(&shared.idle).pop();
                if let Some(mut files) = idle.or_else(|| Files::open(&shared.reopen, Thread::Other)) {
                    files.work_on(&batch, &shared);
                    lock(&shared.idle).push(files);
                }
            };
            thread::Builder::new().spawn(work).ok()
        };
        let threads = (1..threads).filter_map(spawn).collect();
        self.batches.push_back((batch, threads));
    }

    fn collect(&mut self) -> Vec<Verdict> {
        let Some((batch, threads)) = self.batches.pop_front() else { return Vec::new() };
        self.own.work_on(&batch, &self.shared);
        threads.into_iter().for_each(|thread| drop(thread.join()));
        batch.verdicts.iter().map(|verdict| verdict.get().cloned().unwrap_or(Verdict::Unknown)).collect()
    }
}

/// The page has ended, so the threads stop after the run that they have.
impl Drop for ThreadedCounter {
    fn drop(&mut self) {
        self.batches.iter().for_each(|(batch, _)| batch.next_run.store(batch.paths.len(), Relaxed));
    }
}

impl Files {
    fn open(reopen: &Reopen, thread: Thread) -> Option<Self> {
        let snapshot = reopen(thread).ok()?;
        Some(Self { sweep: snapshot.sweep(), snapshot })
    }

    /// What is left when time runs short stays unknown, and the core ends its page there.
    fn work_on(&mut self, batch: &Batch, shared: &Shared) {
        while !shared.clock.is_running_short() {
            let start = batch.next_run.fetch_add(RUN, Relaxed);
            if start >= batch.paths.len() {
                return;
            }
            for (path, verdict) in batch.paths[start..].iter().zip(&batch.verdicts[start..]).take(RUN) {
                if let Some(bytes) = self.read(path, shared.max_file_bytes) {
                    _ = verdict.set(shared.finder.judge(&bytes));
                }
            }
        }
    }

    /// None if the file is too large, or anything is wrong with it. The core will find out what.
    fn read(&mut self, path: &str, max_bytes: u32) -> Option<Vec<u8>> {
        let file = match &mut self.sweep {
            Some(sweep) => sweep.open(path),
            None => self.snapshot.open(&[path.to_owned()]).pop()?.into_file(),
        };
        let mut file = file.ok()?;
        let size = u32::try_from(file.size()?).ok().filter(|&size| size <= max_bytes)?;
        file.read(0, size).ok().filter(|bytes| bytes.len() == size as usize)
    }
}
