//! An [`ObjectStore`](super::ObjectStore) that needs only positioned reads, for a sandbox that cannot
//! map files. The formats are those of gitformat-pack(5) and gitrepository-layout(5).
//!
//! Nothing in a repository is trusted. Each size is compared with a limit before memory is reserved
//! for it, each loop has a bound or looks at the clock, and each object is hashed and compared with its id.
//!
//! [`Decoder`] turns pack entries into objects and knows nothing of files, so it also serves a pack
//! that came from somewhere else.

mod alternates;
mod database;
mod decoder;
mod delta;
mod entry;
mod error;
mod id_check;
mod pack_file;
mod pack_index;
mod pages;
mod store;
mod stream;

pub use decoder::{Decoder, Pack};
pub use entry::{Content, Entry};
pub use error::ObjectError;
pub use id_check::id_of;
pub use store::PagedStore;
pub use stream::ObjectStream;
