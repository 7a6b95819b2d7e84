//! What a blame's cursor holds.
//!
//! Each page runs the search again and skips the ranges already given, since only a finished search
//! knows all the lines of a commit. If time runs short, the search is done in stretches. The pages of a
//! stretch all stop after the same number of steps, and the next stretch starts from the suspects left.

use std::fmt::Write;

use repo_reader_source::history::ObjectId;

use crate::error::{Code, Result};
use crate::history::{Context, MAX_COMPARED_LINES, Run, Suspect, checksum};
use crate::tools::history::{State, Visible, cursor_fields, foreign_cursor};
use crate::tools::paging::Cursor;

#[derive(Clone)]
pub struct Progress {
    /// As [`State::pinned`].
    pub state: String,
    /// The commits that the working tree or the index was on.
    pub parents: Vec<ObjectId>,
    /// Of the file's id, to notice that a working tree's file has changed.
    checksum: u32,
    /// The length of this stretch, once it is known not to be the last.
    pub steps: Option<u64>,
    /// Where this stretch starts, unless it is the first. Each suspect is `ID RUNS PATH` and a NUL.
    suspects: String,
}

impl Progress {
    pub fn new(state: State, first: &Suspect) -> Self {
        let parents = if first.id.is_some() { Vec::new() } else { first.commit.parents.clone() };
        let checksum = checksum(first.blob.as_bytes());
        Self { state: state.pinned(), parents, checksum, steps: None, suspects: String::new() }
    }

    pub fn paused_at(&self, suspects: &[Suspect]) -> Self {
        let mut text = String::new();
        for (id, Suspect { path, runs, .. }) in suspects.iter().filter_map(|suspect| Some((suspect.id?, suspect))) {
            let numbers = runs.iter().flat_map(|run| [run.start, run.start_here, run.length]);
            _ = write!(text, "{id} {} {path}\0", Vec::from_iter(numbers.map(|number| number.to_string())).join(","));
        }
        Self { steps: None, suspects: text, ..self.clone() }
    }

    /// `given` is how many ranges of this stretch have been given.
    pub fn encode(&self, given: u64) -> Cursor {
        let Self { state, checksum, suspects, .. } = self;
        let parents = Vec::from_iter(self.parents.iter().map(ObjectId::to_string)).join(",");
        // The full stop keeps a final NUL from being taken for the mark of a cursor past an entry.
        Cursor::at(&format!("{state} {parents} {checksum:x} {} {suspects}.", self.steps.unwrap_or(0)), given)
    }

    pub fn decode(cursor: &Cursor) -> Result<Option<Self>> {
        let parse = |[state, parents, checksum, steps, suspects]: [&str; 5]| {
            Some(Self {
                state: state.to_owned(),
                parents: parents.split_terminator(',').map(ObjectId::from_hex).collect::<Option<_>>()?,
                checksum: u32::from_str_radix(checksum, 16).ok()?,
                steps: Some(steps.parse().ok()?).filter(|&steps| steps > 0),
                suspects: suspects.strip_suffix('.')?.to_owned(),
            })
        };
        cursor_fields(cursor)?.map(|fields| parse(fields).ok_or_else(foreign_cursor)).transpose()
    }

    /// The suspects that this stretch starts from.
    pub fn resume(self, context: &Context<'_>, visible: &Visible, first: Suspect) -> Result<(Self, Vec<Suspect>)> {
        if checksum(first.blob.as_bytes()) != self.checksum {
            return Code::InvalidRequest.fail(
                "The file is not the one that cursor is for, or has changed since. Leave cursor out to start again.",
            );
        }
        let mut suspects = Vec::new();
        for text in self.suspects.split_terminator('\0') {
            let (id, runs, path) = parse_suspect(text).ok_or_else(foreign_cursor)?;
            // Anyone can write a cursor, so a path in one is judged like a path in the request.
            if !visible.allows_from_cursor(path)? {
                return Err(foreign_cursor());
            }
            let commit = context.history.commit(id)?;
            let entry = context.history.entry(commit.tree, path)?.filter(|entry| entry.mode.is_file());
            let blob = entry.ok_or_else(foreign_cursor)?.id;
            suspects.push(Suspect { id: Some(id), commit, path: path.into(), blob, runs });
        }
        Ok((self, if suspects.is_empty() { vec![first] } else { suspects }))
    }
}

fn parse_suspect(text: &str) -> Option<(ObjectId, Vec<Run>, &str)> {
    let [id, numbers, path] = Vec::from_iter(text.splitn(3, ' ')).try_into().ok()?;
    let line = |number: &str| number.parse().ok().filter(|&line: &u32| u64::from(line) <= MAX_COMPARED_LINES + 1);
    let numbers: Vec<_> = numbers.split(',').map(line).collect::<Option<_>>()?;
    let runs = numbers.as_chunks().0.iter().map(|&[start, start_here, length]| Run { start, start_here, length });
    let runs: Vec<_> = runs.collect();
    let lines: u64 = runs.iter().map(|run| u64::from(run.length)).sum();
    (lines <= MAX_COMPARED_LINES + 1).then_some((ObjectId::from_hex(id)?, runs, path))
}
