//! Nothing about an excluded file shows, under its old name or its new one.

use repo_reader_fixtures::cursor::forged;
use repo_reader_fixtures::history::{BLAME, DIFF, LOG, text};
use repo_reader_source::history::ObjectId;
use serde_json::{Value, json};

use crate::{Project, Tools, assert_error, assert_note, numbered};

/// Where a log's page starts: at one commit, in which its file has this name.
fn log_position(commit: &str, path: &str) -> (Vec<(ObjectId, u8, String)>, [u8; 4]) {
    const RENAMED: u8 = 1;
    (vec![(ObjectId::from_hex(commit).unwrap(), RENAMED, path.to_owned())], [0; 4])
}

#[test]
fn a_diff_leaves_out_excluded_files_and_whatever_moved_to_or_from_them() {
    let project = Project::new();
    project.write(".aiignore", "vault/\n").write("pkg/.aiexclude", "private.txt\n").write("blank", "");
    project.write("conf/settings", numbered("TOKEN", 9)).write("vault/key", numbered("KEY", 9)).write("open", "1\n");
    project.write("pkg/private.txt", "a\n").write("was/.aiignore", "old\n").write("was/old", "b\n").commit();
    project.git(&["rm", "--quiet", "-r", "conf", "vault", "blank", "was"]);
    project.write("app/.env", numbered("TOKEN", 10)).write("docs/key", numbered("KEY", 10)).write("open", "2\n");
    project.write("pkg/private.txt", "c\n").write(".env.local", "");
    #[cfg(unix)]
    project.symlink("link", "vault/other");

    let tools = project.tools();
    let check = |git_ref: &str| {
        assert_eq!(
            tools.summary(json!({ "ref": git_ref, "max_bytes": 900 })),
            ["D blank", "M open", "D was/.aiignore"]
        );
        for scope in [json!({ "path": "conf" }), json!({ "path": "docs/key" }), json!({ "glob": "settings,key" })] {
            let answer = tools.call(DIFF, json!({ "ref": git_ref, "path": scope["path"], "glob": scope["glob"] }));
            assert_eq!((&answer["changed_files"], &answer["files"]), (&json!(0), &json!([])), "{answer}");
        }
        for path in ["app/.env", "vault", "vault/key", "pkg/private.txt", "was/old", "no/such/.env"] {
            assert_error(&tools.call(DIFF, json!({ "ref": git_ref, "path": path })), "excluded", "");
        }
    };
    check(":worktree");
    project.git(&["add", "--all"]);
    check(":index");
    check(&project.commit());
    let staged = tools.call("read_repository_files", json!({ "files": [{ "path": "app/.env", "ref": ":index" }] }));
    assert_error(&staged["repository_files"][0], "excluded", "");
}

#[test]
fn log_and_blame_do_not_follow_a_file_back_to_an_excluded_name() {
    let project = Project::new();
    project.write("conf/.env", numbered("KEY", 9)).write("conf/open", "1\n");
    let first = project.save("Add");
    project.write("conf/.env", numbered("KEY", 10));
    project.save("Only the secret");
    project.git(&["mv", "conf/.env", "example"]);
    let moved = project.save("Publish");

    let tools = project.tools();
    let subjects = |tool, path| {
        Vec::from_iter(
            tools
                .items(tool, json!({ "path": path }), "commits")
                .iter()
                .map(|commit| text(&commit["subject"]).to_owned()),
        )
    };
    assert_eq!(subjects(LOG, "conf"), ["Add"]);
    assert_eq!(subjects(LOG, "example"), ["Publish"]);
    assert_eq!(subjects(BLAME, "example"), ["Publish"]);
    for tool in [LOG, BLAME] {
        assert_error(&tools.call(tool, json!({ "path": "conf/.env", "ref": first })), "excluded", "");
    }

    project.write("example", "edited\n").commit();
    let genuine = tools.call(LOG, json!({ "path": "example", "max_results": 1 }))["next_cursor"].take();
    let with_cursor = |path: &str| -> Value {
        let cursor = forged(text(&genuine), &log_position(&moved, path));
        tools.call(LOG, json!({ "path": "example", "cursor": cursor }))
    };
    assert_eq!(with_cursor("conf/open")["commits"][0]["subject"], "Add");
    for path in ["conf/.env", "conf//.env", "conf/.env/"] {
        assert_error(&with_cursor(path), "invalid_request", "cursor is not from");
    }
}

