//! The plugin at a ref, where it reads git's files through WASI, beside the program, which maps them.

use std::path::{Path, PathBuf};

use repo_reader_host_test::plugin::Plugin;
use serde_json::{Value, json};

use crate::mcp::Server;
use crate::timing::{medians, show, time};
use crate::trees;

/// A clone with a long history, whose delta chains are deeper than those of one commit, as `PATH@REF`.
const HISTORY_VARIABLE: &str = "BENCH_HISTORY";

pub fn run() {
    println!("| at a ref | plugin, a new instance | program, a running server | ratio |\n|---|---|---|---|");
    let read = json!({ "files": [{ "path": "0.rs", "ref": "main" }] });
    row("read 100 lines", 300, &trees::generated(), ("read_repository_files", read), "#100#");

    let mut searched = vec![("search 150 MB of crates".to_owned(), trees::real(), "main".to_owned())];
    if let Ok(history) = std::env::var(HISTORY_VARIABLE) {
        let (path, git_ref) = history.rsplit_once('@').expect("PATH@REF");
        searched.push((format!("search an old tag, {git_ref}"), PathBuf::from(path), git_ref.to_owned()));
    }
    for (work, root, git_ref) in searched {
        // Nothing matches, so every file is read.
        let search = json!({ "pattern": "a_name_that_no_file_has", "ref": git_ref });
        row(&work, 7, &root, ("search_repository", search), "\"truncated\":false");
    }
}

fn row(work: &str, rounds: usize, root: &Path, (tool, request): (&str, Value), expected: &str) {
    let (plugin, mut server) = (Plugin { directories: vec![root.to_owned()], ..Plugin::default() }, Server::ours(root));
    let in_plugin = || {
        let mut answer = String::new();
        let took = time(|| answer = plugin.call(tool, &request).unwrap());
        assert!(answer.contains(expected), "no {expected:?} in {answer:.500}");
        took
    };
    // The server's reply holds the answer as a JSON string.
    let (plugin, program) = medians(rounds, in_plugin, || server.call(tool, &request, &expected.replace('"', "\\\"")));
    let ratio = plugin.as_secs_f64() / program.as_secs_f64();
    println!("| {work} | {} | {} | {ratio:.2} |", show(plugin), show(program));
}
