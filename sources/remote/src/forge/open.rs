//! Opens a batch of paths at one commit.
//!
//! Where the forge serves a file by its path, that is tried first and usually settles it. The
//! trees say what the remaining paths are.

use std::sync::atomic::Ordering::Relaxed;

use futures_util::future::join_all;
use repo_reader_source::{EntryKind, Fault, FaultKind, Opened};

use super::api::Api;
use super::blob::Blob;
use super::content::{Content, Expected};
use super::listing::Entry;
use super::repository::Repository;
use crate::Kind;
use crate::net::{Failure, Purpose, Response};
use crate::object_id::ObjectId;

pub const MAX_HELD_FILE_BYTES: usize = 1 << 20;
const MAX_SYMLINK_BYTES: usize = 4096;
const MAX_GITHUB_BLOB_BYTES: u64 = 100 << 20;

pub struct Opener<'a> {
    pub repository: &'a Repository,
    pub commit: ObjectId,
    /// The most bytes of one file to hold.
    pub limit: usize,
}

/// What asking by path gave.
enum ByPath {
    Settled(Opened),
    /// GitLab does not say whether these are the bytes of a file or of a symlink.
    FileOrLink(Blob),
    /// The forge failed, which some do for a path that is not a file.
    Failed(Fault),
    Nothing,
}

impl<'a> Opener<'a> {
    pub fn for_batch(repository: &'a Repository, commit: ObjectId, files: usize) -> Self {
        let share = repository.prefetch_left.load(Relaxed) / files.max(1);
        Self { repository, commit, limit: share.clamp(MAX_SYMLINK_BYTES, MAX_HELD_FILE_BYTES) }
    }

    /// One result for each path. All are asked for by path together, and then all that this left in doubt are found together.
    pub async fn open(&self, paths: &[String]) -> Vec<Opened> {
        let replies = join_all(paths.iter().map(|path| self.by_path(path))).await;
        let unsettled = paths.iter().zip(&replies).filter(|(_, reply)| !matches!(reply, ByPath::Settled(_)));
        let unsettled: Vec<_> = unsettled.map(|(path, _)| path.as_str()).collect();
        let mut found = self.repository.trees.find(self.commit, &unsettled, Purpose::Api).await.into_iter();
        let finish = |reply: ByPath| {
            let found = if matches!(reply, ByPath::Settled(_)) { None } else { found.next() };
            async move {
                match (reply, found.unwrap_or(Ok(None))) {
                    (ByPath::Settled(opened), _) => opened,
                    (ByPath::Failed(fault), Err(_) | Ok(Some(Entry { kind: EntryKind::File, .. })))
                    | (_, Err(fault)) => Opened::Failed(fault),
                    (_, Ok(None)) => Opened::Missing,
                    (ByPath::FileOrLink(blob), Ok(Some(entry))) if blob.expected.id == entry.id => {
                        as_kind(blob, entry.kind)
                    }
                    (_, Ok(Some(entry))) => self.by_entry(&entry).await,
                }
            }
        };
        join_all(replies.into_iter().map(finish)).await
    }

    async fn by_path(&self, path: &str) -> ByPath {
        if path.is_empty() {
            return ByPath::Settled(Opened::Directory);
        }
        if path.split('/').any(|name| matches!(name, "" | "." | "..")) {
            return ByPath::Settled(Opened::Missing);
        }
        let Api { client, routes } = &*self.repository.api;
        let listed = self.repository.trees.cache.find(self.commit, path);
        let may_be_file = matches!(listed, Err(_) | Ok(Some(Entry { kind: EntryKind::File, .. })));
        let Some(request) = routes.raw(self.commit, path).filter(|_| may_be_file) else {
            return ByPath::Nothing;
        };

        let receive = async |response: Response| {
            let Some(expected) = expected_by_headers(&response) else {
                response.discard().await;
                return Ok(ByPath::Nothing);
            };
            let kind = match response.header("x-gitea-object-type") {
                Some("file") => Some(EntryKind::File),
                Some("symlink") => Some(EntryKind::Symlink),
                _ => None,
            };
            let content = Content::receive(&self.repository.api, &request, response, expected, self.limit).await?;
            let could_be_link = matches!(&content, Content::Held(bytes) if could_be_link(bytes));
            let blob = self.blob(path, expected, content);
            Ok(match kind {
                None if could_be_link => ByPath::FileOrLink(blob),
                kind => ByPath::Settled(as_kind(blob, kind.unwrap_or(EntryKind::File))),
            })
        };
        match client.try_fetch(&request, receive).await {
            Ok(reply) => reply,
            // GitLab's file route walks history, and can fail where its blob route works. Gitea has only the one.
            Err(Failure::ServerError(_)) if routes.kind == Kind::GitLab => ByPath::Nothing,
            Err(failure) => match failure.into_fault(client) {
                fault if fault.kind == FaultKind::Unavailable => ByPath::Failed(fault),
                fault => ByPath::Settled(Opened::Failed(fault)),
            },
        }
    }

