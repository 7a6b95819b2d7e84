//! One suite for each kind of git server: every answer must be the one that a clone gives.

use repo_reader::{ForgeOptions, Options};
use repo_reader_host_test::conformance::{Product, Repositories};
use repo_reader_host_test::loopback_forge::{Git, LoopbackForge};
use serde_json::{Value, json};

use super::requests::{jobs, project};
use super::sizes::noise;
use super::{imported, items};
use crate::browsing::{git_grep, search};
use crate::every_forge::check_table;
use crate::harness::{Client, PROJECT, assert_error, git_host, outcome};
use crate::sample::numbered;

macro_rules! on_every_server {
    ($($(#[$attribute:meta])? $name:ident: $git:expr,)+) => {$(
        mod $name {
            use super::*;

            #[test]
            $(#[$attribute])?
            fn passes_the_table() {
                let (host, repositories) = (LoopbackForge::git($git), Repositories::build());
                host.add_table(&repositories);
                check_table(&Product::git_host("table"), &host.variables());
            }

            #[test]
            $(#[$attribute])?
            fn answers_as_a_clone_in_few_requests() {
                check_jobs($git);
            }

            #[test]
            $(#[$attribute])?
            fn reads_a_commit_that_no_pack_may_hold() {
                check_large_commit($git);
            }
        }
    )+};
}

on_every_server! {
    version_2: Git::WithoutFilters,
    version_2_with_filters: Git::WithFilters,
    version_0: Git::Version0 { settings: "" },
    version_0_with_filters: Git::Version0 { settings: "allowFilter" },
    version_0_with_any_id: Git::Version0 { settings: "allowFilter allowAnySHA1InWant" },
    refs_only: Git::RefsOnly,
    #[ignore = "cargo xtask interop jgit"]
    jgit: Git::JGit { settings: "", is_version_0: false },
    #[ignore = "cargo xtask interop jgit"]
    jgit_with_filters: Git::JGit { settings: "allowFilter", is_version_0: false },
    #[ignore = "cargo xtask interop jgit"]
    jgit_with_any_id: Git::JGit { settings: "allowFilter allowAnySHA1InWant", is_version_0: false },
    #[ignore = "cargo xtask interop jgit"]
    jgit_version_0: Git::JGit { settings: "allowFilter", is_version_0: true },
}

/// It keeps nothing between calls, like every product but the native program.
fn uncached(host: &LoopbackForge) -> Client {
    let (mut options, mut forge_options) = (Options::default(), ForgeOptions::default());
    options.time_limit *= 20;
    forge_options.cache_bytes = 0;
    Client::build(&host.variables(), &[], options, forge_options)
}

fn check_jobs(git: Git) {
    let repository = project();
    repository.git(&["tag", "--message=Release", "v1", "main~50"]);
    let (host, clone) = (git_host(&repository.path, git), Client::local(&repository.path));
    let client = uncached(&host);
    for job in jobs() {
        assert_eq!(job.run(&client, PROJECT), job.run(&clone, "."), "{}", job.name);
        let requests = host.server.take_requests().len();
        println!("{git:?}, {}: {requests} requests", job.name);
        assert!(requests <= if job.name == "20 files" { 6 } else { 25 }, "{}: {requests}", job.name);
    }

    let read = |name: &str| json!([{ "path": "src/part3/3.txt", "ref": name, "line_start": -1 }]);
    let id = |name: &str| repository.git(&["rev-parse", &format!("{name}^0")]).trim().to_owned();
    let short_ids = ["main", "v1", "main~40"].map(|name| id(name)[..7].to_owned());
    for name in short_ids.into_iter().chain([id("main~30"), "v1".to_owned(), "v1~3".to_owned()]) {
        assert_eq!(client.read(read(&name)), clone.read_in(".", read(&name)), "{name}");
    }
    assert_eq!(outcome(&client.read(read(&"1".repeat(40)))[0]), "ref_not_found");
    for name in ["1111111", &id("main")[..6]] {
        assert_error(&client.read(read(name))[0], "ref_not_found", "Give the full one");
    }
}

fn check_large_commit(git: Git) {
    let mut random = fastrand::Rng::with_seed(1);
    let file = |number| {
        (format!("{}/{number}.txt", number % 10), format!("{}\nneedle {number}\n", noise(&mut random, 80_000)))
    };
    let repository = imported([(0..200).map(file).chain([("9/long".to_owned(), numbered(250_000))]).collect()]);
    repository.git(&["tag", "--message=Release", "v1", "main"]);
    let host = git_host(&repository.path, git);
    let client = uncached(&host);
    let last_line = |path: String| json!({ "path": path, "ref": "v1", "line_start": -1 });

    let files: Value = (0..20).map(|number| last_line(format!("9/{}.txt", number * 10 + 9))).collect();
    let lines: Vec<_> = (0..20).map(|number| format!("needle {}\n", number * 10 + 9)).collect();
    assert_eq!(client.read(files).iter().map(outcome).collect::<Vec<_>>(), lines);
    assert!(host.server.take_requests().len() <= 6);

    assert_eq!(outcome(&client.read_one(last_line("9/long".to_owned()))), "line 250000 of this file\n");
    assert_eq!(search(&client, PROJECT, "needle", false), git_grep(&repository, "needle", false));
    let requests = host.server.take_requests().len();
    assert!(requests < 30, "{requests}");
}

#[test]
fn a_short_id_from_an_earlier_answer_needs_no_search() {
    let repository = project();
    let host = git_host(&repository.path, Git::WithFilters);
    let client = Client::new(&host.variables());
    let log = items(&client, PROJECT, "log_repository", &json!({ "path": "src/part3/3.txt" }));
    let id = log[2]["commit"].as_str().unwrap();
    host.server.take_requests();
    assert_eq!(
        outcome(&client.read_one(json!({ "path": "src/part3/3.txt", "ref": &id[..8], "max_lines": 1 }))),
        "file 3\n"
    );
    assert!(
        !host.server.take_requests().iter().any(|request| String::from_utf8_lossy(&request.body).contains("deepen"))
    );
}
