//! Lists one of git's own directories.

use std::path::Path;

use repo_reader_source::{Child, Clock, Fault};

use crate::directory::read_fault;
use repo_reader_fs::{FileSystem, is_absent};

const ENTRIES_PER_CLOCK_CHECK: usize = 256;

/// A directory that is absent has no children, since git makes and removes them as it needs.
pub fn for_each_child(
    files: &dyn FileSystem,
    path: &Path,
    clock: &dyn Clock,
    mut visit: impl FnMut(Child) -> Result<(), Fault>,
) -> Result<(), Fault> {
    // A fault passes through an I/O error unchanged.
    let listed = files.open_ambient_directory(path).and_then(|directory| {
        directory.entries()?.zip(1..).try_for_each(|(child, count): (_, usize)| {
            if count.is_multiple_of(ENTRIES_PER_CLOCK_CHECK) {
                clock.check().map_err(std::io::Error::other)?;
            }
            visit(child?).map_err(std::io::Error::other)
        })
    });
    listed.or_else(|error| if is_absent(&error) { Ok(()) } else { Err(read_fault(error)) })
}
