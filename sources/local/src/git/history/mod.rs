//! The [`History`] of any [`Repository`], whichever store lies under it.

mod convert;
mod trees;

use std::cell::{OnceCell, RefCell};
use std::collections::HashSet;
use std::ops::ControlFlow;

use gix_hash::ObjectId;
use gix_object::{CommitRefIter, Kind, TagRefIter};
use repo_reader_source::history::{
    self as api, Change, Commit, Date, Description, Entry, History, MAX_MESSAGE_BYTES, MAX_REFS, Overview, Peeled,
    Reference,
};
use repo_reader_source::{Fault, FaultKind, File, join};

pub use self::convert::{from_api, to_api};
use self::trees::Lookups;
use super::blob::Blob;
use super::repository::Repository;
use super::revision;
use super::store::damaged;

/// What a repository has committed.
pub struct CommittedHistory {
    repository: Repository,
    /// The project's path from the repository's top.
    prefix: String,
    lookups: RefCell<Lookups>,
    /// The commits whose parents a shallow clone lacks.
    shallow: OnceCell<HashSet<ObjectId>>,
}

impl CommittedHistory {
    /// The project is the directory `prefix`, which is empty for the whole repository.
    pub fn new(repository: Repository, prefix: String) -> Self {
        Self { repository, prefix, lookups: RefCell::default(), shallow: OnceCell::new() }
    }

    /// The path from the repository's top.
    pub(crate) fn full_path(&self, path: &str) -> String {
        if path.is_empty() { self.prefix.clone() } else { join(&self.prefix, path) }
    }

    fn is_shallow(&self, id: ObjectId) -> bool {
        let read = || {
            let lines = self.repository.directory().and_then(|git| git.read(&git.common.join("shallow")).ok());
            lines.unwrap_or_default().split(|&byte| byte == b'\n').flat_map(ObjectId::from_hex).collect()
        };
        self.shallow.get_or_init(read).contains(&id)
    }

    /// The branch that `origin/HEAD` names, by its own name if that leads anywhere.
    fn remote_default(&self) -> Option<String> {
        let git = self.repository.directory()?;
        let link = String::from_utf8(git.read(&git.common.join("refs/remotes/origin/HEAD")).ok()?).ok()?;
        let branch = link.trim_end().strip_prefix("ref: refs/remotes/origin/")?;
        let is_tag = revision::resolve(&self.repository, &format!("refs/tags/{branch}")).is_ok();
        let mut names = (!is_tag).then(|| branch.to_owned()).into_iter().chain([format!("origin/{branch}")]);
        names.find(|name| revision::resolve(&self.repository, name).is_ok())
    }
}

/// Old tools wrote dates that do not parse. Git shows those as 1970 too.
fn date(signature: gix_actor::SignatureRef<'_>) -> Date {
    Date { seconds: signature.seconds(), offset: signature.time().map_or(0, |time| time.offset) }
}

impl History for CommittedHistory {
    fn overview(&self) -> Result<Overview, Fault> {
        let current_branch = revision::default_name(&self.repository)?;
        let default_branch = self.remote_default().or(Some(current_branch.clone()).filter(|name| name != "HEAD"));
        Ok(Overview { current_branch, default_branch, is_subdirectory: !self.prefix.is_empty() })
    }

    fn commit(&self, id: api::ObjectId) -> Result<Commit, Fault> {
        let id = from_api(id)?;
        let bytes = self.repository.object(id, Kind::Commit)?;
        let fields = CommitRefIter::from_bytes(&bytes, id.kind());
        let tree = to_api(&{ fields }.tree_id().map_err(|error| damaged(id, &error))?);
        let mut parents: Vec<_> = fields.parent_ids().map(|parent| to_api(&parent)).collect();
        let is_shallow = !parents.is_empty() && self.is_shallow(id);
        parents.retain(|_| !is_shallow);
        Ok(Commit { tree, parents, time: fields.committer().map_or(0, |committer| committer.seconds()), is_shallow })
    }

    fn description(&self, id: api::ObjectId) -> Result<Description, Fault> {
        let id = from_api(id)?;
        let bytes = self.repository.object(id, Kind::Commit)?;
        let author = CommitRefIter::from_bytes(&bytes, id.kind()).author().ok();
        // The message is found without parsing the headers, so that a malformed one does not hide it.
        let start = bytes.windows(2).position(|pair| pair == b"\n\n").map_or(bytes.len(), |blank| blank + 2);
        let text = |bytes: &[u8]| String::from_utf8_lossy(&bytes[..bytes.len().min(MAX_MESSAGE_BYTES)]).into_owned();
        Ok(Description {
            author: author.map_or(String::new(), |author| text(author.name.trim_ascii())),
            date: author.map(date).unwrap_or_default(),
            message: text(&bytes[start..]),
        })
    }

    fn entry(&self, tree: api::ObjectId, path: &str) -> Result<Option<Entry>, Fault> {
        self.lookups.borrow_mut().entry(&self.repository, tree, &self.full_path(path))
    }

    fn changes(
        &self,
        old: Option<api::ObjectId>,
        new: api::ObjectId,
        path: &str,
        limit: u32,
    ) -> Result<Vec<Change>, Fault> {
        if path.split('/').all(|name| name == "..") {
            let top = |id| Entry { mode: api::Mode::Directory, id };
            return trees::changes(&self.repository, old.map(top), Some(top(new)), path, limit as usize);
        }
        let old = old.map(|tree| self.entry(tree, path)).transpose()?.flatten();
        let mut changes = trees::changes(&self.repository, old, self.entry(new, path)?, path, limit as usize)?;
        // In an old commit, a file may stand where the project's directory is now.
        changes.retain(|change| !change.path.is_empty());
        Ok(changes)
    }

    fn blob(&self, id: api::ObjectId) -> Result<Box<dyn File>, Fault> {
        Ok(Box::new(Blob::new(self.repository.clone(), from_api(id)?)))
    }

    fn refs(&self) -> Result<Vec<Reference>, Fault> {
        let mut refs = Vec::new();
        self.repository.store().for_each_ref(&mut |name, target| {
            if ["refs/heads/", "refs/tags/", "refs/remotes/"].iter().any(|place| name.starts_with(place)) {
                refs.push(Reference { name: name.to_owned(), target: to_api(&target) });
            }
            if refs.len() > MAX_REFS { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        })?;
        if refs.len() > MAX_REFS {
            let message = format!("There are over {MAX_REFS} refs, too many to list. Each still works as a ref.");
            return Err(Fault::new(FaultKind::TooLarge, message));
        }
        Ok(refs)
    }

    fn peel(&self, target: api::ObjectId) -> Result<Option<Peeled>, Fault> {
        let target = from_api(target)?;
        // Git too passes over a ref whose object is lost.
        if self.repository.store().header(target)?.is_none() {
            return self.repository.directory().and_then(|git| git.denied(Some(target))).map_or(Ok(None), Err);
        }
        let Some(commit) = self.repository.peel_to_commit(target)? else { return Ok(None) };
        let mut tagged = None;
        if commit != target {
            let bytes = self.repository.object(target, Kind::Tag)?;
            tagged = TagRefIter::from_bytes(&bytes, target.kind()).tagger().ok().flatten().map(date);
        }
        let committed = || {
            let bytes = self.repository.object(commit, Kind::Commit)?;
            Ok(CommitRefIter::from_bytes(&bytes, commit.kind()).committer().map(date).unwrap_or_default())
        };
        Ok(Some(Peeled { commit: to_api(&commit), date: Some(tagged.map_or_else(committed, Ok::<_, Fault>)?) }))
    }
}
