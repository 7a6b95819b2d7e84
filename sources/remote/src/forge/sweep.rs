//! Serves a search from one archive of the commit.
//!
//! An archive is not the commit: attributes can leave files out of it or rewrite them. So the trees
//! say which files there are, each is checked against its blob id, and one that the archive does
//! not hold exactly is fetched by itself.

use std::io;
use std::sync::Arc;

use repo_reader_source::{EntryKind, Fault, FaultKind, File, Opened, Sweep};

use super::archive::Archive;
use super::content::{Content, Expected};
use super::listing::Entry;
use super::open::{MAX_HELD_FILE_BYTES, Opener};
use super::repository::{Repository, out_of_requests};
use crate::net::{Failure, MaxAge, Purpose, Response, block_on};
use crate::object_id::ObjectId;

/// A file is checked before the core sees any of it, so it is held whole.
const MAX_ARCHIVED_FILE_BYTES: u64 = 8 << 20;
const MAX_DOWNLOADS: u32 = 3;

pub struct ArchiveSweep {
    repository: Arc<Repository>,
    commit: ObjectId,
    state: State,
    downloads: u32,
    /// The host keeps the archive, so a later call gets further than this one.
    is_kept: bool,
    /// A file has been served, so deferring the next one still advances the search.
    has_served: bool,
}

enum State {
    Closed,
    Open(Box<Archive>),
    /// The forge offers no archive, or fails to make one. Files are fetched one by one.
    Unavailable,
    Failed(Fault),
}

impl ArchiveSweep {
    pub fn new(repository: Arc<Repository>, commit: ObjectId) -> Self {
        Self { repository, commit, state: State::Closed, downloads: 0, is_kept: false, has_served: false }
    }

    fn download(&mut self) -> State {
        let client = &self.repository.api.client;
        let mut request = self.repository.api.routes.archive(self.commit);
        if self.downloads > 0 {
            request.max_age = MaxAge::Fresh;
        }
        self.downloads += 1;
        let accept = async |response: Response| match response.status {
            200 if response.is_web_page() => Err(client.unexpected_body(&response)),
            status => Ok((status == 200).then_some(response)),
        };
        match block_on(client.try_fetch(&request, accept)) {
            Ok(Some(response)) => {
                self.is_kept = response.is_kept();
                State::Open(Box::new(Archive::new(response, client.limits.after_tenths(8))))
            }
            Ok(None)
            | Err(Failure::ServerError(_) | Failure::Permanent(Fault { kind: FaultKind::Unauthorized, .. })) => {
                State::Unavailable
            }
            Err(failure) => State::Failed(failure.into_fault(client)),
        }
    }

    fn archived_bytes(&mut self, path: &str) -> Result<Option<Vec<u8>>, Fault> {
        loop {
            self.state = match &mut self.state {
                State::Closed => self.download(),
                State::Unavailable => return Ok(None),
                State::Failed(fault) => return Err(fault.clone()),
                State::Open(archive) => match archive.take(path, MAX_ARCHIVED_FILE_BYTES) {
                    Ok(bytes) => return Ok(bytes),
                    Err(error) if error.kind() == io::ErrorKind::TimedOut => State::Failed(self.out_of_time()),
                    Err(_) if self.downloads < MAX_DOWNLOADS => State::Closed,
                    Err(_) => State::Failed(
                        self.repository
                            .api
                            .client
                            .unavailable("sent an archive that is damaged or cut short. Try again."),
                    ),
                },
            };
        }
    }

    fn out_of_time(&self) -> Fault {
        if self.has_served || self.is_kept {
            return Fault::new(FaultKind::Deferred, "The project's archive is still coming in. Ask again to go on.");
        }
        let fault = self.repository.api.client.limits.out_of_time();
        Fault::new(fault.kind, format!("{fault} The project's archive is too long to reach this file: search a clone."))
    }

    fn open_entry(&mut self, entry: &Entry) -> Result<Box<dyn File>, Fault> {
        let is_worth_seeking = entry.size.is_none_or(|size| size <= MAX_ARCHIVED_FILE_BYTES);
        let archived = if is_worth_seeking { self.archived_bytes(entry.path())? } else { None };
        let opener = Opener { repository: &self.repository, commit: self.commit, limit: MAX_HELD_FILE_BYTES };
        if let Some(bytes) = archived.and_then(|bytes| as_stored(bytes, entry.id)) {
            let expected = Expected { id: entry.id, size: Some(bytes.len() as u64), is_lfs: false };
            return Ok(Box::new(opener.blob(entry.path(), expected, Content::Held(bytes))));
        }
        if self.has_served && !self.repository.api.client.limits.has_spare_requests() {
            return Err(out_of_requests());
        }
        block_on(opener.by_entry(entry)).into_file()
    }
}

impl Sweep for ArchiveSweep {
    fn open(&mut self, path: &str) -> Result<Box<dyn File>, Fault> {
        let file = match block_on(self.repository.trees.find(self.commit, &[path], Purpose::Api)).remove(0)? {
            Some(entry) if entry.kind == EntryKind::File => self.open_entry(&entry)?,
            _ => Opened::Missing.into_file()?,
        };
        self.has_served = true;
        Ok(file)
    }
}

/// The blob's own bytes. `eol=crlf` can rewrite a whole project, so that is undone here.
fn as_stored(bytes: Vec<u8>, id: ObjectId) -> Option<Vec<u8>> {
    if id.is_blob_of(&bytes) {
        return Some(bytes);
    }
    let mut stored = Vec::with_capacity(bytes.len());
    for line in bytes.split_inclusive(|byte| *byte == b'\n') {
        match line.strip_suffix(b"\r\n") {
            Some(text) => stored.extend(text.iter().chain(b"\n")),
            None => stored.extend(line),
        }
    }
    id.is_blob_of(&stored).then_some(stored)
}
