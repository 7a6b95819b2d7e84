//! The working tree and the index as sides of a diff, and `:index` as a ref.

mod checkouts;

use std::fs;

use repo_reader_fixtures::history::{self as oracle, DIFF, LOG, next_cursor, text};
use repo_reader_fixtures::repository::git;
use serde_json::{Value, json};

use crate::{Project, Tools, assert_error, assert_note, numbered};

fn read(tools: &Tools, path: &str, git_ref: &str) -> Value {
    tools.call("read_repository_files", json!({ "files": [{ "path": path, "ref": git_ref }] }))["repository_files"][0]
        .take()
}

#[test]
fn staged_unstaged_and_untracked_changes_are_gits() {
    for flags in [&["--index-version=2"][..], &["--index-version=4"], &["--split-index"]] {
        let project = Project::new();
        project
            .write(".gitignore", "*.log\nbuild/\n")
            .write("d/staged", "1\n")
            .write("d/both", "2\n")
            .write("d.c", "3\n");
        project
            .write("gone", "4\n")
            .write("moved", numbered("m", 9))
            .write("same", "5\n")
            .write("now-dir", "6\n")
            .commit();
        project.git(&[&["update-index"], flags].concat());
        project.write("d/staged", "7\n").write("d/both", "8\n").write("intended", "9\n").git(&["add", "d"]);
        project.git(&["add", "--intent-to-add", "intended"]);
        project.write("d/both", "10\n").write("d.c", "4\n").write("same", "5\n").write("new/file", "11\n");
        project.write("a.log", "no\n").write("build/out", "no\n");
        ["gone", "now-dir"].iter().for_each(|name| fs::remove_file(project.path.join(name)).unwrap());
        fs::rename(project.write("now-dir/x", "12\n").path.join("moved"), project.path.join("new/moved")).unwrap();

        let tools = project.tools();
        assert_eq!(tools.statuses(json!({ "ref": ":index" })), oracle::statuses_by_git(&project.path, &["--cached"]));
        let unstaged = tools.files(json!({ "base": ":index", "path": "d" }));
        assert_eq!((unstaged.len(), &unstaged[0]["patch"]), (1, &json!("@@ -1 +1 @@\n-8\n+10\n")));
        let ignored = tools.call(DIFF, json!({ "path": "build" }));
        assert_eq!((&ignored["changed_files"], &ignored["ref"]), (&json!(0), &json!(":worktree")));
        assert_note(&ignored, "ignored");

        assert_eq!(read(&tools, "d/both", ":index")["content"], "8\n");
        assert_error(&read(&tools, "new/file", ":index"), "not_found", "");
        let listed = tools.items("list_repository_files", json!({ "ref": ":index", "path": "d" }), "entries");
        assert_eq!(Vec::from_iter(listed.iter().map(|entry| text(&entry["path"]))), ["d/both", "d/staged"]);
        assert_eq!(
            tools.items("search_repository", json!({ "ref": ":index", "pattern": "8", "path": "d" }), "files").len(),
            1
        );

        let (files, old) = (tools.files(json!({})), project.id("HEAD"));
        let new = project.commit();
        assert_eq!(oracle::statuses(&files), oracle::statuses_by_git(&project.path, &[&old, &new]));
        assert_eq!(oracle::check_diff_law(&project.path, &old, &new, &files).unwrap(), 9);
        assert!(tools.files(json!({})).is_empty());
    }
}

#[test]
fn before_the_first_commit_everything_is_added() {
    let project = Project::new();
    assert_eq!(project.write("a", "1\n").write("b", "2\n").git(&["status", "--short"]).lines().count(), 2);
    assert_eq!(project.tools().summary(json!({})), ["A a", "A b"]);
    project.git(&["add", "a"]);
    assert_eq!(project.tools().summary(json!({ "ref": ":index" })), ["A a"]);
    assert_error(&project.tools().call(LOG, json!({})), "ref_not_found", "no commits yet");
}

