//! Diffs between commits.

mod by_symbol;
mod pages;
mod upstream;

use std::fs;

use repo_reader_fixtures::history::{self as oracle, DIFF, next_cursor, text};
use serde_json::{Value, json};

use crate::generated::{self, Clock};
use crate::{Project, Tools, assert_error, assert_note, numbered};

/// The hunks that git prints for one file, less the headings that it guesses.
fn hunks_by_git(project: &Project, arguments: &[&str]) -> String {
    let patch = project.git(&[&["diff"], arguments].concat());
    let lines = patch.split_inclusive('\n').skip_while(|line| !line.starts_with("@@"));
    lines
        .map(|line| {
            line.strip_prefix("@@")
                .and_then(|rest| rest.split_once("@@"))
                .map_or(line.into(), |(spans, _)| format!("@@{spans}@@\n"))
        })
        .collect()
}

#[test]
fn one_call_shows_a_commit() {
    let project = Project::new();
    project.write("a.txt", numbered("a", 40)).write("gone.txt", "old\n");
    let base = project.save("First");
    project.write("a.txt", numbered("a", 40).replace("a line 7\n", "seven\n").replace("a line 30\n", ""));
    project.write("new.txt", "no newline").git(&["rm", "--quiet", "gone.txt"]);
    let commit = project.save("Mend a\nand more\n\nBecause.");
    let expected = json!({
        "base": base, "ref": "main", "changed_files": 3,
        "commit": {
            "commit": commit, "author": "Test", "date": "2023-11-15T03:45:20+05:30", "subject": "Mend a and more",
            "message": "Mend a\nand more\n\nBecause.",
        },
        "files": [
            { "path": "a.txt", "status": "modified", "added": 1, "removed": 2, "patch": hunks_by_git(&project, &["HEAD~", "--", "a.txt"]) },
            { "path": "gone.txt", "status": "deleted", "added": 0, "removed": 1, "patch": "@@ -1 +0,0 @@\n-old\n" },
            { "path": "new.txt", "status": "added", "added": 1, "removed": 0, "patch": "@@ -0,0 +1 @@\n+no newline\n\\ No newline at end of file\n" },
        ],
        "truncated": false,
    });
    assert_eq!(project.tools().call(DIFF, json!({ "ref": "main" })), expected);

    for lines in [0, 1, 11, 12] {
        let files = project.tools().files(json!({ "ref": "HEAD~..", "path": "a.txt", "context_lines": lines }));
        assert_eq!(files[0]["patch"], hunks_by_git(&project, &[&format!("-U{lines}"), "HEAD~", "--", "a.txt"]));
    }
    let listed = project.tools().call(DIFF, json!({ "base": "HEAD~", "ref": "HEAD", "output": "files" }));
    assert_eq!(listed["files"][0], json!({ "path": "a.txt", "status": "modified", "added": 1, "removed": 2 }));
    assert_eq!(listed.get("commit"), None);
}

#[test]
fn a_root_commit_adds_everything_and_a_merge_is_compared_with_its_first_parent() {
    let project = Project::new();
    let root = project.write("a", "a\n").commit();
    project.git(&["checkout", "--quiet", "-b", "side"]);
    project.write("side", "s\n").commit();
    project.git(&["checkout", "--quiet", "main"]);
    project.write("main", "m\n").commit();
    let tools = project.tools();
    assert_eq!(tools.summary(json!({ "ref": root })), ["A a"]);
    assert_eq!(tools.call(DIFF, json!({ "ref": root })).get("base"), None);
    assert_eq!(tools.summary(json!({ "ref": "main..side" })), ["D main", "A side"]);
    assert_eq!(tools.summary(json!({ "ref": "main...side" })), ["A side"]);
    assert_eq!(tools.call(DIFF, json!({ "base": "main", "ref": "side", "merge_base": true }))["base"], root);
    assert_error(
        &tools.call(DIFF, json!({ "ref": "main..side", "base": "main" })),
        "invalid_request",
        "leave base out",
    );
    assert_error(&tools.call(DIFF, json!({ "ref": "side", "merge_base": true })), "invalid_request", "needs base");
    assert_error(&tools.call(DIFF, json!({ "base": "sid" })), "ref_not_found", "side");

    project.git(&["merge", "--quiet", "--no-edit", "side"]);
    assert_eq!(tools.summary(json!({ "ref": "HEAD" })), ["A side"]);
    assert_note(&tools.call(DIFF, json!({ "ref": "HEAD" })), "first parent");
}

