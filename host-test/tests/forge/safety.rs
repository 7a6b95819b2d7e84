//! Where requests and tokens may go. Every server here is the test's own.

use repo_reader::{Credentials, ForgeOptions, Forges, Options};
use repo_reader_host_test::loopback_forge::{Project, Reply, Server, TOKEN};
use serde_json::json;

use crate::harness::{Client, PROJECT, READ, assert_error, outcome, stand_ins, with};
use crate::sample;

#[test]
fn nothing_in_a_request_leads_to_another_route() {
    let repository = sample::small();
    let texts = [
        "..",
        "../other",
        "team/../other",
        "team/sample/../other",
        "team/sample/..",
        "team/%2e%2e",
        "team/sample?x=",
        "team/sample#",
        "team/sample\r\nX: y",
        "team\\..\\other",
        "%2e%2e/%2e%2e/other",
        "a/%2e%2e%2f%2e%2e%2fother",
        "x?ref=y#z",
        ".%2e",
        "a;b/../..",
    ];
    for forge in stand_ins(&repository.path) {
        forge.add("team/other", Project::at(&repository.path));
        let client = Client::new(&forge.variables());
        for text in texts {
            assert_eq!(outcome(&client.read_in(text, json!(["a.txt"]))[0]), "project_not_found", "{text}");
        }
        assert!(forge.server.take_requests().is_empty());

        for text in texts {
            for file in [json!({ "path": text }), json!({ "path": "a.txt", "ref": text })] {
                assert!(client.read_one(file)["error"].is_object(), "{text}");
            }
        }
        let routes = ["/gitlab/api/graphql", "/gitlab/api/v4/projects/team%2Fsample", "/api/v3/repos/team/sample"];
        for request in forge.server.take_api_requests() {
            let climbs = request.segments().iter().any(|segment| matches!(segment.as_str(), "." | ".."));
            assert!(routes.iter().any(|route| request.target.starts_with(route)) && !climbs, "{request:?}");
        }
    }
}

#[test]
fn no_url_or_redirect_leads_to_another_origin() {
    let repository = sample::small();
    let elsewhere = Server::start(|_| Reply::new(200, "text/plain", "alpha\n"));
    for forge in stand_ins(&repository.path) {
        let client = Client::new(&forge.variables());
        let (there, here) = (elsewhere.url(), forge.server.url());
        for url in [format!("{there}/{PROJECT}"), format!("{here}@{}/{PROJECT}", &there["http://".len()..])] {
            assert_error(&client.read_in(&url, json!(["a.txt"]))[0], "project_not_found", "That URL");
        }
        for location in [there.clone(), there["http:".len()..].to_owned(), forge.storage.url()] {
            forge.server.interfere(move |_, _| Reply::redirect(302, &format!("{location}/api/v3/repos/team/sample")));
            assert_eq!(outcome(&client.read_one("a.txt")), "unavailable");
        }
        assert!(forge.storage.take_requests().is_empty());
    }
    assert_eq!(elsewhere.connections(), 0);
}

#[test]
fn a_token_that_the_forge_echoes_stays_out_of_the_answer() {
    let repository = sample::small();
    for forge in stand_ins(&repository.path) {
        for status in [200, 302, 401, 403, 404, 418, 429, 500] {
            forge.server.interfere(move |_, _| {
                Reply::json(status, &json!({ "message": TOKEN })).with("location", format!("/?{TOKEN}"))
            });
            let entry = Client::new(&forge.variables()).read_one("a.txt");
            assert!(entry["error"].is_object() && !entry.to_string().contains(TOKEN), "{entry}");
        }
    }
}

#[test]
fn bad_settings_are_refused_without_being_quoted() {
    let cases = [
        ("REPO_READER_GITLAB_URL", "http://gitlab.invalid", "unencrypted"),
        ("REPO_READER_GITLAB_URL", "https://user:secret@gitlab.invalid", "no user name"),
        ("REPO_READER_GITLAB_URL", "https://gitlab.invalid/?private_token=secret", "or query"),
        ("REPO_READER_GITLAB_URL", "gitlab.invalid", "must be a URL"),
        ("GITLAB_TOKEN", "Bearer secret", "holds a space"),
        ("REPO_READER_ALLOWED_PROJECTS", "team/s*", "group/*"),
        ("REPO_READER_DOWNLOAD_ORIGINS", "https://storage.invalid/path", "takes origins"),
        ("REPO_READER_LIMIT_FORGE_FILES", "0", "above 0"),
    ];
    let good = with(&with(&Vec::new(), "REPO_READER_GITLAB_URL", "https://gitlab.invalid"), "GITLAB_TOKEN", "secret");
    assert!(Forges::new(good.clone(), ForgeOptions::default()).is_ok());
    for (name, value, words) in cases {
        let message = Forges::new(with(&good, name, value), ForgeOptions::default()).err().unwrap().to_string();
        assert!(message.contains(words) && !message.contains("secret"), "{message}");
    }
}

