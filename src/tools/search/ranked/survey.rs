//! The one pass over the scope. It counts the terms in every file, and ranks the files by that and their paths.

use repo_reader_source::{File, Finder, Needles, Tally, Verdict};

use super::paths::{Class, PathMatch};
use super::terms::Terms;
use super::weights;
use crate::error::{Code, Error, Result, shorten};
use crate::git::read_start;
use crate::text::TextFile;
use crate::tools::paging::End;
use crate::tools::scope::{Visit, Visitor};

/// When this many files are held, the worse half is dropped, so that memory does not grow with the scope.
const MAX_HELD: usize = 16_000;

/// A file that holds some term, in its text or its name.
pub struct Candidate {
    pub path: String,
    pub class: Class,
    pub score: f32,
    size: u32,
    /// Each term that it holds, and how often.
    counts: Box<[(u8, u8)]>,
}

pub struct Survey<'a> {
    terms: &'a Terms,
    finder: &'a Finder,
    max_file_bytes: u64,
    files: u32,
    /// For each term, how many files hold it.
    holders: Vec<u32>,
    /// The number of candidates so far, dropped ones too, and their bytes.
    total: (u32, u64),
    candidates: Vec<Candidate>,
    /// The first file of source that could not be counted, and how many there were.
    unranked: Option<(String, Code, usize)>,
    pub notes: Vec<(&'static str, String)>,
}

impl<'a> Survey<'a> {
    pub fn new(terms: &'a Terms, finder: &'a Finder, needles: &Needles) -> Self {
        let (max_file_bytes, holders) = (needles.max_file_bytes.into(), vec![0; terms.texts.len()]);
        let (total, candidates, unranked, notes) = Default::default();
        Self { terms, finder, max_file_bytes, files: 0, holders, total, candidates, unranked, notes }
    }

    /// What a match of each term is worth: more if the query stresses it, and if few files hold it.
    pub fn values(&self) -> Vec<f32> {
        self.terms.weights.iter().zip(self.rarities()).map(|(weight, rarity)| weight * rarity).collect()
    }

    /// BM25's inverse document frequency.
    fn rarities(&self) -> impl Iterator<Item = f32> {
        self.holders.iter().map(|&holders| (1.0 + ((self.files - holders) as f32 + 0.5) / (holders as f32 + 0.5)).ln())
    }

    /// The best candidates, best first.
    pub fn take_best(&mut self, count: usize) -> Vec<Candidate> {
        let (values, mean_size) = (self.values(), self.total.1 as f32 / self.total.0 as f32);
        // A word that most files hold, such as `request`, still tells much in the name of one.
        let in_path =
            self.terms.weights.iter().zip(self.rarities()).map(|(weight, rarity)| weight * (rarity + 0.5).sqrt());
        let in_path = Vec::from_iter(in_path);
        let sum = |terms: &[usize]| terms.iter().map(|&term| in_path[term]).sum::<f32>();
        let signals = |candidate: &Candidate| {
            let saturation = weights::saturation(candidate.size as f32 / mean_size.max(1.0));
            let each = |&(term, count): &(u8, u8)| {
                values[usize::from(term)] * f32::from(count) / (f32::from(count) + saturation)
            };
            let path = PathMatch::new(&candidate.path, self.terms, self.finder);
            let name = sum(&path.name.terms);
            [
                candidate.counts.iter().map(each).sum(),
                name,
                name * path.name.coverage,
                sum(&path.directory_terms),
                path.mention,
            ]
        };
        let mut candidates = std::mem::take(&mut self.candidates);
        let signals = Vec::from_iter(candidates.iter().map(signals));

        let mut weightiest = in_path.clone();
        weightiest.sort_by(|left, right| right.total_cmp(left));
        let most = |signal: usize| weights::most(signals.iter().map(|each| each[signal]));
        let scales = [most(0), most(1), most(2), weightiest.iter().take(6).sum()];
        let asked_for =
            [Class::Source, Class::Secondary, Class::Prose, Class::Data].map(|class| class.is_asked_for(self.terms));
        for (candidate, [text, name, whole_name, directory, mention]) in candidates.iter_mut().zip(&signals) {
            // A file that the query spells out is asked for, whatever its class.
            let is_asked_for =
                asked_for[candidate.class as usize] || (*mention > 0.0 && !self.terms.question.is_empty());
            candidate.score = weights::TEXT * text / scales[0]
                + weights::FILE_NAME * name / scales[1]
                + weights::WHOLE_FILE_NAME * whole_name / scales[2]
                + weights::DIRECTORY * (directory / scales[3]).min(1.0)
                + weights::MENTION * mention
                + weights::size(candidate.size)
                - if is_asked_for { 0.0 } else { weights::penalty(candidate.class) };
        }
        // The sort is stable, so of equal files the first in path order comes first.
        candidates.sort_by(|left, right| right.score.total_cmp(&left.score));
        candidates.truncate(count);
        candidates
    }

