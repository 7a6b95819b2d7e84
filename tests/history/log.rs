//! Logs.

use repo_reader_fixtures::history::{self as oracle, DIFF, LOG, next_cursor, text};
use serde_json::{Value, json};

use crate::generated::{self, Clock};
use crate::{Project, Tools, assert_error, assert_note, numbered};

#[test]
fn logs_equal_gits_across_merges_in_pages_of_any_size() {
    let mut compared = 0;
    for (seed, clock) in [(4, Clock::Steady), (5, Clock::Steady), (6, Clock::Stopped), (7, Clock::Wrong)] {
        let repository = generated::history(seed, 50, clock);
        let (mut random, tools) = (fastrand::Rng::with_seed(seed), Tools::at(&repository.path));
        let hurried = Tools::at(&repository.path).short_of_time();
        for path in [None, Some("dir"), Some("a.txt"), Some("dir/deep/d.txt")] {
            for dots in ["", "..", "..", "..", "..."] {
                let base = if dots.is_empty() { String::new() } else { format!("c{}", random.usize(..50)) };
                let range = format!("{base}{dots}c{}", random.usize(35..50));
                let gits =
                    oracle::log_lines_by_git(&repository.path, &Vec::from_iter([&range, "--"].into_iter().chain(path)));
                let request = json!({ "ref": range, "path": path, "max_results": random.usize(2..15) });
                assert_eq!(
                    oracle::log_lines(&tools.items(LOG, request.clone(), "commits")),
                    gits,
                    "{clock:?} {request}"
                );
                if clock != Clock::Wrong && (dots.is_empty() || path.is_none()) {
                    assert_eq!(oracle::log_lines(&hurried.items(LOG, request.clone(), "commits")), gits, "{request}");
                }
                compared += gits.len();
            }
        }
    }
    assert!(compared > 500, "{compared}");
}

fn subjects_and_paths(commits: &[Value]) -> Vec<String> {
    commits.iter().map(|commit| format!("{} {}", text(&commit["subject"]), text(&commit["path"]))).collect()
}

#[test]
fn a_files_log_goes_on_past_renames() {
    let project = Project::new();
    project.write("first", numbered("x", 20));
    project.save("Add");
    project.git(&["branch", "side"]);
    project.git(&["mv", "first", "second"]);
    project.write("second", numbered("x", 21));
    project.save("Move");
    project.git(&["checkout", "--quiet", "side"]);
    project.write("first", "top\n".to_owned() + &numbered("x", 20));
    project.save("Edit");
    project.git(&["checkout", "--quiet", "main"]);
    assert!(project.later(&["merge", "--message=Merge", "side"]));
    project.git(&["mv", "second", "third"]);
    project.save("Again");

    let expected = ["Again third", "Merge second", "Edit first", "Move second", "Add first"];
    let tools = project.tools();
    assert_eq!(subjects_and_paths(&tools.items(LOG, json!({ "path": "third" }), "commits")), expected);
    assert_eq!(
        subjects_and_paths(&tools.items(LOG, json!({ "path": "third", "max_results": 2 }), "commits")),
        expected
    );
    assert_eq!(
        subjects_and_paths(&tools.items(LOG, json!({ "path": "first", "ref": "side" }), "commits")),
        ["Edit ", "Add "]
    );
    // A file that is gone still has a history.
    let gone = oracle::log_lines(&tools.items(LOG, json!({ "path": "first" }), "commits"));
    assert_eq!(gone, oracle::log_lines_by_git(&project.path, &["--", "first"]));
    assert_note(&tools.call(LOG, json!({ "path": "thrid" })), "Near paths: third");
}

#[test]
fn an_earlier_file_of_the_same_name_stays_in_the_log() {
    let project = Project::new();
    project.write("name", "earlier\n");
    project.write("other", numbered("x", 20));
    project.save("Both");
    project.git(&["rm", "--quiet", "name"]);
    project.save("Delete");
    project.write("other", numbered("x", 21));
    project.save("Edit");
    project.git(&["mv", "other", "name"]);
    project.save("Move");

    for max_results in [1, 20] {
        let commits = project.tools().items(LOG, json!({ "path": "name", "max_results": max_results }), "commits");
        let subjects: Vec<_> = commits.iter().map(|commit| &commit["subject"]).collect();
        assert_eq!(subjects, ["Move", "Edit", "Delete", "Both"]);
    }
}

#[test]
fn a_page_has_twenty_commits_and_its_cursor_outlives_the_branch() {
    let repository = generated::history(8, 80, Clock::Steady);
    let (tools, gits) = (Tools::at(&repository.path), oracle::log_lines_by_git(&repository.path, &["main"]));
    let lines = |page: &Value| oracle::log_lines(page["commits"].as_array().unwrap());
    let first = tools.call(LOG, json!({ "ref": "main" }));
    assert_eq!(lines(&first), gits[..20]);
    assert_eq!(tools.call(LOG, json!({}))["ref"], "main");
    assert_eq!(oracle::log_lines(&tools.items(LOG, json!({ "max_bytes": 1200 }), "commits")), gits);
    let request = json!({ "ref": "main", "max_results": 5, "cursor": next_cursor(text(&first["system_instruction"])) });
    repository.git(&["update-ref", "refs/heads/main", "c3"]);
    assert_eq!(lines(&tools.call(LOG, request.clone())), gits[20..25]);
    repository.git(&["update-ref", "-d", "refs/heads/main"]);
    assert_eq!(lines(&tools.call(LOG, request)), gits[20..25]);
    assert_error(&tools.call(LOG, json!({ "ref": "c3", "cursor": "YQ.0" })), "invalid_request", "is not from");
}

