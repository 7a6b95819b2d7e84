//! Search beside ripgrep and `git grep`. Each row first checks that both find the same lines.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;

use repo_reader_host_test::program;
use serde_json::json;

use crate::mcp::Server;
use crate::speed::{command, from_xtask, row};
use crate::timing::{medians, pipeline, time};
use crate::trees;

const HEADER: &str = "| work | repo-reader | peer | its time | ratio | target |\n|---|---|---|---|---|---|";
const SEARCH: &str = "search_repository";

/// Each kind of pattern, and the flag that all three programs take for it.
const PATTERNS: [(&str, &str, &[&str]); 5] = [
    ("a literal", "deserialize_seq", &[]),
    ("`a\\|b`", "deserialize_seq|poll_write_vectored", &[]),
    ("`ignore_case`", "deserialize_seq", &["-i"]),
    ("a regex with a literal", r"fn [a-z_]+_mut\(&mut self, [a-z]+: usize", &[]),
    ("a regex with no literal", "[A-Z]{9}_[0-9]{2}", &[]),
];

pub fn ripgrep(root: &Path, arguments: &[&str]) -> Command {
    command(
        root,
        from_xtask("BENCH_RIPGREP"),
        &[&["--hidden", "--no-ignore", "--glob=!.git", "-n"], arguments, &["."]].concat(),
    )
}

/// The `path:line` of each line of output. The text is left out, since ours cuts a long line.
fn places(output: &str, prefix: &str) -> BTreeSet<String> {
    let place = |line: &str| Some(Vec::from_iter(line.strip_prefix(prefix)?.split(':').take(2)).join(":"));
    output.lines().filter_map(place).collect()
}

/// `prefixes` are what each puts before a path.
fn compare(work: &str, peer: &str, target: Option<f64>, commands: [&dyn Fn() -> Command; 2], prefixes: [&str; 2]) {
    let [ours, theirs] = [0, 1].map(|side| places(&pipeline(vec![commands[side]()]), prefixes[side]));
    assert!(
        !ours.is_empty() && ours == theirs,
        "{work}: {:?}",
        Vec::from_iter(ours.symmetric_difference(&theirs).take(9))
    );
    let timed = |side: usize| time(|| drop(pipeline(vec![commands[side]()])));
    row(work, peer, target, medians(11, || timed(0), || timed(1)));
}

pub fn run() {
    let root = &trees::real();
    println!("{HEADER}");
    let ours = |root: &Path, words: &[&str]| command(root, program(), &[&["search", "-E"], words].concat());
    for (kind, pattern, flags) in PATTERNS {
        let (words, target) = ([flags, &[pattern]].concat(), (!kind.ends_with("no literal")).then_some(1.1));
        compare(
            &format!("working tree, {kind}"),
            "ripgrep",
            target,
            [&|| ours(root, &words), &|| ripgrep(root, &words)],
            ["", "./"],
        );
    }
    let across_lines = ["-U", r"#\[cold\]\r?\n\s*#\[inline\(never\)\]\s+fn "];
    compare(
        "working tree, across lines",
        "`rg -U`",
        None,
        [&|| ours(root, &across_lines), &|| ripgrep(root, &across_lines)],
        ["", "./"],
    );

    let at_ref = |work: &str, root: &Path, git_ref: &str, words: &[&str]| {
        let git_grep =
            || command(root, "git", &[&["-c", "core.quotePath=false", "grep", "-nIE"], words, &[git_ref]].concat());
        let prefix = format!("{git_ref}:");
        compare(
            work,
            "`git grep`",
            Some(0.8),
            [&|| ours(root, &[words, &["--ref", git_ref]].concat()), &git_grep],
            [&prefix; 2].map(String::as_str),
        );
    };
    for (kind, pattern, flags) in &PATTERNS[..4] {
        at_ref(&format!("at a ref, {kind}"), root, "main", &[flags, &[*pattern][..]].concat());
    }
    // A clone with a long history has deeper delta chains than the pack of one commit.
    if let Ok(history) = std::env::var("BENCH_HISTORY") {
        let (path, git_ref) = history.rsplit_once('@').unwrap_or((&history, "HEAD"));
        at_ref(&format!("a clone at {git_ref}, a literal"), Path::new(path), git_ref, &["Free Software"]);
    }
    println!("\nThe tree has {} MB.", trees::size(root) / 1_000_000);
}

/// Ranked search in a running server, beside ripgrep's count of the same words.
pub fn queries() {
    let root = &trees::real();
    println!("{HEADER}");
    let question = "decompress gzip stream checksum mismatch error inflate window buffer header";
    // Ten kilobytes of prose with names and code in it, as a report has.
    let docs = std::fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("../docs/tools.md")).unwrap();
    let report = &docs[..docs.floor_char_boundary(10_000)];
    let mut server = Server::ours(root);
    for (work, query, target) in [("a query of ten words", question, 2.5), ("a query of 10 kB", report, 8.0)] {
        let words =
            BTreeSet::from_iter(query.split(|each: char| !each.is_ascii_alphabetic()).filter(|word| word.len() > 3));
        let pattern = Vec::from_iter(words).join("|");
        let theirs = || time(|| assert!(pipeline(vec![ripgrep(root, &["-ic", &pattern])]).contains(".rs:")));
        row(
            work,
            "`rg -ic`",
            target,
            medians(5, || server.call(SEARCH, &json!({ "query": query }), "line_start"), theirs),
        );
    }
    println!("\nThe server peaked at {:.0} MiB.", server.peak_mebibytes());
}
