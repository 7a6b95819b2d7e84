//! Git's commit-graph, which has what a walk needs of each commit without inflating it.

use gix_commitgraph::Graph;
use gix_hash::ObjectId;
use repo_reader_source::history::Commit;

use crate::git::{GitDirectory, to_api};

pub struct CommitGraph(Graph);

impl CommitGraph {
    /// None if there is none that can be used. It only saves time, so a damaged one is no error, as in git.
    pub fn open(git: &GitDirectory) -> Option<Self> {
        let graph = Graph::from_info_dir(&git.common.join("objects/info"), git.hash_kind()).ok()?;
        (!git.config().is_false("core.commitgraph")).then_some(Self(graph))
    }

    /// None for a commit that was made after the graph was written.
    pub fn commit(&self, id: ObjectId) -> Option<Commit> {
        let (graph, commit) = (&self.0, self.0.commit_by_id(id)?);
        let parents = commit.iter_parents().map(|place| Some(to_api(graph.id_at(place.ok()?))));
        Some(Commit {
            tree: to_api(commit.root_tree_id()),
            parents: parents.collect::<Option<_>>()?,
            time: commit.committer_timestamp().try_into().ok()?,
            generation: commit.corrected_commit_date().ok()?.filter(|_| graph.corrected_commit_dates_available()),
            is_shallow: false,
        })
    }
}
