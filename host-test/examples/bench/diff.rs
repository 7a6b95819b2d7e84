//! All pages of a very large diff, in a running server, beside one run of git.

use std::time::Duration;

use repo_reader_host_test::repository::Repository;
use serde_json::{Value, json};

use crate::mcp::Server;
use crate::speed::row;
use crate::timing::{medians, time};

pub fn run() {
    println!("| work | repo-reader | peer | its time | ratio | target |\n|---|---|---|---|---|---|");
    let [small, large] = [2000, 20_000].map(|files| {
        let repository = changed(files);
        let uncommitted = side_by_side(&repository, json!({}), &["diff"]);
        repository.commit();
        repository.git(&["repack", "-adq"]);
        [side_by_side(&repository, json!({ "base": "HEAD~", "ref": "HEAD" }), &["diff", "HEAD~", "HEAD"]), uncommitted]
    });
    for (at, what) in ["two commits", "a working tree"].into_iter().enumerate() {
        row(&format!("all pages of a diff of 20,000 files, {what}"), "`git diff`", 5.0, large[at]);
        row("the same", "ours, for 2,000 files", 15.0, (large[at].0, small[at].0));
    }
}

/// So many files of 40 lines, of which one has changed since the last commit.
fn changed(files: usize) -> Repository {
    let repository = Repository::init(&[]);
    for is_changed in [false, true] {
        for file in 0..files {
            let line = |line| format!("file {file}, line {line}{}\n", if is_changed && line == 20 { "!" } else { "" });
            repository.write(&format!("d{}/f{file}.txt", file / 100), String::from_iter((0..40).map(line)));
        }
        (!is_changed).then(|| repository.commit());
    }
    repository
}

/// Each round has a new server, so that it starts with nothing kept. Our lines must be git's.
fn side_by_side(repository: &Repository, request: Value, arguments: &[&str]) -> (Duration, Duration) {
    let is_content = |line: &&str| line.get(1..).is_some_and(|rest| rest.starts_with("file "));
    let expected = repository.git(arguments);
    let ours = || {
        let (mut server, mut request) = (Server::ours(&repository.path), request.clone());
        let (mut took, mut patches) = (Duration::ZERO, String::new());
        request["format"] = "json".into();
        loop {
            took += server.call("diff_repository", &request, "changed_files");
            let reply: Value = serde_json::from_str(&server.reply).unwrap();
            let mut page: Value =
                serde_json::from_str(reply["result"]["content"][0]["text"].as_str().unwrap()).unwrap();
            patches.extend(page["files"].as_array().unwrap().iter().map(|file| file["patch"].as_str().unwrap()));
            request["cursor"] = page["next_cursor"].take();
            if request["cursor"].is_null() {
                assert!(patches.lines().filter(is_content).eq(expected.lines().filter(is_content)));
                return took;
            }
        }
    };
    medians(3, ours, || time(|| drop(repository.git(arguments))))
}