#[test]
fn nor_do_they_follow_it_to_a_name_whose_rule_has_gone_since() {
    let project = Project::new();
    project.write("vault/.aiignore", "merger*\n").write("vault/merger.txt", numbered("PLAN", 9));
    project.save("Add");
    project.git(&["mv", "vault/merger.txt", "plan.txt"]);
    project.save("Publish");
    project.git(&["rm", "--quiet", "-r", "vault"]);
    project.save("Tidy");
    for tool in [LOG, BLAME] {
        let commits = project.tools().items(tool, json!({ "path": "plan.txt" }), "commits");
        assert_eq!(Vec::from_iter(commits.iter().map(|commit| text(&commit["subject"]))), ["Publish"]);
    }
}

#[test]
fn a_directory_whose_rules_cannot_be_read_is_left_out_with_a_note() {
    let project = Project::new();
    project.commit();
    project.write("closed/.aiignore", b"\0\x01\x02").write("closed/a", "1\n").write("open", "2\n");
    assert_eq!(project.tools().summary(json!({})), ["A open"]);
    assert_note(&project.tools().call(DIFF, json!({})), "closed/.aiignore");
}

#[test]
#[cfg(unix)]
fn a_symlink_whose_text_may_name_an_excluded_path_is_left_out() {
    let project = Project::new();
    project.write(".aiignore", "/vault/\n/pkg/plans\n").write("pkg/open", "1\n").write("vault/key", "2\n").commit();
    let absolute = project.path.join("vault/key");
    let hidden = [
        absolute.to_str().unwrap(),
        "/an/older/checkout/pkg/plans",
        "/etc/app/.env",
        "../vault/key",
        "../other/id_rsa",
        "../../sibling/vault/key",
        "nowhere/../plans",
        "../vault/../pkg/open",
        &"a/".repeat(65),
    ];
    for (index, target) in hidden.into_iter().enumerate() {
        project.symlink(&format!("pkg/hidden{index}"), target);
    }
    project.symlink("pkg/system", "/usr/bin/python3").symlink("pkg/up", "../README").symlink("pkg/vault", "open");

    let (whole, package) = (project.tools(), Tools::at(&project.path.join("pkg")));
    let check = |request: Value, status: &str| {
        for (tools, prefix) in [(&whole, "pkg/"), (&package, "")] {
            let shown = ["system", "up", "vault"].map(|name| format!("{status} {prefix}{name}"));
            assert_eq!(tools.summary(request.clone()), shown, "{request}");
        }
    };
    check(json!({}), "A");
    project.commit();
    check(json!({ "ref": "HEAD" }), "A");
    check(json!({ "base": "HEAD", "ref": "HEAD~1" }), "D");
    assert_eq!(whole.summary(json!({ "ref": "HEAD", "path": "pkg/system" })), ["A pkg/system"]);
    assert_error(&whole.call(DIFF, json!({ "ref": "HEAD", "path": "pkg/hidden2" })), "excluded", "symlink");
    assert_note(&whole.call(LOG, json!({ "path": "pkg/hidden2" })), "may name an excluded path");
}

#[test]
#[cfg(unix)]
fn a_log_leaves_out_a_commit_that_changed_only_a_hidden_symlink() {
    let project = Project::new();
    project.write("conf/open", "1\n");
    project.save("Add");
    for target in ["../.env", "/srv/app/.env"] {
        project.symlink("conf/link", target);
        project.save("Link");
        project.git(&["rm", "--quiet", "conf/link"]);
        project.save("Unlink");
    }
    project.symlink("conf/other", "open");
    project.save("Other");
    let subjects = |path| {
        let commits = project.tools().items(LOG, json!({ "path": path }), "commits");
        Vec::from_iter(commits.iter().map(|commit| text(&commit["subject"]).to_owned()))
    };
    assert_eq!(subjects("conf"), ["Other", "Add"]);
    assert_eq!(subjects("conf/link"), [""; 0]);
}

