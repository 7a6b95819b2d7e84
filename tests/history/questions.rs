//! The questions that history answers in one call: who, when, why, and since which release.

use std::collections::BTreeSet;

use repo_reader_fixtures::history::{self as oracle, BLAME, DIFF, LOG, REFS, text};
use repo_reader_fixtures::repository::Repository;
use serde_json::{Value, json};

use crate::generated::{self, Clock};
use crate::{Project, Tools, assert_error, assert_note, numbered};

fn log(tools: &Tools, request: Value) -> Vec<String> {
    oracle::log_lines(&tools.items(LOG, request, "commits"))
}

fn field(items: &[Value], name: &str) -> Vec<String> {
    items.iter().map(|item| text(&item[name]).to_owned()).collect()
}

fn subjects(tools: &Tools, request: Value) -> Vec<String> {
    field(&tools.items(LOG, request, "commits"), "subject")
}

fn commit_by(project: &Project, author: &str, message: &str) -> String {
    project.git(&["add", "--all"]);
    assert!(project.later(&["commit", "--allow-empty", "--author", author, "--message", message]));
    project.id("HEAD")
}

#[test]
fn each_filter_keeps_gits_commits_across_merges_in_pages_of_any_size() {
    let mut compared = 0;
    for (seed, clock) in [(60, Clock::Steady), (61, Clock::Stopped), (62, Clock::Wrong)] {
        let repository = generated::history(seed, 70, clock);
        let (tools, hurried) = (Tools::at(&repository.path), Tools::at(&repository.path).short_after(25));
        let (since, until) = ("2023-11-14T22:40:20Z", "2023-11-15T04:30:20+05:30");
        for (request, flags) in [
            (json!({ "message": "COMMIT 1" }), &["-i", "--grep=COMMIT 1"][..]),
            (json!({ "message": "^commit [2-4]5?$", "regex": true }), &["-iE", "--grep=^commit [2-4]5?$"]),
            (json!({ "author": "@B.invalid" }), &["-i", "--author=@B.invalid"]),
            (json!({ "since": since }), &["--since", since]),
            (json!({ "since": since, "until": until }), &["--since", since, "--until", until]),
            (json!({ "pattern": "line 1" }), &["-Sline 1"]),
            (json!({ "pattern": "edit 2 in", "until": until }), &["-Sedit 2 in", "--until", until]),
            (json!({ "pattern": "^line 1. .*[0-4]$", "regex": true }), &["-G^line 1. .*[0-4]$"]),
        ] {
            let flags = Vec::from_iter(
                flags.iter().flat_map(|flag| if *flag == "-iE" { vec!["-i", "-E"] } else { vec![*flag] }),
            );
            for (range, paths) in [("main", &[][..]), ("c15..main", &[]), ("main", &["dir/deep", "a.txt"])] {
                let gits = oracle::log_lines_by_git(&repository.path, &[&flags, &[range, "--"][..], paths].concat());
                let mut request = request.clone();
                (request["ref"], request["path"], request["max_results"]) = (json!(range), json!(paths), json!(7));
                assert_eq!(log(&tools, request.clone()), gits, "{clock:?} {request}");
                assert_eq!(log(&hurried, request.clone()), gits, "{clock:?} {request}");
                compared += gits.len();
            }
        }
    }
    assert!(compared > 800, "{compared}");
}

#[test]
fn the_log_of_some_lines_has_gits_commits_across_merges() {
    let mut compared = 0;
    for (seed, clock) in [(63, Clock::Steady), (64, Clock::Steady), (65, Clock::Stopped), (66, Clock::Wrong)] {
        let repository = generated::history(seed, 70, clock);
        let (mut random, tools) = (fastrand::Rng::with_seed(seed), Tools::at(&repository.path));
        for path in repository.git(&["ls-tree", "-r", "--name-only", "main"]).lines() {
            let count = repository.git(&["show", &format!("main:{path}")]).lines().count();
            for _ in 0..count.min(4) {
                let start = random.usize(1..=count);
                let end = count.min(start + random.usize(..5));
                let gits = oracle::log_lines_by_git(&repository.path, &["-s", &format!("-L{start},{end}:{path}")]);
                let request = json!({ "path": path, "line_start": start, "line_end": end, "max_results": 2 });
                let ours = log(&tools, request.clone());
                assert_eq!(ours.len(), gits.len(), "{seed} {request}");
                assert_eq!(BTreeSet::from_iter(&ours), BTreeSet::from_iter(&gits), "{seed} {request}");
                compared += gits.len();
            }
        }
    }
    assert!(compared > 150, "{compared}");
}

