//! Symlinks as git sees them: files of their own, whose content is a path.

use std::collections::BTreeSet;

use repo_reader_source::history::{History, ObjectId};
use repo_reader_source::{Opened, join, split};

use crate::error::Result;
use crate::git::read_start;
use crate::repository::{FilteredView, Found};

/// As on Linux.
const MAX_TEXT_BYTES: u64 = 4096;
/// The paths that a text may name grow with the square of its names.
const MAX_NAMES: usize = 64;

/// The symlink's own path, if the last name of `asked` is one. Links before that name are followed.
pub fn own_path(files: &FilteredView, asked: &str) -> Option<String> {
    let (directory, name) = split(asked.trim_end_matches('/'));
    if matches!(name, "" | "." | "..") {
        return None;
    }
    let directory = files.resolve(&[directory]).remove(0).ok().filter(|it| matches!(it.found, Found::Directory))?;
    let path = join(&directory.path, name);
    matches!(files.view.open(std::slice::from_ref(&path))[0], Opened::Symlink { .. }).then_some(path)
}

/// Every path that the symlink at `link` may name on its way, or None if its text is too long to tell.
/// Paths are from the repository's top, in which the project is `prefix`.
pub fn paths_named(
    history: &dyn History,
    text: ObjectId,
    link: &str,
    prefix: &str,
) -> Result<Option<BTreeSet<String>>> {
    let read = || read_start(&mut *history.blob(text)?, MAX_TEXT_BYTES + 1);
    let bytes = match read() {
        Err(error) if error.ends_call() => return Err(error),
        // A text that cannot be read is not shown either.
        bytes => bytes.unwrap_or_default(),
    };
    let text = String::from_utf8_lossy(&bytes);
    let names = Vec::from_iter(text.split('/').filter(|name| !matches!(*name, "" | ".")));
    if bytes.len() as u64 > MAX_TEXT_BYTES || names.len() > MAX_NAMES {
        return Ok(None);
    }

    // Nothing tells where the repository was when the link was made. So once the text is outside it,
    // each name may be the first one inside the repository, or inside the project.
    let mut has_left = text.starts_with('/');
    let mut places = Vec::from_iter((!has_left).then(|| split(link).0.to_owned()));
    let mut named = BTreeSet::new();
    for name in names {
        if name == ".." {
            places.retain(|place| !place.is_empty());
            has_left |= places.is_empty();
            places.iter_mut().for_each(|place| place.truncate(split(place).0.len()));
        } else {
            places.extend(["", prefix].into_iter().filter(|_| has_left).map(str::to_owned));
            places.iter_mut().for_each(|place| *place = join(place, name));
            named.extend(places.iter().cloned());
        }
    }
    Ok(Some(named))
}
