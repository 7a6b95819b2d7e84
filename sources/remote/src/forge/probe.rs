//! Answers the core's search for exclusion files without a request for each name.
//!
//! The core opens the same few names in every directory that a call touches, and nearly all of them
//! are missing. Asking for each by path would cost a request, and then a listing to explain the 404.
//! So such a batch is answered from listings, and only the files that exist are fetched. GitLab
//! lists one directory a request, so there GraphQL is asked which of the paths exist.

use std::cell::Cell;
use std::collections::BTreeSet;

use futures_util::future::{join, join_all};
use repo_reader_source::{EXCLUSION_FILES, Opened, split};
use serde_json::Value;

use super::open::Opener;
use super::repository::Repository;
use super::routes::Directory;
use super::trees::QUICK_PAGES;
use crate::Kind;
use crate::net::{MAX_OPEN, Purpose};
use crate::object_id::ObjectId;

/// GraphQL gives 100 nodes a page, and lets an anonymous query name fewer than 200 paths.
const PATHS_PER_QUERY: usize = 99;

/// Whether a batch is the core's search: it has every standard exclusion file of each of its directories.
pub fn is_probe(paths: &[String]) -> bool {
    let names: BTreeSet<_> = paths.iter().map(|path| split(path)).collect();
    names.iter().all(|&(directory, _)| EXCLUSION_FILES.iter().all(|&name| names.contains(&(directory, name))))
}

/// The probes of one commit.
#[derive(Default)]
pub struct Prober {
    /// How many requests they would have needed without the whole tree.
    requests: Cell<usize>,
}

impl Prober {
    /// One result for each path.
    pub async fn open(&self, repository: &Repository, commit: ObjectId, paths: &[String]) -> Vec<Opened> {
        let Repository { api, trees, .. } = repository;
        let is_gitlab = api.routes.kind == Kind::GitLab;
        let unlisted_below_top = || {
            let paths = paths.iter().map(String::as_str);
            paths.filter(|path| path.contains('/') && trees.cache.find(commit, path).is_err()).collect::<Vec<_>>()
        };

        // The other forges list all that is below a top-level directory in one request.
        let needed = match unlisted_below_top() {
            unlisted if is_gitlab => unlisted.len().div_ceil(PATHS_PER_QUERY),
            unlisted => unlisted.iter().map(|path| path.split('/').next()).collect::<BTreeSet<_>>().len(),
        };
        let before = self.requests.replace(self.requests.get() + needed);
        if before <= MAX_OPEN && before + needed > MAX_OPEN {
            // The probes have outgrown one round of requests, so the whole tree is the cheaper way.
            // If it cannot be had, the steps below still find every path.
            trees.make_room();
            let _ = trees.deep_or_own(&Directory::top(commit), QUICK_PAGES, Purpose::Api).await;
        }

        let asked = if is_gitlab { unlisted_below_top() } else { Vec::new() };
        let queries = join_all(asked.chunks(PATHS_PER_QUERY).map(|paths| which_exist(repository, commit, paths)));
        let top: Vec<_> = paths.iter().map(String::as_str).filter(|path| !path.contains('/')).collect();
        let (existing, in_top) = join(queries, trees.find(commit, &top, Purpose::Api)).await;
        // Every other listing depends on the top one, so there is no use in going on without it.
        if let Some(Err(fault)) = in_top.first() {
            return paths.iter().map(|_| Opened::Failed(fault.clone())).collect();
        }
        let absent: BTreeSet<_> = (asked.chunks(PATHS_PER_QUERY).zip(&existing))
            .filter_map(|(paths, existing)| Some((paths, existing.as_ref()?)))
            .flat_map(|(paths, existing)| paths.iter().copied().filter(|path| !existing.contains(*path)))
            .collect();

        let others: Vec<_> = paths.iter().map(String::as_str).filter(|path| !absent.contains(path)).collect();
        let found = trees.find(commit, &others, Purpose::Api).await;
        let opener = Opener::for_batch(repository, commit, found.iter().flatten().flatten().count());
        let mut opened = join_all(found.into_iter().map(async |found| match found {
            Ok(Some(entry)) => opener.by_entry(&entry).await,
            Ok(None) => Opened::Missing,
            Err(fault) => Opened::Failed(fault),
        }))
        .await
        .into_iter();
        let mut result_for = |path: &str| if absent.contains(path) { None } else { opened.next() };
        paths.iter().map(|path| result_for(path).unwrap_or(Opened::Missing)).collect()
    }
}

/// The paths that GitLab has a blob at. None unless it clearly says, and then listings must tell.
async fn which_exist(repository: &Repository, commit: ObjectId, paths: &[&str]) -> Option<BTreeSet<String>> {
    let reply: Value = repository.api.client.json(&repository.api.routes.blobs_at(commit, paths)).await.ok()??;
    let nodes = reply["data"]["project"]["repository"]["blobs"]["nodes"].as_array()?;
    let existing =
        nodes.iter().map(|node| node["path"].as_str().filter(|path| paths.contains(path)).map(str::to_owned));
    existing.collect::<Option<_>>().filter(|_| reply["errors"].is_null())
}
