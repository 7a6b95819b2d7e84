//! Pages that end for lack of room or time: nothing is lost or repeated, and nothing excluded is named.

use std::cell::Cell;
use std::sync::Arc;

use fastrand::Rng;
use repo_reader_core::Host;
use repo_reader_fixtures::cursor;
use repo_reader_source::MemorySource;
use serde_json::{Value, json};

use crate::browse::{LIST, SEARCH, all, ask, paged};
use crate::rules::{assert_error, files, numbered};

const DIRECTORIES: [&str; 5] = ["a", "a/b", "a-b", "a/b/c", "z"];

/// Everything with `secret` in its name is excluded, and the rules of `a/broken` cannot be read.
fn tree() -> MemorySource {
    let mut source =
        files(&[("a/.aiignore", b"*secret*\n"), ("a/broken/.aiignore", b"\0\x01\x02"), ("a/broken/secret.rs", b"x\n")]);
    source = source.with_file("z/secret/.aiexclude", "");
    for directory in DIRECTORIES {
        for name in ["1.rs", "2.txt", "b.rs", "y.txt"] {
            source = source.with_file(&format!("{directory}/{name}"), "x\ny\nx\n");
        }
    }
    (0..2500).fold(source, |source, index| {
        source.with_file(&format!("{}{index}.rs", ["a/b/secret", "z/secret/"][index % 2]), "x\n")
    })
}

