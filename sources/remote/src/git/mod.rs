//! Repositories read over git's smart HTTP protocol, in version 2 or 0, as gitprotocol-v2(5) and
//! gitprotocol-pack(5) have them.
//!
//! Snapshots, revisions and history are those of a local repository. Only the object store differs:
//! `server` sends commands in `packets`; `pack` takes in a reply; `objects` holds what has come and
//! `cache` keeps it for later calls; `plan` chooses what else to ask for along with a missing object;
//! `fetcher` asks in a way that the server takes; and `store` joins them.
//! `snapshot` and `lookahead` tell the plan what the core will want next, and
//! `remote` resolves refs and hands those two out.

mod cache;
mod containing;
mod fetcher;
mod large;
mod lookahead;
mod objects;
mod pack;
mod packets;
mod plan;
mod refs;
mod remote;
mod server;
mod snapshot;
mod store;
#[cfg(test)]
mod tests;

pub use cache::{ObjectCache, ScopedCache};
pub use remote::Remote;
pub use server::{Refusal, Server};
