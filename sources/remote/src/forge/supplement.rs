//! What a forge's API can tell of a project, and git's protocol cannot.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use repo_reader_source::{Fault, File};

use super::api::Api;
use super::routes::Directory;
use super::trees::Trees;
use super::walk::MAX_PAGES;
use super::{blob, duo, refs};
use crate::Kind;
use crate::net::{MaxAge, Purpose, block_on};
use crate::object_id::ObjectId;

/// Nothing is asked until it is needed.
pub struct Supplement {
    api: Arc<Api>,
    trees: Trees,
    /// GitLab's listings have none. Elsewhere a listing goes on without them if the API fails.
    gives_sizes: AtomicBool,
}

impl Supplement {
    pub fn new(api: Api) -> Self {
        let (gives_sizes, api) = ((api.routes.kind != Kind::GitLab).into(), Arc::new(api));
        Self { trees: Trees::new(api.clone()), api, gives_sizes }
    }

    pub fn exclusion_rules(&self, has_duo_rules: bool) -> Result<Vec<String>, Fault> {
        block_on(duo::exclusion_rules(&self.api, has_duo_rules))
    }

    /// The commit whose id starts with `short`.
    pub fn expand(&self, short: &str) -> Result<Option<ObjectId>, Fault> {
        Ok(block_on(refs::look_up(&self.api.client, &self.api.routes, short, MaxAge::Recent))?.commit)
    }

    pub fn lfs_object(
        &self,
        commit: ObjectId,
        path: &str,
        pointer: ObjectId,
        oid: &str,
        size: u64,
    ) -> Result<Box<dyn File>, Fault> {
        blob::lfs_object(&self.api, commit, path, pointer, oid, size)
    }

    /// The size of the file at `path`, which git would have to download to know. The directories
    /// above it come outermost first, each with its tree, and are listed until one shows the file.
    pub fn size<'a>(
        &self,
        commit: ObjectId,
        path: &str,
        mut above: impl Iterator<Item = (&'a str, ObjectId)>,
        is_deep: bool,
    ) -> Option<u64> {
        let trees = &self.trees;
        while self.gives_sizes.load(Relaxed) {
            if let Some(listing) = trees.cache.covering(commit, repo_reader_source::split(path).0) {
                return listing.find(path)?.size;
            }
            let (path, id) = above.find(|(path, _)| trees.cache.covering(commit, path).is_none())?;
            let directory = Directory { commit, path: path.to_owned(), id };
            trees.make_room();
            let listed = match is_deep {
                true => block_on(trees.deep_or_own(&directory, MAX_PAGES, Purpose::Api)),
                false => block_on(trees.own_entries(&directory, Purpose::Api)),
            };
            self.gives_sizes.store(listed.is_ok(), Relaxed);
        }
        None
    }
}