fn functions(total: &str, other: &str) -> String {
    format!(
        "def other():\n    return {other}\n\n\n{}\n\ndef total(lines):\n    lines = list(lines)\n    return {total}\n",
        "# Filler\n".repeat(9)
    )
}

#[test]
fn a_functions_history_follows_it_across_a_rename_and_shows_only_its_hunks() {
    let project = Project::new();
    project.write("old.py", functions("0", "0"));
    project.save("Add");
    project.write("old.py", functions("sum(lines)", "1"));
    project.save("Sum");
    project.write("old.py", functions("sum(lines)", "2"));
    project.save("Other");
    project.git(&["mv", "old.py", "new.py"]);
    project.save("Move");
    // What is not committed shifts the lines that the caller has seen.
    project.write("new.py", "import os\n".repeat(20) + &functions("sum(lines)", "2"));

    let tools = project.tools();
    let commits = tools.items(LOG, json!({ "symbol": "total", "output": "patch" }), "commits");
    assert_eq!(field(&commits, "subject"), ["Sum", "Add"]);
    assert_eq!(field(&commits, "path"), ["old.py"; 2]);
    let changed =
        "@@ -16,3 +16,3 @@\n def total(lines):\n     lines = list(lines)\n-    return 0\n+    return sum(lines)\n";
    let added = "@@ -0,0 +16,3 @@\n+def total(lines):\n+    lines = list(lines)\n+    return 0\n";
    assert_eq!([&commits[0]["files"][0]["patch"], &commits[1]["files"][0]["patch"]], [changed, added]);
    assert_eq!(subjects(&tools, json!({ "path": "new.py", "line_start": 38 })), ["Sum", "Add"]);
    assert_eq!(subjects(&tools, json!({ "path": "new.py:1-2", "ref": "HEAD" })), ["Other", "Sum", "Add"]);
    assert_eq!(subjects(&tools, json!({ "symbol": "total", "pattern": "sum(" })), ["Sum"]);
    assert_eq!(subjects(&tools, json!({ "symbol": "total", "pattern": "return 1" })), [""; 0]);
    assert_eq!(subjects(&tools, json!({ "symbol": "other", "ref": "HEAD~3..HEAD" })), ["Other", "Sum"]);
    assert_note(&tools.call(LOG, json!({ "path": "new.py:1-3" })), "not committed");
    assert_error(&tools.call(LOG, json!({ "symbol": "totl" })), "no_match", "total");
    assert_error(&tools.call(LOG, json!({ "line_start": 3 })), "invalid_request", "path is missing");
    assert_error(&tools.call(LOG, json!({ "path": "new.py", "line_start": 99 })), "invalid_range", "total_lines");
}

#[test]
fn a_pattern_names_its_files_and_a_move_is_no_match() {
    let project = Project::new();
    project.write("a", numbered("x", 30) + "needle\n").write("b", "1\n").write("image", b"\0needle");
    project.save("Add");
    project.git(&["mv", "a", "c"]);
    project.write("b", "2\n");
    project.save("Move");
    project.write("c", numbered("x", 30).replace("x line 1\n", "top\n")).write("b", "3\n");
    project.write("wide", b"\xFF\xFEn\0e\0e\0d\0l\0e\0\n\0");
    project.save("Remove");

    let tools = project.tools();
    let commits = tools.items(LOG, json!({ "pattern": "needle" }), "commits");
    let file = |path, status| json!({ "path": path, "status": status });
    assert_eq!(field(&commits, "subject"), ["Remove", "Add"]);
    assert_eq!(commits[0]["files"], json!([file("c", "modified"), file("wide", "added")]));
    assert_eq!(commits[1]["files"], json!([file("a", "added"), file("image", "added")]));
    for regex in [false, true] {
        let request = json!({ "pattern": "needle", "regex": regex, "path": "c", "output": "patch" });
        let commits = tools.items(LOG, request, "commits");
        assert_eq!(field(&commits, "subject"), ["Remove", "Add"]);
        assert_eq!(commits[0]["files"][0]["patch"], "@@ -28,4 +28,3 @@\n x line 28\n x line 29\n x line 30\n-needle\n");
    }
    assert_eq!(subjects(&tools, json!({ "pattern": "x line 30\nneedle", "output": "patch" })), ["Remove", "Add"]);
    assert_note(&tools.call(LOG, json!({ "pattern": "need.e" })), "regex");

    let partial = Tools::at(&project.clone_with("partial", &["--filter=blob:none"]));
    assert_note(&partial.call(LOG, json!({ "pattern": "needle" })), "not searched");
}

