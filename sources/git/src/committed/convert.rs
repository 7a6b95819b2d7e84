//! Between gitoxide's types and those of the `history` interface.

use gix_hash::{ObjectId, oid};
use gix_object::tree::{EntryKind, EntryRef};
use repo_reader_source::Fault;
use repo_reader_source::history::{self as api, Entry, Mode};

/// An id, as the `history` interface has it.
pub fn to_api(id: &oid) -> api::ObjectId {
    api::ObjectId::new(id.as_bytes())
}

/// An id from the `history` interface.
pub fn from_api(id: api::ObjectId) -> Result<ObjectId, Fault> {
    let id =
        oid::try_from_bytes(id.as_bytes()).map_err(|_| Fault::unreadable("An object's id has the wrong length."))?;
    Ok(id.to_owned())
}

pub fn entry(stored: &EntryRef<'_>) -> Entry {
    let mode = match stored.mode.kind() {
        EntryKind::Tree => Mode::Directory,
        EntryKind::Blob => Mode::File,
        EntryKind::BlobExecutable => Mode::Executable,
        EntryKind::Link => Mode::Symlink,
        EntryKind::Commit => Mode::Submodule,
    };
    Entry { mode, id: to_api(stored.oid) }
}