#[test]
fn the_merge_base_is_one_of_gits_whatever_the_clocks_say() {
    let mut unrelated = 0;
    for (seed, clock) in [(1, Clock::Steady), (2, Clock::Stopped), (3, Clock::Wrong)] {
        let repository = generated::history(seed, 40, clock);
        let (tools, mut random) = (Tools::at(&repository.path), fastrand::Rng::with_seed(seed));
        for _ in 0..25 {
            let [left, right] = [(); 2].map(|()| format!("c{}", random.usize(..40)));
            let mut command = repo_reader_fixtures::repository::git_command(&repository.path);
            let bases =
                String::from_utf8(command.args(["merge-base", "--all", &left, &right]).output().unwrap().stdout)
                    .unwrap();
            let answer = tools.call(DIFF, json!({ "ref": format!("{left}...{right}"), "output": "files" }));
            if bases.is_empty() {
                assert_error(&answer, "invalid_request", "no commit in common");
                let statuses = tools.statuses(json!({ "base": left, "ref": right }));
                assert_eq!(statuses, oracle::statuses_by_git(&repository.path, &[&left, &right]));
                unrelated += 1;
            } else {
                assert_eq!(bases.lines().next(), answer["base"].as_str(), "{clock:?} {left} {right}");
            }
        }
    }
    assert!(unrelated > 0);
}

#[cfg(unix)]
#[test]
fn modes_symlinks_submodules_and_a_file_that_becomes_a_directory() {
    let project = Project::new();
    project.write("run", "#!/bin/sh\n").write("thing", "file\n").write("thing.c", "c\n").write("kind", "text\n");
    project.write("image", b"\0one").symlink("link", "run").git(&["add", "--all"]);
    let pin = |commit: &str| project.git(&["update-index", "--add", "--cacheinfo", &format!("160000,{commit},lib")]);
    let (first, second) = ("1".repeat(40), "2".repeat(40));
    pin(&first);
    project.git(&["commit", "--quiet", "--message=Old"]);
    ["thing", "link", "kind"].iter().for_each(|name| fs::remove_file(project.path.join(name)).unwrap());
    project.write("thing/inner", "other\n").write("image", b"\0two").symlink("link", "thing.c").symlink("kind", "run");
    project.git(&["add", "--all"]);
    project.git(&["update-index", "--chmod=+x", "run"]);
    pin(&second);
    project.git(&["commit", "--quiet", "--message=New"]);

    let files = project.tools().files(json!({ "ref": "HEAD" }));
    assert_eq!(oracle::statuses(&files), oracle::statuses_by_git(&project.path, &["HEAD~", "HEAD"]));
    assert_eq!(oracle::check_diff_law(&project.path, "HEAD~", "HEAD", &files).unwrap(), 4);
    let file = |path: &str| files.iter().find(|file| file["path"] == path).unwrap();
    assert_eq!(*file("image"), json!({ "path": "image", "status": "modified", "omitted": "binary" }));
    let bump = json!({ "path": "lib", "status": "modified", "old_commit": first, "new_commit": second, "omitted": "submodule" });
    assert_eq!(*file("lib"), bump);
    let modes = |path| ["old_mode", "new_mode"].map(|side| text(&file(path)[side]));
    assert_eq!(
        [modes("run"), modes("kind"), modes("link")],
        [["100644", "100755"], ["100644", "120000"], ["120000"; 2]]
    );
    assert_eq!(project.tools().summary(json!({ "ref": "HEAD", "path": "thing" })), ["D thing", "A thing/inner"]);
    // A symlink stands for itself, and for where it leads on either side.
    assert_eq!(
        project.tools().summary(json!({ "ref": "HEAD", "path": ["lib", "link"] })),
        ["M lib", "M link", "M run"]
    );
}

#[test]
fn renames_are_those_of_git() {
    let project = Project::new();
    for name in ["same", "edited", "rewritten", "a/twin", "crlf"] {
        project.write(&format!("old/{name}"), numbered(name, 20));
    }
    project.write("old/b/copy", numbered("a/twin", 20)).write("old/empty", "").commit();
    project.git(&["rm", "--quiet", "-r", "old"]);
    project.write("new/moved", numbered("same", 20)).write("new/changed", numbered("edited", 14) + "more\n");
    project.write("new/rewritten", numbered("rewritten", 8) + &numbered("other", 12)).write("new/void", "");
    project
        .write("new/twin", numbered("a/twin", 20))
        .write("new/dos", numbered("crlf", 20).replace('\n', "\r\n"))
        .commit();
    let files = project.tools().files(json!({ "ref": "HEAD" }));
    let statuses = oracle::statuses(&files);
    assert_eq!(statuses, oracle::statuses_by_git(&project.path, &["HEAD~", "HEAD"]));
    assert_eq!(statuses.iter().filter(|status| status.0 == 'R').count(), 5);
    assert_eq!(oracle::check_diff_law(&project.path, "HEAD~", "HEAD", &files).unwrap(), files.len());

    // Short of time, a diff ends each page early and settles for the renames that cost nothing.
    let hurried = project.tools().short_of_time();
    let first = hurried.call(DIFF, json!({ "ref": "HEAD" }));
    assert_note(&first, "Time ran short");
    assert_eq!(first["files"].as_array().unwrap().len(), 1);
    let files = hurried.files(json!({ "ref": "HEAD" }));
    assert_eq!(oracle::statuses(&files), oracle::statuses_by_git(&project.path, &["-M100%", "HEAD~", "HEAD"]));
}