    pub async fn by_entry(&self, entry: &Entry) -> Opened {
        match entry.kind {
            EntryKind::Directory => Opened::Directory,
            EntryKind::Submodule => Opened::Submodule { path: entry.path().to_owned(), commit: entry.id.to_string() },
            // The true name is not UTF-8, so no path is equal to it.
            _ if self.repository.api.routes.kind == Kind::Gitea && entry.key.contains('\u{FFFD}') => {
                self.fetch(entry).await.map_or(Opened::Missing, |blob| as_kind(blob, entry.kind))
            }
            kind => self.fetch(entry).await.map_or_else(Opened::Failed, |blob| as_kind(blob, kind)),
        }
    }

    async fn fetch(&self, entry: &Entry) -> Result<Blob, Fault> {
        let Api { client, routes } = &*self.repository.api;
        let mut expected = Expected { id: entry.id, size: entry.size, is_lfs: false };
        let request = routes.blob(self.commit, entry.path(), entry.id);
        let content = match entry.size {
            _ if entry.id.is_blob_of(&[]) => Content::Held(Vec::new()),
            Some(size) if size > MAX_GITHUB_BLOB_BYTES && routes.kind == Kind::GitHub => {
                let message =
                    format!("GitHub's API serves no file over 100 MiB, and this one has {size} bytes. Use a clone.");
                return Err(Fault::new(FaultKind::TooLarge, message));
            }
            Some(size) if size > self.limit as u64 => Content::Streamed(Box::new(request), None),
            _ => {
                let receive = async |response: Response| {
                    if response.status != 200 {
                        return Ok(None);
                    }
                    expected.size = entry.size.or(response.length());
                    Content::receive(&self.repository.api, &request, response, expected, self.limit).await.map(Some)
                };
                client.fetch(&request, receive).await?.ok_or_else(|| self.repository.api.missing_object())?
            }
        };
        Ok(self.blob(entry.path(), expected, content))
    }

    pub fn blob(&self, path: &str, expected: Expected, content: Content) -> Blob {
        if let Content::Held(bytes) = &content {
            let left = &self.repository.prefetch_left;
            left.store(left.load(Relaxed).saturating_sub(bytes.len()), Relaxed);
        }
        Blob { api: self.repository.api.clone(), commit: self.commit, path: path.to_owned(), expected, content }
    }
}

/// The blob that a response says it is. A page from anything but the forge names none.
fn expected_by_headers(response: &Response) -> Option<Expected> {
    let from_etag = || response.header("etag")?.split(|it: char| !it.is_ascii_hexdigit()).find_map(ObjectId::parse);
    let id = response.header("x-gitlab-blob-id").map_or_else(from_etag, ObjectId::parse)?;
    let size = response.number("x-gitlab-size").or(response.length());
    // GitLab serves a submodule as an empty file with the commit's id.
    let is_submodule = size == Some(0) && !id.is_blob_of(&[]);
    (response.status == 200 && !is_submodule).then_some(Expected { id, size, is_lfs: false })
}

/// Nearly every text file ends in a newline, and no link that a person made does.
fn could_be_link(bytes: &[u8]) -> bool {
    bytes.len() <= MAX_SYMLINK_BYTES && bytes.last().is_some_and(|last| *last != b'\n') && !bytes.contains(&0)
}

fn as_kind(blob: Blob, kind: EntryKind) -> Opened {
    match (kind, &blob.content) {
        (EntryKind::Symlink, Content::Held(target)) => {
            Opened::Symlink { target: String::from_utf8_lossy(target).into_owned(), path: blob.path }
        }
        (EntryKind::Symlink, _) => Opened::Failed(Fault::unreadable("This symlink's target is too long to be a path.")),
        _ => Opened::File(Box::new(blob)),
    }
}
