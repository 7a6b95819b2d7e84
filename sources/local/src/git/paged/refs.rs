//! Refs in files. A loose ref, which is a file of its own, overrides a packed one of the same name.

use std::collections::BTreeSet;
use std::io::ErrorKind;
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::Arc;

use gix_hash::ObjectId;
use repo_reader_source::refs::is_name;
use repo_reader_source::{Clock, EntryKind, Fault, FaultKind};

use super::error::read_fault;
use super::listing::for_each_child;
use super::packed_refs;
use crate::fs::is_absent;
use crate::git::directory::GitDirectory;

/// As many refs as git reads to resolve one.
const MAX_SYMBOLIC_DEPTH: usize = 5;
const MAX_LOOSE_REF_BYTES: u64 = 4096;
/// The names of the loose refs are held while refs are listed.
const MAX_LOOSE_NAME_BYTES: usize = 4 << 20;

pub struct Refs {
    pub git: Arc<GitDirectory>,
    pub clock: Arc<dyn Clock>,
}

enum Target {
    Object(ObjectId),
    Symbolic(String),
    /// The file holds neither.
    Broken,
}

impl Refs {
    /// As [`ObjectStore::find_ref`](crate::git::ObjectStore::find_ref).
    pub fn find(&self, name: &str) -> Result<Option<ObjectId>, Fault> {
        match self.follow(name)? {
            Some(Target::Object(id)) => Ok(Some(id)),
            // Beside HEAD lie files such as COMMIT_EDITMSG, which only have the name of a ref.
            Some(_) if name == "HEAD" || name.starts_with("refs/") => {
                Err(Fault::unreadable("The ref is damaged: it leads to no object id. Run git fsck."))
            }
            _ => Ok(None),
        }
    }

    /// The ref that `HEAD` names, unless it is detached.
    pub fn head_branch(&self) -> Result<Option<String>, Fault> {
        Ok(if let Some(Target::Symbolic(name)) = self.read("HEAD")? { Some(name) } else { None })
    }

    /// Visits each ref in a directory such as `refs/` or `refs/replace/`. Like git, it passes over
    /// those that lead nowhere.
    pub fn for_each(
        &self,
        directory: &str,
        visit: &mut dyn FnMut(&str, ObjectId) -> ControlFlow<()>,
    ) -> Result<(), Fault> {
        // The loose ones are first, so that a ref which is being packed is seen in one place or the other.
        let loose = self.loose_names(directory)?;
        for name in &loose {
            self.clock.check()?;
            if let Some(Target::Object(id)) = self.follow(name)?
                && visit(name, id).is_break()
            {
                return Ok(());
            }
        }
        packed_refs::for_each(&self.git, directory, &*self.clock, &mut |name, id| {
            if is_name(name) && !loose.contains(name) { visit(name, id) } else { ControlFlow::Continue(()) }
        })
    }

    /// Follows symbolic refs. None if there is no such ref, or it leads to an unborn branch.
    fn follow(&self, name: &str) -> Result<Option<Target>, Fault> {
        let mut target = self.read(name)?;
        for _ in 1..MAX_SYMBOLIC_DEPTH {
            let Some(Target::Symbolic(next)) = &target else { break };
            target = self.read(next)?;
        }
        Ok(target)
    }

    fn read(&self, name: &str) -> Result<Option<Target>, Fault> {
        let (path, shared_name) = self.place_of(name);
        match self.git.files.open_ambient_file(&path).and_then(|file| file.read_start(MAX_LOOSE_REF_BYTES)) {
            Ok(bytes) => return Ok(Some(self.parse(&String::from_utf8_lossy(&bytes)).unwrap_or(Target::Broken))),
            Err(error) if is_absent(&error) || error.kind() == ErrorKind::IsADirectory => {}
            Err(error) => return Err(read_fault(error)),
        }
        let (Some(name), mut target) = (shared_name, None) else { return Ok(None) };
        packed_refs::for_each(&self.git, name, &*self.clock, &mut |found, id| {
            target = (found == name).then_some(Target::Object(id));
            if target.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        })?;
        Ok(target)
    }

    fn parse(&self, text: &str) -> Option<Target> {
        if let Some(name) = text.strip_prefix("ref:").map(str::trim) {
            // The name becomes a path, and must not lead out of the git directory.
            return is_name(name).then(|| Target::Symbolic(name.to_owned()));
        }
        // FETCH_HEAD has more after the id.
        let id = ObjectId::from_hex(text.split(char::is_whitespace).next()?.as_bytes()).ok()?;
        (id.kind() == self.git.hash_kind()).then_some(Target::Object(id))
    }

    /// The path of a loose ref, and the name that it would be packed under. What belongs to one
    /// worktree is never packed.
    fn place_of<'a>(&self, name: &'a str) -> (PathBuf, Option<&'a str>) {
        let GitDirectory { path, common, .. } = &*self.git;
        let of_linked = name.strip_prefix("worktrees/").and_then(|rest| rest.split_once('/'));
        let (worktree, name) = match (name.strip_prefix("main-worktree/"), of_linked) {
            (Some(name), _) => (common.clone(), name),
            (_, Some((worktree, name))) => (common.join("worktrees").join(worktree), name),
            _ => (path.clone(), name),
        };
        let is_shared = name.starts_with("refs/")
            && !["refs/bisect/", "refs/rewritten/", "refs/worktree/"].iter().any(|own| name.starts_with(own));
        if is_shared { (common.join(name), Some(name)) } else { (worktree.join(name), None) }
    }

    fn loose_names(&self, directory: &str) -> Result<BTreeSet<String>, Fault> {
        let (mut names, mut name_bytes) = (BTreeSet::new(), 0);
        for top in BTreeSet::from([&self.git.common, &self.git.path]) {
            let mut pending = vec![directory.to_owned()];
            while let Some(directory) = pending.pop() {
                self.clock.check()?;
                for_each_child(&*self.git.files, &top.join(&directory), &*self.clock, |child| {
                    let name = format!("{directory}{}", child.name);
                    name_bytes += name.len();
                    if name_bytes > MAX_LOOSE_NAME_BYTES {
                        let message = "The repository has too many loose refs to list. Run git pack-refs --all.";
                        return Err(Fault::new(FaultKind::TooLarge, message));
                    }
                    if child.kind == EntryKind::Directory {
                        pending.push(name + "/");
                    } else if is_name(&name) {
                        names.insert(name);
                    }
                    Ok(())
                })?;
            }
        }
        Ok(names)
    }
}