#[test]
fn past_the_limit_on_renames_a_note_says_so() {
    let project = Project::new();
    let stage = |prefix: &str, content: &str| {
        let id = project.write("blob", content).git(&["hash-object", "-w", "blob"]);
        let entries =
            (0..1001).flat_map(|index| ["--cacheinfo".to_owned(), format!("100644,{},{prefix}{index}", id.trim())]);
        let arguments: Vec<_> = entries.collect();
        project.git(&["read-tree", "--empty"]);
        project.git(&[vec!["update-index", "--add"], arguments.iter().map(String::as_str).collect()].concat());
        project.git(&["commit", "--quiet", "--message=Many"]);
    };
    stage("old", &numbered("x", 10));
    stage("new", &numbered("x", 11));
    let answer = project.tools().call(DIFF, json!({ "ref": "HEAD", "output": "files", "max_bytes": 2000 }));
    assert_eq!(answer["changed_files"], 2002);
    assert_note(&answer, "1000 deleted by 1000 added");
}

#[test]
fn generated_large_and_oddly_encoded_files() {
    let project = Project::new();
    project.write(".gitattributes", "*.min.js -diff\ngen/** linguist-generated\nyarn.lock -linguist-generated\n");
    project.write("gen/.gitattributes", "keep.rs linguist-generated=false\n").commit();
    for name in ["Cargo.lock", "web/package-lock.json", "yarn.lock", "a.min.js", "gen/a.rs", "gen/keep.rs"] {
        project.write(name, format!("{name}\n"));
    }
    project
        .write("long", "x".repeat((4 << 20) + 1))
        .write("tall", "\n".repeat(100_001))
        .write("huge.bin", vec![0; 5 << 20]);
    project.write("utf16", Vec::from_iter("\u{FEFF}héllo\n".encode_utf16().flat_map(u16::to_le_bytes))).commit();
    let files = project.tools().files(json!({ "ref": "HEAD" }));
    let omitted: Vec<_> = files.iter().map(|file| [text(&file["path"]), text(&file["omitted"])].join(" ")).collect();
    let expected = [
        "Cargo.lock generated",
        "a.min.js generated",
        "gen/a.rs generated",
        "gen/keep.rs ",
        "huge.bin binary",
        "long too_large",
        "tall too_large",
        "utf16 ",
        "web/package-lock.json generated",
        "yarn.lock ",
    ];
    assert_eq!(omitted, expected);
    assert_eq!((&files[0]["added"], &files[7]["patch"]), (&json!(1), &json!("@@ -0,0 +1 @@\n+héllo\n")));
    let named = project.tools().files(json!({ "ref": "HEAD", "path": "./Cargo.lock" }));
    assert_eq!(named[0]["patch"], "@@ -0,0 +1 @@\n+Cargo.lock\n");
}

#[test]
fn path_and_glob_select_as_for_search() {
    let project = Project::new();
    project.write("src/a.rs", "1\n").write("src/b.py", "2\n").write("old/c.rs", "3\n").write("still", "4\n").commit();
    project.write("src/a.rs", "5\n").write("src/b.py", "6\n").git(&["rm", "--quiet", "-r", "old"]);
    project.commit();
    let (tools, absolute) = (project.tools(), project.path.join("src"));
    let selected = |path: Value, glob: Value| tools.summary(json!({ "ref": "HEAD", "path": path, "glob": glob }));
    assert_eq!(selected(json!("old/"), json!(null)), ["D old/c.rs"]);
    assert_eq!(selected(json!([absolute, "src/a.rs"]), json!(null)), ["M src/a.rs", "M src/b.py"]);
    assert_eq!(selected(json!(null), json!("*.rs")), ["D old/c.rs", "M src/a.rs"]);
    assert_eq!(selected(json!("src"), json!("!*.rs")), ["M src/b.py"]);
    assert_eq!(tools.call(DIFF, json!({ "ref": "HEAD", "path": "still" })).get("notes"), None);
    assert_note(&tools.call(DIFF, json!({ "ref": "HEAD", "glob": "*.go" })), "glob selected no");
    assert_error(&tools.call(DIFF, json!({ "ref": "HEAD", "path": "src/a.ts" })), "not_found", "src/a.rs");
    assert_error(&tools.call(DIFF, json!({ "ref": "HEAD", "path": "../x" })), "invalid_path", "leads out");
}

