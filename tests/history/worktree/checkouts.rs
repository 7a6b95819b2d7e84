//! Working trees whose files are not byte for byte what git stores, and those with submodules.

use std::fs;
use std::path::Path;
use std::process::Command;

use repo_reader_fixtures::history::{self as oracle, BLAME, DIFF, text};
use repo_reader_fixtures::repository::{git, git_command};
use serde_json::{Value, json};

use crate::{Project, Tools, assert_note, numbered};

/// Writes a file again as it is, so that the index no longer vouches for it.
fn touch(path: &Path) {
    let bytes = fs::read(path).unwrap();
    fs::remove_file(path).unwrap();
    fs::write(path, bytes).unwrap();
}

/// From the first hunk on.
fn patch_by_git(command: &mut Command, path: &str) -> String {
    let output = String::from_utf8(command.args(["diff", "HEAD", "--", path]).output().unwrap().stdout).unwrap();
    output[output.find("@@").unwrap()..].to_owned()
}

fn utf16(text: &str) -> Vec<u8> {
    text.encode_utf16().flat_map(u16::to_le_bytes).collect()
}

#[test]
fn the_users_settings_and_attributes_apply() {
    let Ok(home) = std::env::var("TEST_HOME") else {
        let home = configured_home();
        let mut again = Command::new(std::env::current_exe().unwrap());
        again.args(["--exact", "worktree::checkouts::the_users_settings_and_attributes_apply"]);
        again.env_remove("XDG_CONFIG_HOME").env_remove("GIT_CONFIG_GLOBAL");
        let output = again.env("HOME", &home.path).env("TEST_HOME", &home.path).output().unwrap();
        let report = String::from_utf8_lossy(&output.stdout);
        return assert!(output.status.success() && report.contains("1 passed"), "{report}");
    };
    let project = Project::new();
    project.write("a", "one\ntwo\n").write("same", "1\n").write("b.id", "$Id$\n").commit();
    project.write("a", "one\r\n2\r\n").write("same", "1\r\n").write("b.id", "$Id: 1 $\n").write("x.tmp", "");
    let mut with_home = git_command(&project.path);
    with_home.env_remove("GIT_CONFIG_GLOBAL").env("HOME", home);
    let files = project.tools().files(json!({}));
    assert_eq!((files.len(), text(&files[0]["patch"])), (1, &*patch_by_git(&mut with_home, ".")));
}

fn configured_home() -> Project {
    let home = Project::new();
    home.write(".gitconfig", "[include]\npath = more\n").write(".config/git/attributes", "*.id ident\n");
    home.write("more", "[core]\nautocrlf = true\nexcludesFile = ~/ignored\n").write("ignored", "*.tmp\n");
    home
}

#[test]
fn ident_and_working_tree_encoding_are_undone_as_git_undoes_them() {
    let project = Project::new();
    let attributes = "[attr]stamped ident\nid* stamped\nid-off -stamped\nlatin working-tree-encoding=ISO-8859-1\n\
        wide working-tree-encoding=UTF-16LE-BOM eol=crlf\nlarge eol=crlf\nlegacy crlf\n";
    project.write(".gitattributes", attributes).write(".git/info/attributes", "sjis working-tree-encoding=SHIFT-JIS\n");
    project
        .write("id", "$Id$ and $Id$\n$Id: open\n$\n")
        .write("id-off", "$Id: kept $\n")
        .write("latin", b"caf\xE9 \x80\n");
    project.write("wide", utf16("\u{FEFF}héllo\r\n")).write("sjis", b"\x93\xFA\x96\x7B\n").write("legacy", "a\r\n");
    project.write("large", format!("{}\r\n", "x".repeat(5 << 20))).commit();
    fs::remove_file(project.path.join("id")).unwrap();
    project.git(&["checkout", "id"]);
    assert!(fs::read_to_string(project.path.join("id")).unwrap().starts_with("$Id: "));

    let names = ["id", "id-off", "latin", "legacy", "sjis", "wide"];
    names.iter().chain(&["large"]).for_each(|name| touch(&project.path.join(name)));
    assert_eq!(project.tools().summary(json!({})), [""; 0]);
    for name in names {
        assert!(project.tools().call(BLAME, json!({ "path": name }))["commits"][0]["commit"].is_string(), "{name}");
        let more = if name == "wide" { utf16("more\r\n") } else { b"more $Id: 1 $\n".to_vec() };
        project.write(name, [fs::read(project.path.join(name)).unwrap(), more].concat());
        let files = project.tools().files(json!({ "path": name }));
        assert_eq!(files[0]["patch"], patch_by_git(&mut git_command(&project.path), name));
    }
}

