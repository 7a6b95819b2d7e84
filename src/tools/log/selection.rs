//! The commits of a log that pass its filters.
//!
//! Commits are taken in batches, and the source is told of each batch before it is read, so that a git
//! host can send it in one request.

use std::collections::VecDeque;

use repo_reader_source::history::Need;

use super::files::{CommitChanges, CommitFiles, Examiner};
use super::filters::Filters;
use super::reader::Reader;
use crate::error::Result;
use crate::git::{Context, Description, Tip};

const MAX_BATCH: usize = 512;
/// A batch also ends once its messages and changes take about this much memory.
const MAX_BATCH_BYTES: usize = 2 << 20;

pub struct Selected {
    pub tip: Tip,
    pub description: Description,
    /// None unless there is a pattern, or patches are wanted.
    pub files: Option<CommitFiles>,
}

type Candidate = (Tip, Description, Option<CommitChanges>);

pub struct Selector<'a> {
    pub reader: Reader<'a>,
    context: &'a Context<'a>,
    filters: &'a Filters,
    examiner: Option<&'a Examiner<'a>>,
    /// One for each of the reader's next commits: None if the filters have ruled it out.
    batch: VecDeque<Option<Candidate>>,
    /// How many commits this call has dealt with.
    pub examined: usize,
    /// Ends the search after so many commits, in place of the time.
    pub limit: Option<usize>,
}

impl<'a> Selector<'a> {
    pub fn new(
        reader: Reader<'a>,
        context: &'a Context<'a>,
        filters: &'a Filters,
        examiner: Option<&'a Examiner<'a>>,
    ) -> Self {
        if examiner.is_some() {
            context.history.expect(Need::AncestryWithTrees, &[]);
        }
        Self { reader, context, filters, examiner, batch: VecDeque::new(), examined: 0, limit: None }
    }

    /// The next commit, which stays the reader's next until [`Self::advance`]. None at the end of the log,
    /// or when time is short. The page has room for at most `wanted` more.
    pub fn next(&mut self, wanted: usize) -> Result<Option<Selected>> {
        loop {
            let is_costly = self.batch.is_empty() || self.examiner.is_some();
            if self.limit == Some(self.examined) || (is_costly && self.examined > 0 && self.is_short()) {
                return Ok(None);
            }
            if self.batch.is_empty() {
                self.take_batch(wanted)?;
            }
            let Some(candidate) = self.batch.pop_front() else { return Ok(None) };
            if let Some((tip, description, changes)) = candidate {
                let Some((examiner, changes)) = self.examiner.zip(changes) else {
                    return Ok(Some(Selected { tip, description, files: None }));
                };
                if let Some(files) = examiner.examine(changes, &|own| self.announce_blobs(Some(own)))? {
                    return Ok(Some(Selected { tip, description, files: Some(files) }));
                }
            }
            self.advance();
        }
    }

    pub fn advance(&mut self) {
        self.reader.advance();
        self.examined += 1;
    }

    fn is_short(&self) -> bool {
        self.limit.is_none() && (self.context.running_short)()
    }

    fn take_batch(&mut self, wanted: usize) -> Result<()> {
        // The fewer commits pass, the larger the batches get.
        let size = wanted.saturating_add(self.examined).min(MAX_BATCH);
        let (context, has_limit) = (self.context, self.limit.is_some());
        let is_short = || !has_limit && (context.running_short)();
        let upcoming = self.reader.upcoming(size, &is_short)?.iter().take(size);
        let need = if self.examiner.is_some() { Need::AncestryWithTrees } else { Need::Commits };
        context.history.expect(need, &Vec::from_iter(upcoming.clone().map(|found| found.tip.id)));
        let mut bytes = 0;
        for found in upcoming {
            let description = context.describe(found.tip.id)?;
            let mut candidate = self.filters.keeps(&description).then(|| (found.tip.clone(), description, None));
            if let Some((tip, description, changes)) = &mut candidate {
                *changes = self.examiner.map(|examiner| examiner.changes(tip)).transpose()?;
                bytes += description.message.len() + changes.as_ref().map_or(0, CommitChanges::bytes);
            }
            self.batch.push_back(candidate);
            if bytes > MAX_BATCH_BYTES || (self.examiner.is_some() && is_short()) {
                break;
            }
        }
        self.announce_blobs(None);
        Ok(())
    }

    fn announce_blobs(&self, first: Option<&CommitChanges>) {
        let changes = first.into_iter().chain(self.batch.iter().flatten().filter_map(|(.., changes)| changes.as_ref()));
        if self.examiner.is_some() {
            self.context.history.expect(Need::Blobs, &Vec::from_iter(changes.flat_map(CommitChanges::blobs)));
        }
    }
}
