use std::collections::BTreeMap;
use std::ops::Bound;
use std::sync::Arc;

use crate::{
    Child, EntryKind, Fault, File, MAX_PATHS_NAMED, Opened, Project, Revision, Snapshot, Source, TreeEntry, WORKTREE,
    Walk, split,
};

/// One project of files held in memory. It answers to any name and has no refs.
#[derive(Clone, Default)]
pub struct MemorySource {
    /// By git-order key, directories included.
    nodes: Arc<BTreeMap<String, Node>>,
}

#[derive(Clone)]
enum Node {
    File(Arc<[u8]>),
    Directory,
    Symlink(String),
}

impl MemorySource {
    /// Adds a file, and the directories above it.
    pub fn with_file(self, path: &str, bytes: impl AsRef<[u8]>) -> Self {
        self.with(path, Node::File(bytes.as_ref().into()))
    }

    /// Adds a symlink, and the directories above it.
    pub fn with_symlink(self, path: &str, target: &str) -> Self {
        self.with(path, Node::Symlink(target.to_owned()))
    }

    fn with(mut self, path: &str, node: Node) -> Self {
        let nodes = Arc::make_mut(&mut self.nodes);
        for (slash, _) in path.match_indices('/') {
            nodes.insert(path[..=slash].to_owned(), Node::Directory);
        }
        nodes.insert(path.to_owned(), node);
        self
    }

    fn open_one(&self, path: &str) -> Opened {
        for end in path.match_indices('/').map(|(slash, _)| slash).chain([path.len()]) {
            match self.nodes.get(&path[..end]) {
                Some(Node::Symlink(target)) => {
                    return Opened::Symlink { path: path[..end].to_owned(), target: target.clone() };
                }
                Some(Node::File(bytes)) if end == path.len() => {
                    return Opened::File(Box::new(MemoryFile(bytes.clone())));
                }
                _ => {}
            }
        }
        if path.is_empty() || self.nodes.contains_key(&format!("{path}/")) {
            Opened::Directory
        } else {
            Opened::Missing
        }
    }

    fn below(&self, directory: &str, depth: Option<u32>) -> impl Iterator<Item = (TreeEntry, Option<u64>)> {
        let prefix = if directory.is_empty() { String::new() } else { format!("{directory}/") };
        let skip = prefix.len();
        self.nodes
            .range((Bound::Excluded(prefix.clone()), Bound::Unbounded))
            .take_while(move |(key, _)| key.starts_with(&prefix))
            .map(|(key, node)| {
                let (kind, size) = match node {
                    Node::File(bytes) => (EntryKind::File, Some(bytes.len() as u64)),
                    Node::Directory => (EntryKind::Directory, None),
                    Node::Symlink(_) => (EntryKind::Symlink, None),
                };
                (TreeEntry::new(key.trim_end_matches('/').to_owned(), kind), size)
            })
            .filter(move |(entry, _)| depth.is_none_or(|depth| entry.path[skip..].split('/').count() <= depth as usize))
    }
}

impl Source for MemorySource {
    fn open_project(&self, _name: Option<&str>) -> Result<Box<dyn Project>, Fault> {
        Ok(Box::new(self.clone()))
    }
}

impl Project for MemorySource {
    fn resolve(&self, revision: Revision<'_>) -> Result<Box<dyn Snapshot>, Fault> {
        match revision {
            Revision::Named(_) => Err(Fault::no_refs()),
            _ => Ok(Box::new(self.clone())),
        }
    }
}

impl Snapshot for MemorySource {
    fn name(&self) -> String {
        WORKTREE.to_owned()
    }

    fn open(&self, paths: &[String]) -> Vec<Opened> {
        paths.iter().map(|path| self.open_one(path)).collect()
    }

    fn children(&self, directory: &str) -> Result<Vec<Child>, Fault> {
        let child = |(entry, _): (TreeEntry, _)| Child { name: split(&entry.path).1.to_owned(), kind: entry.kind };
        Ok(self.below(directory, Some(1)).map(child).collect())
    }

    fn paths_named(&self, name: &str) -> Result<Vec<String>, Fault> {
        let named = self.nodes.keys().filter(|key| split(key).1.eq_ignore_ascii_case(name));
        Ok(named.take(MAX_PATHS_NAMED).cloned().collect())
    }

    fn walk(&self, directory: &str, depth: Option<u32>, first_key: &str) -> Result<Box<dyn Walk>, Fault> {
        let waiting: Vec<_> = self.below(directory, depth).skip_while(|(entry, _)| *entry.key() < *first_key).collect();
        Ok(Box::new(MemoryWalk { waiting: waiting.into_iter(), sizes: Vec::new() }))
    }
}

struct MemoryWalk {
    waiting: std::vec::IntoIter<(TreeEntry, Option<u64>)>,
    sizes: Vec<Option<u64>>,
}

impl Walk for MemoryWalk {
    fn next_entries(&mut self) -> Result<Vec<TreeEntry>, Fault> {
        let entries;
        (entries, self.sizes) = self.waiting.by_ref().take(1000).unzip();
        Ok(entries)
    }

    fn size(&self, index: u32) -> Option<u64> {
        *self.sizes.get(index as usize)?
    }
}

/// A [`File`] over bytes in memory.
pub struct MemoryFile<B>(pub B);

impl<B: AsRef<[u8]> + Send> File for MemoryFile<B> {
    fn size(&self) -> Option<u64> {
        Some(self.0.as_ref().len() as u64)
    }

    fn read(&mut self, offset: u64, max_bytes: u32) -> Result<Vec<u8>, Fault> {
        let rest = usize::try_from(offset).ok().and_then(|offset| self.0.as_ref().get(offset..)).unwrap_or_default();
        Ok(rest[..rest.len().min(max_bytes as usize)].to_vec())
    }
}
