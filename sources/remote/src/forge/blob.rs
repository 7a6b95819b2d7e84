//! A file's bytes: held if they are few, streamed if not, and checked against their hash either way.

use std::sync::Arc;

use repo_reader_source::{Fault, FaultKind, File, MemoryFile};

use super::lfs;
use super::net::tasks::{self, Slot};
use super::net::{Failure, Keep, Request, Response};
use super::object_id::{Check, ObjectId};
use super::repository::Repository;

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
    fn check(self) -> Option<Check> {
        if self.is_lfs { Some(Check::plain(self.id)) } else { Some(Check::blob(self.id, self.size?)) }
    }

    fn is_met_by(self, bytes: &[u8]) -> bool {
        Self { size: Some(bytes.len() as u64), ..self }.check().is_some_and(|check| check.passes_with(bytes))
    }
}

pub enum Content {
    Held(Vec<u8>),
    /// With the stream, if one is open.
    Streamed(Box<Request>, Option<Box<Stream>>),
}

pub struct Stream {
    response: Response,
    position: u64,
    check: Option<Check>,
}

impl Stream {
    fn start(repository: &Repository, mut response: Response, expected: Expected) -> Result<Box<Self>, Failure> {
        let has_other_length = response.length().zip(expected.size).is_some_and(|(length, size)| length != size);
        // The hash comes too late for a reader that stops early. No forge serves a file as HTML.
        if has_other_length || response.is_web_page() {
            return Err(repository.client.not_as_asked(&response));
        }
        response.park();
        Ok(Box::new(Self { response, position: 0, check: expected.check() }))
    }
}

impl Content {
    /// Takes in a 200, holding at most `limit` bytes. A larger file keeps its stream open for the
    /// core if a connection can be spared.
    pub async fn receive(
        repository: &Repository,
        request: &Request,
        mut response: Response,
        expected: Expected,
        limit: usize,
    ) -> Result<Self, Failure> {
        let client = &repository.client;
        match response.whole(limit).await.map_err(|cause| client.broken(cause))? {
            Some(bytes) if expected.is_met_by(&bytes) => Ok(Self::Held(bytes)),
            Some(_) => Err(client.not_as_asked(&response)),
            None => {
                let stream = Slot::can_park().then(|| Stream::start(repository, response, expected)).transpose()?;
                Ok(Self::Streamed(Box::new(request.clone()), stream))
            }
        }
    }
}

pub struct Blob {
    pub repository: Arc<Repository>,
    pub commit: ObjectId,
    pub path: String,
    pub expected: Expected,
    pub content: Content,
}

impl File for Blob {
    fn size(&self) -> Option<u64> {
        match &self.content {
            Content::Held(bytes) => Some(bytes.len() as u64),
            Content::Streamed(..) => self.expected.size,
        }
    }

    fn content_id(&self) -> Option<String> {
        let Expected { id, size, is_lfs } = self.expected;
        let is_checked = size.is_some() || matches!(self.content, Content::Held(_));
        is_checked.then(|| format!("{}:{id}", if is_lfs { "forge-lfs" } else { "forge" }))
    }

    fn read(&mut self, offset: u64, max_bytes: u32) -> Result<Vec<u8>, Fault> {
        match &mut self.content {
            Content::Held(bytes) => MemoryFile(&*bytes).read(offset, max_bytes),
            Content::Streamed(..) if max_bytes == 0 || self.expected.size.is_some_and(|size| offset >= size) => {
                Ok(Vec::new())
            }
            Content::Streamed(request, stream) => {
                let download = Download { repository: &self.repository, request, expected: self.expected };
                tasks::run(download.read(stream, offset, max_bytes))
            }
        }
    }

    fn lfs_object(&self, oid: &str, size: u64) -> Result<Box<dyn File>, Fault> {
        let id = ObjectId::parse(oid).ok_or_else(lfs::absent)?;
        let expected = Expected { id, size: Some(size), is_lfs: true };
        // LFS has rights and quotas of its own, so a refusal is about this file, not the project.
        let content = tasks::run(lfs::fetch(self, expected)).map_err(|fault| match fault.kind {
            FaultKind::Unauthorized => Fault::unreadable(format!("Its Git LFS object could not be fetched: {fault}")),
            _ => fault,
        })?;
        let repository = self.repository.clone();
        Ok(Box::new(Self { repository, commit: self.commit, path: self.path.clone(), expected, content }))
    }
}

struct Download<'a> {
    repository: &'a Repository,
    request: &'a Request,
    expected: Expected,
}

impl Download<'_> {
    async fn read(&self, open: &mut Option<Box<Stream>>, offset: u64, max_bytes: u32) -> Result<Vec<u8>, Fault> {
        let client = &self.repository.client;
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
                Err(Failure::Passing(_)) if resumptions < RESUMPTIONS => resumptions += 1,
                Err(failure) => {
                    drop(stream);
                    if matches!(failure, Failure::Lasting(_)) {
                        client.forget(self.request).await;
                    }
                    return Err(failure.into_fault(client));
                }
            }
        }
    }

    async fn start(&self, has_broken: bool) -> Result<Box<Stream>, Fault> {
        let keep = if has_broken { Keep::Fresh } else { self.request.keep };
        let start = async |response: Response| match response.status {
            200 => Stream::start(self.repository, response, self.expected),
            _ => Err(Failure::Lasting(self.repository.vanished())),
        };
        self.repository.client.fetch(&Request { keep, ..self.request.clone() }, start).await
    }

    /// Skipped bytes are read too: the hash needs them, and only Gitea honours `Range`.
    async fn advance(&self, stream: &mut Stream, offset: u64, max_bytes: u32) -> Result<Vec<u8>, Failure> {
        let client = &self.repository.client;
        loop {
            let to_skip = offset - stream.position;
            let wanted = if to_skip > 0 { to_skip.min(SKIP_BYTES) as usize } else { max_bytes as usize };
            let bytes = stream.response.chunk(wanted).await.map_err(|cause| client.broken(cause))?;
            stream.position += bytes.len() as u64;
            if let Some(check) = &mut stream.check {
                check.update(&bytes);
            }
            match self.expected.size {
                Some(size) if bytes.is_empty() && stream.position < size => {
                    return Err(client.not_as_asked(&stream.response));
                }
                Some(size) if stream.position >= size => {
                    let has_more = !stream.response.chunk(1).await.map_err(|cause| client.broken(cause))?.is_empty();
                    if has_more || !stream.check.take().is_some_and(|check| check.passes_with(&[])) {
                        // Some of the wrong bytes are with the core already, so starting again is no cure.
                        return Err(Failure::Lasting(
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
