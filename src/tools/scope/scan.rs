//! The one loop over a scope. It heeds the time, deals with what cannot be read or entered, and hands each
//! entry to a tool's [`Visitor`].
//!
//! A tool may name [`Needles`], one of which every file that it cares about holds. If the source has a
//! [`Counter`], the scan then walks two batches ahead and lets the source look for them meanwhile, and files
//! that lack them are passed over unread. That only saves work: a visitor must judge each file that it gets.

use std::collections::VecDeque;

use repo_reader_source::{Counter, File, LeftOut, Matching, Needles, Sweep, Tally, TreeEntry, Verdict};

use super::entries::{Entries, Step, Wanted};
use super::notes::{NOTHING_SELECTED, PassedOver};
use super::roots::Scope;
use crate::error::{Code, Error, Result};
use crate::settings::Limits;
use crate::tools::paging::{Cursor, End};

/// The files that a counter is given at once.
const BATCH: usize = 256;

/// A counter holds a file whole. Even decoded, a file of this size has no line that is too long to search.
const MAX_COUNTED_BYTES: u64 = 5 << 19;

/// None if there are no texts or too many, or one is empty, so that every file must be read.
pub fn needles(texts: Vec<String>, matching: Matching, limits: &Limits) -> Option<Needles> {
    let is_usable = (1..=Needles::MAX_TEXTS).contains(&texts.len()) && texts.iter().all(|text| !text.is_empty());
    is_usable.then(|| Needles { texts, matching, max_file_bytes: limits.file_bytes.min(MAX_COUNTED_BYTES) as u32 })
}

/// What a tool does with the entries of a scope. Where a method gives an [`End`], the page ends there.
pub trait Visitor {
    /// An error about this file alone goes to [`skip`](Self::skip), except that a binary file is passed over.
    fn visit(&mut self, visit: &mut Visit<'_>) -> Result<Option<End>>;

    /// Hears of a file that the source found to lack the needles.
    fn pass(&mut self, _path: &str) {}

    /// Reports a file, or a `DIRECTORY/*`, that could not be read.
    fn skip(&mut self, path: &str, error: Error) -> Result<Option<End>>;

    /// Sets the note on a topic. False if the page has no room for it.
    fn note(&mut self, topic: &'static str, text: String) -> bool;

    /// Finishes any work that was put off to be done together. It comes before a note and at the end.
    fn flush(&mut self) -> Option<End> {
        None
    }
}

/// One entry, in its turn.
pub struct Visit<'a> {
    pub entry: &'a TreeEntry,
    /// The needles in it, if the source has counted them.
    pub tally: Option<Tally>,
    scope: &'a Scope,
    entries: &'a Entries<'a>,
    sweep: &'a mut Option<Option<Box<dyn Sweep>>>,
}

impl Visit<'_> {
    pub fn open(&mut self) -> Result<Box<dyn File>> {
        let path = &self.entry.path;
        let is_walked = !self.scope.names_file(path);
        match is_walked.then(|| self.sweep.get_or_insert_with(|| self.scope.files.view.snapshot.sweep())) {
            Some(Some(sweep)) => Ok(sweep.open(path)?),
            _ => self.scope.open_file(path),
        }
    }

    /// The file's size, if it is cheap to know. Only a scan without needles can tell.
    pub fn size(&self) -> Option<u64> {
        self.entries.size(&self.entry.path)
    }
}

pub struct Scan<'a> {
    pub scope: &'a Scope,
    pub wanted: Wanted,
    pub start: &'a Cursor,
    pub needles: Option<&'a Needles>,
    pub running_short: &'a dyn Fn() -> bool,
}

pub struct Scanned {
    pub end: End,
    /// The scope had no entry because of the glob, and a note says so.
    pub selected_nothing: bool,
}

/// A step of the walk, with what a sparse checkout was found to leave out on the way to it.
type Queued = (Vec<LeftOut>, Result<Step>);

/// The walk, and the part of it that has been taken ahead.
struct Lookahead<'a> {
    entries: Entries<'a>,
    counter: Option<Box<dyn Counter>>,
    /// The batches that the counter has been given, the oldest first.
    submitted: VecDeque<Vec<Queued>>,
    ready: VecDeque<(Queued, Verdict)>,
    is_over: bool,
}