#[test]
fn a_move_across_the_edge_of_a_package_is_left_out_too() {
    let project = Project::new();
    project
        .write(".aiignore", "/vault/\n")
        .write("vault/key", numbered("KEY", 9))
        .write("web/.env", numbered("ENV", 9));
    project.write("web/plain", numbered("plain", 9)).write("apps/api/out", numbered("out", 9)).commit();
    for (from, to) in [("vault/key", "apps/api/key"), ("web/.env", "apps/api/env"), ("web/plain", "apps/api/plain")] {
        project.git(&["mv", from, to]);
    }
    project.git(&["mv", "apps/api/out", "vault/out"]);
    project.write("apps/api/key", numbered("KEY", 10)).git(&["add", "--all"]);

    let tools = Tools::at(&project.path.join("apps/api"));
    let check = |git_ref: &str| {
        assert_eq!(tools.summary(json!({ "ref": git_ref })), ["A plain"]);
        assert_eq!(tools.summary(json!({ "ref": git_ref, "path": "key" })), [""; 0]);
    };
    check(":worktree");
    check(":index");
    check(&project.commit());
}

#[test]
fn lack_of_time_shows_no_move_from_or_to_an_excluded_path_on_any_page() {
    let project = Project::new();
    project
        .write(".env", numbered("KEY", 9))
        .write("notes", numbered("PLAN", 9))
        .write("old", numbered("x", 9))
        .commit();
    project.git(&["rm", "--quiet", ".env", "notes", "old"]);
    project.write("zettings", numbered("KEY", 10)).write("plan.key", numbered("PLAN", 10));
    project.write("new", numbered("x", 10)).commit();
    assert_eq!(project.tools().summary(json!({ "ref": "HEAD" })), ["R old new"]);
    assert_eq!(project.tools().short_of_time().summary(json!({ "ref": "HEAD" })), ["A new", "D old"]);
}

#[test]
fn a_diff_that_leaves_out_a_moved_file_says_so() {
    let project = Project::new();
    project.write(".env", numbered("KEY", 9)).commit();
    project.git(&["mv", ".env", ".env.example"]);
    project.commit();
    for path in [None, Some(".env.example")] {
        let answer = project.tools().call(DIFF, json!({ "ref": "HEAD", "path": path }));
        assert_eq!(answer["changed_files"], 0);
        assert_note(&answer, "moved to or from an excluded path");
        assert!(!answer.to_string().contains(".env"), "{answer}");
    }
    project.write(".env.example", "KEY=\n").write(".env", "KEY=1\n");
    assert_eq!(project.tools().summary(json!({})), ["M .env.example"]);
    assert_eq!(project.tools().call(DIFF, json!({})).get("notes"), None);
}

#[test]
fn in_a_package_a_move_from_outside_the_path_asked_for_is_left_out() {
    let project = Project::new();
    project
        .write("api/.aiignore", "/vault\n")
        .write("api/vault", numbered("KEY", 9))
        .write("api/src/a", "1\n")
        .commit();
    project.write("api/plain", numbered("plain", 9)).commit();
    project.git(&["mv", "api/vault", "api/src/key"]);
    project.git(&["mv", "api/plain", "api/src/plain"]);
    project.write("api/src/a", "2\n").commit();
    assert_eq!(
        Tools::at(&project.path.join("api")).summary(json!({ "ref": "HEAD", "path": "src" })),
        ["M src/a", "A src/plain"]
    );
}

#[test]
#[cfg(unix)]
fn each_reason_why_rules_cannot_be_read_is_named() {
    let project = Project::new();
    let pointer = format!("version https://git-lfs.github.com/spec/v1\noid sha256:{}\nsize 9\n", "a".repeat(64));
    project.write("lfs/.aiignore", pointer).write("large/.aiignore", "#".repeat((1 << 20) + 1));
    project.symlink("out/.aiignore", "../../rules").symlink("git/.aiignore", "../.git/config");
    project.write("pipe/a", "1\n");
    assert!(std::process::Command::new("mkfifo").arg(project.path.join("pipe/.aiignore")).status().unwrap().success());
    for (directory, cause) in [
        ("pipe", "FIFO"),
        ("lfs", "whose object has not been fetched."),
        ("large", "It is over the limit"),
        ("out", "It is a symlink that leads out"),
        ("git", "It is a symlink into .git"),
    ] {
        let answer = project.tools().call("read_repository_files", json!({ "files": [format!("{directory}/a")] }));
        assert_error(&answer["repository_files"][0], "unreadable", cause);
    }
}

#[test]
#[cfg(unix)]
fn a_symlink_is_shown_up_to_the_limits_on_its_text() {
    let project = Project::new();
    project.commit();
    // No file system holds the longest of these, so they go straight into the index.
    for (name, text) in [("names", "a/".repeat(64)), ("bytes", "a".repeat(4096)), ("over", "a".repeat(4097))] {
        let id = project.write("text", text).git(&["hash-object", "-w", "text"]);
        project.git(&["update-index", "--add", "--cacheinfo", &format!("120000,{},{name}", id.trim())]);
    }
    project.git(&["commit", "--quiet", "--message=Links"]);
    assert_eq!(project.tools().summary(json!({ "ref": "HEAD" })), ["A bytes", "A names"]);
}

