//! When a forge is read over git, and when through its API.

use repo_reader_host_test::loopback_forge::{Git, LoopbackForge, Project, Reply, Request};
use serde_json::json;

use crate::harness::{Client, PROJECT, assert_error, git_host, outcome, stand_ins, with};
use crate::sample;

#[test]
fn a_token_that_git_refuses_reads_through_the_api_and_knocks_once() {
    let repository = sample::small();
    for (forge, right) in stand_ins(&repository.path).iter().zip(["read_repository", "read access to contents"]) {
        let client = Client::new(&forge.variables());
        (0..4).for_each(|_| assert_eq!(outcome(&client.read_one("a.txt")), "alpha\n"));
        // A refusal is forgotten at fixed times, one of which may fall within this test.
        let knocks = forge.server.take_requests().iter().filter_map(Request::git_route).count();
        assert!((1..=2).contains(&knocks), "{knocks}");
        assert_error(&client.call("log_repository", &json!({ "project_path": PROJECT })), "unauthorized", right);
    }
}

#[test]
fn a_forge_without_filters_gives_files_through_its_api_and_history_over_git() {
    let repository = sample::small();
    for forge in stand_ins(&repository.path).map(|forge| forge.serving(Git::WithoutFilters)) {
        let client = Client::new(&forge.variables());
        assert_eq!(outcome(&client.read_one("a.txt")), "alpha\n");
        assert!(!forge.server.take_requests().iter().any(Request::is_fetch));
        assert_eq!(
            client.call("log_repository", &json!({ "project_path": PROJECT }))["commits"][0]["subject"],
            "Change"
        );
    }
}

#[test]
fn a_private_project_costs_an_anonymous_caller_one_request() {
    let repository = sample::small();
    for forge in stand_ins(&repository.path).map(|forge| forge.serving(Git::WithFilters)) {
        let client = Client::new(&with(&with(&forge.variables(), "GITLAB_TOKEN", ""), "GITHUB_TOKEN", ""));
        assert_error(&client.read_one("a.txt"), "project_not_found", "For a private project");
        assert_eq!(forge.server.take_requests().len(), 1);
    }
}

#[test]
fn a_spent_api_quota_costs_a_listing_only_its_sizes() {
    let repository = sample::small();
    let [_, github] = stand_ins(&repository.path).map(|forge| forge.serving(Git::WithFilters));
    github.server.spoil("/api/", usize::MAX, |_| Reply::new(429, "text/plain", "").with("retry-after", 900));
    let listing = Client::new(&github.variables()).call("list_repository_files", &json!({ "project_path": PROJECT }));
    assert_eq!(listing["entries"][0], json!({ "path": "a.txt", "type": "file" }), "{listing}");
    assert_eq!(github.server.take_api_requests().len(), 1);
}

#[test]
fn a_git_host_that_refuses_the_token_names_its_variable() {
    let repository = sample::small();
    let host = git_host(&repository.path, Git::Refused);
    assert_error(&Client::new(&host.variables()).read_one("a.txt"), "unauthorized", "GIT_TOKEN");
}

/// As github.com words it.
fn throttled(reply: Reply) -> Reply {
    let error = "ERR GitHub is temporarily limiting some unauthenticated downloads to protect the stability of the \
                 platform. Please retry later or authenticate.";
    Reply { body: format!("{:04x}{error}", error.len() + 4).as_bytes().into(), ..reply }
}

#[test]
fn throttled_git_leaves_the_api_to_read_and_history_to_wait() {
    let repository = sample::small();
    let github = LoopbackForge::github().serving(Git::WithFilters);
    github.add(PROJECT, Project { is_public: true, ..Project::at(&repository.path) });
    let steps: [fn(&Request) -> bool; 3] =
        [|request| request.git_route().is_some(), |request| request.method == "POST", Request::is_fetch];
    for is_throttled in steps {
        github.server.interfere(move |request, reply| if is_throttled(request) { throttled(reply) } else { reply });
        let client = Client::new(&with(&github.variables(), "GITHUB_TOKEN", ""));
        let log = || client.call("log_repository", &json!({ "project_path": PROJECT }));
        assert_eq!(outcome(&client.read_one("a.txt")), "alpha\n");
        assert_error(&log(), "rate_limited", "A token would raise the limit");
        // The error came in a 200 reply, which the host has cached.
        github.server.behave();
        assert_eq!(log()["commits"][0]["subject"], "Change");
    }
}

#[test]
fn a_proxy_that_refuses_git_s_commands_leaves_the_api_to_read() {
    let repository = sample::small();
    for forge in stand_ins(&repository.path).map(|forge| forge.serving(Git::WithFilters)) {
        for status in [403, 405] {
            forge.server.spoil("/git-upload-pack", usize::MAX, move |_| Reply::new(status, "text/plain", ""));
            assert_eq!(outcome(&Client::new(&forge.variables()).read_one("a.txt")), "alpha\n");
        }
    }
}