#[test]
fn no_pattern_and_no_patch_tells_what_an_excluded_file_holds() {
    let project = Project::new();
    project.write("open", "1\n").write("was/.aiignore", "plan\n").write("was/plan", numbered("SECRET plan", 9));
    project.write("conf/.env", numbered("SECRET key", 9));
    project.save("Add");
    project.write("conf/.env", numbered("SECRET key", 10)).write("was/plan", numbered("SECRET plan", 10));
    project.save("Edit");
    project.git(&["rm", "--quiet", "-r", "was"]);
    project.git(&["mv", "conf/.env", "moved"]);
    project.write("moved", numbered("SECRET key", 11));
    project.save("Move");
    project.git(&["mv", "moved", ".env.local"]);
    project.write("was/plan", "public\n");
    project.save("Hide");

    let tools = project.tools();
    for (regex, path) in [(false, None), (true, None), (false, Some("moved")), (false, Some("was/plan"))] {
        for output in ["commits", "patch", "authors"] {
            let answer = |pattern| {
                tools.text(LOG, &json!({ "pattern": pattern, "regex": regex, "path": path, "output": output }))
            };
            assert_eq!(answer("SECRET"), answer("SECRES"), "{path:?} {output}");
        }
    }
    for request in [json!({}), json!({ "path": "was/plan" }), json!({ "path": "moved" })] {
        let mut request = request;
        request["output"] = json!("patch");
        let answer = tools.text(LOG, &request);
        assert!(answer.contains("\"Hide\"") && !answer.contains("SECRET") && !answer.contains(".env"), "{answer}");
    }

    // The rule goes, and the file stays under its name.
    let project = Project::new();
    project.write(".aiignore", "notes\n").write("notes", "kept\nSECRET\nkept too\n");
    project.save("Add");
    project.write(".aiignore", "").write("notes", "kept\nkept too\n");
    project.save("Publish");
    let answer = project.tools().text(LOG, &json!({ "path": "notes:1-2", "output": "patch" }));
    assert!(answer.contains("Publish") && !answer.contains("SECRET"), "{answer}");
    assert_eq!(subjects(&project.tools(), json!({ "path": "notes:1-2", "pattern": "SECRET" })), [""; 0]);
}

/// An excluded file's objects are removed, so that any attempt to search them would earn a note.
#[test]
fn a_pattern_does_not_even_read_a_file_that_was_excluded_at_the_time() {
    for rules in [".aiignore", "package/.aiignore", "package/deep/.cursorignore"] {
        let project = Project::new();
        project.write(rules, "plan\n").write("package/open", "1\n").write("package/deep/plan", "first\n");
        project.save("Add");
        project.write("package/deep/plan", "second\n");
        project.save("Edit");
        project.git(&["rm", "--quiet", rules, "package/deep/plan"]);
        project.save("Remove");
        let remove = |name: &str| {
            let id = project.id(name);
            std::fs::remove_file(project.path.join(format!(".git/objects/{}/{}", &id[..2], &id[2..]))).unwrap();
        };
        remove("HEAD~:package/deep/plan");
        remove("HEAD~2:package/deep/plan");
        let notes = |root: &str| {
            let answer = Tools::at(&project.path.join(root)).call(LOG, json!({ "pattern": "first" }));
            assert_eq!(answer["commits"], json!([]), "{rules}");
            answer.get("notes").cloned()
        };
        assert_eq!([notes(""), notes("package")], [None, None], "{rules}");
        remove("HEAD:package/open");
        assert!(notes("").is_some_and(|notes| notes.to_string().contains("not searched")));
    }
}

