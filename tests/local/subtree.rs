//! Roots inside a repository, and sparse checkouts.

use std::path::Path;

use repo_reader_fixtures::repository::Repository;
use repo_reader_source::{Opened, Revision, Source};
use serde_json::json;

use crate::{assert_error, at, call, listed, read, roots, shown_by_git};

fn monorepo() -> Repository {
    let repository = Repository::init(&[]);
    repository.write(".gitignore", "*.log\n/apps/pkg/out\n").write("apps/.gitignore", "tmp/\n").write("outside", "top");
    repository
        .write("apps/pkg/a", "old")
        .write("apps/pkg/d/b", "b")
        .write("apps/pkg2/c", "c")
        .write("apps/pkg/kept.log", "");
    repository.symlink("apps/pkg/up", "../pkg2/c").symlink("apps/pkg/d/link", "../a");
    repository.git(&["add", "--force", "apps/pkg/kept.log"]);
    repository.commit();
    repository
}

fn left_out_of(root: &Path) -> Vec<String> {
    let worktree = roots(root).open_project(None).unwrap().resolve(Revision::Worktree).unwrap();
    worktree.walk("", None, "").unwrap().take_left_out().into_iter().map(|each| each.path).collect()
}

#[test]
fn a_package_has_its_repositorys_rules_and_refs_and_nothing_else_of_it() {
    let repository = monorepo();
    for path in ["a", "new", "new.log", "out", "tmp/x"] {
        repository.write(&format!("apps/pkg/{path}"), "new");
    }
    let root = repository.path.join("apps/pkg");
    assert_eq!(listed(&root, json!({ "max_bytes": 300 })), shown_by_git(&root));
    let committed = repository.git(&["ls-tree", "-r", "--name-only", "HEAD:apps/pkg"]);
    assert_eq!(listed(&root, json!({ "ref": "main", "max_bytes": 300 })), Vec::from_iter(committed.lines()));
    assert_eq!(roots(&root).open_project(None).unwrap().layout().unwrap().prefix, "apps/pkg");

    for (git_ref, content) in [("", "new"), ("main", "old")] {
        assert_eq!(at(&root, git_ref, "d/link")["content"], content);
        for path in ["../pkg2/c", "../../outside", "d/../../pkg2/c", "up"] {
            assert_error(&at(&root, git_ref, path), "invalid_path", "");
        }
        assert_error(&at(&root, git_ref, "x/b"), "not_found", "Near paths: d/b");
        assert!(!at(&root, git_ref, "x/c").to_string().contains("pkg2"));
        let found = call(
            &roots(&root),
            "search_repository",
            &json!({ "pattern": "^(b|c|top)$", "regex": true, "ref": git_ref }),
        );
        assert_eq!(json!([found["files"][0]["path"], found["files"][1]]), json!(["d/b", null]));
    }
}

#[test]
fn the_exclusion_files_above_a_package_apply_in_it() {
    let repository = monorepo();
    repository
        .write(".aiignore", "/apps/pkg/a\n")
        .write("apps/rules", "b\n")
        .symlink("apps/.aiexclude", "rules")
        .commit();
    let root = repository.path.join("apps/pkg");
    for git_ref in ["", "HEAD~1"] {
        for path in ["a", "d/b"] {
            assert_error(&at(&root, git_ref, path), "excluded", "");
        }
        assert_eq!(listed(&root, json!({ "ref": git_ref })), ["kept.log", "up"]);
    }
}

#[test]
fn snapshots_open_the_files_above_a_package_as_far_as_the_top() {
    let repository = monorepo();
    repository.symlink("apps/.aiignore", ".gitignore").commit();
    std::fs::write(repository.beside("above"), "").unwrap();
    let project = roots(&repository.path.join("apps/pkg")).open_project(None).unwrap();
    for revision in [Revision::Default, Revision::Named("HEAD")] {
        let paths = ["above", "outside", "apps/.aiignore"].map(String::from);
        match &project.resolve(revision).unwrap().open_rule_files(&paths)[..] {
            [Opened::Missing, Opened::File(file), Opened::Symlink { path, .. }] => {
                assert_eq!((file.size(), path.as_str()), (Some(3), "apps/.aiignore"));
            }
            _ => panic!("{revision:?}"),
        }
    }
}

#[test]
fn a_package_is_empty_in_a_commit_that_has_a_link_in_its_place() {
    let repository = monorepo();
    repository.symlink("pkg", "apps/pkg2").commit();
    std::fs::remove_file(repository.path.join("pkg")).unwrap();
    let root = repository.write("pkg/own", "").path.join("pkg");
    assert_error(&at(&root, "HEAD", "c"), "not_found", "");
    assert_error(&call(&roots(&root), "list_repository_files", &json!({ "ref": "HEAD" })), "not_found", "");
}