#[test]
fn a_cursor_pins_its_commits_and_a_long_message_takes_a_quarter() {
    let project = Project::new();
    project.commit();
    project.write("a", numbered("a", 300));
    project.save(&format!("Subject\n\n{}", numbered("\"why\"", 500)));
    let (tools, mut request) = (project.tools(), json!({ "ref": "main", "max_bytes": 2000 }));
    let first = tools.call(DIFF, request.clone());
    let message = first["commit"]["message"].to_string();
    assert!((450..=502).contains(&message.len()) && message.ends_with("…\""), "{message}");
    assert_note(&first, "message was cut");

    request["cursor"] = json!(next_cursor(text(&first["system_instruction"])));
    let second = tools.call(DIFF, request.clone());
    assert_eq!((second.get("commit"), &second["files"][0]["continued"]), (None, &json!(true)));
    project.write("a", "other\n").commit();
    assert_eq!(tools.call(DIFF, request.clone()), second);

    request["context_lines"] = json!(1);
    request["cursor"] = json!("YQ.0");
    assert_error(&tools.call(DIFF, request), "invalid_request", "is not from");
    assert_error(&tools.call(DIFF, json!({ "ref": "main", "max_bytes": 300 })), "limit_exceeded", "Raise it to");
}

#[test]
fn shallow_and_partial_clones_say_what_they_lack() {
    let project = Project::new();
    project.write("a", numbered("a", 9)).write("b", numbered("b", 9)).commit();
    project.git(&["mv", "b", "c"]);
    project.write("a", numbered("a", 10)).write("c", numbered("b", 10)).write("d", "d\n").commit();

    let shallow = Tools::at(&project.clone_with("shallow", &["--depth=1"]));
    assert_eq!(shallow.summary(json!({ "ref": "HEAD" })), ["A a", "A c", "A d"]);
    assert_note(&shallow.call(DIFF, json!({ "ref": "HEAD" })), "shallow");
    assert_error(&shallow.call(DIFF, json!({ "base": "HEAD~1" })), "ref_not_found", "shallow");

    let partial = Tools::at(&project.clone_with("partial", &["--filter=blob:none"]));
    let answer = partial.call(DIFF, json!({ "ref": "HEAD" }));
    assert_eq!(partial.summary(json!({ "ref": "HEAD" })), ["M a", "D b", "A c", "A d"]);
    assert_error(&answer["files"][0], "unreadable", "partial clone");
    assert_eq!(answer["files"][3]["patch"], "@@ -0,0 +1 @@\n+d\n");
    assert_note(&answer, "partial clone");
}

#[test]
fn sha256_bare_and_plain_directories() {
    let repository = repo_reader_fixtures::repository::Repository::init(&["--object-format=sha256"]);
    repository.write("a", "1\n").commit();
    repository.write("a", numbered("a", 200));
    assert_eq!(Tools::at(&repository.path).summary(json!({ "max_bytes": 900 })), ["M a"]);

    let project = Project::new();
    project.write("a", "1\n").commit();
    let bare = Tools::at(&project.clone_with("bare.git", &["--bare"]));
    let shown = bare.call(DIFF, json!({}));
    assert_eq!((&shown["ref"], &shown["commit"]["subject"]), (&json!("main"), &json!("Change")));
    assert_error(&bare.call(DIFF, json!({ "ref": ":index" })), "unsupported", "no working tree");

    let plain = repo_reader_fixtures::repository::Repository::plain();
    assert_error(&Tools::at(&plain.path).call(DIFF, json!({})), "unsupported", "no git repository");
}

#[test]
fn a_hunk_that_is_half_a_page_or_less_waits_for_the_next() {
    for (lines, is_parted) in [(70, false), (150, true)] {
        let project = Project::new();
        project.write("a", numbered("a", 160)).write("b", numbered("b", lines));
        let page = project.tools().call(DIFF, json!({ "max_bytes": 3000 }));
        assert_eq!((&page["truncated"], page["files"].get(1).is_some()), (&json!(true), is_parted), "{page}");
    }
}

#[test]
fn the_outcome_is_partial_only_if_a_file_has_an_error() {
    let project = Project::new();
    project.write("a", "1\n").commit();
    project.write("a", "2\n").write("b", numbered("b", 9000)).commit();
    for (root, expected) in
        [(project.path.clone(), "Served"), (project.clone_with("partial", &["--filter=blob:none"]), "Partial")]
    {
        let host = repo_reader_core::Host { source: &Tools::at(&root).source, running_short: &|| false };
        let outcome = repo_reader_core::call(host, DIFF, br#"{"ref": "HEAD"}"#, &[]).outcome;
        assert_eq!(format!("{outcome:?}"), expected);
    }
}
