//! Why an object cannot be had, and how the caller is told.

use std::io;

use gix_hash::ObjectId;
use repo_reader_source::{Fault, FaultKind};

use crate::directory::read_fault;
use crate::store::damaged;

/// A failure, in code that does not know which object was asked for.
#[derive(Debug)]
pub enum ObjectError {
    /// The bytes are not what git writes. This completes "The object is damaged:".
    Damaged(&'static str),
    /// This many bytes would have to be held at once.
    TooLarge(u64),
    /// Reading failed, or the time is up.
    Failed(Fault),
}

pub const CUT_SHORT: ObjectError = ObjectError::Damaged("it ends too soon");
pub const DOES_NOT_INFLATE: ObjectError = ObjectError::Damaged("it does not inflate");
pub const TOO_LONG: ObjectError = ObjectError::Damaged("it is longer than its header says");

impl ObjectError {
    /// Words it for the caller who asked for `id`.
    pub fn about(self, id: ObjectId) -> Fault {
        match self {
            Self::Damaged(reason) => damaged(id, &io::Error::other(reason)),
            Self::TooLarge(size) => Fault::new(
                FaultKind::TooLarge,
                format!(
                    "Reading the object {id} needs {size} bytes held whole, which is more than there is room for \
                     here. Read it from a working tree or with the repo-reader program, have the operator raise \
                     REPO_READER_LIMIT_HELD_BYTES, or continue without it."
                ),
            ),
            Self::Failed(fault) => fault,
        }
    }
}

impl From<Fault> for ObjectError {
    fn from(fault: Fault) -> Self {
        Self::Failed(fault)
    }
}

impl From<io::Error> for ObjectError {
    fn from(error: io::Error) -> Self {
        Self::Failed(read_fault(error))
    }
}

/// An empty buffer with room for `size` bytes and `spare` more. A size that a file claims must not
/// abort the process, so running out of memory is an error like passing the limit.
pub fn reserve(size: u64, spare: usize, limit: u64) -> Result<Vec<u8>, ObjectError> {
    let mut bytes = Vec::new();
    match usize::try_from(size) {
        Ok(length) if size <= limit && bytes.try_reserve_exact(length.saturating_add(spare)).is_ok() => Ok(bytes),
        _ => Err(ObjectError::TooLarge(size)),
    }
}