#[test]
fn a_root_that_the_repository_above_ignores_or_does_not_know_shows_its_files() {
    for rules in ["", "*", "/*", "work/", "work/**"] {
        let home = Repository::init(&[]);
        home.write(".gitignore", rules).write(".profile", "").git(&["add", "--force", ".profile"]);
        home.commit();
        home.write("work/all/.gitignore", "*.log").write("work/all/a.log", "").write("work/all/app/b", "");
        home.git(&["init", "--quiet", "work/all/app"]);
        assert_eq!(listed(&home.path.join("work/all"), json!({})), [".gitignore", "app/b"], "{rules}");
    }
}

#[test]
fn a_working_tree_whose_git_directory_is_gone_is_a_plain_directory() {
    let directory = Repository::plain();
    directory.write(".git", "gitdir: ../gone\n").write("a", "a");
    assert_eq!(listed(&directory.path, json!({})), ["a"]);
    assert_error(&at(&directory.path, "HEAD", "a"), "unsupported", "git directory is gone");
}

#[test]
fn what_a_sparse_checkout_leaves_out_is_named_with_the_ref_that_reads_it() {
    for (arguments, left_out) in [
        (&["--cone", "apps/pkg"][..], &["docs", "apps/pkg2"][..]),
        (&["--cone", "--sparse-index", "apps/pkg"], &["docs", "apps/pkg2"]),
        (&["--no-cone", "/apps/pkg/", "!b", ".gitignore"], &["docs", "outside", "apps/pkg2", "apps/pkg/d/b"]),
    ] {
        let repository = monorepo();
        repository.write("docs/deep/page", "page").commit();
        repository.git(&[&["sparse-checkout", "set"], arguments].concat());
        let root = &repository.path;
        assert_eq!(left_out_of(root), left_out);

        let tagged = repository.git(&["ls-files", "-t"]);
        let skipped: Vec<_> = tagged.lines().filter_map(|line| line.strip_prefix("S ")).collect();
        assert!(skipped.contains(&"docs/deep/page"));
        for path in skipped {
            assert_error(&read(root, json!(path)), "unreadable", "sparse checkout leaves this out. Give HEAD as ref");
            assert_eq!(at(root, "HEAD", path)["content"], repository.git(&["show", &format!("HEAD:{path}")]));
        }
        assert_error(
            &call(&roots(root), "list_repository_files", &json!({ "path": "docs/deep" })),
            "unreadable",
            "sparse",
        );
        assert_error(&read(root, json!("docs/never")), "not_found", "");
        let inside = left_out.iter().filter_map(|path| path.strip_prefix("apps/"));
        assert_eq!(left_out_of(&root.join("apps")), Vec::from_iter(inside));
    }
}

#[test]
fn a_nested_repositorys_exclusion_files_count_though_they_are_not_checked_out() {
    let inner = Repository::init(&[]);
    inner.write(".aiignore", "secret/\n").write("pkg/.rooignore", "private\n").write("app/a", "apple");
    inner.write("secret/s", "apple").write("pkg/private", "apple").write("pkg/open", "apple").commit();
    let (outer, origin) = (Repository::init(&[]), inner.path.to_str().unwrap());
    outer.git(&["submodule", "add", "--quiet", origin, "submodule"]);
    outer.git(&["clone", "--quiet", origin, "sparse"]);
    inner.git(&["worktree", "add", "--quiet", outer.path.join("deep/linked").to_str().unwrap()]);
    outer.git(&["-C", "sparse", "sparse-checkout", "set", "--no-cone", "/secret/", "/pkg/private", "/pkg/open"]);
    for path in ["submodule", "deep/linked"]
        .iter()
        .flat_map(|top| [".aiignore", "pkg/.rooignore"].map(|name| format!("{top}/{name}")))
    {
        std::fs::remove_file(outer.path.join(path)).unwrap();
    }
    let ask =
        |tool, request| crate::call_with(&roots(&outer.path), tool, &request, &[("exclusion-files", ".rooignore")]);
    for top in ["submodule", "sparse", "deep/linked"] {
        let read = |path| {
            ask("read_repository_files", json!({ "files": [format!("{top}/{path}")] }))["repository_files"][0].take()
        };
        assert_error(&read("secret/s"), "excluded", "");
        assert_error(&read("pkg/private"), "excluded", "");
        assert_eq!(read("pkg/open")["content"], "apple");
        assert!(read(".aiignore")["content"].is_null(), "what is not on disk is not served");
        let found = ask("search_repository", json!({ "pattern": "apple", "path": top })).to_string();
        assert!(found.contains("pkg/open") && !found.contains("secret/s") && !found.contains("private"), "{found}");
    }
    assert_error(&read(&outer.path, json!("sparse/app/a")), "unreadable", "nested repository's sparse checkout");
}

#[test]
fn a_clone_that_is_not_checked_out_points_to_head() {
    let repository = monorepo();
    let clone = repository.beside("clone");
    repository.git(&["clone", "--quiet", "--no-checkout", ".", clone.to_str().unwrap()]);
    let names = repository.git(&["ls-tree", "--name-only", "HEAD"]);
    assert_eq!(left_out_of(&clone), Vec::from_iter(names.lines()));
    let notes = call(&roots(&clone), "list_repository_files", &json!({}))["notes"].to_string();
    assert!(notes.contains("apps") && notes.contains("HEAD"), "{notes}");
}
