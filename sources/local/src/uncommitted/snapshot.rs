//! The index as a snapshot.

use repo_reader_source::{Child, Fault, Opened, Snapshot, Walk};

use crate::git::CommitSnapshot;

pub struct IndexSnapshot {
    /// The index's tree, under a commit that exists only in memory.
    pub files: CommitSnapshot,
    pub conflicts: Vec<String>,
    /// The ref for the other side of the conflicts. After `git stash pop` there is none.
    pub theirs: Option<&'static str>,
}

impl Snapshot for IndexSnapshot {
    fn name(&self) -> String {
        self.files.name()
    }

    fn open(&self, paths: &[String]) -> Vec<Opened> {
        let sides = self.theirs.map_or("our side at HEAD".to_owned(), |name| format!("either side at HEAD and {name}"));
        let unresolved = format!(
            "A merge left this file in conflict, so no version of it is staged. Read it in the working tree, or {sides}."
        );
        let check = |(path, opened)| match self.conflicts.contains(path) {
            true => Opened::Failed(Fault::unreadable(&unresolved)),
            false => opened,
        };
        paths.iter().zip(self.files.open(paths)).map(check).collect()
    }

    fn children(&self, directory: &str) -> Result<Vec<Child>, Fault> {
        self.files.children(directory)
    }

    fn walk(&self, directory: &str, depth: Option<u32>, first_key: &str) -> Result<Box<dyn Walk>, Fault> {
        self.files.walk(directory, depth, first_key)
    }
}