    pub fn note_on_unranked(&self) -> Option<String> {
        let (path, code, count) = self.unranked.as_ref()?;
        let more = if *count > 1 { format!(" and {} more", count - 1) } else { String::new() };
        Some(format!("Not ranked: {} ({}){more}. Search there with pattern.", shorten(path, 100), code.name()))
    }

    fn add(&mut self, path: &str, tally: Option<Tally>) {
        self.files += 1;
        let name = repo_reader_source::split(path).1;
        let Some(Tally { size, counts }) =
            tally.or_else(|| self.finder.tally(name.as_bytes()).map(|_| Tally { size: 0, counts: Vec::new() }))
        else {
            return;
        };
        let counts: Box<[_]> = (0..=u8::MAX).zip(counts).filter(|&(_, count)| count > 0).collect();
        counts.iter().for_each(|&(term, _)| self.holders[usize::from(term)] += 1);
        self.total = (self.total.0 + 1, self.total.1 + u64::from(size));
        self.candidates.push(Candidate { path: path.to_owned(), class: Class::of(path), score: 0.0, size, counts });
        if self.candidates.len() == MAX_HELD {
            self.candidates = self.take_best(MAX_HELD / 2);
        }
    }

    /// Counts as a source would, so that the ranking is the same whoever counts.
    fn count(&self, mut file: Box<dyn File>) -> Result<Option<Tally>> {
        let limit = self.max_file_bytes;
        if file.size().is_none_or(|size| size <= limit) {
            let stored = read_start(&mut *file, limit + 1)?;
            match self.finder.judge(&stored) {
                _ if stored.len() as u64 > limit => {}
                Verdict::Holds(tally) => return Ok(Some(tally)),
                Verdict::Lacks => return Ok(None),
                Verdict::Unknown => {}
            }
        }
        let mut file = TextFile::open(file, u64::MAX)?;
        file.require_text()?;
        let text = file.marked_text(limit)?.ok_or_else(|| Code::TooLarge.error(""))?;
        Ok(self.finder.tally(&text))
    }
}

impl Visitor for Survey<'_> {
    fn visit(&mut self, visit: &mut Visit<'_>) -> Result<Option<End>> {
        let tally = visit.tally.take().map_or_else(|| self.count(visit.open()?), |tally| Ok(Some(tally)))?;
        self.add(&visit.entry.path, tally);
        Ok(None)
    }

    fn pass(&mut self, path: &str) {
        self.add(path, None);
    }

    fn skip(&mut self, path: &str, error: Error) -> Result<Option<End>> {
        // Huge data and fixtures are common, and would not have been among the best.
        if error.code != Code::TooLarge || Class::of(path).is_asked_for(self.terms) {
            self.unranked.get_or_insert_with(|| (path.to_owned(), error.code, 0)).2 += 1;
        }
        Ok(None)
    }

    fn note(&mut self, topic: &'static str, text: String) -> bool {
        self.notes.retain(|(other, _)| *other != topic);
        self.notes.push((topic, text));
        true
    }
}
