//! Measurements, which `cargo xtask test --test forge -- --ignored --nocapture NAME` prints.

use std::io::Write;
use std::process::Stdio;
use std::time::{Duration, Instant};

use repo_reader_host_test::gitea::Gitea;
use repo_reader_host_test::loopback_forge::{LoopbackForge, Server};
use repo_reader_host_test::repository::{Repository, git_command};
use serde_json::{Value, json};

use crate::browsing::{git_grep, list, ls_tree, search};
use crate::every_forge::{gitea_variables, serve_sample};
use crate::harness::{Client, PROJECT, Target, outcome, stand_ins};
use crate::sample::{Sample, numbered};
use crate::{browsing, reading};

const RUNS: usize = 5;

#[test]
#[ignore = "a measurement"]
fn round_trips() {
    let (sample, gitea) = (Sample::build(), Gitea::start());
    for number in 0..20 {
        sample.repository.write(&format!("src/{}/{number}.txt", number % 4), format!("{number}\n{}", numbered(150)));
    }
    let head = sample.repository.commit();
    let user = gitea.add_user("team");
    gitea.push(&user, "sample", &sample.repository.path);
    let relay = Server::relay_to(gitea.url());
    let variables = gitea_variables(&relay.url(), &user);
    let (gitlab, github) = (LoopbackForge::gitlab(), LoopbackForge::github());
    let real = Target { name: "gitea", server: &relay, url: relay.url(), variables, sample: &sample };

    println!("| forge | files | first page | later page | later page, by commit id |");
    for target in [real, serve_sample("gitlab", &gitlab, &sample), serve_sample("github", &github, &sample)] {
        target.server.set_latency(Duration::from_millis(50));
        for count in [1, 20] {
            let mut runs = [const { Vec::new() }; 3];
            for _ in 0..RUNS {
                let client = target.client();
                // The first use of a commit id looks it up, so it is not the one that is kept.
                for (column, git_ref, start) in
                    [(0, None, 1), (1, None, 101), (3, Some(&head), 1), (2, Some(&head), 101)]
                {
                    let file = |number| json!({ "path": format!("src/{}/{number}.txt", number % 4), "ref": git_ref, "line_start": start });
                    let started = Instant::now();
                    let entries = client.read((0..count).map(file).collect());
                    let cost = (started.elapsed(), target.server.take_requests().len());
                    assert!(entries.iter().all(|entry| entry["content"].is_string()), "{entries:?}");
                    runs.get_mut(column).into_iter().for_each(|costs| costs.push(cost));
                }
            }
            let medians = runs.map(|mut costs| {
                costs.sort();
                format!("{} in {} ms", costs[RUNS / 2].1, costs[RUNS / 2].0.as_millis())
            });
            println!("| {} | {count} | {} |", target.name, medians.join(" | "));
        }
    }
}

/// 100,000 files in 2,000 directories, and one of 100 MB.
fn vast_repository() -> Repository {
    let repository = Repository::init(&[]);
    let mut import =
        git_command(&repository.path).args(["fast-import", "--quiet"]).stdin(Stdio::piped()).spawn().unwrap();
    let mut stream = std::io::BufWriter::new(import.stdin.take().unwrap());
    write!(stream, "commit refs/heads/main\ncommitter Test <test@example.invalid> 0 +0000\ndata 0\n").unwrap();
    let small = (0..100_000)
        .map(|n| (format!("packages{}/module-{}/source_file_{n}.txt", n % 20, n % 2000), format!("text {n}\n")));
    for (path, text) in small.chain([("huge.txt".to_owned(), numbered(3_900_000))]) {
        write!(stream, "M 100644 inline {path}\ndata {}\n{text}\n", text.len()).unwrap();
    }
    drop(stream);
    assert!(import.wait().unwrap().success());
    repository
}

#[test]
#[ignore = "a measurement"]
fn vast_project() {
    let (repository, gitea) = (vast_repository(), Gitea::start());
    let user = gitea.add_user("team");
    gitea.push(&user, "sample", &repository.path);
    let real = gitea_variables(gitea.url(), &user);
    let [gitlab, github] = stand_ins(&repository.path);
    let (listing, matches) = (ls_tree(&repository), git_grep(&repository, "text 9999", false));
    for (name, variables) in [("gitea", real), ("gitlab", gitlab.variables()), ("github", github.variables())] {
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
