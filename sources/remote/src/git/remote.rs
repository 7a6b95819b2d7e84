//! One repository on a git server, for the length of a call.

use std::sync::Arc;

use gix_hash::{ObjectId, Prefix};
use repo_reader_git::{ObjectStore, Repository, revision};
use repo_reader_source::history::History;
use repo_reader_source::{Fault, FaultKind, Revision, Snapshot, refs};

use super::cache::{MIN_SHORT_ID_DIGITS, ScopedCache};
use super::lookahead::RemoteHistory;
use super::refs::HEAD;
use super::server::Server;
use super::snapshot::RemoteSnapshot;
use super::store::RemoteStore;
use crate::forge::Supplement;
use crate::net::MaxAge;

#[derive(Clone)]
pub struct Remote {
    store: Arc<RemoteStore>,
    repository: Repository,
    supplement: Option<Arc<Supplement>>,
}

impl Remote {
    /// A plain git server has no `supplement`.
    pub fn new(server: Server, cache: ScopedCache, supplement: Option<Supplement>) -> Self {
        let clock = server.client.limits.clone();
        let store = Arc::new(RemoteStore::new(server, cache));
        let repository = Repository::new(store.clone(), None, Arc::default()).within(clock);
        Self { store, repository, supplement: supplement.map(Arc::new) }
    }

    pub fn path(&self) -> &str {
        &self.store.server.path
    }

    pub fn was_refused(&self) -> bool {
        self.store.server.has_refused.get().is_some()
    }

    pub fn supplement(&self) -> Option<&Supplement> {
        self.supplement.as_deref()
    }

    pub fn resolve(&self, revision: Revision<'_>) -> Result<Box<dyn Snapshot>, Fault> {
        let (commit, name) = match revision {
            Revision::Named(name) => (self.commit_at(name)?, name.to_owned()),
            _ => {
                let max_age = if revision == Revision::Default { MaxAge::Fresh } else { MaxAge::Recent };
                self.store.look_up(&[HEAD.to_owned()], max_age)?;
                let branch = self.store.head_branch()?;
                let name = branch.as_deref().and_then(|branch| branch.strip_prefix("refs/heads/"));
                (
                    revision::resolve(&self.repository, HEAD)?,
                    name.filter(|name| refs::is_name(name)).unwrap_or(HEAD).to_owned(),
                )
            }
        };
        Ok(Box::new(RemoteSnapshot::new(self.store.clone(), &self.repository, self.supplement.clone(), commit, name)?))
    }

    /// The commit that a name without `~` or `^` stands for.
    pub fn commit_named(&self, name: &str) -> Result<Option<ObjectId>, Fault> {
        match refs::is_name(name).then(|| self.commit_at(name)).transpose() {
            Err(fault) if fault.kind == FaultKind::RefNotFound => Ok(None),
            found => found,
        }
    }

    fn commit_at(&self, revision: &str) -> Result<ObjectId, Fault> {
        let (name, steps) = refs::split(revision);
        let is_full_id = ObjectId::from_hex(name.as_bytes()).is_ok_and(|id| id.kind() == self.store.hash_kind());
        if is_full_id || !refs::is_name(name) {
            return revision::resolve(&self.repository, revision);
        }
        let full_names: Vec<_> = revision::full_names(name).collect();
        self.store.look_up(&full_names, MaxAge::Fresh)?;
        let is_ref = full_names.iter().any(|full| self.store.state().refs.get(full).is_some());
        if is_ref || Prefix::from_hex(name).is_err() {
            return revision::resolve(&self.repository, revision);
        }
        let not_found = |advice: &str| Fault::new(FaultKind::RefNotFound, advice);
        let commit = match self.supplement() {
            Some(supplement) => supplement.expand(name)?.ok_or_else(|| not_found(""))?.to_string(),
            None => match revision::resolve(&self.repository, name) {
                Err(fault) if fault.kind == FaultKind::RefNotFound && fault.message.is_empty() => {
                    return Err(not_found(&format!(
                        "On a git host, a short commit id of under {MIN_SHORT_ID_DIGITS} digits, or of an old commit, may not be found. Give the full one."
                    )));
                }
                found => found?.to_string(),
            },
        };
        revision::resolve(&self.repository, &format!("{commit}{steps}"))
    }

    pub fn ref_names(&self) -> Result<Vec<String>, Fault> {
        revision::short_names(&self.repository)
    }

    pub fn history(&self) -> Box<dyn History> {
        Box::new(RemoteHistory::new(self.store.clone(), self.repository.clone()))
    }
}
