//! A file's bytes: held if they are few, streamed if not, and checked against their hash either way.

use repo_reader_source::Fault;

use super::api::Api;
use crate::net::{Failure, MaxAge, Permit, Request, Response};
use crate::object_id::{ObjectId, Verifier};

/// How often one read starts a broken stream again.
const RESUMPTIONS: u32 = 2;
const SKIP_BYTES: u64 = 1 << 20;

/// What the bytes must be.
#[derive(Clone, Copy)]
pub struct Expected {
    pub id: ObjectId,
    pub size: Option<u64>,
    /// The id is an LFS object's, not a blob's.
    pub is_lfs: bool,
}

impl Expected {
    /// None for a blob of unknown size, whose hash starts with its size.
    fn verifier(self) -> Option<Verifier> {
        if self.is_lfs { Some(Verifier::plain(self.id)) } else { Some(Verifier::blob(self.id, self.size?)) }
    }

    fn is_met_by(self, bytes: &[u8]) -> bool {
        Self { size: Some(bytes.len() as u64), ..self }.verifier().is_some_and(|verifier| verifier.matches_after(bytes))
    }
}

pub enum Content {
    Held(Vec<u8>),
    /// The request that fetches it, and the stream if one is open.
    Streamed(Box<Request>, Option<Box<Stream>>),
}

pub struct Stream {
    response: Response,
    position: u64,
    verifier: Option<Verifier>,
}

impl Stream {
    fn start(api: &Api, mut response: Response, expected: Expected) -> Result<Box<Self>, Failure> {
        let has_other_length = response.length().zip(expected.size).is_some_and(|(length, size)| length != size);
        // A reader that stops early never gets to the hash, so check what the headers show. No forge
        // serves a file as HTML.
        if has_other_length || response.is_web_page() {
            return Err(api.client.unexpected_body(&response));
        }
        response.park();
        Ok(Box::new(Self { response, position: 0, verifier: expected.verifier() }))
    }
}

impl Content {
    /// Takes in a 200, holding at most `limit` bytes. A larger file keeps its stream open for the
    /// core if a connection can be spared.
    pub async fn receive(
        api: &Api,
        request: &Request,
        mut response: Response,
        expected: Expected,
        limit: usize,
    ) -> Result<Self, Failure> {
        let client = &api.client;
        match response.whole(limit).await.map_err(|cause| client.broken(cause))? {
            Some(bytes) if expected.is_met_by(&bytes) => Ok(Self::Held(bytes)),
            Some(_) => Err(client.unexpected_body(&response)),
            None => {
                let stream = Permit::can_park().then(|| Stream::start(api, response, expected)).transpose()?;
                Ok(Self::Streamed(Box::new(request.clone()), stream))
            }
        }
    }
}

/// Reads a streamed file at any offset. Going back, or a broken connection, starts the download again.
pub struct Download<'a> {
    pub api: &'a Api,
    pub request: &'a Request,
    pub expected: Expected,
}

impl Download<'_> {
    pub async fn read(&self, open: &mut Option<Box<Stream>>, offset: u64, max_bytes: u32) -> Result<Vec<u8>, Fault> {
        let client = &self.api.client;
        let mut resumptions = 0;
        loop {
            let mut stream = match open.take().filter(|stream| stream.position <= offset) {
                Some(stream) => stream,
                None => self.start(resumptions > 0).await?,
            };
            match self.advance(&mut stream, offset, max_bytes).await {
                Ok(bytes) => {
                    *open = (!bytes.is_empty() && Some(stream.position) != self.expected.size).then_some(stream);
                    return Ok(bytes);
                }
                Err(Failure::Transient(_)) if resumptions < RESUMPTIONS => resumptions += 1,
                Err(failure) => {
                    drop(stream);
                    if matches!(failure, Failure::Permanent(_)) {
                        client.forget(self.request).await;
                    }
                    return Err(failure.into_fault(client));
                }
            }
        }
    }

    async fn start(&self, has_broken: bool) -> Result<Box<Stream>, Fault> {
        let max_age = if has_broken { MaxAge::Fresh } else { self.request.max_age };
        let start = async |response: Response| match response.status {
            200 => Stream::start(self.api, response, self.expected),
            _ => Err(Failure::Permanent(self.api.missing_object())),
        };
        self.api.client.fetch(&Request { max_age, ..self.request.clone() }, start).await
    }

    /// Skipped bytes are read too: the hash needs them, and only Gitea honours `Range`.
    async fn advance(&self, stream: &mut Stream, offset: u64, max_bytes: u32) -> Result<Vec<u8>, Failure> {
        let client = &self.api.client;
        loop {
            let to_skip = offset - stream.position;
            let wanted = if to_skip > 0 { to_skip.min(SKIP_BYTES) as usize } else { max_bytes as usize };
            let bytes = stream.response.chunk(wanted).await.map_err(|cause| client.broken(cause))?;
            stream.position += bytes.len() as u64;
            if let Some(verifier) = &mut stream.verifier {
                verifier.update(&bytes);
            }
            match self.expected.size {
                Some(size) if bytes.is_empty() && stream.position < size => {
                    return Err(client.unexpected_body(&stream.response));
                }
                Some(size) if stream.position >= size => {
                    let has_more = !stream.response.chunk(1).await.map_err(|cause| client.broken(cause))?.is_empty();
                    if has_more || !stream.verifier.take().is_some_and(|verifier| verifier.matches_after(&[])) {
                        // Some of the wrong bytes are with the core already, so a retry would not help.
                        return Err(Failure::Permanent(
                            client.unavailable("sent bytes that are not this file's. Try again."),
                        ));
                    }
                }
                _ => {}
            }
            if to_skip == 0 || bytes.is_empty() {
                return Ok(bytes);
            }
        }
    }
}