#[test]
fn a_checkouts_crlf_conversion_is_no_change_but_a_real_one_is() {
    let project = Project::new();
    project.write("a.txt", "one\ntwo\n").write("b.txt", "same\n").write("dos.txt", "kept\r\n").commit();
    let by_config = project.clone_with("config", &["--config", "core.autocrlf=true"]);
    // As when the whole machine is set so, which a sandbox cannot see.
    let by_machine = project.clone_with("machine", &["--config", "core.autocrlf=true"]);
    git(&by_machine, &["config", "--unset", "core.autocrlf"]);
    project.write(".gitattributes", "*.txt text=auto eol=crlf\n").commit();
    let by_attributes = project.clone_with("attributes", &[]);
    for clone in [by_config, by_machine, by_attributes] {
        assert_eq!(fs::read(clone.join("a.txt")).unwrap(), b"one\r\ntwo\r\n");
        for (name, content) in [("a.txt", "one\r\n2\r\n"), ("b.txt", "same\r\n"), ("dos.txt", "kept\r\nmore\r\n")] {
            fs::write(clone.join(name), content).unwrap();
        }
        let patches = Vec::from_iter(Tools::at(&clone).files(json!({})).iter().map(|file| file["patch"].clone()));
        assert_eq!(patches, ["@@ -1,2 +1,2 @@\n one\n-two\n+2\n", "@@ -1 +1,2 @@\n kept\r\n+more\r\n"], "{clone:?}");
    }
    project.git(&["reset", "--quiet", "--hard", "HEAD~"]);
    project.write("b.txt", "same\r\n");
    assert_eq!(project.tools().files(json!({}))[0]["patch"], "@@ -1 +1 @@\n-same\n+same\r\n");
}

#[test]
fn a_conflicted_merge_shows_its_markers_and_names_its_files() {
    let project = Project::new();
    project.write("both", "base\n").write("dropped", numbered("d", 3)).write("clean", "1\n").commit();
    project.git(&["checkout", "--quiet", "-b", "side"]);
    project.write("both", "theirs\n").write("dropped", numbered("d", 4)).write("clean", "2\n").commit();
    project.git(&["checkout", "--quiet", "main"]);
    project.write("both", "ours\n").git(&["rm", "--quiet", "dropped"]);
    project.commit();
    assert!(!project.later(&["merge", "side"]));

    let tools = project.tools();
    let answer = tools.call(DIFF, json!({}));
    assert_eq!(tools.statuses(json!({})), oracle::statuses_by_git(&project.path, &["HEAD"]));
    assert_eq!(answer["files"][0]["patch"], "@@ -1 +1,5 @@\n+<<<<<<< HEAD\n ours\n+=======\n+theirs\n+>>>>>>> side\n");
    assert_note(&answer, "conflicts in both, dropped.");
    assert_eq!(tools.summary(json!({ "ref": ":index" })), ["M clean"]);
    assert_note(&tools.call(DIFF, json!({ "ref": ":index" })), "conflicts in both, dropped.");
    assert_error(&read(&tools, "both", ":index"), "unreadable", "MERGE_HEAD");
    assert_eq!(read(&tools, "both", "MERGE_HEAD")["content"], "theirs\n");

    for (operation, theirs) in [("merge", "CHERRY_PICK_HEAD"), ("cherry-pick", "REBASE_HEAD")] {
        project.git(&[operation, "--abort"]);
        assert!(!project.later(&[if operation == "merge" { "cherry-pick" } else { "rebase" }, "side"]));
        assert_error(&read(&tools, "both", "MERGE_HEAD"), "ref_not_found", theirs);
        assert_error(&read(&tools, "both", ":index"), "unreadable", &format!("HEAD and {theirs}."));
        assert!(read(&tools, "both", theirs)["content"].is_string());
    }
}

