//! The refs of a git directory. In files, a loose ref overrides a packed one of the same name.

mod packed;
mod reftable;
mod replacements;

use std::collections::BTreeSet;
use std::io::ErrorKind;
use std::ops::ControlFlow;
use std::path::PathBuf;

use gix_hash::ObjectId;
use repo_reader_source::refs::is_name;
use repo_reader_source::{Clock, EntryKind, Fault, FaultKind};

pub use self::replacements::Replacements;
use crate::directory::{GitDirectory, read_fault};
use crate::listing::for_each_child;
use repo_reader_fs::is_absent;

/// As many refs as git reads to resolve one.
const MAX_SYMBOLIC_DEPTH: usize = 5;
const MAX_LOOSE_REF_BYTES: u64 = 4096;
/// The names of the loose refs are held while refs are listed.
const MAX_LOOSE_NAME_BYTES: usize = 4 << 20;

/// Reads refs as they are at that moment, and keeps nothing.
#[derive(Clone, Copy)]
pub struct Refs<'a> {
    pub(super) git: &'a GitDirectory,
    pub(super) clock: &'a dyn Clock,
}

enum Target {
    Object(ObjectId),
    Symbolic(String),
    /// The file holds neither.
    Broken,
}

impl Target {
    /// The name may become a path, and must not lead out of the git directory.
    fn symbolic(name: &str) -> Self {
        if is_name(name) { Self::Symbolic(name.to_owned()) } else { Self::Broken }
    }
}

impl Refs<'_> {
    /// As [`ObjectStore::find_ref`](crate::ObjectStore::find_ref).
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

    /// The ref that a symbolic ref such as `HEAD` names.
    pub fn symbolic_target(&self, name: &str) -> Result<Option<String>, Fault> {
        Ok(if let Some(Target::Symbolic(target)) = self.read(name)? { Some(target) } else { None })
    }

    /// Visits each ref in a directory such as `refs/` or `refs/replace/`. Like git, it passes over
    /// those that lead nowhere.
    pub fn for_each(
        &self,
        directory: &str,
        visit: &mut dyn FnMut(&str, ObjectId) -> ControlFlow<()>,
    ) -> Result<(), Fault> {
        if self.git.uses_reftable() {
            return self.for_each_in_tables(directory, visit);
        }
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
        packed::for_each(self.git, directory, self.clock, &mut |name, id| {
            if is_name(name) && !loose.contains(name) { visit(name, id) } else { ControlFlow::Continue(()) }
        })
    }

    fn for_each_in_tables(
        &self,
        directory: &str,
        visit: &mut dyn FnMut(&str, ObjectId) -> ControlFlow<()>,
    ) -> Result<(), Fault> {
        let mut flow = ControlFlow::Continue(());
        for top in BTreeSet::from([&self.git.common, &self.git.path]) {
            reftable::for_each(self.git, top, directory, self.clock, &mut |name, target| {
                // The shared tables also hold the main worktree's own refs.
                if flow.is_continue() && is_name(name) && self.place_of(name).0 == *top {
                    let id = if let Target::Object(id) = target { Some(id) } else { self.find(name).ok().flatten() };
                    flow = id.map_or(flow, |id| visit(name, id));
                }
                flow
            })?;
        }
        Ok(())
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
        let ((top, name), mut found) = (self.place_of(name), None);
        // These two hold more than an id, and so are files even beside reftable.
        if self.git.uses_reftable() && !matches!(name, "FETCH_HEAD" | "MERGE_HEAD") {
            reftable::for_each(self.git, &top, name, self.clock, &mut |first, target| {
                found = (first == name).then_some(target);
                ControlFlow::Break(())
            })?;
            return Ok(found);
        }
        match self.git.files.open_ambient_file(&top.join(name)).and_then(|file| file.read_start(MAX_LOOSE_REF_BYTES)) {
            Ok(bytes) => return Ok(Some(self.parse(&String::from_utf8_lossy(&bytes)).unwrap_or(Target::Broken))),
            Err(error) if is_absent(&error) || error.kind() == ErrorKind::IsADirectory => {}
            Err(error) => return Err(read_fault(error)),
        }
        if is_shared(name) {
            packed::for_each(self.git, name, self.clock, &mut |packed, id| {
                found = (packed == name).then_some(Target::Object(id));
                if found.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
            })?;
        }
        Ok(found)
    }

    fn parse(&self, text: &str) -> Option<Target> {
        if let Some(name) = text.strip_prefix("ref:").map(str::trim) {
            return Some(Target::symbolic(name));
        }
        // FETCH_HEAD has more after the id.
        let id = ObjectId::from_hex(text.split(char::is_whitespace).next()?.as_bytes()).ok()?;
        (id.kind() == self.git.hash_kind()).then_some(Target::Object(id))
    }

    /// The git directory that holds a ref, and its name there.
    fn place_of<'n>(&self, name: &'n str) -> (PathBuf, &'n str) {
        let GitDirectory { path, common, .. } = self.git;
        let of_linked = name.strip_prefix("worktrees/").and_then(|rest| rest.split_once('/'));
        let (worktree, name) = match (name.strip_prefix("main-worktree/"), of_linked) {
            (Some(name), _) => (common.clone(), name),
            (_, Some((worktree, name))) => (common.join("worktrees").join(worktree), name),
            _ => (path.clone(), name),
        };
        (if is_shared(name) { common.clone() } else { worktree }, name)
    }

    fn loose_names(&self, directory: &str) -> Result<BTreeSet<String>, Fault> {
        let (mut names, mut name_bytes) = (BTreeSet::new(), 0);
        for top in BTreeSet::from([&self.git.common, &self.git.path]) {
            let mut pending = vec![directory.to_owned()];
            while let Some(directory) = pending.pop() {
                self.clock.check()?;
                for_each_child(&*self.git.files, &top.join(&directory), self.clock, |child| {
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

/// Whether all worktrees have this ref in common. The others are never packed.
fn is_shared(name: &str) -> bool {
    name.starts_with("refs/")
        && !["refs/bisect/", "refs/rewritten/", "refs/worktree/"].iter().any(|own| name.starts_with(own))
}