#[test]
fn a_filter_is_never_run_and_its_file_gets_no_false_patch() {
    let project = Project::new();
    let ran = project.beside("ran");
    project.git(&["config", "filter.upper.clean", &format!("touch '{}'; tr a-z A-Z", ran.display())]);
    project.write(".gitattributes", "a filter=upper\nb filter=unknown\nc working-tree-encoding=UTF-32LE\n");
    project.write("a", "one\n").write("b", "two\n").write("c", b"3\0\0\0").commit();
    fs::remove_file(&ran).unwrap();
    project.write("b", "2\n");
    ["a", "c"].iter().for_each(|name| touch(&project.path.join(name)));
    for request in [json!({}), json!({ "base": ":worktree", "ref": "HEAD" })] {
        let answer = project.tools().call(DIFF, request);
        assert_eq!(answer["files"][0], json!({ "path": "a", "status": "modified", "omitted": "filter" }));
        assert_eq!((&answer["files"][1]["added"], &answer["files"][2]["omitted"]), (&json!(1), &json!("filter")));
        assert_note(&answer, "may be unchanged");
    }
    assert!(!ran.exists());
}

#[test]
fn a_name_that_git_takes_for_a_tracked_one_is_not_added() {
    let project = Project::new();
    project.write("Dir/readme", "1\n").write("café", "2\n").commit();
    // Both spellings are there, as they seem to be on a file system that folds them.
    project.write("dir/README", "1\n").write("cafe\u{301}", "2\n");
    assert_eq!(project.tools().summary(json!({})), ["A cafe\u{301}", "A dir/README"]);
    project.git(&["config", "core.ignoreCase", "true"]);
    assert_eq!(project.git(&["status", "--short", "-uall"]), "?? cafe\u{301}\n");
    assert_eq!(project.tools().summary(json!({})), ["A cafe\u{301}"]);
    project.git(&["config", "core.precomposeUnicode", "true"]);
    assert_eq!(project.tools().summary(json!({})), [""; 0]);
}

#[test]
fn a_submodule_with_uncommitted_changes_is_dirty_when_git_status_says_so() {
    let (library, project) = (Project::new(), Project::new());
    let commit = library.write("l", "1\n").write(".gitignore", "*.log\n").commit();
    project.git(&["submodule", "--quiet", "add", "--name", "named", library.path.to_str().unwrap(), "d/lib"]);
    project.commit();
    let (inside, mut dirty) = (project.path.join("d/lib"), 0);
    fs::write(inside.join("new"), "2\n").unwrap();
    assert_eq!((project.git(&["diff", "HEAD"]), project.tools().files(json!({}))), (String::new(), Vec::new()));
    fs::remove_file(inside.join("new")).unwrap();
    for (file, is_staged) in [("a.log", false), ("new", false), ("l", false), ("l", true)] {
        fs::write(inside.join(file), "2\n").unwrap();
        is_staged.then(|| git(&inside, &["add", file]));
        for setting in ["all", "dirty", "untracked", "none"] {
            project.git(&["config", "submodule.named.ignore", setting]);
            let is_dirty = !project.git(&["status", "--short"]).is_empty();
            let shown = json!({
                "path": "d/lib", "status": "modified", "omitted": "submodule",
                "old_commit": commit, "new_commit": format!("{commit}-dirty"),
            });
            for request in [json!({}), json!({ "path": "d" })] {
                assert_eq!(project.tools().files(request), Vec::from_iter(is_dirty.then(|| shown.clone())));
            }
            dirty += usize::from(is_dirty);
        }
    }
    assert_eq!(dirty, 5);
    assert!(project.git(&["diff"]).contains(&format!("+Subproject commit {commit}-dirty")));
    assert_note(&project.tools().call(DIFF, json!({})), "run repo-reader diff in it");
    assert_eq!(Tools::at(&inside).summary(json!({})), ["M l", "A new"]);
    assert_eq!(Tools::at(&project.path.join("d")).summary(json!({})), ["M lib"]);
    assert_eq!(project.tools().summary(json!({ "ref": ":index" })), [""; 0]);
    project.write(".aiignore", "lib\n").commit();
    let answer = project.tools().call(DIFF, json!({}));
    assert_eq!((&answer["changed_files"], &answer["notes"]), (&json!(0), &Value::Null));
}