/// Every page, from a host that is short of time once it has been asked `patience` times in a call.
fn hurried(source: &MemorySource, tool: &str, request: Value, patience: usize) -> Vec<String> {
    paged(request, |request| {
        let position = request["cursor"].as_str().map(cursor::position).unwrap_or_default();
        assert!(!String::from_utf8_lossy(&position).contains("secret"));
        let asked = Cell::new(0);
        let host = Host { source, running_short: &|| asked.replace(asked.get() + 1) >= patience };
        let answer = repo_reader_core::call(host, tool, request.to_string().as_bytes(), &[]).text;
        assert!(!answer.contains("secret") && !answer.starts_with(r#"{"error""#), "{answer}");
        answer
    })
}

#[test]
fn several_paths_give_the_union_of_each_however_the_pages_fall() {
    let (source, random) = (tree(), &mut Rng::with_seed(5));
    let places = [&DIRECTORIES[..], &[".", "a/b.rs", "a/b/1.rs"]].concat();
    for round in 0..16 {
        let paths: Vec<_> = (0..random.usize(1..4)).map(|_| places[random.usize(..places.len())]).collect();
        let (tool, mut request) = match round % 2 {
            0 => (LIST, json!({ "depth": random.i32(-1..3) })),
            _ => (SEARCH, json!({ "pattern": "x" })),
        };
        request["glob"] = json!(["", "*.txt", "b/*.rs"][random.usize(..3)]);
        let mut expected = std::collections::BTreeSet::new();
        for path in &paths {
            request["path"] = json!(path);
            expected.extend(hurried(&source, tool, request.clone(), usize::MAX));
        }
        (request["path"], request["max_bytes"]) = (json!(paths), json!(random.usize(330..900)));
        let mut results = hurried(&source, tool, request.clone(), random.usize(2..9));
        results.sort();
        assert_eq!(results, Vec::from_iter(expected), "{request}");
    }
}

#[test]
fn a_glob_that_has_selected_nothing_yet_still_gets_a_cursor() {
    let request = json!({ "glob": "z/y.txt" });
    let host = Host { source: &tree(), running_short: &|| true };
    let first = repo_reader_core::call(host, LIST, request.to_string().as_bytes(), &[]).text;
    assert!(first.contains(r#""entries":[],"truncated":true"#), "{first}");
    assert_eq!(hurried(&tree(), LIST, request, 0), ["z/y.txt"]);
}

#[test]
fn a_cursor_is_good_only_for_the_request_that_gave_it() {
    let source = tree();
    let next = ask(&source, SEARCH, json!({ "pattern": "x", "path": "a", "max_results": 1 }))["next_cursor"].take();
    let respelled =
        json!({ "path": ["a"], "regex": false, "pattern": "x", "glob": null, "max_bytes": 999, "cursor": next });
    assert_eq!(ask(&source, SEARCH, respelled)["files"][0]["matches"][0]["line"], 3);
    let cut = &next.as_str().unwrap()[..12];
    for (tool, request) in [
        (SEARCH, json!({ "pattern": "y", "path": "a", "cursor": next })),
        (SEARCH, json!({ "pattern": "x", "path": "a", "cursor": cut })),
        (LIST, json!({ "path": "a", "cursor": next })),
        // As 0.2.0 wrote them.
        (LIST, json!({ "path": "a", "cursor": "YS8xLnJzAA.0" })),
    ] {
        assert_error(&ask(&source, tool, request), "invalid_request", "leave it out");
    }
}

#[test]
fn a_directory_whose_rules_cannot_be_read_is_reported_and_not_shown() {
    let source = tree();
    let search = ask(&source, SEARCH, json!({ "pattern": "absent" }));
    assert_eq!(search["skipped"][0]["path"], "a/broken/*");
    assert_error(&search["skipped"][0], "unreadable", "a/broken/.aiignore");
    let listing = ask(&source, LIST, json!({ "path": "a", "depth": 2 }));
    assert!(listing["notes"][0].as_str().unwrap().starts_with("a/broken/*: Nothing in this directory"), "{listing}");
    assert_error(&ask(&source, LIST, json!({ "path": "a/broken" })), "unreadable", "not text");
}

#[test]
fn a_budget_that_starts_a_search_finishes_it() {
    let wide = format!("{}needle{}\n", "\u{1}".repeat(200), "é".repeat(200));
    let text = format!("needle\n{}{wide}{}", "a line of context\n".repeat(30), wide.repeat(3));
    let source = Arc::new(files(&[("f", text.as_bytes())]));
    for max_bytes in [340, 700, 2000] {
        let found = all(&source, SEARCH, json!({ "pattern": "needle", "context_lines": 20, "max_bytes": max_bytes }));
        assert!(found.len() == 5 && found.iter().all(|line| line.contains("needle")), "{found:?}");
    }
    let found = ask(&files(&[("f", wide.as_bytes())]), SEARCH, json!({ "pattern": "needle", "max_bytes": 340 }));
    let found = &found["files"][0]["matches"][0];
    let from_column: String = wide.chars().skip(found["column"].as_u64().unwrap() as usize - 1).collect();
    assert!(from_column.starts_with(found["text"].as_str().unwrap()), "{found}");
}

#[test]
fn each_file_is_counted_whole_and_once() {
    let overlong = format!("77\n{}\n77\n", "y".repeat(9 << 20));
    let source =
        files(&[("a", b"77 77\n"), ("b", numbered(30_000).as_bytes()), ("c", b"\n"), ("d", overlong.as_bytes())]);
    let mut counts = Vec::new();
    let skipped = paged(json!({ "pattern": "77", "output": "files", "max_bytes": 380 }), |request| {
        let host = Host { source: &source, running_short: &|| true };
        let answer = repo_reader_core::call(host, SEARCH, request.to_string().as_bytes(), &[]).text;
        counts.append(serde_json::from_str::<Value>(&answer).unwrap()["files"].as_array_mut().unwrap());
        answer
    });
    let in_b = numbered(30_000).lines().filter(|line| line.contains("77")).count();
    assert_eq!(
        counts,
        [("a", 1), ("b", in_b), ("d", 2)].map(|(path, count)| json!({ "path": path, "match_count": count }))
    );
    assert_eq!(skipped, ["d!too_large"]);
}

#[test]
fn a_read_that_is_short_of_time_serves_a_file_and_drops_the_suggestions() {
    let host = Host { source: &files(&[("good", b"text"), ("other", b"")]), running_short: &|| true };
    let answer = repo_reader_core::call(host, "read_repository_files", br#"{"files": ["goot", "good", "other"]}"#, &[]);
    let entries = &serde_json::from_str::<Value>(&answer.text).unwrap()["repository_files"];
    assert_error(&entries[0], "not_found", "Check path");
    assert_eq!(entries[1]["content"], "text");
    assert_error(&entries[2], "deferred", "Ask again");
}

#[test]
fn suggestions_get_a_bounded_share_of_a_call() {
    let source =
        (0..3000).fold(files(&[("good", b"")]), |source, index| source.with_file(&format!("a long name {index}"), ""));
    let mistyped: Vec<_> = (0..100).map(|index| format!("goo{}", char::from_u32(0x4E00 + index).unwrap())).collect();
    let entries = crate::rules::ask(&source, json!({ "files": mistyped }))["repository_files"].take();
    assert_error(&entries[0], "not_found", "Near paths: good");
    assert_error(&entries[99], "not_found", "Check path");
}