#[cfg(unix)]
#[test]
fn modes_links_submodules_and_odd_names_in_the_working_tree() {
    use std::os::unix::{ffi::OsStrExt, fs::PermissionsExt};

    let (library, project) = (Project::new(), Project::new());
    let first = library.write("l", "1\n").commit();
    let odd_name = project.path.join(std::ffi::OsStr::from_bytes(b"caf\xE9"));
    fs::write(&odd_name, "odd\n").unwrap();
    project.write("run", "x\n").write("dir/f", "f\n").write("other/f", "g\n").symlink("link", "run");
    project.git(&["submodule", "--quiet", "add", library.path.to_str().unwrap(), "lib"]);
    project.commit();
    assert!(project.tools().files(json!({})).is_empty());

    fs::set_permissions(project.path.join("run"), fs::Permissions::from_mode(0o755)).unwrap();
    fs::write(&odd_name, "odder\n").unwrap();
    fs::remove_file(project.path.join("link")).unwrap();
    fs::remove_dir_all(project.path.join("dir")).unwrap();
    project.symlink("link", "nowhere").symlink("dir", "other");
    git(&project.path.join("lib"), &["commit", "--quiet", "--allow-empty", "--message=Next"]);
    let files = project.tools().files(json!({}));
    assert_eq!(project.tools().summary(json!({})), ["M caf\u{FFFD}E9", "A dir", "D dir/f", "M lib", "M link", "M run"]);
    assert_eq!((&files[3]["old_commit"], &files[5]["new_mode"]), (&json!(first), &json!("100755")));
    project.commit();
    assert_eq!(project.tools().files(json!({ "ref": "HEAD" })), files);
}

#[test]
fn what_a_sparse_checkout_leaves_out_is_not_deleted() {
    let project = Project::new();
    project.write("in/a", "1\n").write("out/deep/b", "2\n").commit();
    for flag in ["--no-sparse-index", "--sparse-index"] {
        project.git(&["sparse-checkout", "set", flag, "in"]);
        project.write("in/a", flag);
        assert_eq!(project.tools().summary(json!({})), ["M in/a"]);
        assert_eq!(read(&project.tools(), "out/deep/b", ":index")["content"], "2\n");
    }
}

#[test]
fn a_checked_out_lfs_object_is_no_change() {
    let project = Project::new();
    // The SHA-256 of "hello\n".
    let oid = "5891b5b522d5df086d0ff0b110fbd9d21bb4fc7163af34d08286a2e846f6be03";
    project.write("data", format!("version https://git-lfs.github.com/spec/v1\noid sha256:{oid}\nsize 6\n")).commit();
    project.write("data", "hello\n");
    assert!(project.tools().files(json!({})).is_empty());
    project.write("data", "jello\n");
    assert_eq!(project.tools().summary(json!({})), ["M data"]);
    project.write(&format!(".git/elsewhere/objects/58/91/{oid}"), "hello\n").git(&[
        "config",
        "lfs.storage",
        "elsewhere",
    ]);
    assert_eq!(read(&project.tools(), "data", "HEAD")["content"], "hello\n");
}

#[test]
fn a_file_that_changes_between_pages_is_not_pieced_together() {
    let project = Project::new();
    project.commit();
    project.write("a", numbered("a", 300));
    let first = project.tools().call(DIFF, json!({ "max_bytes": 1000 }));
    project.write("a", numbered("b", 300));
    let request = json!({ "max_bytes": 1000, "cursor": next_cursor(text(&first["system_instruction"])) });
    assert_error(&project.tools().call(DIFF, request), "invalid_request", "has changed");
}

#[test]
fn a_package_of_a_monorepo_shows_only_its_own_history() {
    let project = Project::new();
    project.write("pkg/a", "1\n").write("other/b", numbered("b", 9)).write(".aiignore", "secret\n");
    project.save("Both");
    project.write("other/c", "3\n");
    project.save("Only the other");
    project.git(&["mv", "other/b", "pkg/b"]);
    project.save("Move in");
    project.write("pkg/a", "4\n").write("pkg/secret", "5\n").write("other/c", "6\n").git(&["add", "--all"]);
    let tools = Tools::at(&project.path.join("pkg"));
    assert_eq!(tools.summary(json!({})), ["M a"]);
    assert_eq!(tools.summary(json!({ "ref": ":index" })), ["M a"]);
    assert_eq!(tools.summary(json!({ "ref": "HEAD" })), ["A b"]);
    let log = oracle::log_lines(&tools.items(LOG, json!({}), "commits"));
    assert_eq!((log.len(), log), (2, oracle::log_lines_by_git(&project.path, &["--", "pkg"])));
    assert_eq!(tools.items(LOG, json!({ "path": "b" }), "commits").len(), 1);
}