impl Scan<'_> {
    pub fn run(self, visitor: &mut dyn Visitor) -> Result<Scanned> {
        let mut has_selected = false;
        let end = self.visit_all(visitor, &mut has_selected)?;
        let end = visitor.flush().unwrap_or(end);
        let is_whole = self.start.is_start() && matches!(end, End::Last);
        let selected_nothing = is_whole && !has_selected && !self.scope.globs.is_empty();
        if selected_nothing {
            visitor.note("glob", NOTHING_SELECTED.to_owned());
        }
        Ok(Scanned { end, selected_nothing })
    }

    fn visit_all(&self, visitor: &mut dyn Visitor, has_advanced: &mut bool) -> Result<End> {
        let Self { scope, running_short, .. } = *self;
        let mut walk = Lookahead {
            entries: Entries::new(scope, self.wanted, self.start, running_short),
            counter: self.needles.and_then(|needles| scope.files.view.snapshot.counter(needles)),
            submitted: VecDeque::new(),
            ready: VecDeque::new(),
            is_over: false,
        };
        let (mut passed_over, mut sweep) = (PassedOver::default(), None);
        loop {
            let ((left_out, step), verdict) = walk.next();
            if !left_out.is_empty()
                && let Some(note) = passed_over.left_out(&left_out, &scope.files, running_short)
                && let Some(end) =
                    visitor.flush().or_else(|| (!visitor.note("sparse", note)).then_some(End::PastLastItem))
            {
                return Ok(end);
            }
            let (entry, is_not_entered) = match step? {
                Step::Entry(entry) => (entry, false),
                Step::NotEntered { entry, is_listed: true } => (entry, true),
                Step::NotEntered { entry, .. } => match visitor.flush() {
                    None if visitor.note("submodules", passed_over.not_entered(&entry.path)) => continue,
                    end => return Ok(end.unwrap_or(End::At(Cursor::at(&entry.path, 0)))),
                },
                Step::Unreadable(path, error) => {
                    *has_advanced = true;
                    let Some(end) = visitor.skip(&path, error)? else { continue };
                    return Ok(end);
                }
                Step::Paused(cursor) => return Ok(End::At(cursor)),
                Step::End => return Ok(End::Last),
            };
            let here = || Some(End::At(Cursor::at(&entry.key(), 0)));
            let mut visit = |tally| {
                visitor.visit(&mut Visit { entry: &entry, tally, scope, entries: &walk.entries, sweep: &mut sweep })
            };
            let visited = match verdict {
                Verdict::Lacks => {
                    visitor.pass(&entry.path);
                    Ok(None)
                }
                // The walk looks at the time too, but here it has run ahead.
                _ if walk.counter.is_some() && *has_advanced && running_short() => Ok(here()),
                Verdict::Holds(tally) => visit(Some(tally)),
                Verdict::Unknown => visit(None),
            };
            let end = match visited {
                Err(error) if error.code == Code::Binary => None,
                // The source can do no more for now. The next call finds out whether that lasts.
                Err(error) if error.ends_call() && *has_advanced => here(),
                Err(error) if !error.ends_call() => visitor.skip(&entry.path, error)?,
                visited => visited?,
            };
            *has_advanced = true;
            if let Some(end) = end {
                return Ok(end);
            }
            // Its type says as much, so here the note is added only if there is room.
            if is_not_entered {
                visitor.note("submodules", passed_over.not_entered(&entry.path));
            }
        }
    }
}

impl Lookahead<'_> {
    fn next(&mut self) -> (Queued, Verdict) {
        let Some(counter) = &mut self.counter else { return (step(&mut self.entries), Verdict::Unknown) };
        if self.ready.is_empty() {
            while self.submitted.len() < 2 && !self.is_over {
                let mut batch = Vec::new();
                while batch.len() < BATCH && !self.is_over {
                    let queued = step(&mut self.entries);
                    self.is_over = matches!(queued.1, Ok(Step::Paused(_) | Step::End) | Err(_));
                    batch.push(queued);
                }
                counter.submit(batch.iter().filter_map(file_path).map(str::to_owned).collect());
                self.submitted.push_back(batch);
            }
            let mut verdicts = counter.collect().into_iter();
            for queued in self.submitted.pop_front().expect("a scan stops at the walk's last step") {
                let verdict = file_path(&queued).and_then(|_| verdicts.next()).unwrap_or(Verdict::Unknown);
                self.ready.push_back((queued, verdict));
            }
        }
        self.ready.pop_front().expect("no batch is empty")
    }
}

fn step(entries: &mut Entries<'_>) -> Queued {
    let step = entries.next();
    (std::mem::take(&mut entries.left_out), step)
}

fn file_path((_, step): &Queued) -> Option<&str> {
    if let Ok(Step::Entry(entry)) = step { Some(&entry.path) } else { None }
}