#[test]
fn a_change_that_decoding_would_hide_still_shows() {
    let project = Project::new();
    let stray = |byte: u8, last: &str| ["ééé ééé\n".as_bytes(), &[byte, b'\n'], last.as_bytes()].concat();
    project.write("alone", stray(0xE9, "")).write("beside", stray(0xE9, &numbered("a", 1)));
    project.write("recoded", "héllo\n").commit();
    project.write("alone", stray(0xE8, "")).write("beside", stray(0xE8, &numbered("b", 1)));
    project.write("recoded", utf16("\u{FEFF}héllo\n")).commit();
    let files = project.tools().files(json!({ "ref": "HEAD", "context_lines": 0 }));
    assert_eq!(files[0]["patch"], "@@ -2 +2 @@\n-\u{FFFD}E9\n+\u{FFFD}E8\n");
    let counts = Vec::from_iter(
        files[..2]
            .iter()
            .map(|file| format!("{}\t{}\t{}\n", file["added"], file["removed"], oracle::text(&file["path"]))),
    );
    assert_eq!(counts.concat(), project.git(&["diff", "--numstat", "HEAD~", "--", "alone", "beside"]));
    assert_eq!(files[2], json!({ "path": "recoded", "status": "modified", "omitted": "encoding" }));
}

#[test]
fn lines_are_compared_as_stored_whatever_encoding_each_side_seems_to_have() {
    let project = Project::new();
    project.write("grows", "café\n").write("mended", b"caf\xE9\nd\xE9j\xE0 vu\n1\n").commit();
    project.write("grows", b"caf\xC3\xA9\n\xFF\n").write("mended", b"caf\xC3\xA9\nd\xE9j\xE0 vu\n2\n");
    let (tools, path) = (project.tools(), |file: &Value| oracle::text(&file["path"]).to_owned());
    let files = tools.files(json!({}));
    let counts = files.iter().map(|file| format!("{}\t{}\t{}\n", file["added"], file["removed"], path(file)));
    assert_eq!(String::from_iter(counts), project.git(&["diff", "--numstat"]));
    assert!(oracle::text(&files[0]["patch"]).starts_with("@@ -1 +1,2 @@\n café\n+"), "{files:?}");
    assert!(oracle::text(&files[1]["patch"]).starts_with("@@ -1,3 +1,3 @@\n-café\n+café\n déjà vu\n"), "{files:?}");
    assert_eq!(tools.call(BLAME, json!({ "path": "grows" }))["commits"][0]["lines"], json!([{ "start": 2, "end": 2 }]));
    project.commit();
    assert_eq!(tools.items(oracle::LOG, json!({ "path": "grows", "pattern": "café" }), "commits").len(), 1);
}

#[test]
fn blame_reads_a_file_that_is_assumed_unchanged_as_git_does() {
    let project = Project::new();
    project.write("a", "1\n2\n").commit();
    project.git(&["update-index", "--assume-unchanged", "a"]);
    project.write("a", "1\nedited\n");
    assert!(project.git(&["blame", "-L2,2", "a"]).contains("Not Committed Yet"));
    let newest = &project.tools().call(BLAME, json!({ "path": "a" }))["commits"][0];
    assert_eq!((&newest["commit"], &newest["lines"]), (&Value::Null, &json!([{ "start": 2, "end": 2 }])));
    assert_eq!((project.git(&["diff"]), project.tools().files(json!({}))), (String::new(), Vec::new()));
}
