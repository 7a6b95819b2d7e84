//! Asks for trees and blobs through the commits that contain them, for a server that takes no other ids.
//!
//! The request wants those commits, and claims to have each entry beside the paths to the objects.
//! Git and JGit then send only the commits, the trees on those paths, and the objects themselves.

use std::collections::{HashMap, HashSet};

use gix_hash::ObjectId;
use gix_object::{Kind, TreeRefIter};

use super::objects::Objects;
use super::server::{Fetch, Without};

/// They make a request of 3 MB, and `git http-backend` takes 10 MB.
const MAX_HAVES: usize = 1 << 16;
/// These two keep a hostile repository within the stack and the memory.
const MAX_DEPTH: usize = 256;
const MAX_TREES: usize = 1 << 17;

#[derive(Default)]
pub struct Containing {
    /// Each with its kind, once a tree has shown it.
    wanted: HashMap<ObjectId, Option<Kind>>,
    found: usize,
    /// For each tree that has been looked into, whether it leads to anything wanted.
    trees: HashMap<ObjectId, bool>,
    commits: Vec<ObjectId>,
    haves: Vec<ObjectId>,
    /// The same as a set. The list keeps a request the same each time, for the host's cache.
    had: HashSet<ObjectId>,
}

impl Containing {
    /// Looks in the trees that are at hand of these `commits`, each given with its tree, from the last one back.
    pub fn find(wanted: &[ObjectId], commits: &[(ObjectId, ObjectId)], objects: &mut Objects) -> Self {
        let mut search = Self { wanted: wanted.iter().map(|id| (*id, None)).collect(), ..Self::default() };
        for &(commit, tree) in commits.iter().rev() {
            let found_before = search.found;
            if found_before == search.wanted.len() {
                break;
            }
            search.leads_to_wanted(tree, Kind::Tree, 0, objects);
            search.commits.extend((search.found > found_before).then_some(commit));
        }
        search
    }

    /// None if no tree has shown it.
    pub fn kind_of(&self, id: ObjectId) -> Option<Kind> {
        *self.wanted.get(&id)?
    }

    pub fn into_fetch(self) -> Fetch {
        let wants_blobs = self.wanted.values().any(|kind| *kind == Some(Kind::Blob));
        let without = if wants_blobs { Without::Nothing } else { Without::Blobs };
        Fetch { wants: self.commits, haves: self.haves, depth: Some(1), without }
    }

    fn leads_to_wanted(&mut self, id: ObjectId, kind: Kind, depth: usize, objects: &mut Objects) -> bool {
        if let Some(known_kind) = self.wanted.get_mut(&id) {
            self.found += usize::from(known_kind.replace(kind).is_none());
            return true;
        }
        let known = self.trees.get(&id).copied();
        if known.is_some() || kind == Kind::Blob || depth == MAX_DEPTH || self.trees.len() >= MAX_TREES {
            return known == Some(true);
        }
        let Ok(Some((Kind::Tree, bytes))) = objects.object(id) else { return false };
        let entries =
            TreeRefIter::from_bytes(&bytes, id.kind()).map_while(Result::ok).filter(|it| !it.mode.is_commit());
        let mut beside: Vec<_> = entries.map(|entry| (entry.oid.to_owned(), entry.mode.is_tree())).collect();
        drop(bytes);

        let count = beside.len();
        beside.retain(|&(id, is_tree)| {
            !self.leads_to_wanted(id, if is_tree { Kind::Tree } else { Kind::Blob }, depth + 1, objects)
        });
        let leads = beside.len() < count;
        if leads {
            let room = MAX_HAVES - self.haves.len();
            self.haves.extend(beside.into_iter().map(|(id, _)| id).filter(|id| self.had.insert(*id)).take(room));
        }
        self.trees.insert(id, leads);
        leads
    }
}
