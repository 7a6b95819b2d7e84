//! Which files are generated, so that their patches would crowd out those that people wrote.

use repo_reader_source::attributes::{self, Attributes, State};
use repo_reader_source::history::{History, ObjectId};
use repo_reader_source::split;

use super::file::ChangedFile;
use crate::git::read_start;
use crate::repository::is_lock_file;

/// Marks the generated files, but not those that the request names. A deleted file is judged by the old
/// tree's `.gitattributes` files, and any other by the new tree's.
pub fn mark_generated(
    history: &dyn History,
    (old, new): (Option<ObjectId>, ObjectId),
    files: &mut [ChangedFile],
    is_named: &dyn Fn(&str) -> bool,
) {
    let mut sides = [old.unwrap_or(new), new].map(|tree| (tree, Attributes::new(["linguist-generated", "diff"])));
    for file in files.iter_mut().filter(|file| !is_named(&file.path)) {
        let (tree, attributes) = &mut sides[usize::from(file.new.is_some())];
        // An attributes file that cannot be read marks nothing, which only makes the answer longer.
        let read = |path: &str| {
            let entry = history.entry(*tree, path).ok()?.filter(|entry| entry.mode.is_file())?;
            read_start(&mut *history.blob(entry.id).ok()?, attributes::MAX_FILE_BYTES).ok()
        };
        let name = split(&file.path).1;
        file.is_generated = match attributes.states(&file.path, &|path| read(path).unwrap_or_default()) {
            [State::Set, _] | [_, State::Unset] => true,
            [State::Unset, _] => false,
            [State::Value(value), _] => value.as_ref().as_bstr() != "false",
            [State::Unspecified, _] => is_lock_file(name),
        };
    }
}
