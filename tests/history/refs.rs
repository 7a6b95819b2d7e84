//! Branches and tags.

use repo_reader_fixtures::history::{self as oracle, LOG, REFS, text};
use repo_reader_fixtures::repository::git;
use serde_json::{Value, json};

use crate::{Project, Tools, assert_error, assert_note};

fn names(tools: &Tools, request: Value) -> Vec<String> {
    tools.items(REFS, request, "refs").iter().map(|each| text(&each["name"]).to_owned()).collect()
}

fn project() -> Project {
    let project = Project::new();
    project.write("a", "1\n");
    for tag in ["v1.10", "v2.0-rc1", "v1.9"] {
        project.save(tag);
        project.git(&["tag", tag]);
    }
    project.git(&["branch", "fix/one"]);
    project.git(&["pack-refs", "--all"]);
    assert!(project.later(&["tag", "--message=Release", "v2.0", "HEAD~2"]));
    project.git(&["tag", "of-a-tree", "HEAD^{tree}"]);
    project.git(&["update-ref", "refs/pull/7/head", "HEAD~"]);
    project
}

#[test]
fn refs_equal_gits_in_a_repository_and_in_its_clone() {
    let project = project();
    let clone = project.clone_with("clone", &[]);
    git(&clone, &["checkout", "--quiet", "-b", "work"]);
    for root in [&project.path, &clone] {
        for request in [json!({}), json!({ "max_results": 2 }), json!({ "max_bytes": 500 })] {
            assert_eq!(
                oracle::ref_lines(&Tools::at(root).items(REFS, request, "refs")),
                oracle::ref_lines_by_git(root)
            );
        }
    }
    let tools = Tools::at(&clone);
    let answer = tools.call(REFS, json!({}));
    assert_eq!((&answer["default_branch"], &answer["current_branch"]), (&json!("main"), &json!("work")));
    assert_eq!(names(&tools, json!({ "glob": "v1.*" })), ["v1.9", "v1.10"]);
    assert_eq!(names(&tools, json!({ "glob": "fix/*" })), ["origin/fix/one"]);
    assert_eq!(names(&tools, json!({ "glob": "refs/heads/*" })), ["main", "work"]);
    assert_eq!(names(&tools, json!({ "kind": "branch", "glob": "!origin" })), ["main", "work"]);
    assert_note(&tools.call(REFS, json!({ "glob": "v2" })), "glob selected no ref");
    assert_error(&tools.call(REFS, json!({ "kind": "remote" })), "invalid_request", "branch or tag");
}

#[test]
fn each_name_works_as_a_ref() {
    let project = project();
    for (name, target) in
        [("heads/v1.9", "HEAD~2"), ("remotes/fix/one", "HEAD~"), ("tags/-x", "HEAD~"), ("tags/HEAD", "HEAD~2")]
    {
        project.git(&["update-ref", &format!("refs/{name}"), target]);
    }
    let tools = project.tools();
    let refs = tools.items(REFS, json!({}), "refs");
    assert_eq!(refs.len(), 10);
    let tip = |name: &Value| tools.call(LOG, json!({ "ref": name }))["commits"][0]["commit"].take();
    refs.iter().for_each(|each| assert_eq!(tip(&each["name"]), each["commit"], "{each}"));
    assert_eq!(tip(&json!("refs/pull/7/head")), project.id("main~"));
}

#[test]
fn short_of_time_the_highest_version_comes_first() {
    let project = project();
    let tools = project.tools().short_of_time();
    assert_eq!(names(&tools, json!({ "kind": "tag", "max_results": 1 })), ["v2.0", "v2.0-rc1", "v1.10", "v1.9"]);
    let answer = tools.call(REFS, json!({}));
    assert_eq!(answer["refs"][0].get("date"), None);
    assert_note(&answer, "highest version");
}

#[test]
fn a_detached_head_and_the_operation_under_way_are_named() {
    let project = Project::new();
    project.write("a", "base\n").commit();
    project.git(&["checkout", "--quiet", "-b", "side"]);
    let theirs = project.write("a", "theirs\n").commit();
    project.git(&["checkout", "--quiet", "main"]);
    project.write("a", "ours\n").commit();
    let ours = project.write("a", "ours again\n").commit();
    let patch = project.beside("patch");
    std::fs::write(&patch, project.git(&["format-patch", "--stdout", "-1", "side"])).unwrap();

    let tools = project.tools();
    for (command, detached_at, incoming) in [
        (&["merge", "side"][..], None, Some("MERGE_HEAD")),
        (&["cherry-pick", "side"], None, Some("CHERRY_PICK_HEAD")),
        (&["revert", "HEAD~"], None, Some("REVERT_HEAD")),
        (&["rebase", "side"], Some(&theirs), Some("REBASE_HEAD")),
        (&["rebase", "--apply", "side"], Some(&theirs), Some("REBASE_HEAD")),
        (&["am", patch.to_str().unwrap()], None, None),
    ] {
        assert!(!project.later(command));
        let answer = tools.call(REFS, json!({}));
        assert_eq!((&answer["operation"], &answer["detached_at"]), (&json!(command[0]), &json!(detached_at)));
        if let Some(incoming) = incoming {
            assert_note(&answer, incoming);
            assert_eq!(tools.call(LOG, json!({ "ref": incoming }))["commits"][0]["commit"], project.id(incoming));
        }
        project.git(&[command[0], "--abort"]);
        let answer = tools.call(REFS, json!({}));
        assert_eq!([answer.get("operation"), answer.get("detached_at"), answer.get("notes")], [None; 3]);
    }
    project.git(&["checkout", "--quiet", "--detach"]);
    project.git(&["bisect", "start"]);
    assert!(tools.text(REFS, &json!({ "format": "text" })).starts_with(&format!("==> refs @ {ours:.8} bisect\n")));
}

#[test]
fn the_remotes_default_branch_is_known_in_reftable_too() {
    let project = project();
    let clone = project.clone_with("clone", &["--ref-format=reftable"]);
    git(&clone, &["checkout", "--quiet", "-b", "work"]);
    assert_eq!(Tools::at(&clone).call(REFS, json!({}))["default_branch"], "main");
}
