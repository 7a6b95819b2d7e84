//! Blame.

use std::collections::BTreeMap;

use repo_reader_fixtures::history::{self as oracle, BLAME, next_cursor, text};
use serde_json::{Value, json};

use crate::generated::{self, Clock, PATHS};
use crate::{Project, Tools, assert_error, assert_note, numbered};

#[track_caller]
fn lines(tools: &Tools, request: Value) -> BTreeMap<u64, String> {
    oracle::blamed_lines(&tools.items(BLAME, request, "commits")).unwrap()
}

#[test]
fn blame_equals_gits_across_merges_however_it_is_paged() {
    let mut compared = 0;
    for (seed, clock) in [(9, Clock::Steady), (10, Clock::Stopped), (11, Clock::Wrong)] {
        let repository = generated::history(seed, 70, clock);
        let (tools, hurried) = (Tools::at(&repository.path), Tools::at(&repository.path).short_of_time());
        for path in PATHS.into_iter().filter(|path| !repository.git(&["ls-tree", "main", path]).is_empty()) {
            let gits = oracle::blamed_lines_by_git(&repository.path, &["main", "--", path]);
            let commits = tools.items(BLAME, json!({ "path": path }), "commits");
            assert_eq!(oracle::blamed_lines(&commits).unwrap(), gits, "{clock:?} {path}");
            assert!(commits.is_sorted_by(|newer, older| text(&newer["date"]) >= text(&older["date"])));
            assert_eq!(commits.len(), std::collections::BTreeSet::from_iter(gits.values()).len());
            assert_eq!(tools.items(BLAME, json!({ "path": path, "max_bytes": 700 }), "commits"), commits);
            assert_eq!(lines(&hurried, json!({ "path": path })), gits, "{clock:?} {path}");
            compared += gits.len();
        }
    }
    assert!(compared > 100, "{compared}");
}

#[test]
fn blame_follows_renames_and_knows_what_is_not_committed() {
    let project = Project::new();
    project.write("old", numbered("x", 10));
    let first = project.save("Add");
    project.git(&["mv", "old", "new"]);
    project.write("new", numbered("x", 10).replace("x line 5", "five"));
    let second = project.save("Move");
    project.write("new", numbered("x", 11).replace("x line 5", "five")).write("untracked", "a\nb");

    let (tools, range) = (project.tools(), |start, end| json!({ "start": start, "end": end }));
    let expected = json!({
        "path": "new", "ref": ":worktree",
        "commits": [
            { "commit": null, "subject": "Not committed yet", "lines": [range(11, 11)] },
            { "commit": second, "author": "Test", "date": "2023-11-15T03:45:20+05:30", "subject": "Move", "lines": [range(5, 5)] },
            { "commit": first, "author": "Test", "date": "2023-11-15T03:44:20+05:30", "subject": "Add", "lines": [range(1, 4), range(6, 10)] },
        ],
        "truncated": false,
    });
    assert_eq!(tools.call(BLAME, json!({ "path": "new" })), expected);
    let gits = |range| oracle::blamed_lines_by_git(&project.path, &["-L", range, "--", "new"]);
    assert_eq!(lines(&tools, json!({ "path": "new", "line_start": 4, "line_end": 6 })), gits("4,6"));
    assert_eq!(lines(&tools, json!({ "path": "new:4-6" })), gits("4,6"));
    assert_eq!(lines(&tools, json!({ "path": "new", "line_start": -2 })), gits("10,11"));
    assert_eq!(lines(&tools, json!({ "path": "new", "start_line": "9", "end_line": 99 })), gits("9,11"));
    assert_eq!(lines(&tools, json!({ "path": "new", "ref": ":index" })).len(), 10);
    assert_eq!(tools.call(BLAME, json!({ "path": "untracked" }))["commits"][0]["lines"], json!([range(1, 2)]));
}