#[test]
fn messages_and_a_shallow_clone() {
    let project = Project::new();
    project.write("a", "1\n").commit();
    project.save(&"long ".repeat(5000));
    project.write("a", "2\n");
    project.save("Subject\n\nBody");
    let commits = project.tools().items(LOG, json!({ "include_message": true, "max_bytes": 2000 }), "commits");
    assert_eq!(commits[0]["message"], "Subject\n\nBody");
    assert!(text(&commits[1]["subject"]).ends_with('…') && text(&commits[1]["message"]).ends_with('…'));
    assert_eq!(project.tools().call(LOG, json!({}))["commits"][0].get("message"), None);

    let clone = project.clone_with("shallow", &["--depth=2"]);
    for path in [None, Some("a")] {
        let answer = Tools::at(&clone).call(LOG, json!({ "path": path, "max_bytes": 300_000 }));
        let gits = oracle::log_lines_by_git(&clone, &Vec::from_iter(["--"].into_iter().chain(path)));
        assert_eq!(oracle::log_lines(answer["commits"].as_array().unwrap()), gits);
        assert_note(&answer, "shallow");
    }
}

#[test]
#[cfg(unix)]
fn a_symlinks_log_is_its_own() {
    let project = Project::new();
    project.write("docs/guide", "1\n");
    project.save("Add");
    project.symlink("guide", "docs/guide").symlink("manual", "docs").symlink("outside", "/usr/bin/env");
    project.symlink("docs/broken", "nowhere").symlink("loop", "loop");
    project.save("Link");
    project.write("docs/guide", "2\n");
    project.save("Edit");
    let log = |path| oracle::log_lines(&project.tools().items(LOG, json!({ "path": path }), "commits"));
    for path in ["guide", "./manual", "outside", "docs/broken", "loop"] {
        assert_eq!(log(path), oracle::log_lines_by_git(&project.path, &["--", path]), "{path}");
    }
    assert_eq!([log("manual/guide"), log("manual/broken")], [log("docs/guide"), log("docs/broken")]);
    assert_note(&project.tools().call(LOG, json!({ "path": "guide" })), "It leads to 'docs/guide'");
    for tool in [LOG, DIFF] {
        assert_eq!(project.tools().call(tool, json!({ "ref": "HEAD", "path": "manual/guide" })).get("notes"), None);
    }
    assert_error(&project.tools().call(DIFF, json!({ "ref": "HEAD", "path": "manual/typo" })), "not_found", "");
}

#[test]
fn a_wildcard_in_path_and_a_reversed_range_are_explained() {
    let project = Project::new();
    project.write("src/a.rs", "1\n").commit();
    project.write("src/a.rs", "2\n").commit();
    let tools = project.tools();
    assert_note(&tools.call(LOG, json!({ "path": "src/*.rs" })), "no wildcards");
    for tool in [DIFF, "list_repository_files", "outline_repository"] {
        assert_error(&tools.call(tool, json!({ "path": "src/*.rs" })), "not_found", "as glob");
    }
    for (tool, dots) in [(LOG, ".."), (DIFF, "...")] {
        assert_note(&tools.call(tool, json!({ "ref": format!("HEAD{dots}HEAD~1") })), "put the older first");
        for range in [format!("HEAD~1{dots}HEAD"), format!("HEAD{dots}HEAD")] {
            assert_eq!(tools.call(tool, json!({ "ref": range })).get("notes"), None);
        }
    }
}

#[test]
fn a_commit_is_read_in_the_encoding_that_it_names() {
    let project = Project::new();
    project.write("a", "1\n").git(&["add", "a"]);
    let (tree, tools) = (project.git(&["write-tree"]), project.tools());
    for (label, text) in [
        ("ISO-8859-1", &b"Andr\xE9"[..]),
        ("latin-1", b"Andr\xE9"),
        ("Shift_JIS", b"\x8E\x52\x93\x63"),
        ("CP932", b"\x8E\x52\x93\x63"),
        ("EUC-KR", b"\xB1\xE8"),
        ("no-such-encoding", "Andr\u{E9}".as_bytes()),
    ] {
        let (head, person) = (format!("tree {tree}author "), " <a@b.invalid> 1700000000 +0000\n");
        let rest = format!("{person}committer C{person}encoding {label}\n\nBy ");
        std::fs::write(project.beside("commit"), [head.as_bytes(), text, rest.as_bytes(), text, b"\n"].concat())
            .unwrap();
        let id = project.git(&["hash-object", "-w", "-t", "commit", project.beside("commit").to_str().unwrap()]);
        let (id, gits) = (id.trim(), oracle::log_lines_by_git(&project.path, &[id.trim()]));
        assert!(!gits[0].is_ascii() && !gits[0].contains('\u{FFFD}'), "{gits:?}");
        for tool in [LOG, oracle::BLAME] {
            assert_eq!(oracle::log_lines(&tools.items(tool, json!({ "ref": id, "path": "a" }), "commits")), gits);
        }
        assert_eq!(oracle::log_lines(&[tools.call(DIFF, json!({ "ref": id }))["commit"].take()]), gits);
    }
}
