//! Which commit last changed each line, as `git blame` finds it.
//!
//! A *suspect* is a version of the file, with the lines that it may have brought in. The newest suspect
//! is compared with each of its parents in turn. A line that a parent also has passes to that parent,
//! and the lines that no parent takes are the suspect's own.
//!
//! Invariant: each line asked about is in exactly one run, of one suspect or one origin.

use std::collections::{HashMap, VecDeque};
use std::rc::Rc;

use gix_imara_diff::Hunk;
use repo_reader_source::history::{Commit, History, ObjectId};

use super::content::{Content, MAX_COMPARED_LINES};
use super::context::Context;
use super::lines::Comparison;
use super::queue::Queue;
use super::renames::renamed_from;
use crate::error::{Code, Result};
use crate::text::count_newlines;

/// A parent's text is wanted again as soon as it is the suspect, so the latest texts are kept.
const KEPT_TEXT_BYTES: usize = 4 << 20;

/// Neighbouring lines, counted from 0.
#[derive(Clone, Copy)]
pub struct Run {
    /// Where they start in the file that was asked about.
    pub start: u32,
    /// Where they start in the suspect's version.
    pub start_here: u32,
    pub length: u32,
}

pub struct Suspect {
    /// None for the working tree or the index.
    pub id: Option<ObjectId>,
    pub commit: Commit,
    pub path: Rc<str>,
    pub blob: ObjectId,
    pub runs: Vec<Run>,
}

/// A commit, and the lines that it last changed.
pub struct Origin {
    pub id: Option<ObjectId>,
    /// In order. Neighbours have been joined.
    pub runs: Vec<Run>,
}

pub struct Blame {
    /// In the order that they were found.
    pub origins: Vec<Origin>,
    /// Empty unless the search was paused.
    pub suspects: Vec<Suspect>,
    /// How many suspects were examined.
    pub steps: u64,
}

/// Pauses after `max_steps` if that is given, and otherwise when time runs short.
pub fn blame(context: &Context<'_>, suspects: Vec<Suspect>, max_steps: Option<u64>) -> Result<Blame> {
    let mut search = Search { context, queue: Queue::default(), texts: VecDeque::new() };
    suspects.into_iter().for_each(|suspect| search.queue(suspect));
    let (mut origins, mut places, mut steps) = (Vec::<Origin>::new(), HashMap::new(), 0);
    while steps == 0 || max_steps.map_or_else(|| !(context.running_short)(), |max_steps| steps < max_steps) {
        let Some(mut suspect) = search.queue.pop() else { break };
        steps += 1;
        search.pass_to_parents(&mut suspect)?;
        if !suspect.runs.is_empty() {
            context.gaps.shallow.update(|shallow| shallow || suspect.commit.is_shallow);
            let place = *places.entry(suspect.id).or_insert(origins.len());
            origins.extend((place == origins.len()).then(|| Origin { id: suspect.id, runs: Vec::new() }));
            origins[place].runs.append(&mut suspect.runs);
        }
    }
    for Origin { runs, .. } in &mut origins {
        runs.sort_unstable_by_key(|run| run.start);
        runs.dedup_by(|later, earlier| {
            let follows = earlier.start + earlier.length == later.start;
            earlier.length += if follows { later.length } else { 0 };
            follows
        });
    }
    Ok(Blame { origins, suspects: std::iter::from_fn(|| search.queue.pop()).collect(), steps })
}

/// A blob's content with the line ends of reading, where a CR ends a line if no LF does.
pub fn lines_of(history: &dyn History, blob: ObjectId) -> Result<Content> {
    let mut content = Content::of_blob(history, blob)?;
    if let Content::Text(text) = &mut content
        && !text.contains(&b'\n')
    {
        text.iter_mut().filter(|byte| **byte == b'\r').for_each(|byte| *byte = b'\n');
        if count_newlines(text) > MAX_COMPARED_LINES {
            return Ok(Content::TooLarge);
        }
    }
    Ok(content)
}

struct Search<'a> {
    context: &'a Context<'a>,
    queue: Queue<Suspect>,
    texts: VecDeque<(ObjectId, Rc<Vec<u8>>)>,
}

