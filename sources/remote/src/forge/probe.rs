//! Answers the core's search for exclusion files without a request for each name.
//!
//! The core opens the same few names in every directory that a call touches, and nearly all of them
//! are missing. Asking for each by path would cost a request, and then a listing to explain the 404.
//! So such a batch is answered from listings, and only the files that exist are fetched. GitLab
//! lists one directory a request, so there GraphQL is asked which of the paths exist.

use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};

use futures_util::future::{join, join_all};
use repo_reader_source::{Fault, Opened, split};
use serde_json::Value;

use super::api::Api;
use super::open::Opener;
use super::repository::Repository;
use super::routes::Directory;
use super::tree_cache::ancestors;
use super::trees::{QUICK_PAGES, Trees};
use crate::Kind;
use crate::net::{MAX_OPEN, Purpose};
use crate::object_id::ObjectId;

/// GraphQL gives 100 nodes a page, and lets an anonymous query name fewer than 200 paths.
const PATHS_PER_QUERY: usize = 99;

/// The probes of one commit.
#[derive(Default)]
pub struct Prober {
    /// The requests that small batches have needed so far.
    requests: Cell<usize>,
}

impl Prober {
    /// One result for each path.
    pub async fn open(&self, repository: &Repository, commit: ObjectId, paths: &[String]) -> Vec<Opened> {
        let paths: Vec<_> = paths.iter().map(String::as_str).collect();
        let exists = match self.prepare(repository, commit, &paths).await {
            Ok(exists) => exists,
            Err(fault) => return paths.iter().map(|_| Opened::Failed(fault.clone())).collect(),
        };
        let others: Vec<_> = paths.iter().copied().filter(|path| !exists.contains_key(path)).collect();
        let found = repository.trees.find(commit, &others, Purpose::Api).await;
        let files = found.iter().flatten().flatten().count() + exists.values().filter(|exists| **exists).count();
        let found: BTreeMap<_, _> = others.into_iter().zip(found).collect();
        let opener = Opener::for_batch(repository, commit, files);
        let open = async |path: &str| match found.get(path) {
            Some(Ok(Some(entry))) => opener.by_entry(entry).await,
            Some(Err(fault)) => Opened::Failed(fault.clone()),
            None if exists[path] => opener.open(&[path.to_owned()]).await.remove(0),
            Some(Ok(None)) | None => Opened::Missing,
        };
        join_all(paths.iter().map(|path| open(path))).await
    }

    /// Makes the requests that settle many paths at once, and gives what GitLab says of whether they
    /// exist. Whatever this leaves open, `Trees::find` settles a directory at a time.
    async fn prepare<'a>(
        &self,
        repository: &Repository,
        commit: ObjectId,
        paths: &[&'a str],
    ) -> Result<BTreeMap<&'a str, bool>, Fault> {
        let (trees, top) = (&repository.trees, Directory::top(commit));
        let list_top = trees.own_entries(&top, Purpose::Api);
        // Each path that the listings cannot place, with the directory that they stop at.
        let unplaced = || {
            let below_top = paths.iter().copied().filter(|path| path.contains('/'));
            below_top.filter_map(|path| Some((path, trees.cache.find(commit, path).err()?))).collect::<Vec<_>>()
        };

        if repository.api.routes.kind == Kind::GitLab {
            let asked = || unplaced().into_iter().map(|(path, _)| path).collect::<Vec<_>>();
            self.list_deep_if_cheaper(trees, commit, &unplaced(), asked().len().div_ceil(PATHS_PER_QUERY)).await;
            let asked = asked();
            let queries = asked.chunks(PATHS_PER_QUERY).map(|paths| which_exist(&repository.api, commit, paths));
            let (replies, listed) = join(join_all(queries), list_top).await;
            return listed.map(|_| replies.into_iter().flatten().flatten().collect());
        }

        list_top.await?;
        let directories = unplaced().into_iter().map(|(_, directory)| directory).collect::<BTreeSet<_>>();
        self.list_deep_if_cheaper(trees, commit, &unplaced(), directories.len()).await;
        // That can be too large. If so, deep listings of the many directories would be too, and when
        // only their own exclusion files are wanted, their own entries will do.
        let unplaced = unplaced();
        if directories.len() > MAX_OPEN && unplaced.iter().all(|(path, directory)| split(path).0 == directory.path) {
            let directories: BTreeSet<_> = unplaced.iter().map(|(_, directory)| directory).collect();
            join_all(directories.into_iter().map(|directory| trees.own_entries(directory, Purpose::Api))).await;
        }
        Ok(BTreeMap::new())
    }

    /// Lists all that is below one directory, where that saves more than a round of requests: the one
    /// that holds the paths if they would need that many, or the top once small batches add up to it.
    async fn list_deep_if_cheaper(
        &self,
        trees: &Trees,
        commit: ObjectId,
        unplaced: &[(&str, Directory)],
        needed: usize,
    ) {
        let before = self.requests.get();
        let holder = if needed > MAX_OPEN {
            let holds_all = |above: &&str| unplaced.iter().all(|(path, _)| ancestors(path).any(|it| it == *above));
            ancestors(unplaced[0].0).find(holds_all)
        } else {
            self.requests.set(before + needed);
            (before <= MAX_OPEN && before + needed > MAX_OPEN).then_some("")
        };
        if let Some(holder) = holder
            && let Ok(Some(directory)) = trees.directory(commit, holder, Purpose::Api).await
        {
            trees.make_room();
            let _ = trees.deep_or_own(&directory, QUICK_PAGES, Purpose::Api).await;
        }
    }
}

/// Whether GitLab has a blob at each path. None unless it clearly says, and then listings must tell.
async fn which_exist<'a>(api: &Api, commit: ObjectId, paths: &[&'a str]) -> Option<Vec<(&'a str, bool)>> {
    let reply: Value = api.client.json(&api.routes.blobs_at(commit, paths)).await.ok()??;
    let nodes = reply["data"]["project"]["repository"]["blobs"]["nodes"].as_array()?;
    let existing = nodes.iter().map(|node| node["path"].as_str().filter(|path| paths.contains(path)));
    let existing: Vec<_> = existing.collect::<Option<_>>().filter(|_| reply["errors"].is_null())?;
    Some(paths.iter().map(|path| (*path, existing.contains(path))).collect())
}
