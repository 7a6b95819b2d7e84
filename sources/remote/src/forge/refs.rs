//! From a ref to a commit.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use futures_util::future::join_all;
use repo_reader_source::refs::{self, Step};
use repo_reader_source::{Fault, FaultKind};
use serde::Deserialize;

use super::api::Api;
use super::routes::Routes;
use crate::lock::lock;
use crate::net::{Client, MaxAge};
use crate::object_id::ObjectId;

pub const HEAD: &str = "HEAD";

/// The most pages of history to read for one `~N`.
const MAX_HISTORY_PAGES: u32 = 20;

#[derive(Clone, Copy)]
pub struct Lookup {
    pub commit: Option<ObjectId>,
    /// The forge said so during this call.
    is_fresh: bool,
}

/// GitLab's shape and that of the others, in one.
#[derive(Deserialize)]
struct Commit {
    #[serde(alias = "id")]
    sha: ObjectId,
    #[serde(default)]
    parent_ids: Vec<ObjectId>,
    parents: Option<Vec<Commit>>,
}

#[derive(Deserialize)]
struct Named {
    #[serde(alias = "ref")]
    name: String,
}

/// Asks the forge which commit a name stands for. As in git, a tag beats a branch.
pub async fn look_up(client: &Client, routes: &Routes, name: &str, max_age: MaxAge) -> Result<Lookup, Fault> {
    if !refs::is_name(name) {
        return Ok(Lookup { commit: None, is_fresh: true });
    }
    let is_id = ObjectId::parse(name).is_some();
    let mut name = name.to_owned();
    if let Some(request) = routes.matching_tags(&name).filter(|_| !is_id && name != HEAD && !name.starts_with("refs/"))
    {
        let tag = format!("refs/tags/{name}");
        if client.json::<Vec<Named>>(&request).await?.is_some_and(|tags| tags.iter().any(|found| found.name == tag)) {
            name = tag;
        }
    }
    let found =
        client.document(&routes.commit(&name, if is_id { MaxAge::Forever } else { max_age }), read_commit_id).await?;
    Ok(Lookup { commit: found.map(|(id, _)| id), is_fresh: is_id || found.is_none_or(|(_, was_cached)| !was_cached) })
}

/// A bare id, a commit, or a list that starts with one.
fn read_commit_id(body: &[u8]) -> Option<ObjectId> {
    match body.trim_ascii().first()? {
        b'{' => Some(serde_json::from_slice::<Commit>(body).ok()?.sha),
        b'[' => Some(serde_json::from_slice::<Vec<Commit>>(body).ok()?.first()?.sha),
        _ => ObjectId::parse(str::from_utf8(body).ok()?.trim()),
    }
}

/// A project's refs. Each is looked up at most once in a call, or twice if the first answer was a cached one.
pub struct Refs {
    api: Arc<Api>,
    lookups: Mutex<BTreeMap<String, Lookup>>,
}

impl Refs {
    pub fn new(api: Arc<Api>, head: Lookup) -> Self {
        Self { api, lookups: Mutex::new([(HEAD.to_owned(), head)].into()) }
    }

    /// The commit that a name without `~` or `^` stands for.
    pub async fn commit_named(&self, name: &str, max_age: MaxAge) -> Result<Option<ObjectId>, Fault> {
        let known = lock(&self.lookups).get(name).copied().filter(|known| known.is_fresh || max_age != MaxAge::Fresh);
        if let Some(known) = known {
            return Ok(known.commit);
        }
        let lookup = look_up(&self.api.client, &self.api.routes, name, max_age).await?;
        lock(&self.lookups).insert(name.to_owned(), lookup);
        Ok(lookup.commit)
    }

    /// The commit that a name and its run of `~N` and `^N` stand for.
    pub async fn commit_at(&self, revision: &str) -> Result<Option<ObjectId>, Fault> {
        let (name, steps) = refs::split(revision);
        let mut commit = self.commit_named(name, MaxAge::Fresh).await?;
        let mut history = History { api: &self.api, parents: BTreeMap::new(), pages: 0 };
        for Step { generations, parent } in refs::steps(steps) {
            for _ in 0..generations {
                let Some(child) = commit else { return Ok(None) };
                commit = history.parents_of(child).await?.get(parent).copied();
            }
        }
        Ok(commit)
    }

    pub async fn names(&self) -> Result<Vec<String>, Fault> {
        self.api.require_spare_requests()?;
        let mut names = Vec::new();
        for list in
            join_all(self.api.routes.ref_lists().iter().map(|request| self.api.client.json::<Vec<Named>>(request)))
                .await
        {
            names.extend(list?.into_iter().flatten().map(|named| named.name));
        }
        Ok(names)
    }
}

/// The parents of commits, fetched a page of history at a time.
struct History<'a> {
    api: &'a Api,
    parents: BTreeMap<ObjectId, Vec<ObjectId>>,
    pages: u32,
}

impl History<'_> {
    /// Each commit is forgotten as it is passed, so a history that goes in a circle meets the page limit.
    async fn parents_of(&mut self, commit: ObjectId) -> Result<Vec<ObjectId>, Fault> {
        if !self.parents.contains_key(&commit) {
            self.pages += 1;
            if self.pages > MAX_HISTORY_PAGES {
                let message = "That is too far back to count on a forge. Give the commit's id.";
                return Err(Fault::new(FaultKind::Unsupported, message));
            }
            let Api { client, routes } = self.api;
            for mut found in client.json::<Vec<Commit>>(&routes.history(commit)).await?.into_iter().flatten() {
                found.parent_ids.extend(found.parents.iter().flatten().map(|parent| parent.sha));
                self.parents.insert(found.sha, found.parent_ids);
            }
        }
        self.parents.remove(&commit).ok_or_else(|| self.api.missing_object())
    }
}