#[test]
fn each_commits_patches_are_its_diff_at_any_budget() {
    let project = Project::new();
    project.write("long", numbered("x", 300)).write("old", numbered("y", 20)).write("image", b"\0");
    project.save("Add");
    project.git(&["mv", "old", "new"]);
    project.write("long", numbered("x", 300).replace("0\n", "0é\n")).write("Cargo.lock", "1\n");
    project.save("Edit");
    project.save("Empty");

    let tools = project.tools();
    for max_bytes in [1100, 1500, 30_000] {
        let pieces = tools.items(LOG, json!({ "output": "patch", "max_bytes": max_bytes }), "commits");
        let commits = Vec::from_iter(pieces.chunk_by(|_, next| next["continued"] == true));
        assert_eq!(commits.len(), 3);
        for pieces in commits {
            let files = oracle::joined(pieces.iter().flat_map(|piece| piece["files"].as_array().unwrap()));
            assert_eq!(files, tools.files(json!({ "ref": pieces[0]["commit"] })), "{max_bytes}");
        }
    }
    let shown = tools.text(LOG, &json!({ "output": "patch", "path": "new", "format": "text", "ref": "HEAD~2..HEAD" }));
    assert!(shown.ends_with(" Test Edit\n==> new renamed +0 -0 old_path=old\n"), "{shown}");
}

#[test]
fn a_message_is_searched_whole_and_bad_filters_say_what_to_write() {
    let project = Project::new();
    project.save("Tidy\n\nThis also fixes a PANIC (in the parser).\nMore.");
    project.save("Fix a panic (again)");
    project.save("Other");
    let tools = project.tools();
    let commits = tools.items(LOG, json!({ "message": "panic (" }), "commits");
    assert_eq!(field(&commits, "excerpt"), ["", "This also fixes a PANIC (in the parser)."]);

    // The commits are at 22:14, 22:15 and 22:16 UTC, and 20 seconds.
    for (since, until, count) in [
        ("2023-11-14", "2023-11-14", 3),
        ("2023", "2023-11", 3),
        ("2023-11-15", "2024", 0),
        ("2023-11-14 22:15:20", "2023-11-14T22:15:20Z", 1),
        ("2023-11-15T03:45+05:30", "2023-11-14T22:16", 2),
    ] {
        assert_eq!(subjects(&tools, json!({ "since": since, "until": until })).len(), count, "{since} {until}");
    }
    for (request, part) in [
        (json!({ "since": "2 weeks ago" }), "2025-03-01"),
        (json!({ "until": "2023-02-30" }), "ISO 8601"),
        (json!({ "since": "v1.0" }), "base"),
        (json!({ "since": "2024-01-02", "until": "2024-01-01" }), "after until"),
        (json!({ "message": "(", "regex": true }), "message is not a valid regex"),
        (json!({ "pattern": "a(", "regex": true }), "pattern is not a valid regex"),
        (json!({ "output": "stat" }), "commits, patch or authors"),
        (json!({ "path": ["a", "b"], "line_start": 1 }), "one file"),
    ] {
        assert_error(&tools.call(LOG, request), "invalid_request", part);
    }
}

#[test]
fn short_of_time_a_search_says_how_far_back_it_got() {
    let repository = generated::history(67, 400, Clock::Steady);
    let page = Tools::at(&repository.path).short_after(60).call(LOG, json!({ "pattern": "no such text" }));
    assert_eq!((&page["commits"], &page["truncated"]), (&json!([]), &json!(true)));
    assert_note(&page, "back to 2023-11-15T");
}

fn mapped() -> Project {
    let project = Project::new();
    for (line, author) in [
        "ann <ANN@old.invalid>",
        "Ann B <ann@new.invalid>",
        "bot <shared@x.invalid>",
        "Cy <shared@x.invalid>",
        "Di <di@x.invalid>",
        "ann <ann@old.invalid>",
    ]
    .into_iter()
    .enumerate()
    {
        project.write("pkg/a", numbered("x", line + 1));
        commit_by(&project, author, "Change");
    }
    let map = "# People\nAnn B <ann@new.invalid> <ann@old.invalid>\nRobot <robot@x.invalid> BOT <shared@x.invalid>\n\
        Diana <di@x.invalid> # A comment\n<diana@x.invalid> <di@x.invalid>\nnonsense\n";
    project.write(".mailmap", map);
    project
}