#[test]
fn an_operators_rule_for_directories_holds_outside_a_package_too() {
    let project = Project::new();
    project
        .write("web/vault/key", numbered("KEY", 9))
        .write("vault", numbered("plain", 9))
        .write("api/a", "1\n")
        .commit();
    project.git(&["mv", "web/vault/key", "api/key"]);
    project.git(&["mv", "vault", "api/plain"]);
    let tools = Tools { settings: vec![("exclude".into(), "vault/".into())], ..Tools::at(&project.path.join("api")) };
    assert_eq!(tools.summary(json!({ "ref": ":index" })), ["A plain"]);
}

#[test]
#[cfg(unix)]
fn an_excluded_submodule_and_a_file_that_was_a_hidden_link_are_left_out_with_no_note() {
    let project = Project::new();
    project.write(".aiignore", "lib/\nclosed/\n").symlink("was-link", ".env").write("to-link", "1\n").commit();
    project.git(&["rm", "--quiet", "was-link", "to-link"]);
    project.write("was-link", "1\n").symlink("to-link", ".env").write("closed/a", "2\n").git(&["add", "--all"]);
    project.git(&["update-index", "--add", "--cacheinfo", &format!("160000,{},lib", "1".repeat(40))]);
    let answer = project.tools().call(DIFF, json!({ "ref": ":index" }));
    assert_eq!((&answer["changed_files"], answer.get("notes")), (&json!(0), None), "{answer}");
}

#[test]
fn rules_hold_down_to_the_limit_on_depth_and_nothing_is_served_below_it() {
    let (project, deep) = (Project::new(), "d/".repeat(256));
    project
        .write(&format!("{deep}.aiignore"), "b\n")
        .write(&format!("{deep}a"), "1\n")
        .write(&format!("{deep}d/a"), "2\n");
    let files = ["a", "b", "d/a"].map(|name| format!("{deep}{name}"));
    let answer = project.tools().call("read_repository_files", json!({ "files": files }));
    assert_eq!(answer["repository_files"][0]["content"], "1\n");
    assert_error(&answer["repository_files"][1], "excluded", "");
    assert_error(&answer["repository_files"][2], "unreadable", "256 directories deep");
}

#[test]
fn a_cursor_takes_only_the_one_spelling_of_a_path() {
    let project = Project::new();
    let id = project.write("a", "1\n").commit();
    project.write("a", "2\n").commit();
    let genuine = project.tools().call(LOG, json!({ "path": "a", "max_results": 1 }))["next_cursor"].take();
    let cursor = forged(text(&genuine), &log_position(&id, "./a"));
    assert_error(&project.tools().call(LOG, json!({ "path": "a", "cursor": cursor })), "invalid_request", "cursor");
}

#[test]
fn work_that_was_kept_for_a_later_page_is_refused_once_a_rule_covers_what_it_used() {
    let project = Project::new();
    project.save("Start");
    for lines in 10..26 {
        let name = if lines < 16 { "dir/old" } else { "dir/new" };
        (lines == 16).then(|| project.git(&["mv", "dir/old", name]));
        project.write(name, numbered("x", lines)).git(&["add", "--all"]);
        assert!(project.later(&["commit", "--message=Edit", &format!("--author=A{lines} <a@b.invalid>")]));
    }
    for (tool, mut request) in [
        (BLAME, json!({ "path": "dir/new", "max_bytes": 1500 })),
        (LOG, json!({ "path": "dir/new", "base": "HEAD~16", "max_results": 2 })),
        (LOG, json!({ "path": "dir", "base": "HEAD~16", "max_results": 2 })),
        (LOG, json!({ "pattern": "line", "output": "authors", "max_results": 2 })),
    ] {
        project.write(".aiignore", "");
        let tools = project.tools();
        request["cursor"] = tools.call(tool, request.clone())["next_cursor"].take();
        project.write(".aiignore", "other\n");
        assert_eq!(tools.call(tool, request.clone()).get("error"), None, "{request}");
        project.write(".aiignore", "old\n");
        assert_error(&tools.call(tool, request), "invalid_request", "rules have changed");
    }
}
