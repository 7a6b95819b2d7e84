//! Real repositories of every shape, against `git show`.

use std::fs;
use std::path::Path;

use repo_reader_fixtures::repository::{Repository, git};
use serde_json::json;

use crate::{ask, assert_error, at, hint, numbered, read, roots};

fn with_history(flags: &[&str]) -> Repository {
    let repository = Repository::init(flags);
    repository.write("a.txt", "one\n").write("dir/é b.txt", numbered(450)).commit();
    repository.git(&["tag", "--annotate", "--message=First", "v1"]);
    repository.git(&["tag", "both"]);
    repository.write("a.txt", "two\n").commit();
    repository.git(&["branch", "both"]);
    repository.git(&["switch", "--quiet", "--create", "topic/x"]);
    repository.write("dir/é b.txt", numbered(451)).commit();
    repository.git(&["switch", "--quiet", "main"]);
    repository.write("a.txt", "three\n").commit();
    repository.git(&["merge", "--quiet", "--no-edit", "topic/x"]);
    repository
}

fn assert_as_git_shows(root: &Path, refs: &[&str]) {
    let source = roots(root);
    for (git_ref, path) in refs.iter().flat_map(|git_ref| ["a.txt", "dir/é b.txt"].map(|path| (git_ref, path))) {
        let (mut joined, mut next) = (String::new(), Some(json!({})));
        while let Some(mut entry) = next {
            (entry["path"], entry["ref"]) = (json!(path), json!(git_ref));
            let answer = ask(&source, json!({ "files": [entry], "include_commit": true }));
            let page = &answer["repository_files"][0];
            joined += page["content"].as_str().unwrap_or_else(|| panic!("{answer}"));
            let commit = git(root, &["rev-parse", &format!("{git_ref}^{{commit}}")]);
            assert_eq!(page["metadata"]["commit"].as_str().unwrap().as_bytes(), commit.trim_ascii());
            next = hint(page);
        }
        assert_eq!(joined.as_bytes(), git(root, &["show", &format!("{git_ref}:{path}")]), "{git_ref}");
    }
}

fn clone(origin: &Repository, flags: &[&str]) -> std::path::PathBuf {
    let (url, target) =
        (format!("file://{}", origin.path.display()), origin.beside(&format!("clone{}", flags.concat())));
    origin.git(&[&["clone", "--quiet"], flags, &[&url, target.to_str().unwrap()]].concat());
    target
}

#[test]
fn loose_packed_sha256_and_reftable() {
    for flags in [&[][..], &["--object-format=sha256"], &["--ref-format=reftable"]] {
        let repository = with_history(flags);
        let id = repository.git(&["rev-parse", "HEAD~1"]);
        let refs = [
            "main",
            "HEAD",
            "HEAD~2",
            "HEAD^2",
            "main^2~",
            "HEAD^0",
            "v1",
            "both",
            "heads/both",
            "topic/x",
            id.trim(),
            &id[..7],
        ];
        assert_as_git_shows(&repository.path, &refs);
        repository.git(&["gc", "--quiet", "--aggressive"]);
        assert_as_git_shows(&repository.path, &refs);
        assert_error(&at(&repository.path, "mian", "a.txt"), "ref_not_found", "Near refs: main.");
        let tree = repository.git(&["rev-parse", "HEAD^{tree}"]);
        for name in [tree.trim(), "HEAD~99", "HEAD^3", "config", "main/x", &"x".repeat(4000)] {
            assert_error(&at(&repository.path, name, "a.txt"), "ref_not_found", "");
        }
    }
}

#[test]
fn names_that_look_like_gits_own_resolve_as_git_resolves_them() {
    for flags in [&[][..], &["--ref-format=reftable"]] {
        let repository = with_history(flags);
        let branches =
            ["worktrees/x", "worktrees/y/z", "worktrees/y/UP", "main-worktree/x", "worktree/x", "bisect/x", "UP"];
        let tags = ["worktrees/t", "main-worktree/t", "main-worktree/T"];
        branches.iter().for_each(|name| drop(repository.git(&["branch", name, "topic/x"])));
        tags.iter().for_each(|name| drop(repository.git(&["tag", name, "v1"])));
        repository.git(&["worktree", "add", "--quiet", "--detach", repository.beside("x").to_str().unwrap(), "both"]);
        let names = [&branches[..], &tags, &["worktrees/x/HEAD", "main-worktree/HEAD", "ORIG_HEAD"]].concat();
        assert_as_git_shows(&repository.path, &names);
        repository.git(&["pack-refs", "--all"]);
        assert_as_git_shows(&repository.beside("x"), &names[..names.len() - 1]);
    }
}

#[test]
fn bare_linked_and_cloned() {
    let repository = with_history(&[]);
    let bare = clone(&repository, &["--bare"]);
    assert_as_git_shows(&bare, &["HEAD", "v1", "topic/x"]);
    assert_eq!(read(&bare, json!("a.txt"))["ref"], "main");
    assert_error(&at(&bare, ":worktree", "a.txt"), "unsupported", "no working tree");

    let linked = repository.beside("linked");
    repository.git(&["worktree", "add", "--quiet", linked.to_str().unwrap(), "topic/x"]);
    assert_as_git_shows(&linked, &["HEAD", "main"]);

    let cloned = clone(&repository, &[]);
    assert_eq!(at(&cloned, "topic/x", "a.txt")["content"], "two\n");
    git(&cloned, &["remote", "add", "--fetch", "second", repository.path.to_str().unwrap()]);
    assert_error(&at(&cloned, "topic/x", "a.txt"), "ref_not_found", "ambiguous");
}