#[test]
fn authors_follow_the_mailmap_in_every_tool() {
    let project = mapped();
    let gits = Vec::from_iter(project.git(&["log", "--format=%aN"]).lines().map(str::to_owned));
    assert_eq!(gits, ["Ann B", "Diana", "Cy", "Robot", "Ann B", "Ann B"]);
    for (tools, path) in [(project.tools(), "pkg/a"), (Tools::at(&project.path.join("pkg")), "a")] {
        for tool in [LOG, BLAME] {
            assert_eq!(field(&tools.items(tool, json!({ "path": path }), "commits"), "author"), gits);
        }
        assert_eq!(tools.call(DIFF, json!({ "ref": "HEAD" }))["commit"]["author"], "Ann B");
        for (author, count) in [("ann b", 3), ("new.invalid", 3), ("diana@", 1), ("robot", 1)] {
            assert_eq!(subjects(&tools, json!({ "author": author })).len(), count, "{author}");
        }
    }
    project.write(".aiignore", ".mailmap\n");
    assert_eq!(project.tools().call(LOG, json!({}))["commits"][0]["author"], "ann");
}

#[test]
fn authors_are_counted_as_shortlog_counts_them() {
    let project = mapped();
    let gits = Vec::from_iter(project.git(&["shortlog", "-sn", "HEAD"]).lines().map(|line| line.trim().to_owned()));
    for tools in [project.tools(), project.tools().forgetful()] {
        for max_results in [1, 20] {
            let authors = tools.items(LOG, json!({ "output": "authors", "max_results": max_results }), "authors");
            let lines = authors.iter().map(|each| format!("{}\t{}", each["commits"], text(&each["author"])));
            assert_eq!(Vec::from_iter(lines), gits);
            assert_eq!(
                [&authors[0]["first"], &authors[0]["last"]],
                ["2023-11-15T03:44:20+05:30", "2023-11-15T03:49:20+05:30"]
            );
        }
    }

    let repository = generated::history(68, 700, Clock::Steady);
    let (hurried, request) = (Tools::at(&repository.path).short_after(100), json!({ "output": "authors" }));
    assert_note(&hurried.call(LOG, request.clone()), "add");
    let counted: u64 =
        hurried.items(LOG, request, "authors").iter().map(|each| each["commits"].as_u64().unwrap()).sum();
    assert_eq!(counted.to_string(), repository.git(&["rev-list", "--count", "main"]).trim());
}

#[test]
fn contains_gives_gits_refs_oldest_first() {
    let mut compared = 0;
    for (seed, clock) in [(69, Clock::Steady), (70, Clock::Stopped), (71, Clock::Wrong)] {
        let repository: Repository = generated::history(seed, 60, clock);
        repository.git(&["tag", "--message=Release", "v1", "c40"]);
        for commit in ["c0", "c13", "c37", "v1", "main"] {
            let refs = Tools::at(&repository.path).items(REFS, json!({ "contains": commit, "max_results": 9 }), "refs");
            let gits = repository.git(&[
                "for-each-ref",
                "--sort=creatordate",
                "--format=%(refname:short)",
                "--contains",
                commit,
            ]);
            assert_eq!(field(&refs, "name"), Vec::from_iter(gits.lines()), "{clock:?} {commit}");
            compared += refs.len();
        }
        let tools = Tools::at(&repository.path);
        assert_note(&tools.call(REFS, json!({ "contains": "main", "kind": "tag" })), "No tag has");
        assert_error(&tools.call(REFS, json!({ "contains": "nosuch" })), "ref_not_found", "contains 'nosuch'");
    }
    assert!(compared > 200, "{compared}");
}

#[test]
fn each_commits_release_is_gits_oldest_tag_that_contains_it() {
    let mut releases = std::collections::BTreeSet::new();
    for (seed, clock) in [(69, Clock::Steady), (70, Clock::Stopped), (71, Clock::Wrong)] {
        let repository = generated::history(seed, 60, clock);
        [9, 21, 22, 37, 50].iter().for_each(|at| _ = repository.git(&["tag", &format!("v{at}"), &format!("c{at}")]));
        let (tools, request) = (Tools::at(&repository.path), json!({ "ref": "c52", "include_release": true }));
        let commits = tools.items(LOG, request.clone(), "commits");
        for commit in &commits {
            let tags = repository.git(&["tag", "--sort=creatordate", "--contains", text(&commit["commit"])]);
            assert_eq!(commit["release"].as_str(), tags.lines().next(), "{clock:?} {commit}");
        }
        releases.extend(commits.iter().map(|commit| commit["release"].to_string()));
        let shown = tools.text(LOG, &json!({ "ref": "v9", "include_release": true, "format": "text" }));
        assert!(shown.contains("\"Commit 9\" @ v"), "{shown}");
        assert_note(&tools.short_of_time().call(LOG, request), "lack release");
    }
    assert!(releases.len() > 4 && releases.contains("null"), "{releases:?}");
}

