//! What only GitLab has.

use repo_reader_host_test::loopback_forge::{Git, LoopbackForge, Project, Reply};
use repo_reader_host_test::repository::Repository;
use serde_json::json;

use crate::browsing::{list, ls_tree, search};
use crate::harness::{Client, PROJECT, assert_error, outcome, stand_ins, with};
use crate::sample;

#[test]
fn duo_exclusions_apply_everywhere_and_before_fetching() {
    let (repository, gitlab) = (sample::small(), LoopbackForge::gitlab());
    let (duo_rules, former_paths) = (Some(vec!["*.txt".to_owned(), "!b.txt".to_owned()]), vec!["old/name".to_owned()]);
    gitlab.add("group/subgroup/project", Project { duo_rules, former_paths, ..Project::at(&repository.path) });
    let names = ["group/subgroup/project", "old/name", "1"];
    for (git, name) in [Git::WithFilters, Git::Refused].into_iter().flat_map(|git| names.map(|name| (git, name))) {
        gitlab.state().git = git;
        let client = Client::new(&gitlab.variables());
        let entries = client.read_in(name, json!(["a.txt", "b.txt"]));
        assert_eq!([outcome(&entries[0]), outcome(&entries[1])], ["excluded", "beta\n"], "{name}");
        assert_eq!(list(&client, name, json!({})), ["b.txt"]);
        assert_eq!(search(&client, name, "a", false), [("b.txt".to_owned(), 1, "beta".to_owned())]);
    }
    assert!(gitlab.server.take_requests().iter().all(|request| !request.target.contains("a.txt")));
}

#[test]
fn a_duo_rule_excludes_what_either_of_gitlab_s_matchers_does_and_is_never_a_directive() {
    let (repository, gitlab) = (sample::small(), LoopbackForge::gitlab());
    repository
        .write("config/prod/db.yml", "secret\n")
        .write("docs/build/out", "built\n")
        .write("#a#", "draft\n")
        .commit();
    let rules = ["#!prefix docs", "config/*.yml", "build/\n#!prefix config", "#*#"];
    gitlab.add(PROJECT, Project { duo_rules: Some(rules.map(str::to_owned).into()), ..Project::at(&repository.path) });
    let entries =
        Client::new(&gitlab.variables()).read(json!(["config/prod/db.yml", "docs/build/out", "#a#", "a.txt"]));
    assert_eq!(entries.iter().map(outcome).collect::<Vec<_>>(), ["excluded", "excluded", "excluded", "alpha\n"]);
}

#[test]
fn a_failing_file_route_falls_back_to_the_blob_route() {
    let repository = sample::small();
    repository.write("docs/guide.md", "guide\n").commit();
    let [gitlab, _] = stand_ins(&repository.path);
    gitlab.server.spoil("/files/", usize::MAX, |_| Reply::new(500, "text/plain", "Oops"));
    let entries = Client::new(&gitlab.variables()).read(json!(["a.txt", "docs/guide.md", "docs/gone.md"]));
    assert_eq!(entries.iter().map(outcome).collect::<Vec<_>>(), ["alpha\n", "guide\n", "not_found"]);
}

#[test]
fn an_edition_without_duo_is_served_but_rules_that_cannot_be_read_are_not_skipped() {
    let repository = sample::small();
    let [gitlab, _] = stand_ins(&repository.path);
    gitlab.state().has_duo = false;
    assert_eq!(outcome(&Client::new(&gitlab.variables()).read_one("a.txt")), "alpha\n");

    let failures = [
        Reply::new(500, "text/plain", ""),
        Reply::new(404, "text/plain", ""),
        Reply::json(200, &json!({ "errors": [{ "message": "Timeout on Project.duoContextExclusionSettings" }] })),
        Reply::json(200, &json!({ "data": { "project": null } })),
        Reply::json(200, &json!({ "data": { "project": { "duoContextExclusionSettings": null } } })),
        Reply::json(200, &json!({ "data": { "project": { "duoContextExclusionSettings": {} } } })),
        Reply::json(200, &json!({ "data": { "project": {} } })),
    ];
    for failure in failures {
        gitlab.server.spoil("graphql", usize::MAX, move |_| failure.clone());
        assert_error(
            &Client::new(&gitlab.variables()).read_one("a.txt"),
            "unavailable",
            "REPO_READER_DUO_EXCLUSIONS=false",
        );
    }
    let without = with(&gitlab.variables(), "REPO_READER_DUO_EXCLUSIONS", "false");
    assert_eq!(outcome(&Client::new(&without).read_one("a.txt")), "alpha\n");
}

#[test]
fn a_wide_top_directory_does_not_cost_a_request_for_each_hundred() {
    let repository = Repository::init(&[]);
    for number in 0..1500 {
        repository.write(&format!("{number}.txt"), "text\n");
    }
    repository.commit();
    let [gitlab, _] = stand_ins(&repository.path);
    assert_eq!(outcome(&Client::new(&gitlab.variables()).read_one("999.txt")), "text\n");
    assert_eq!(gitlab.server.take_api_requests().len(), 10);

    gitlab.state().has_unpaged_trees = false;
    assert_eq!(list(&Client::new(&gitlab.variables()), PROJECT, json!({})), ls_tree(&repository));
}
