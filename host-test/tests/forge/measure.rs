//! Measurements, which `cargo xtask test --test forge -- --ignored --nocapture NAME` prints.

use std::time::{Duration, Instant};

use repo_reader_fixtures::history;
use repo_reader_host_test::edge::EdgeHost;
use repo_reader_host_test::gitea::Gitea;
use repo_reader_host_test::loopback_forge::{Git, LoopbackForge};
use repo_reader_host_test::served::HttpClient;
use serde_json::{Value, json};

use crate::browsing::{git_grep, list, ls_tree, search};
use crate::every_forge::{gitea_variables, relay_to_gitea, serve_sample};
use crate::git::imported;
use crate::git::requests::{self, Job};
use crate::harness::{Client, PROJECT, READ, git_host, outcome, stand_ins};
use crate::sample::{Sample, numbered};
use crate::{browsing, reading};

const RUNS: usize = 3;

#[test]
#[ignore = "a measurement"]
fn round_trips() {
    let (repository, gitea, relay) = (requests::project(), Gitea::shared(), relay_to_gitea(true));
    let user = gitea.add_user("timer");
    gitea.push(&user, "sample", &repository.path);
    let [gitlab, github] = stand_ins(&repository.path).map(|forge| forge.serving(Git::WithFilters));
    let [filtering, plain] = [Git::WithFilters, Git::WithoutFilters].map(|git| git_host(&repository.path, git));
    let api = relay_to_gitea(false);

    let jobs = requests::jobs();
    println!("| host | {} |", jobs.iter().map(|job| job.name).collect::<Vec<_>>().join(" | "));
    for (name, server, variables, project) in [
        ("Gitea", &relay, gitea_variables(&relay.url(), &user), "timer/sample"),
        ("`git http-backend`", &filtering.server, filtering.variables(), PROJECT),
        ("the same without filters", &plain.server, plain.variables(), PROJECT),
        ("GitHub stand-in", &github.server, github.variables(), PROJECT),
        ("GitLab stand-in", &gitlab.server, gitlab.variables(), PROJECT),
        ("Gitea's API alone", &api, gitea_variables(&api.url(), &user), "timer/sample"),
    ] {
        server.set_latency(Duration::from_millis(50));
        let cold = |job: &Job| {
            let (client, started) = (Client::new(&variables), Instant::now());
            let is_served = job.run(&client, project).get("error").is_none();
            let cost = (started.elapsed(), server.take_requests().len());
            is_served.then_some(cost)
        };
        let median = |job| {
            let mut costs = [job; RUNS].map(cold);
            costs.sort();
            costs[RUNS / 2].map_or("none".to_owned(), |(time, count)| format!("{count} in {} ms", time.as_millis()))
        };
        println!("| {name} | {} |", jobs.iter().map(median).collect::<Vec<_>>().join(" | "));
    }
}

#[test]
#[ignore = "a measurement"]
fn vast_project() {
    let small = (0..100_000)
        .map(|n| (format!("packages{}/module-{}/source_file_{n}.txt", n % 20, n % 2000), format!("text {n}\n")));
    let repository = imported([small.chain([("huge.txt".to_owned(), numbered(3_900_000))]).collect()]);
    let (gitea, host) = (Gitea::start(), git_host(&repository.path, Git::WithFilters));
    let user = gitea.add_user("team");
    gitea.push(&user, "sample", &repository.path);
    let [gitlab, github] = stand_ins(&repository.path);
    let (listing, matches) = (ls_tree(&repository), git_grep(&repository, "text 9999", false));
    for (name, variables) in [
        ("git", host.variables()),
        ("gitea", gitea_variables(gitea.url(), &user)),
        ("gitlab's API", gitlab.variables()),
        ("github's API", github.variables()),
    ] {
        let client = Client::new(&variables);
        let time = |what: &str, work: &dyn Fn() -> bool| {
            let started = Instant::now();
            assert!(work(), "{name}: {what}");
            println!("{name}: {what} in {:.1} s", started.elapsed().as_secs_f64());
        };
        let last_line = || client.read_one(json!({ "path": "huge.txt", "line_start": -1 }));
        time("read the end of 100 MB", &|| outcome(&last_line()) == "line 3900000 of this file\n");
        time("listed every entry", &|| {
            list(&client, PROJECT, json!({ "depth": 9, "max_bytes": 2_000_000 })) == listing
        });
        time("searched it all", &|| search(&client, PROJECT, "text 9999", false) == matches);
        time("searched it again", &|| search(&client, PROJECT, "text 9999", false) == matches);
    }

    // There one cap covers the source, the core and the facade together.
    let edge = EdgeHost::start_in_front_of(&host);
    let ask = |tool: &str, request: &Value| {
        let mut request = request.clone();
        request["project_path"] = json!(PROJECT);
        let mut client = HttpClient::connect(edge.address);
        client.request(&format!("POST /v1/tools/{tool}"), &[], &request.to_string()).body
    };
    assert!(ask(READ, &json!({ "files": [{ "path": "huge.txt", "line_start": -1 }] })).contains("line 3900000"));
    let count = |tool, request, name| history::items(&ask, tool, &request, name).unwrap().len();
    assert_eq!(count("list_repository_files", json!({ "depth": 9, "max_bytes": 2_000_000 }), "entries"), listing.len());
    assert_eq!(count("search_repository", json!({ "pattern": "text 9999" }), "files"), matches.len());
    println!("the edge component read, listed and searched it in {} MiB", edge.peak_memory() >> 20);
}

/// Writes what the GitHub stand-in was asked and said, for `cargo xtask interop github-openapi`.
#[test]
#[ignore = "part of an interop check"]
fn record_github() {
    let (sample, github) = (Sample::build(), LoopbackForge::github());
    let target = serve_sample("github", &github, &sample);
    let (sender, exchanges) = std::sync::mpsc::channel();
    github.server.interfere(move |request, reply| {
        let is_json = reply.headers[0].1.starts_with("application/json");
        let body: Option<Value> = is_json.then(|| serde_json::from_slice(&reply.body).unwrap());
        let (target, accept) = (&request.target, request.header("accept"));
        sender.send(json!({ "method": request.method, "target": target, "accept": accept, "status": reply.status, "body": body })).unwrap();
        reply
    });
    reading::files_read_as_in_a_clone(&target);
    reading::refs_resolve_as_in_a_clone(&target);
    browsing::searches_equal_git_grep(&target);
    let exchanges: Value = exchanges.try_iter().collect();
    std::fs::write(std::env::var_os("REPO_READER_TEST_RECORDING").unwrap(), exchanges.to_string()).unwrap();
}