#[test]
fn during_a_merge_their_lines_have_their_commit() {
    let project = Project::new();
    project.write("a", "base\n").commit();
    project.git(&["checkout", "--quiet", "-b", "side"]);
    project.write("a", "theirs\n");
    project.save("Theirs");
    project.git(&["checkout", "--quiet", "main"]);
    project.write("a", "ours\n");
    project.save("Ours");
    assert!(!project.later(&["merge", "side"]));
    assert_eq!(
        lines(&project.tools(), json!({ "path": "a" })),
        oracle::blamed_lines_by_git(&project.path, &["--", "a"])
    );
}

#[test]
fn a_commit_with_more_ranges_than_fit_goes_on_in_the_next_page() {
    let project = Project::new();
    project.write("a", numbered("x", 400)).commit();
    project.write("a", numbered("x", 400).replace("0\n", "0!\n").replace("5\n", "5!\n"));
    project.save("Many");
    let request = json!({ "path": "a", "max_bytes": 1000 });
    assert_eq!(lines(&project.tools(), request.clone()), oracle::blamed_lines_by_git(&project.path, &["--", "a"]));

    let first = project.tools().call(BLAME, request);
    project.write("a", "other\n");
    let request = json!({ "path": "a", "cursor": next_cursor(text(&first["system_instruction"])) });
    assert_error(&project.tools().call(BLAME, request), "invalid_request", "has changed");
}

#[test]
fn what_cannot_be_blamed_says_why() {
    let project = Project::new();
    project.write("dir/a", "1\n").write("image", b"\0").write("empty", "").write(".gitignore", "ignored\n");
    project.write("tall", "\n".repeat(100_001)).write("mac", "a\rb\rc").commit();
    project.write("dir/a", "1\n2\n").write("ignored", "x\n").commit();
    let tools = project.tools();
    for (request, code, part) in [
        (json!({}), "invalid_request", "path is missing"),
        (json!({ "path": "dir" }), "is_directory", "It holds: a"),
        (json!({ "path": "dir/b" }), "not_found", "dir/a"),
        (json!({ "path": "ignored" }), "not_found", "ignores"),
        (json!({ "path": "image" }), "binary", "log_repository"),
        (json!({ "path": "tall" }), "too_large", "100000 lines"),
        (json!({ "path": "dir/a", "line_start": 3 }), "invalid_range", "total_lines is 2"),
    ] {
        assert_error(&tools.call(BLAME, request), code, part);
    }
    assert_eq!(tools.call(BLAME, json!({ "path": "empty" }))["commits"], json!([]));
    assert_eq!(lines(&tools, json!({ "path": "mac" })).len(), 3);

    let clone = project.clone_with("shallow", &["--depth=1"]);
    assert_eq!(
        lines(&Tools::at(&clone), json!({ "path": "dir/a" })),
        oracle::blamed_lines_by_git(&clone, &["--", "dir/a"])
    );
    assert_note(&Tools::at(&clone).call(BLAME, json!({ "path": "dir/a" })), "shallow");
    let partial = Tools::at(&project.clone_with("partial", &["--filter=blob:none"]));
    assert_error(&partial.call(BLAME, json!({ "path": "dir/a" })), "unreadable", "partial clone");
}

#[test]
fn a_file_under_a_filter_is_blamed_as_it_is_in_head() {
    let project = Project::new();
    project.git(&["config", "filter.upper.clean", "tr a-z A-Z"]);
    project.write(".gitattributes", "a filter=upper\n").write("a", "one\ntwo\n").commit();
    let copy = project.beside("copy");
    assert!(std::process::Command::new("cp").arg("-R").args([&project.path, &copy]).status().unwrap().success());
    assert_eq!(
        lines(&Tools::at(&copy), json!({ "path": "a" })),
        oracle::blamed_lines_by_git(&project.path, &["--", "a"])
    );
    assert_note(&Tools::at(&copy).call(BLAME, json!({ "path": "a" })), "filter");
}
