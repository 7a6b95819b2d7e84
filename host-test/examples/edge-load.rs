//! 64 callers with two tokens read through the edge component, in front of a real Gitea. It fails
//! on a failed call, an answer that crosses over, or growing memory.
//!
//! Run it as `cargo xtask load [SECONDS]`, on Linux.

use std::net::SocketAddr;
use std::time::{Duration, Instant};
use std::{env, process, thread};

use anyhow::{Context, Result, ensure};
use repo_reader_host_test::edge::EdgeHost;
use repo_reader_host_test::gitea::{Gitea, User};
use repo_reader_host_test::repository::Repository;
use repo_reader_host_test::served::{HttpClient, Usage};
use serde_json::json;

const CALLERS: usize = 64;
const LINES: usize = 450;
const SAMPLES: u32 = 40;

fn main() -> Result<()> {
    let seconds = env::args().nth(1).map_or(Ok(60), |text| text.parse()).context("SECONDS must be a number")?;
    ensure!(seconds >= 10, "it takes 10 seconds to see a trend");
    let length = Duration::from_secs(seconds);
    let gitea = Gitea::start();
    let users = ["alice", "bob"].map(|name| user_with_private_file(&gitea, name));
    let host = EdgeHost::start(&[("REPO_READER_GITEA_URL", gitea.url())]);

    let started = Instant::now();
    let (latencies, samples) = thread::scope(|scope| {
        let (users, address) = (&users, host.address);
        let caller = |index: usize| scope.spawn(move || keep_calling(address, users, index, started + length));
        let callers: Vec<_> = (0..CALLERS).map(caller).collect();
        let sample = |_| {
            thread::sleep(length / SAMPLES);
            Usage::of(process::id())
        };
        let samples: Vec<_> = (0..SAMPLES).map(sample).collect();
        (callers.into_iter().map(|caller| caller.join().unwrap()).collect::<Result<Vec<_>>>(), samples)
    });
    let mut latencies = latencies?.concat();
    latencies.sort_unstable();
    let (calls, rate) = (latencies.len(), latencies.len() as f64 / started.elapsed().as_secs_f64());
    let (p50, p99) = (latencies[calls / 2].as_millis(), latencies[calls * 99 / 100].as_millis());
    println!("{calls} calls from {CALLERS} callers, all right: {rate:.1} a second, p50 {p50} ms, p99 {p99} ms");

    let (early, late) = Usage::early_and_late(&samples, |usage| usage.private_kib);
    println!("host memory: {early} KiB early, {late} KiB late; one instance at most {} KiB", host.peak_memory() >> 10);
    ensure!(late <= early + early / 5, "memory grew");
    Ok(())
}

/// Both users' files have the same path, in repositories of the same name.
fn user_with_private_file(gitea: &Gitea, name: &str) -> User {
    let (user, repository) = (gitea.add_user(name), Repository::init(&[]));
    repository.write("notes.txt", lines(name, 1, LINES)).commit();
    gitea.push(&user, "private", &repository.path);
    user
}

fn lines(owner: &str, first: usize, count: usize) -> String {
    (first..first + count).map(|line| format!("line {line} is for {owner} alone\n")).collect()
}

/// One call in eight asks for the other user's file, and must be turned away.
fn keep_calling(address: SocketAddr, users: &[User; 2], index: usize, end: Instant) -> Result<Vec<Duration>> {
    let (mut client, mut random) = (HttpClient::connect(address), fastrand::Rng::with_seed(index as u64));
    let mut latencies = Vec::new();
    while Instant::now() < end {
        let (is_own, first) = (random.u8(..8) > 0, random.usize(1..LINES - 100));
        let (caller, owner) = (&users[index % 2], &users[(index + usize::from(!is_own)) % 2].name);
        let file = json!({ "path": "notes.txt", "line_start": first });
        let request = json!({ "project_path": format!("{owner}/private"), "files": [file] }).to_string();
        let sent = Instant::now();
        let headers = [("x-forge-token", caller.read_token.as_str())];
        let reply = client.request("POST /v1/tools/read_repository_files", &headers, &request);
        latencies.push(sent.elapsed());
        let is_right = match is_own {
            true => reply.status == 200 && reply.json()["repository_files"][0]["content"] == lines(owner, first, 100),
            false => reply.status == 404 && !reply.body.contains("alone"),
        };
        ensure!(is_right, "{} asked {request} and got {reply:?}", caller.name);
    }
    Ok(latencies)
}
