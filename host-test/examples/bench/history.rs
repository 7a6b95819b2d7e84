//! Diff, log and blame beside git, as whole processes and in a running server, on the clone that `BENCH_HISTORY` names.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use repo_reader_host_test::program;
use repo_reader_host_test::repository::{git, git_command};
use serde_json::json;

use crate::mcp::Server;
use crate::speed::row;
use crate::timing::{medians, pipeline, time};

/// Each row is given about this long.
const ROW_TIME: Duration = Duration::from_millis(1500);

pub fn run() {
    let Ok(given) = std::env::var("BENCH_HISTORY") else {
        return println!("Set BENCH_HISTORY to a clone with a long history and two tags, for the history rows.");
    };
    let root = PathBuf::from(given.split_once('@').map_or(&*given, |(path, _)| path));
    let lines =
        |arguments: &[&str]| Vec::from_iter(String::from_utf8_lossy(&git(&root, arguments)).lines().map(String::from));
    let tags = lines(&["tag", "--merged", "HEAD", "--sort=-creatordate"]);
    let (new, old) = (&tags[0], &tags[tags.len().min(6) - 1]);
    // The file that the latest commits changed most often, and a commit that changed it.
    let changed = lines(&["log", "-200", "--format=", "--name-only", "--diff-filter=M"]);
    let present = lines(&["ls-tree", "-r", "--name-only", "HEAD"]);
    let source_files = changed.iter().filter(|path| present.contains(path) && path.contains('/'));
    let file = source_files.max_by_key(|path| changed.iter().filter(|other| other == path).count()).unwrap();
    let commit = &lines(&["log", "-1", "--no-merges", "--format=%H", "--", file])[0];

    println!("| work | repo-reader | peer | its time | ratio | target |\n|---|---|---|---|---|---|");
    let compare = |work: &str, ours: &[&str], gits: &[&str], target: f64, expected: &str| {
        let peer = format!(
            "`git {}`",
            gits.iter()
                .take_while(|word| **word == gits[0] || word.starts_with('-'))
                .copied()
                .collect::<Vec<_>>()
                .join(" ")
        );
        row(work, &peer, target, side_by_side(&root, ours, gits, expected));
    };
    compare("show one commit", &["diff", "--ref", commit], &["show", commit], 1.5, "\n@@ ");
    compare(&format!("diff from {old} to {new}"), &["diff", old, new], &["diff", old, new], 1.5, "\n@@ ");
    // No file is then small enough to parse.
    let unparsed = ["diff", "--limit-parse-bytes=1", old, new];
    compare("the same, with no symbols in the hunks' headers", &unparsed, &["diff", old, new], 1.5, "\n@@ ");
    compare("the same, counts only", &["diff", "--stat", old, new], &["diff", "--stat", old, new], 1.5, "changed");
    compare("log of 20 commits", &["log", "-n20"], &["log", "-n20"], 1.5, "Author:");
    compare("the whole log", &["log", "--oneline"], &["log", "--oneline"], 1.5, &commit[..7]);
    let of_file = ["log", "--oneline", "HEAD", "--", file];
    compare(
        &format!("the whole log of {file}"),
        &of_file,
        &["log", "--oneline", "--follow", "HEAD", "--", file],
        1.5,
        &commit[..7],
    );
    compare("blame of that file", &["blame", "HEAD", file], &["blame", "HEAD", "--", file], 2.0, " 1) ");

    // An agent keeps its server, but would start git each time. Each round takes another commit, since
    // the server keeps the outlines of the files that it has parsed.
    let (mut server, commits) = (Server::ours(&root), lines(&["rev-list", "-60", "--no-merges", "HEAD"]));
    for (work, tool, gits) in
        [("show a commit", "diff_repository", &["show"][..]), ("log of 20 commits", "log_repository", &["log", "-n20"])]
    {
        let [mut for_us, mut for_git] = [(); 2].map(|()| commits.iter().cycle());
        let ours = || for_us.next().map(|id| server.call(tool, &json!({ "ref": id }), "subject")).unwrap();
        let theirs = || {
            for_git.next().map(|id| checked(&root, git_command(&root), &[gits, &[id.as_str()]].concat(), id)).unwrap()
        };
        row(
            &format!("{work}, in a running server"),
            &format!("`git {}`", gits.join(" ")),
            1.5,
            medians(51, ours, theirs),
        );
    }
}

/// Every output is checked, so that a quick error cannot pass for speed.
fn checked(root: &Path, mut command: Command, arguments: &[&str], expected: &str) -> Duration {
    command.current_dir(root).args(arguments);
    let mut output = String::new();
    let took = time(|| output = pipeline(vec![command]));
    assert!(output.contains(expected), "no {expected:?} from {arguments:?} in {output:.500}");
    took
}

fn side_by_side(root: &Path, ours: &[&str], gits: &[&str], expected: &str) -> (Duration, Duration) {
    let ours = || checked(root, Command::new(program()), ours, expected);
    let gits = || checked(root, git_command(root), gits, expected);
    medians(ROW_TIME.div_duration_f64(ours() + gits()).clamp(3.0, 101.0) as usize, ours, gits)
}
