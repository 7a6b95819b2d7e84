//! What depends on the user and the home directory. Each test runs itself again in a process of its own.

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use repo_reader_fixtures::repository::Repository;
use repo_reader_local::LocalRoots;
use repo_reader_source::Source;
use serde_json::json;

use crate::{assert_error, at, call, read, roots};

const NOBODY: u32 = 65_534;

/// Runs `test` with an empty home directory, as a user whom permissions bind.
fn as_a_new_user(name: &str, test: fn(&Path)) {
    if let Some(home) = std::env::var_os("TEST_HOME") {
        return test(home.as_ref());
    }
    let home = Repository::plain();
    // The other user may have no way to the build directory.
    fs::copy(std::env::current_exe().unwrap(), home.beside("test")).unwrap();
    let mut command = Command::new(home.beside("test"));
    command.args(["--exact", &format!("environment::{name}")]).env("HOME", &home.path).env("TEST_HOME", &home.path);
    if home.path.metadata().unwrap().uid() == 0 {
        set_mode(&home.beside(""), 0o755);
        std::os::unix::fs::chown(&home.path, Some(NOBODY), None).unwrap();
        command.uid(NOBODY).gid(NOBODY);
    }
    // A process that another test has just forked may still hold the copy open for writing.
    let output = (0..1000).find_map(|_| command.current_dir(&home.path).output().ok()).unwrap();
    let report = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success() && report.contains("1 passed"), "{report}");
}

fn set_mode(path: &Path, mode: u32) {
    fs::set_permissions(path, Permissions::from_mode(mode)).unwrap();
}

#[test]
fn what_may_not_be_read_says_permission() {
    as_a_new_user("what_may_not_be_read_says_permission", |_| {
        let repository = Repository::init(&[]);
        let commit = repository.write("shut/inner/a", "a").commit();
        let denying = |path: &Path, mode, check: &dyn Fn()| {
            let before = path.metadata().unwrap().mode();
            set_mode(path, mode);
            check();
            set_mode(path, before);
        };
        let (root, git) = (&repository.path, repository.path.join(".git"));
        let denied_at = |git_ref: &str| assert_error(&at(root, git_ref, "shut/inner/a"), "unreadable", "no permission");
        for name in ["", "HEAD", "objects", "refs/heads", "refs/heads/main", &format!("objects/{}", &commit[..2])] {
            denying(&git.join(name), 0, &|| denied_at("HEAD"));
        }
        repository.git(&["gc", "--quiet"]);
        let packs = fs::read_dir(git.join("objects/pack")).unwrap().map(|entry| entry.unwrap().path());
        let packs = packs.filter(|path| path.extension().is_some_and(|kind| kind == "pack" || kind == "idx"));
        for path in packs.chain(["objects/pack", "packed-refs"].map(|name| git.join(name))) {
            denying(&path, 0, &|| denied_at("main"));
        }
        denying(&git.join("objects/pack"), 0, &|| denied_at(&commit[..8]));

        // To its owner, mode 311 is what 711 is to others: it can be passed through, but not listed.
        denying(&root.join("shut"), 0o311, &|| {
            let search = |path| call(&roots(root), "search_repository", &json!({ "pattern": "a", "path": path }));
            assert_error(&search("")["skipped"][0], "unreadable", "no permission");
            assert_error(&search("shut"), "unreadable", "no permission");
            let diff = call(&roots(root), "diff_repository", &json!({}));
            assert_eq!(diff["files"][0]["path"], "shut/*");
            assert_error(&diff["files"][0], "unreadable", "no permission");
            assert_eq!(search("shut/inner")["files"][0]["path"], "shut/inner/a");
            assert_eq!(read(root, json!("shut/inner/a"))["content"], "a");
        });
    });
}

#[test]
fn a_root_under_the_home_directory_answers_to_a_tilde() {
    as_a_new_user("a_root_under_the_home_directory_answers_to_a_tilde", |home| {
        let root = home.join("src/app");
        fs::create_dir_all(&root).unwrap();
        let project = roots(&root).open_project(Some("~/src/app")).unwrap();
        assert_eq!(project.directories(), [root.to_str().unwrap(), "~/src/app"]);

        // A repository of dotfiles is too much to serve, but must not hide the directory itself.
        repo_reader_fixtures::repository::git(home, &["init", "--quiet"]);
        assert_eq!(Vec::from_iter(LocalRoots::around(&root).unwrap().paths()), [&root]);
        assert_eq!(LocalRoots::around(home).unwrap().paths().count(), 0);
    });
}
