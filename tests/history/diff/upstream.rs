//! `@{u}`, and a base that is behind its upstream.

use repo_reader_fixtures::history::{self as oracle, DIFF, LOG};
use repo_reader_fixtures::repository::git;
use serde_json::{Value, json};

use crate::{Project, Tools, assert_error, assert_note};

#[test]
fn an_upstream_is_the_one_that_git_resolves() {
    let origin = Project::new();
    origin.write("a", "1\n").commit();
    origin.git(&["branch", "side"]);
    origin.write("a", "2\n").commit();
    let clone = origin.clone_with("clone", &["--origin=far"]);
    let run = |arguments: &[&str]| String::from_utf8(git(&clone, arguments)).unwrap().trim().to_owned();
    run(&["config", "remote.far.fetch", "+refs/heads/*:refs/remotes/odd/*/tip"]);
    run(&["fetch", "--quiet"]);
    run(&["branch", "--track", "Mixed.Case", "odd/side/tip"]);
    run(&["branch", "--track", "local", "Mixed.Case"]);
    run(&["branch", "--no-track", "alone"]);
    std::fs::write(clone.join("a"), "3\n").unwrap();
    run(&["commit", "--quiet", "--all", "--message=Not pushed"]);

    let tools = Tools::at(&clone);
    let read = |name: &str| {
        let request = json!({ "files": [{ "path": "a", "ref": name }], "include_commit": true });
        tools.call("read_repository_files", request)["repository_files"][0].take()
    };
    for name in ["@{u}", "@{UPSTREAM}~1", "HEAD@{u}", "main@{upstream}^", "Mixed.Case@{u}", "local@{u}"] {
        assert_eq!(read(name)["metadata"]["commit"], run(&["rev-parse", name]), "{name}");
    }
    let log = oracle::log_lines(&tools.items(LOG, json!({ "ref": "@{u}.." }), "commits"));
    assert_eq!((log.len(), log), (1, oracle::log_lines_by_git(&clone, &["@{u}.."])));
    assert_eq!(tools.files(json!({ "base": "@{u}" }))[0]["patch"], "@@ -1 +1 @@\n-2\n+3\n");
    assert_eq!(tools.items("search_repository", json!({ "ref": "@{u}", "pattern": "2" }), "files").len(), 1);
    assert_error(&read("alone@{u}"), "ref_not_found", "'alone' with an upstream");
    assert_error(&read("@{u}:a"), "ref_not_found", "cannot name a commit");
    run(&["checkout", "--quiet", "--detach"]);
    assert_error(&read("@{u}"), "ref_not_found", "HEAD is on no branch");
}

#[test]
fn a_stale_base_is_noted_only_where_its_upstream_would_give_another_answer() {
    let origin = Project::new();
    origin.write("a", "1\n").commit();
    let clone = origin.clone_with("clone", &[]);
    origin.write("b", "2\n").commit();
    git(&clone, &["fetch", "--quiet"]);
    for (branch, start) in [("early", "main"), ("late", "origin/main")] {
        git(&clone, &["checkout", "--quiet", "--no-track", "-b", branch, start]);
        git(&clone, &["commit", "--quiet", "--allow-empty", "--message", branch]);
    }
    let tools = Tools::at(&clone);
    for range in ["main...late", "main..late", "main..early", "main...early"] {
        let [own, upstream] = [range, &format!("origin/{range}")].map(|range| git(&clone, &["diff", range]));
        let answer = tools.call(DIFF, json!({ "ref": range }));
        assert_eq!(answer["notes"].is_array(), own != upstream, "{range}: {answer}");
    }
    assert_note(&tools.call(DIFF, json!({ "base": "main" })), "give origin/main as base");
    git(&clone, &["branch", "--force", "--track", "ahead", "origin/main"]);
    git(&clone, &["update-ref", "refs/heads/ahead", "late"]);
    for range in ["main..origin/main", "ahead..early", "origin/main..early"] {
        assert_eq!(tools.call(DIFF, json!({ "ref": range }))["notes"], Value::Null, "{range}");
    }
}
