//! Linked worktrees as projects, inside a root and beside it.

use repo_reader_fixtures::history::{DIFF, LOG};
use repo_reader_fixtures::repository::{Repository, git};
use serde_json::{Value, json};

use crate::browse::{LIST, SEARCH, all, text};

const READ: &str = "read_repository_files";
const INSIDE: &str = ".claude/worktrees/t1";

/// The worktree is a commit ahead, with one change staged and one not. The root has newer rules than it.
fn with_worktree() -> Repository {
    let repository = Repository::init(&[]);
    for path in ["a.txt", "b.txt", "secret.txt", "notes/n.txt"] {
        repository.write(path, "needle\n");
    }
    repository.write(".gitignore", ".claude/\n").commit();
    repository.git(&["worktree", "add", "--quiet", "-b", "task", INSIDE]);
    repository.write(".aiignore", "/secret.txt\n/.claude/worktrees/t1/notes/\n").commit();
    let worktree = repository.path.join(INSIDE);
    repository.write(&format!("{INSIDE}/a.txt"), "needle, committed\n");
    repository.write(&format!("{INSIDE}/secret.txt"), "needle, changed\n");
    git(&worktree, &["commit", "--quiet", "--all", "--message", "In the task"]);
    repository.write(&format!("{INSIDE}/a.txt"), "needle, staged\n");
    git(&worktree, &["add", "a.txt"]);
    repository.write(&format!("{INSIDE}/a.txt"), "needle, on disk\n");
    repository
}

fn ask(repository: &Repository, tool: &str, request: Value) -> Value {
    serde_json::from_str(&text(&repository.source(), tool, &request)).unwrap()
}

/// The file's text, or else the error's code and message.
fn read(repository: &Repository, project: &str, path: &str, git_ref: &str) -> String {
    let answer = ask(repository, READ, json!({ "project_path": project, "files": { "path": path, "ref": git_ref } }));
    let entry = answer.pointer("/repository_files/0").unwrap_or(&answer);
    let error = || format!("{}: {}", entry["error"]["code"].as_str().unwrap(), entry["error"]["message"]);
    entry["content"].as_str().map_or_else(error, str::to_owned)
}

#[test]
fn one_inside_a_root_is_a_project_with_its_own_head_and_index() {
    let repository = with_worktree();
    let absolute = repository.path.join(INSIDE).display().to_string();
    for name in [&absolute, &format!("{absolute}/"), INSIDE, &format!("./{INSIDE}"), "t1"] {
        assert_eq!(read(&repository, name, "a.txt", ""), "needle, on disk\n");
        assert_eq!(read(&repository, name, "a.txt", ":index"), "needle, staged\n");
        assert_eq!(read(&repository, name, &format!("{absolute}/a.txt"), "HEAD"), "needle, committed\n");
    }
    let diff = ask(&repository, DIFF, json!({ "project_path": "t1" }));
    assert_eq!(diff["files"][0]["patch"], "@@ -1 +1 @@\n-needle, committed\n+needle, on disk\n");
    assert_eq!(ask(&repository, LOG, json!({ "project_path": "t1" }))["commits"][0]["subject"], "In the task");
}

#[test]
fn the_roots_exclusions_hold_in_it_at_every_ref() {
    let repository = with_worktree();
    for git_ref in ["", "HEAD", "HEAD~1", ":index"] {
        for path in ["secret.txt", "notes/n.txt"] {
            assert!(read(&repository, "t1", path, git_ref).starts_with("excluded"), "{path} at {git_ref}");
        }
        let request = json!({ "project_path": "t1", "ref": git_ref, "glob": "*.txt" });
        assert_eq!(all(&repository.source(), LIST, request), ["a.txt", "b.txt"]);
    }
    for (tool, mut request) in [
        (SEARCH, json!({ "pattern": "needle" })),
        (DIFF, json!({ "ref": "HEAD" })),
        (LOG, json!({ "pattern": "needle", "output": "patch" })),
    ] {
        request["project_path"] = json!("t1");
        let answer = ask(&repository, tool, request).to_string();
        assert!(answer.contains("a.txt") && !answer.contains("secret") && !answer.contains("n.txt"), "{answer}");
    }
    repository.write(".aiignore", ".claude/\n");
    assert!(read(&repository, "t1", "a.txt", "").starts_with("excluded"));
}

#[test]
fn no_path_is_answered_from_the_wrong_worktree() {
    let repository = with_worktree();
    let beside = repository.beside("beside");
    let (root, outside) = (repository.path.display().to_string(), beside.display().to_string());
    repository.git(&["worktree", "add", "--quiet", &outside]);
    for (project, path, git_ref) in [
        ("", format!("{outside}/a.txt"), ""),
        ("", format!("{outside}/a.txt"), "main"),
        ("", format!("{root}/{INSIDE}/a.txt"), "HEAD"),
        ("", format!("{INSIDE}/a.txt"), ":index"),
        ("t1", format!("{root}/a.txt"), ""),
    ] {
        let error = read(&repository, project, &path, git_ref);
        assert!(error.starts_with("invalid_path") && error.contains("another worktree"), "{path}: {error}");
    }
    for (tool, path) in [(DIFF, INSIDE), (LOG, INSIDE), (DIFF, &outside), (LIST, &outside)] {
        assert_eq!(ask(&repository, tool, json!({ "path": path }))["error"]["code"], "invalid_path");
    }
    assert_eq!(read(&repository, "", &format!("{root}/{INSIDE}/a.txt"), ""), "needle, on disk\n");
    for name in [&outside, "../beside", "beside"] {
        let error = read(&repository, name, "a.txt", "");
        assert!(error.starts_with("project_not_found") && error.contains(&format!("--root {outside}")), "{error}");
    }
}

#[cfg(unix)]
#[test]
fn a_worktree_that_was_unlinked_or_replaced_by_a_symlink_is_no_project() {
    let repository = with_worktree();
    let (worktree, moved) = (repository.path.join(INSIDE), repository.beside("moved"));
    std::fs::rename(&worktree, &moved).unwrap();
    std::os::unix::fs::symlink(&moved, &worktree).unwrap();
    assert!(read(&repository, "t1", "a.txt", "").starts_with("project_not_found"));
    std::fs::remove_file(&worktree).unwrap();
    repository.write(&format!("{INSIDE}/a.txt"), "plain\n");
    assert!(read(&repository, "t1", "a.txt", "HEAD").starts_with("project_not_found"));
    repository.git(&["add", "--force", INSIDE]);
    assert_eq!(read(&repository, "", &format!("{INSIDE}/a.txt"), ":index"), "plain\n");
}
