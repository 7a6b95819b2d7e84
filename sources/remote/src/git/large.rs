//! A blob that is too large to hold, read from a pack that has nothing else.

use std::io::{self, Read};
use std::sync::Arc;

use repo_reader_git::paged::ObjectStream;
use repo_reader_source::Clock;

use super::server::Server;
use crate::net::{Request, block_on};

/// Its last bytes are given only if all of them together have its id.
pub struct LargeBlob {
    pub server: Arc<Server>,
    pub request: Request,
    /// None once it has failed.
    pub stream: Option<ObjectStream>,
}

impl Read for LargeBlob {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if let Some(Ok(count)) = self.stream.as_mut().map(|stream| stream.read(buffer)) {
            return Ok(count);
        }
        let client = &self.server.client;
        if client.limits.remaining() <= client.limits.limit() / 10 {
            return Err(io::Error::other(client.limits.out_of_time()));
        }
        // Some of the bytes are with the core already, so it is the next call that tries again.
        if self.stream.take().is_some() {
            block_on(client.forget(&self.request));
        }
        Err(io::Error::other(client.unavailable("broke off this file, or sent bytes that are not its own. Try again.")))
    }
}
