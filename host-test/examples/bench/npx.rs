//! From `npx` to the first answer, beside the reference filesystem server started the same way.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use repo_reader_host_test::repository::Repository;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::mcp::Server;
use crate::timing::{medians, show, time};

pub fn run() {
    let repository = Repository::init(&[]);
    repository.write("a.txt", "alpha\n").commit();
    let file = repository.path.join("a.txt");
    let from_xtask = |name| env::var(name).expect("run this with `cargo xtask bench`");
    let (tarball, peer) = (format!("file:{}", from_xtask("BENCH_NPM_TARBALL")), from_xtask("BENCH_FILESYSTEM_PACKAGE"));
    let node = PathBuf::from(from_xtask("BENCH_OLD_NODE"));

    let first_answer = |cache: &Path, words: [&str; 2], tool: &str, arguments: Value| -> Duration {
        let path = env::var_os("PATH").unwrap_or_default();
        let path = env::join_paths(node.parent().map(Path::to_owned).into_iter().chain(env::split_paths(&path)));
        let mut npx = Command::new(node.with_file_name("npx"));
        npx.env("PATH", path.unwrap())
            .env("npm_config_cache", cache)
            .current_dir(&repository.path)
            .arg("-y")
            .args(words);
        // The server outlives the timing, so that stopping it does not count.
        let mut server = None;
        time(|| _ = server.insert(Server::start(&mut npx)).call(tool, &arguments, "alpha"))
    };
    let ours =
        |cache: &Path| first_answer(cache, [&tarball, "mcp"], "read_repository_files", json!({ "files": [file] }));
    let theirs = |cache: &Path| first_answer(cache, [&peer, "."], "read_text_file", json!({ "path": file }));

    let (empty, kept) = (|| TempDir::new().unwrap(), TempDir::new().unwrap());
    println!("| from `npx` to the first answer | repo-reader | reference server | ratio |\n|---|---|---|---|");
    for (start, (ours, theirs)) in [
        ("with an empty npm cache", medians(3, || ours(empty().path()), || theirs(empty().path()))),
        ("later", medians(9, || ours(kept.path()), || theirs(kept.path()))),
    ] {
        println!("| {start} | {} | {} | {:.2} |", show(ours), show(theirs), ours.div_duration_f64(theirs));
    }
}