#[test]
fn shallow_partial_and_damaged() {
    let repository = with_history(&[]);
    let shallow = clone(&repository, &["--depth=1"]);
    assert_as_git_shows(&shallow, &["HEAD"]);
    assert_error(&at(&shallow, "HEAD~1", "a.txt"), "ref_not_found", "shallow");

    repository.git(&["config", "uploadpack.allowFilter", "true"]);
    assert_error(&at(&clone(&repository, &["--filter=blob:none"]), "v1", "a.txt"), "unreadable", "partial clone");

    let id = repository.git(&["rev-parse", "v1:a.txt"]);
    let object = repository.path.join(format!(".git/objects/{}/{}", &id[..2], id[2..].trim()));
    fs::remove_file(&object).unwrap();
    assert_error(&at(&repository.path, "v1", "a.txt"), "unreadable", "missing");
    fs::write(&object, "not zlib").unwrap();
    assert_error(&at(&repository.path, "v1", "a.txt"), "unreadable", "damaged");
}

#[test]
fn a_large_blob_is_streamed_unless_it_is_a_delta() {
    let repository = Repository::init(&[]);
    repository.write("large", numbered(300_000)).commit();
    repository.write("large", numbered(300_001)).commit();
    let size = numbered(300_000).len() as u64;
    let tail = |git_ref: &str, held_limit: u64| {
        let request = json!({ "files": [{ "path": "large", "ref": git_ref, "line_start": -150_000, "max_lines": 1 }] });
        ask(&roots(&repository.path).with_held_limit(held_limit), request)["repository_files"][0].take()
    };
    assert_eq!(tail("HEAD~1", 1)["content"], "line 150001\n");
    repository.git(&["gc", "--quiet"]);
    assert_eq!(tail("HEAD", 1)["content"], "line 150002\n");
    assert_eq!(tail("HEAD~1", size)["content"], "line 150001\n");
    assert_error(&tail("HEAD~1", size - 1), "too_large", &(size - 1).to_string());
}

#[test]
fn submodules_and_lfs() {
    let (inner, repository) = (with_history(&[]), Repository::init(&[]));
    repository.git(&["submodule", "add", "--quiet", inner.path.to_str().unwrap(), "vendor/lib"]);
    repository.git(&[
        "config",
        "--file=.gitmodules",
        "submodule.vendor/lib.url",
        "https://user:hunter2@forge.test/lib.git?token=x",
    ]);
    let oid = "ab".repeat(32);
    repository
        .write("big.txt", format!("version https://git-lfs.github.com/spec/v1\noid sha256:{oid}\nsize 5\n"))
        .commit();

    let expected = format!(
        "vendor/lib is a submodule at commit {} of https://forge.test/lib.git.",
        inner.git(&["rev-parse", "HEAD"]).trim()
    );
    assert_error(&at(&repository.path, "HEAD", "vendor/lib/a.txt"), "submodule", &expected);
    assert_eq!(read(&repository.path, json!("vendor/lib/a.txt"))["content"], "three\n");
    let not_checked_out = clone(&repository, &[]);
    for path in ["vendor/lib", "vendor/lib/dir/a"] {
        assert_error(&read(&not_checked_out, json!(path)), "submodule", &expected);
    }

    assert_error(&at(&repository.path, "HEAD", "big.txt"), "lfs_pointer", &oid);
    repository.write(&format!(".git/lfs/objects/ab/ab/{oid}"), "real\n");
    assert_eq!(at(&repository.path, "HEAD", "big.txt")["content"], "real\n");
}

#[test]
fn todays_exclusions_cover_old_commits() {
    let repository = with_history(&[]);
    repository.write(".aiignore", "a.txt\n");
    assert_error(&at(&repository.path, "v1", "a.txt"), "excluded", "");
    repository.commit();
    assert_error(&at(&clone(&repository, &["--bare"]), "v1", "a.txt"), "excluded", "");
}

#[test]
fn reading_writes_nothing_and_runs_nothing() {
    let repository = with_history(&["--ref-format=reftable"]);
    let trace = repository.beside("ran");
    repository.write(".gitattributes", "* filter=spy diff=spy\n").commit();
    for key in [
        "filter.spy.smudge",
        "filter.spy.clean",
        "diff.spy.textconv",
        "core.fsmonitor",
        "core.pager",
        "core.sshCommand",
    ] {
        repository.git(&["config", key, &format!("touch {}", trace.display())]);
    }
    fn state(path: &Path) -> Vec<(std::path::PathBuf, std::time::SystemTime)> {
        let below = fs::read_dir(path).into_iter().flatten().flat_map(|entry| state(&entry.unwrap().path()));
        below.chain([(path.to_owned(), path.metadata().unwrap().modified().unwrap())]).collect()
    }
    let before = state(&repository.path);
    for git_ref in ["", "HEAD", "v1"] {
        assert!(at(&repository.path, git_ref, "a.txt")["content"].is_string());
        assert_error(&at(&repository.path, git_ref, "dir/a.txt"), "not_found", "Near paths: a.txt");
    }
    assert!(state(&repository.path) == before && !trace.exists());
}

#[test]
fn rules_that_are_out_of_view_still_hold() {
    let repository = with_history(&[]);
    repository.write(".aiignore", "a.txt\n").commit();
    let bare = clone(&repository, &["--bare"]);
    git(&bare, &["symbolic-ref", "HEAD", "refs/heads/unborn"]);
    assert_error(&at(&bare, "main", "a.txt"), "excluded", "");
    assert_error(&read(&bare, json!("a.txt")), "ref_not_found", "Give a ref, such as both, main");

    repository.git(&["sparse-checkout", "set", "--no-cone", "/dir/"]);
    assert_error(&at(&repository.path, "HEAD", "a.txt"), "excluded", "");
}
