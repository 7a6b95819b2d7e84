//! A blob or a Git LFS object, as the core's [`File`].

use std::sync::Arc;

use repo_reader_source::{Fault, FaultKind, File, MemoryFile};

use super::api::Api;
use super::content::{Content, Download, Expected};
use super::lfs;
use crate::net::block_on;
use crate::object_id::ObjectId;

pub struct Blob {
    pub api: Arc<Api>,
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
                let download = Download { api: &self.api, request, expected: self.expected };
                block_on(download.read(stream, offset, max_bytes))
            }
        }
    }

    fn lfs_object(&self, oid: &str, size: u64) -> Result<Box<dyn File>, Fault> {
        lfs_object(&self.api, self.commit, &self.path, self.expected.id, oid, size)
    }
}

/// The object that the file at `path`, whose blob id is `pointer`, points to.
pub fn lfs_object(
    api: &Arc<Api>,
    commit: ObjectId,
    path: &str,
    pointer: ObjectId,
    oid: &str,
    size: u64,
) -> Result<Box<dyn File>, Fault> {
    let expected = Expected { id: ObjectId::parse(oid).ok_or_else(lfs::absent)?, size: Some(size), is_lfs: true };
    // LFS has rights and quotas of its own, so a refusal is about this file, not the project.
    let content = block_on(lfs::fetch(api, commit, path, pointer, expected)).map_err(|fault| match fault.kind {
        FaultKind::Unauthorized => Fault::unreadable(format!("Its Git LFS object could not be fetched: {fault}")),
        _ => fault,
    })?;
    Ok(Box::new(Blob { api: api.clone(), commit, path: path.to_owned(), expected, content }))
}
