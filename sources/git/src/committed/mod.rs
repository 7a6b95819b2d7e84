//! The [`History`] of any [`Repository`], whichever store lies under it.

mod convert;
mod trees;

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::{HashMap, HashSet};
use std::ops::ControlFlow;

use gix_hash::{ObjectId, Prefix};
use gix_object::bstr::ByteSlice;
use gix_object::{CommitRefIter, Kind, TagRefIter};
use repo_reader_source::history::{
    self as api, Change, Commit, Date, Description, Entry, History, MAX_MESSAGE_BYTES, MAX_REFS, Overview, Peeled,
    Reference,
};
use repo_reader_source::{Fault, FaultKind, File, join};

pub use self::convert::{from_api, to_api};
use self::trees::Trees;
use super::blob::Blob;
use super::operation::operation_under_way;
use super::repository::Repository;
use super::revision;
use super::store::damaged;

/// The bytes of recently walked commits that are kept for their descriptions.
const WALKED_BYTES: usize = 2 << 20;
/// With this many, the chance that one of 100,000 later commits starts alike is 1 in 40,000.
const MIN_SHORT_ID_DIGITS: usize = 8;

/// What a repository has committed.
pub struct CommittedHistory {
    repository: Repository,
    /// The project's path from the repository's top.
    prefix: String,
    trees: Trees,
    /// A log describes a commit soon after walking it, and inflating it is most of the cost of either.
    walked: RefCell<HashMap<ObjectId, Vec<u8>>>,
    walked_bytes: Cell<usize>,
    /// The commits whose parents a shallow clone lacks.
    shallow: OnceCell<HashSet<ObjectId>>,
}

impl CommittedHistory {
    /// The project is the directory `prefix`, which is empty for the whole repository.
    pub fn new(repository: Repository, prefix: String) -> Self {
        let (walked, walked_bytes, shallow) = Default::default();
        Self { trees: Trees::new(repository.clone()), repository, prefix, walked, walked_bytes, shallow }
    }

    /// The path from the repository's top.
    pub fn full_path(&self, path: &str) -> String {
        if path.is_empty() { self.prefix.clone() } else { join(&self.prefix, path) }
    }

    fn read_commit(&self, id: ObjectId) -> Result<Commit, Fault> {
        let bytes = self.repository.object(id, Kind::Commit)?;
        let fields = CommitRefIter::from_bytes(&bytes, id.kind());
        let tree = to_api(&{ fields }.tree_id().map_err(|error| damaged(id, &error))?);
        let parents = fields.parent_ids().map(|parent| to_api(&parent)).collect();
        let time = fields.committer().map_or(0, |committer| committer.seconds());
        self.keep_walked(id, bytes);
        Ok(Commit { tree, parents, time, generation: None, is_shallow: false })
    }

    fn keep_walked(&self, id: ObjectId, bytes: Vec<u8>) {
        let mut walked = self.walked.borrow_mut();
        if self.walked_bytes.replace(self.walked_bytes.get() + bytes.len()) > WALKED_BYTES {
            walked.clear();
            self.walked_bytes.set(bytes.len());
        }
        walked.insert(id, bytes);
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
        let target = git.refs(&**self.repository.clock()).symbolic_target("refs/remotes/origin/HEAD").ok()??;
        let branch = target.strip_prefix("refs/remotes/origin/")?;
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
        let git = self.repository.directory();
        let (operation, incoming) = operation_under_way(&self.repository).unzip();
        Ok(Overview {
            // A server need not say which branch its `HEAD` is on.
            is_detached: git.is_some() && current_branch == "HEAD" && self.repository.store().head_branch()?.is_none(),
            current_branch,
            default_branch,
            is_subdirectory: !self.prefix.is_empty(),
            operation,
            incoming: incoming.flatten().map(str::to_owned),
            ignore_revs_file: git.and_then(|git| git.config().get("blame.ignorerevsfile")).map(str::to_owned),
        })
    }

    fn commit(&self, id: api::ObjectId) -> Result<Commit, Fault> {
        let id = from_api(id)?;
        self.repository.clock().check()?;
        let mut commit = self.repository.store().indexed_commit(id).map_or_else(|| self.read_commit(id), Ok)?;
        commit.is_shallow = !commit.parents.is_empty() && self.is_shallow(id);
        commit.parents.retain(|_| !commit.is_shallow);
        Ok(commit)
    }

    fn description(&self, id: api::ObjectId) -> Result<Description, Fault> {
        let id = from_api(id)?;
        let walked = self.walked.borrow_mut().remove(&id);
        let bytes = walked.map_or_else(|| self.repository.object(id, Kind::Commit), Ok)?;
        self.walked_bytes.update(|kept| kept.saturating_sub(bytes.len()));
        // Each part is found by itself, so that one malformed header does not hide the others.
        let (headers, message) = bytes.split_once_str("\n\n").unwrap_or((&bytes, &[]));
        let header = |name: &[u8]| headers.lines().find_map(|line| line.strip_prefix(name));
        let author = CommitRefIter::from_bytes(&bytes, id.kind()).author().ok();
        let start = |text: &[u8]| text[..text.len().min(MAX_MESSAGE_BYTES)].to_vec();
        Ok(Description {
            name: author.map_or(Vec::new(), |author| start(author.name.trim_ascii())),
            address: author.map_or(Vec::new(), |author| start(author.email)),
            date: author.map(date).unwrap_or_default(),
            message: start(message),
            encoding: header(b"encoding ").map(|label| label.to_str_lossy().into_owned()),
        })
    }

    /// Only a store that has all objects can tell, so a remote repository's history does not call this.
    fn abbreviate(&self, id: api::ObjectId) -> String {
        let mut hex = id.to_string();
        let is_unique = |&digits: &usize| {
            let prefix = Prefix::from_hex(&hex[..digits]).ok();
            prefix
                .and_then(|prefix| self.repository.store().ids_with_prefix(prefix).ok())
                .is_some_and(|ids| ids.len() == 1)
        };
        let digits = (MIN_SHORT_ID_DIGITS..hex.len()).find(is_unique);
        hex.truncate(digits.unwrap_or(hex.len()));
        hex
    }

    fn entry(&self, tree: api::ObjectId, path: &str) -> Result<Option<Entry>, Fault> {
        self.trees.entry(tree, &self.full_path(path))
    }

    fn changes(
        &self,
        old: Option<api::ObjectId>,
        new: api::ObjectId,
        path: &str,
        limit: u32,
    ) -> Result<Vec<Change>, Fault> {
        let old = old.map(|tree| self.entry(tree, path)).transpose()?.flatten();
        let mut changes = self.trees.changes(old, self.entry(new, path)?, path, limit as usize)?;
        // In an old commit, a file may stand where the project's directory is now.
        changes.retain(|change| !change.path.is_empty());
        Ok(changes)
    }

    fn changes_outside(
        &self,
        old: Option<api::ObjectId>,
        new: api::ObjectId,
        limit: u32,
    ) -> Result<Vec<Change>, Fault> {
        self.trees.changes_outside(old, new, &self.prefix, limit as usize)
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