impl Search<'_> {
    fn queue(&mut self, mut suspect: Suspect) {
        match self.queue.find_mut(|other| other.id == suspect.id && other.path == suspect.path) {
            Some(same) => same.runs.append(&mut suspect.runs),
            None => self.queue.push(suspect.commit.time, suspect),
        }
    }

    /// Leaves `child` with the lines that are its own.
    fn pass_to_parents(&mut self, child: &mut Suspect) -> Result<()> {
        let parents = self.versions_in_parents(child)?;
        let is_same = |parent: &Suspect| parent.blob == child.blob;
        let has_same = parents.iter().any(is_same);
        for mut parent in parents.into_iter().filter(|parent| !has_same || is_same(parent)).collect::<Vec<_>>() {
            if child.runs.is_empty() {
                break;
            }
            if has_same {
                parent.runs = std::mem::take(&mut child.runs);
            } else if let (Some(new), Some(old)) = (self.text(child.blob)?, self.text(parent.blob)?) {
                (parent.runs, child.runs) = divide(&child.runs, &Comparison::new(&old, &new).edits);
            }
            if !parent.runs.is_empty() {
                self.queue(parent);
            }
        }
        Ok(())
    }

    /// The file in each parent that has it. It stops at one that has it unchanged, since that one takes
    /// every line, and so it looks for renames, which is costly, only after it has tried the same path.
    fn versions_in_parents(&self, child: &Suspect) -> Result<Vec<Suspect>> {
        let mut parents = Vec::new();
        for &id in &child.commit.parents {
            let commit = self.context.history.commit(id)?;
            let entry = self.context.history.entry(commit.tree, &child.path)?.filter(|entry| entry.mode.is_file());
            if entry.is_some_and(|entry| entry.id == child.blob) {
                parents = vec![(id, commit, entry)];
                break;
            }
            parents.push((id, commit, entry));
        }
        let mut versions = Vec::new();
        for (id, commit, entry) in parents {
            let found = match entry {
                Some(entry) => Some((child.path.clone(), entry)),
                None => renamed_from(self.context, id, commit.tree, child.commit.tree, &child.path)?
                    .map(|(path, entry)| (path.into(), entry)),
            };
            versions.extend(found.map(|(path, entry)| Suspect {
                id: Some(id),
                commit,
                path,
                blob: entry.id,
                runs: Vec::new(),
            }));
        }
        Ok(versions)
    }

    /// None for a version that has no lines to compare.
    fn text(&mut self, blob: ObjectId) -> Result<Option<Rc<Vec<u8>>>> {
        if let Some((_, text)) = self.texts.iter().find(|(id, _)| *id == blob) {
            return Ok(Some(text.clone()));
        }
        let text = match lines_of(self.context.history, blob) {
            Ok(Content::Text(text)) => Rc::new(text),
            Ok(Content::Binary) => return Ok(None),
            Err(error) if error.code != Code::TooLarge => return Err(error),
            Ok(Content::TooLarge) | Err(_) => {
                self.context.gaps.too_large.set(true);
                return Ok(None);
            }
        };
        self.texts.push_front((blob, text.clone()));
        let mut bytes = 0;
        let kept = self.texts.iter().take(32).take_while(|(_, text)| {
            bytes += text.len();
            bytes <= KEPT_TEXT_BYTES
        });
        self.texts.truncate(kept.count());
        Ok(Some(text))
    }
}

/// Parts runs into those that `edits` leave alone, renumbered for the old text, and those that they made.
fn divide(runs: &[Run], edits: &[Hunk]) -> (Vec<Run>, Vec<Run>) {
    let (mut unchanged, mut changed) = (Vec::new(), Vec::new());
    for &(mut rest) in runs {
        while rest.length > 0 {
            let passed = edits.partition_point(|edit| edit.after.end <= rest.start_here);
            let length = match edits.get(passed) {
                Some(edit) if edit.after.start <= rest.start_here => {
                    let length = rest.length.min(edit.after.end - rest.start_here);
                    changed.push(Run { length, ..rest });
                    length
                }
                next => {
                    let length = next.map_or(rest.length, |edit| rest.length.min(edit.after.start - rest.start_here));
                    let (old, new) = edits[..passed].last().map_or((0, 0), |edit| (edit.before.end, edit.after.end));
                    unchanged.push(Run { start: rest.start, start_here: rest.start_here - new + old, length });
                    length
                }
            };
            rest =
                Run { start: rest.start + length, start_here: rest.start_here + length, length: rest.length - length };
        }
    }
    (unchanged, changed)
}