#[test]
fn only_listed_projects_are_read() {
    let repository = sample::small();
    for forge in stand_ins(&repository.path) {
        let read =
            |list| Client::new(&with(&forge.variables(), "REPO_READER_ALLOWED_PROJECTS", list)).read_one("a.txt");
        for list in ["team/sample2", "tea/*", "gitea:team/*, other/*"] {
            assert_error(&read(list), "project_not_found", "has not allowed");
        }
        assert!(forge.server.take_requests().is_empty());
        for list in ["Team/Sample", "a/b, team/*", "gitlab:* github:*"] {
            assert_eq!(outcome(&read(list)), "alpha\n");
        }
        let only = Client::new(&with(&forge.variables(), "REPO_READER_ALLOWED_PROJECTS", PROJECT));
        assert_eq!(outcome(&only.call(READ, &json!({ "files": ["a.txt"] }))["repository_files"][0]), "alpha\n");
    }
}

#[test]
fn the_operators_token_serves_anonymous_callers_only_for_public_projects() {
    let repository = sample::small();
    for forge in stand_ins(&repository.path) {
        forge
            .add("team/moved", Project { former_paths: vec!["open/name".to_owned()], ..Project::at(&repository.path) });
        let mut client = Client::new(&with(&forge.variables(), "REPO_READER_PUBLIC_PROJECTS", "open/*"));
        client.credentials = Credentials::Anonymous;
        assert_error(&client.read_one("a.txt"), "unauthorized", "REPO_READER_PUBLIC_PROJECTS");
        assert!(forge.server.take_requests().is_empty());
        assert_eq!(outcome(&client.read_in("open/name", json!(["a.txt"]))[0]), "unauthorized");

        forge.add("open/listed", Project::at(&repository.path));
        assert_eq!(outcome(&client.read_in("open/listed", json!(["a.txt"]))[0]), "alpha\n");
    }
}

#[test]
fn local_roots_and_several_forges_work_side_by_side() {
    let repositories = ["local", "gitlab", "github"].map(|place| {
        let repository = sample::small();
        repository.write("where", place).commit();
        repository
    });
    let ([gitlab, _], [_, github]) = (stand_ins(&repositories[1].path), stand_ins(&repositories[2].path));
    let variables = [gitlab.variables(), github.variables()].concat();
    let build = || Client::build(&variables, &[&repositories[0].path], Options::default(), ForgeOptions::default());
    let place = |client: &Client, name: &str| outcome(&client.read_in(name, json!(["where"]))[0]).to_owned();

    let mut client = build();
    assert_eq!([place(&client, "."), place(&client, "project")], ["local", "local"]);
    assert_eq!(gitlab.server.connections() + github.server.connections(), 0);
    assert_eq!([place(&client, PROJECT), place(&client, "github:team/sample")], ["gitlab", "github"]);
    assert_eq!(place(&client, &format!("{}/{PROJECT}", &github.url()["http://".len()..])), "github");
    assert_eq!(place(&client, "gitea:team/sample"), "project_not_found");
    assert!(client.service.describe_projects().contains("github:owner/repo"));

    gitlab.server.take_requests();
    client.credentials = Credentials::Caller(TOKEN.to_owned());
    assert_error(&client.read_one("where"), "project_not_found", "which forge your token is for");
    assert_eq!(place(&client, "github:team/sample"), "github");
    assert!(gitlab.server.take_requests().is_empty());

    repositories[0].git(&[
        "remote",
        "add",
        "origin",
        &format!("{}/{PROJECT}.git", gitlab.url().trim_end_matches("/gitlab")),
    ]);
    let client = build();
    assert_eq!([place(&client, PROJECT), place(&client, "gitlab:team/sample")], ["local", "gitlab"]);
}
