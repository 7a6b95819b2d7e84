//! A commit-graph saves time, and changes no answer.

use std::fs;
use std::sync::atomic::Ordering::Relaxed;

use repo_reader_fixtures::history::{BLAME, LOG, REFS};
use repo_reader_fixtures::repository::Repository;
use serde_json::{Value, json};

use crate::Tools;
use crate::generated::{self, Clock, PATHS};

fn answers(repository: &Repository) -> Vec<Vec<Value>> {
    let tools = Tools::at(&repository.path);
    let mut all = Vec::from_iter(
        ["c0", "c13", "c37", "c55"].map(|commit| tools.items(REFS, json!({ "contains": commit }), "refs")),
    );
    all.push(tools.items(LOG, json!({ "max_results": 100 }), "commits"));
    all.push(tools.items(LOG, json!({ "ref": "c30...main", "path": "dir" }), "commits"));
    all.push(tools.items(BLAME, json!({ "path": PATHS[0] }), "commits"));
    all
}

#[test]
fn answers_are_the_same_with_a_graph_that_is_partial_split_or_damaged() {
    for (seed, clock) in [(69, Clock::Steady), (70, Clock::Stopped), (71, Clock::Wrong)] {
        let repository = generated::history(seed, 60, clock);
        let expected = answers(&repository);
        // The first graph lacks the commits that only later branches have.
        let later = Vec::from_iter((40..60).map(|number| format!("c{number}")).chain(["main".to_owned()]));
        let ids = Vec::from_iter(later.iter().map(|name| repository.git(&["rev-parse", name])));
        later.iter().for_each(|name| _ = repository.git(&["update-ref", "-d", &format!("refs/heads/{name}")]));
        repository.git(&["commit-graph", "write", "--reachable", "--split"]);
        later.iter().zip(&ids).for_each(|(name, id)| _ = repository.git(&["branch", name, id.trim()]));
        assert_eq!(answers(&repository), expected, "{clock:?}");

        repository.git(&["commit-graph", "write", "--reachable", "--split=no-merge"]);
        assert_eq!(answers(&repository), expected, "{clock:?}");

        fs::write(repository.path.join("objects/info/commit-graph"), "CGPH\x01\x01\x03\0 cut short").unwrap();
        assert_eq!(answers(&repository), expected, "{clock:?}");
    }
}

#[test]
fn a_replace_ref_goes_before_the_graph() {
    let repository = generated::history(69, 60, Clock::Steady);
    repository.git(&["commit-graph", "write", "--reachable"]);
    repository.git(&["replace", "--graft", "main", "c0"]);
    assert_eq!(Tools::at(&repository.path).items(LOG, json!({}), "commits").len(), 2);
}

#[test]
fn contains_does_not_walk_below_the_generation_of_its_commit() {
    let repository = generated::history(68, 300, Clock::Steady);
    let steps = || {
        let tools = Tools::at(&repository.path);
        assert_eq!(tools.items(REFS, json!({ "contains": "main", "glob": "main,c0" }), "refs").len(), 1);
        tools.looks_at_time.load(Relaxed)
    };
    let without_graph = steps();
    repository.git(&["commit-graph", "write", "--reachable"]);
    assert!(steps() * 10 < without_graph, "{} and {without_graph}", steps());
}