#[test]
fn blame_sees_through_the_commits_that_are_listed_as_git_does() {
    let project = Project::new();
    let mut lines = Vec::new();
    for name in ["alpha", "beta", "gamma", "delta"] {
        lines.push(format!("let {name}=compute_{name}(first_{name},second_{name});\nprint({name});\n"));
        project.write("a", lines.concat());
        project.save(&format!("Add {name}\n\nBecause."));
    }
    let formatted = lines.concat().replace('=', " = ").replace(',', ",\n    ").replace("print(alpha);\n", "");
    project.write("a", format!("// ~~~\n{formatted}    print(alpha);\n"));
    let format = project.save("Format");
    project.write("a", format!("// ~~~\n{formatted}    print(alpha);\n").replace("print(delta)", "PRINT(delta)"));
    let shout = project.save("Shout");

    let tools = project.tools();
    let ours = |request| oracle::blamed_lines(&tools.items(BLAME, request, "commits")).unwrap();
    let gits = |flags: &[&str]| oracle::blamed_lines_by_git(&project.path, &[flags, &["--", "a"]].concat());
    let plain = gits(&[]);
    project.write(".git-blame-ignore-revs", format!("# Formatting\n{format} # of a\n\nnonsense\n"));
    assert_ne!(gits(&["--ignore-rev", &format]), plain);
    assert_eq!(ours(json!({ "path": "a" })), gits(&["--ignore-rev", &format]));
    assert_note(&tools.call(BLAME, json!({ "path": "a" })), "1 commit");
    assert_eq!(ours(json!({ "path": "a", "ignore_revs": false })), plain);

    project.write("tools/revs", format!("{shout}\n")).git(&["config", "blame.ignoreRevsFile", "tools/revs"]);
    assert_eq!(ours(json!({ "path": "a" })), gits(&["--ignore-rev", &format]));
    assert_note(&tools.call(BLAME, json!({ "path": "a" })), "2 commits");
    let commits = tools.items(BLAME, json!({ "path": "a", "include_message": true }), "commits");
    assert_eq!(commits.last().unwrap()["message"], "Add alpha\n\nBecause.");
}

#[test]
fn an_answer_that_may_surprise_says_why() {
    let project = Project::new();
    project.write("m.py", "def gone():\n    pass\ndef z(a):\n    return 1\ndef y():\n    return 1\n");
    commit_by(&project, "Ann <ann@a.invalid>", "Add");
    project.write("m.py", "def z(a):\n    return (1,\ndef y():\n    return 1\n");
    commit_by(&project, "Bob <bob@a.invalid>", "Break");
    let tools = project.tools();
    assert_eq!(subjects(&tools, json!({ "author": "^Ann|nobody", "regex": true })), ["Add"]);
    assert_note(&tools.call(LOG, json!({ "author": "Ann|Bob" })), "add regex");
    assert_note(&tools.call(LOG, json!({ "pattern": r"gone.*\n", "regex": true })), "within one line");
    assert_note(&tools.call(oracle::DIFF, json!({ "ref": "HEAD", "output": "symbols" })), "the new m.py line");
    let error = |request| tools.call(LOG, request)["error"]["message"].to_string();
    assert!(error(json!({ "symbol": "gone" })).contains("as pattern"), "{}", error(json!({ "symbol": "gone" })));
    assert!(!error(json!({ "since": "2025-02-30" })).contains("clock"));
    assert!(error(json!({ "pattern": "a(?=b)", "regex": true })).contains("look-around"));
}

#[test]
fn of_a_file_that_came_or_went_a_pattern_shows_only_the_lines_around_it() {
    let project = Project::new();
    project.write("a", numbered("x", 99));
    project.save("Add");
    project.git(&["rm", "--quiet", "a"]);
    project.save("Remove");
    let commits = project.tools().items(LOG, json!({ "pattern": "line 50", "output": "patch" }), "commits");
    let lines = |sign| String::from_iter((47..=53).map(|line| format!("{sign}x line {line}\n")));
    assert_eq!(commits[0]["files"][0]["patch"], format!("@@ -47,7 +0,0 @@\n{}", lines('-')));
    assert_eq!(commits[1]["files"][0]["patch"], format!("@@ -0,0 +47,7 @@\n{}", lines('+')));
}
