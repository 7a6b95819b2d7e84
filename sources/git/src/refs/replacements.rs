//! The objects that stand in for others, by `refs/replace/`.

use std::collections::HashMap;
use std::ops::ControlFlow;
use std::sync::OnceLock;

use gix_hash::ObjectId;
use repo_reader_source::{Fault, FaultKind};

use super::Refs;
use crate::store::damaged;

const DIRECTORY: &str = "refs/replace/";
const MAX_REPLACEMENTS: usize = 50_000;

/// They are read when the first object is.
#[derive(Default)]
pub struct Replacements(OnceLock<Result<HashMap<ObjectId, ObjectId>, Fault>>);

impl Replacements {
    /// The id of what is served for `id`. As git does, this follows up to four replace refs in a row.
    pub fn follow(&self, refs: Refs<'_>, id: ObjectId) -> Result<ObjectId, Fault> {
        let replacements = self.0.get_or_init(|| read(refs)).as_ref().map_err(Fault::clone)?;
        let mut ids = std::iter::successors(Some(id), |id| replacements.get(id).copied()).take(5);
        let last = ids.find(|id| !replacements.contains_key(id));
        last.ok_or_else(|| damaged(id, &std::io::Error::other("its replace refs go on too long")))
    }

    /// Whether every object is known to stand for itself.
    pub fn are_none(&self, refs: Refs<'_>) -> bool {
        self.0.get_or_init(|| read(refs)).as_ref().is_ok_and(HashMap::is_empty)
    }
}

fn read(refs: Refs<'_>) -> Result<HashMap<ObjectId, ObjectId>, Fault> {
    let mut replacements = HashMap::new();
    refs.for_each(DIRECTORY, &mut |name, replacement| {
        let replaced = name.strip_prefix(DIRECTORY).and_then(|hex| hex.parse::<ObjectId>().ok());
        replacements.extend(replaced.map(|replaced| (replaced, replacement)));
        if replacements.len() > MAX_REPLACEMENTS { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    })?;
    // Few repositories have any, so most calls are spared reading the settings.
    if !replacements.is_empty() && refs.git.config().is_false("core.usereplacerefs") {
        replacements.clear();
    }
    if replacements.len() > MAX_REPLACEMENTS {
        let message =
            format!("The repository has over {MAX_REPLACEMENTS} replace refs. Set core.useReplaceRefs to false.");
        return Err(Fault::new(FaultKind::TooLarge, message));
    }
    Ok(replacements)
}
