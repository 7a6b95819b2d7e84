//! Where git's requests and tokens may go. Every server here is the test's own.

use repo_reader::Credentials;
use repo_reader_host_test::loopback_forge::{Git, LoopbackForge, OUTSIDER_TOKEN, Project, Reply, Server, TOKEN};
use repo_reader_remote::Settings;
use serde_json::json;

use crate::harness::{Client, PROJECT, READ, assert_error, git_host, outcome, with};
use crate::sample;

#[test]
fn a_project_is_named_by_its_clone_url_in_any_spelling() {
    let repository = sample::small();
    let host = git_host(&repository.path, Git::WithFilters);
    let url = format!("{}/{PROJECT}", host.url());
    let client = Client::new(&host.variables());
    let over_ssh = [format!("git@127.0.0.1:scm/{PROJECT}.git"), format!("ssh://me@127.0.0.1:2222/scm/{PROJECT}")];
    let over_http = [
        url.clone(),
        format!("{url}.git"),
        format!("{url}.git/"),
        url.replace("//", "//me@"),
        url["http://".len()..].to_owned(),
    ];
    for name in over_http.iter().chain(&over_ssh) {
        assert_eq!(outcome(&client.read_in(name, json!(["a.txt"]))[0]), "alpha\n", "{name}");
    }
    for name in ["git@other.invalid:team/sample.git", "ssh://git@other.invalid:22/team/sample.git"] {
        assert_error(&client.read_in(name, json!(["a.txt"]))[0], "project_not_found", "--git https://other.invalid,");
    }
    for (known, name) in [("/sample.git/", url.clone()), ("/sample/", format!("{url}.git"))] {
        let not_found = Reply::new(404, "text/plain", "");
        host.server
            .interfere(move |request, reply| if request.target.contains(known) { reply } else { not_found.clone() });
        assert_eq!(outcome(&Client::new(&host.variables()).read_in(&name, json!(["a.txt"]))[0]), "alpha\n", "{name}");
    }
    host.server.behave();
    let only = Client::new(&with(&host.variables(), "REPO_READER_GIT_URL", &format!("{url}.git")));
    assert_eq!(outcome(&only.call(READ, &json!({ "files": ["a.txt"] }))["repository_files"][0]), "alpha\n");
}

#[test]
fn nothing_outside_the_address_or_the_allowed_projects_is_asked_for() {
    let repository = sample::small();
    let (host, elsewhere) =
        (git_host(&repository.path, Git::WithFilters), git_host(&repository.path, Git::WithFilters));
    let variables = with(&host.variables(), "REPO_READER_GIT_URL", &format!("{}/team", host.url()));
    let client = Client::new(&variables);
    let on_host = ["teammate/x", "other/x", "team/../other/x", "team/%2e%2e/other/x", "team/a%2Fb", "team/a\\..\\b"];
    let names = on_host.map(|path| format!("{}/{path}", host.url()));
    for name in names.iter().chain([&format!("{}/{PROJECT}", elsewhere.url()), &"../other/x".to_owned()]) {
        assert_eq!(outcome(&client.read_in(name, json!(["a.txt"]))[0]), "project_not_found", "{name}");
    }
    let listed = Client::new(&with(&variables, "REPO_READER_ALLOWED_PROJECTS", "other, Sample"));
    assert_error(&listed.read_in("sample.git", json!(["a.txt"]))[0], "project_not_found", "has not allowed");
    assert_eq!(host.server.connections() + elsewhere.server.connections(), 0);
}

#[test]
fn a_redirect_is_followed_only_to_a_repository_below_the_address() {
    let repository = sample::small();
    let (host, elsewhere) =
        (git_host(&repository.path, Git::WithFilters), Server::start(|_| Reply::new(200, "text/plain", "")));
    let read_via = |base: String| {
        let location = format!("{base}/{PROJECT}.git/info/refs?service=git-upload-pack");
        host.server.spoil("/old/", usize::MAX, move |_| Reply::redirect(301, &location));
        Client::new(&host.variables()).read_in("old/name", json!(["a.txt"])).remove(0)
    };
    assert_eq!(outcome(&read_via(host.url())), "alpha\n");
    for base in [format!("{}/scm", elsewhere.url()), format!("{}/outside", host.server.url())] {
        assert_error(&read_via(base), "unavailable", "redirected out of");
    }
    assert_eq!(elsewhere.connections(), 0);
}

#[test]
fn the_token_goes_to_the_first_address_alone_and_into_no_answer() {
    let repository = sample::small();
    let (first, second) = (git_host(&repository.path, Git::WithFilters), LoopbackForge::git(Git::WithFilters));
    second.add(PROJECT, Project { is_public: true, ..Project::at(&repository.path) });
    let both = with(&first.variables(), "REPO_READER_GIT_URL", &format!("{},{}", first.url(), second.url()));
    let client = Client::new(&with(&both, "GIT_USERNAME", "robot"));
    for (host, expected) in [(&first, Some(format!("robot:{TOKEN}"))), (&second, None)] {
        assert_eq!(outcome(&client.read_in(&format!("{}/{PROJECT}", host.url()), json!(["a.txt"]))[0]), "alpha\n");
        assert!(host.server.take_requests().iter().all(|request| request.basic_credentials() == expected));
    }

    let echo = format!("{:04x}ERR {TOKEN}", TOKEN.len() + 8);
    first.server.spoil("/git-upload-pack", usize::MAX, move |reply| Reply { body: echo.as_bytes().into(), ..reply });
    let entry = Client::new(&first.variables()).read_one("a.txt");
    assert!(entry["error"].is_object() && !entry.to_string().contains(TOKEN), "{entry}");
}

#[test]
fn bitbucket_gets_the_user_name_that_its_tokens_need() {
    let variables = with(&Vec::new(), "REPO_READER_GIT_URL", "https://bitbucket.org/team");
    for (variables, expected) in [(with(&variables, "GIT_USERNAME", "me"), "me"), (variables, "x-token-auth")] {
        assert_eq!(Settings::from_variables(&variables).unwrap().forges()[0].username, expected);
    }
}

#[test]
fn no_cached_object_reaches_another_caller_or_another_project() {
    let (private, public) = (sample::small(), sample::small());
    let secret = private.write("a.txt", "secret\n").commit();
    let host = git_host(&private.path, Git::WithFilters);
    host.add("team/open", Project { is_public: true, ..Project::at(&public.path) });
    let mut client = Client::new(&host.variables());
    for (token, project, expected) in [
        (TOKEN, PROJECT, "secret\n"),
        (TOKEN, "team/open", "ref_not_found"),
        (OUTSIDER_TOKEN, PROJECT, "project_not_found"),
        (OUTSIDER_TOKEN, "team/open", "ref_not_found"),
        ("", PROJECT, "project_not_found"),
    ] {
        client.credentials = Credentials::Caller(token.to_owned());
        assert_eq!(
            outcome(&client.read_in(project, json!([{ "path": "a.txt", "ref": secret }]))[0]),
            expected,
            "{project}"
        );
    }
}
