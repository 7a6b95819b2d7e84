//! Fills one page with files and their patches or symbols.

use std::collections::VecDeque;

use super::answer::Diff;
use super::compare::{Compared, Comparer};
use super::file::ChangedFile;
use super::listing::Listing;
use super::position::{Place, Position, changed_meanwhile};
use super::shown::ShownFile;
use crate::error::{Error, Result};
use crate::tools::paging::{End, Results};
use crate::tools::tool::Outcome;

pub struct Page<'a> {
    pub listing: Listing<'a>,
    pub comparer: Comparer<'a>,
    pub results: Results<Diff<'a>, Position>,
    pub running_short: &'a dyn Fn() -> bool,
    pub budget: usize,
    pub has_failure: bool,
}

impl Page<'_> {
    /// `path` and `within` are those of a [`Place`].
    pub fn fill(mut self, mut path: String, mut within: Option<(usize, u32)>) -> Result<(String, Outcome)> {
        let end = loop {
            let files = match self.listing.files_from(&path) {
                Ok(Some(files)) => files,
                Err(error) if self.results.is_empty() || !error.ends_call() => return Err(error),
                // The next call finds the files again, or finds out whether the trouble lasts.
                Ok(None) | Err(_) => break End::At(self.position(&path, None)),
            };
            if within.is_some() && files.first().is_none_or(|file| file.path != path) {
                return changed_meanwhile();
            }
            if let Some(end) = self.add_all(&files, within.take())? {
                break end;
            }
            match self.listing.after_chunk(&path) {
                None => break End::Last,
                Some(next) if (self.running_short)() => break End::At(self.position(&next, None)),
                Some(next) => path = next,
            }
        };
        if !matches!(end, End::Last) {
            self.listing.keep();
        }
        let (text, outcome) = self.results.finish(end)?;
        Ok((text, if self.has_failure { Outcome::Partial } else { outcome }))
    }

    /// Says how the page ends, if it does among these files.
    fn add_all(&mut self, files: &[ChangedFile], mut within: Option<(usize, u32)>) -> Result<Option<End<Position>>> {
        let mut ready = VecDeque::new();
        for (index, file) in files.iter().enumerate() {
            if ready.is_empty() && (self.results.is_empty() || !(self.running_short)()) {
                let room = self.results.room(&self.position(&file.path, None));
                ready = self.comparer.compare_some(&files[index..], room).into();
            }
            let compared = match ready.pop_front() {
                Some(Err(error)) if error.ends_call() && self.results.is_empty() => return Err(error),
                Some(compared) if !compared.as_ref().is_err_and(Error::ends_call) => compared,
                // Time is short, or the source is in trouble. The next call finds out whether that lasts.
                _ => return Ok(Some(End::At(self.position(&file.path, None)))),
            };
            if let Some(end) = self.add(file, &compared, within.take())? {
                return Ok(Some(end));
            }
            self.has_failure |= compared.is_err();
        }
        Ok(None)
    }

    fn position(&self, path: &str, within: Option<(usize, u32)>) -> Position {
        Position::File(Place { pinned: self.listing.pinned, path: path.to_owned(), within })
    }

    /// Adds a file, or as much of it as fits, and says how the page ends if it is full.
    fn add(
        &mut self,
        file: &ChangedFile,
        compared: &Result<Compared>,
        within: Option<(usize, u32)>,
    ) -> Result<Option<End<Position>>> {
        let shown = ShownFile::new(file, compared);
        if within.is_some_and(|(start, checksum)| !shown.can_resume_at(start) || shown.checksum() != checksum) {
            return changed_meanwhile();
        }
        let (start, longest) = (within.unwrap_or_default().0, self.position(&file.path, Some((shown.end(), u32::MAX))));
        let (format, is_first) = (self.results.items.format, self.results.is_empty());
        if is_first {
            self.results.make_room(shown.least_bytes(start, &self.results.items), &longest);
        }
        let end = shown.piece_end(start, &self.results.items, self.results.room(&longest), self.budget, is_first);
        let past = match end < shown.end() {
            true if end == start => return Ok(Some(End::At(self.position(&file.path, None)))),
            true => self.position(&file.path, Some((end, shown.checksum()))),
            // No path holds a NUL, so none is passed over.
            false => self.position(&format!("{}\0", file.path), None),
        };
        Ok(match self.results.add(&shown.node(start..end, format).tree(format), past) {
            Err(full) => Some(End::Before(full, None)),
            Ok(()) => (end < shown.end()).then_some(End::PastLastItem),
        })
    }
}
