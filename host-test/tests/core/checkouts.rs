//! Exclusions and notes in real checkouts that lack files, hold other checkouts, or are part of a larger one.

use std::path::Path;
use std::sync::Arc;

use repo_reader_fixtures::repository::{Repository, git};
use repo_reader_local::LocalRoots;
use serde_json::{Value, json};

use crate::browse::{LIST, SEARCH, all, text};

fn guarded() -> Repository {
    let repository = Repository::init(&[]);
    repository.write(".aiignore", "secret/\n/app/top.txt\n").write("app/.aiexclude", "private.txt\n");
    for path in ["secret/s.txt", "app/secret/s.txt", "app/top.txt", "app/private.txt", "app/open.txt", "lib/l.txt"] {
        repository.write(path, "needle\n");
    }
    repository.commit();
    repository
}

fn root(path: &Path) -> Arc<LocalRoots> {
    Arc::new(LocalRoots::open(&[path]).unwrap())
}

fn ask(source: &Arc<LocalRoots>, tool: &str, request: Value) -> Value {
    serde_json::from_str(&text(source, tool, &request)).unwrap()
}

/// The file's text, or else its error code.
fn read(source: &Arc<LocalRoots>, path: &str, git_ref: &str) -> String {
    let answer = ask(source, "read_repository_files", json!({ "files": { "path": path, "ref": git_ref } }));
    let entry = &answer["repository_files"][0];
    entry["content"].as_str().or(entry["error"]["code"].as_str()).unwrap_or_else(|| panic!("{answer}")).to_owned()
}

fn found(source: &Arc<LocalRoots>, path: &str, git_ref: &str) -> Vec<String> {
    let lines = all(source, SEARCH, json!({ "pattern": "needle", "path": path, "ref": git_ref }));
    lines.iter().map(|line| line.trim_end_matches(":1:needle").to_owned()).collect()
}

#[test]
fn committed_rules_count_when_they_are_not_checked_out() {
    let repository = guarded();
    let clone = repository.beside("clone");
    repository.git(&["clone", "--quiet", "--no-checkout", ".", clone.to_str().unwrap()]);
    repository.git(&["switch", "--quiet", "--orphan", "empty"]);
    for source in [root(&clone), repository.source()] {
        assert_eq!(["secret/s.txt", "app/private.txt"].map(|path| read(&source, path, "main")), ["excluded"; 2]);
        assert_eq!(found(&source, "", "main"), ["app/open.txt", "lib/l.txt"]);
    }
}

#[test]
fn head_stands_in_for_a_deleted_file_but_not_for_an_edited_one() {
    let repository = guarded();
    std::fs::remove_file(repository.path.join("app/.aiexclude")).unwrap();
    assert_eq!(found(&repository.source(), "", ""), ["app/open.txt", "lib/l.txt"]);
    repository.write("app/.aiexclude", "open.txt\n");
    assert_eq!(found(&repository.source(), "app", ""), ["app/private.txt"]);
    assert_eq!(found(&repository.source(), "app", "HEAD"), [""; 0]);
}

#[test]
fn a_sparse_checkout_takes_its_rules_from_git_and_says_what_it_leaves_out() {
    for (mode, pattern) in [("--no-cone", "/app/"), ("--sparse-index", "app")] {
        let repository = guarded();
        repository.git(&["sparse-checkout", "set", mode, pattern]);
        let source = repository.source();
        assert_eq!(["app/open.txt", "app/top.txt"].map(|path| read(&source, path, "")), ["needle\n", "excluded"]);
        assert_eq!(found(&source, "", ""), ["app/open.txt"]);
        assert_eq!(found(&source, "", "HEAD"), ["app/open.txt", "lib/l.txt"]);
        let note = ask(&source, SEARCH, json!({ "pattern": "absent" }))["notes"][0].take();
        let note = note.as_str().unwrap();
        assert!(
            note.contains("lib") && note.contains("HEAD") && !note.contains("secret") && !note.contains("more"),
            "{note}"
        );
        assert_eq!(ask(&source, LIST, json!({ "path": "app" }))["notes"], Value::Null);
    }
}

#[test]
fn a_checkout_inside_another_is_ruled_by_its_own_files() {
    let (outer, inner) = (Repository::init(&[]), guarded());
    outer.write("f", "").commit();
    outer.git(&["clone", "--quiet", inner.path.to_str().unwrap(), "tmp/clone"]);
    outer.git(&["submodule", "add", "--quiet", inner.path.to_str().unwrap(), "tmp/module"]);
    git(&inner.path, &["worktree", "add", "--quiet", outer.path.join("tmp/worktree").to_str().unwrap()]);
    for directory in ["tmp/clone", "tmp/module", "tmp/worktree"] {
        assert_eq!(read(&outer.source(), &format!("{directory}/app/top.txt"), ""), "excluded");
        let expected = ["app/open.txt", "lib/l.txt"].map(|path| format!("{directory}/{path}"));
        assert_eq!(found(&outer.source(), directory, ""), expected);
    }
    let notes = |tool, request| ask(&outer.source(), tool, request)["notes"].to_string();
    assert!(notes(SEARCH, json!({ "pattern": "needle" })).contains("tmp/clone, tmp/module, tmp/worktree."));
    assert_eq!(notes(LIST, json!({ "path": "tmp" })), "null", "the listing would not have gone into them");
    outer.write(".aiignore", "clone").write("tmp/module/.aiexclude", "");
    assert!(notes(LIST, json!({ "glob": "*.txt" })).contains("entered: tmp/worktree."));
}

#[cfg(unix)]
#[test]
fn the_files_above_one_package_of_a_repository_apply_to_it() {
    let repository = guarded();
    repository.write("shared/rules", "linked.txt\n").write("app/linked.txt", "needle\n");
    repository.symlink("app/.cursorignore", "../shared/rules").commit();
    let source = root(&repository.path.join("app"));
    for git_ref in ["", "main"] {
        assert_eq!(found(&source, "", git_ref), ["open.txt"]);
        let outcomes =
            ["top.txt", "secret/s.txt", "../lib/l.txt", ".cursorignore"].map(|path| read(&source, path, git_ref));
        assert_eq!(outcomes, ["excluded", "excluded", "invalid_path", "invalid_path"]);
    }
    assert_eq!(read(&root(&repository.path.join("secret")), "s.txt", ""), "excluded");
}

#[test]
fn a_glob_may_be_absolute() {
    let repository = guarded();
    let glob = format!("{}/*/l*.txt", repository.path.display());
    assert_eq!(all(&repository.source(), LIST, json!({ "glob": glob })), ["lib/l.txt"]);
}

#[test]
fn a_listing_may_leave_out_sizes() {
    let repository = guarded();
    let entries =
        |sizes| ask(&repository.source(), LIST, json!({ "path": "lib", "include_metadata": sizes }))["entries"].take();
    assert_eq!(entries(true), json!([{ "path": "lib/l.txt", "type": "file", "size_bytes": 7 }]));
    assert_eq!(entries(false), json!([{ "path": "lib/l.txt", "type": "file" }]));
}

#[test]
fn a_space_after_a_comma_in_braces_is_no_part_of_a_name() {
    let listed = all(&guarded().source(), LIST, json!({ "glob": "{ open, l }.{md, txt}" }));
    assert_eq!(listed, ["app/open.txt", "lib/l.txt"]);
}

#[test]
fn todays_rules_hold_for_an_old_commit_in_a_linked_worktree_or_on_an_orphan_branch() {
    let repository = Repository::init(&[]);
    for path in ["config/prod.yml", "pkg/private.txt", "pkg/open.txt", "vault/key"] {
        repository.write(path, "needle\n");
    }
    repository.commit();
    repository.write(".aiignore", "/config/prod.yml\n").write("pkg/.aiexclude", "/private.txt\n");
    repository.write("vault/.aiexclude", "").commit();
    repository.git(&["worktree", "add", "--quiet", "wt/old", "HEAD~1"]);
    assert_eq!(read(&repository.source(), "wt/old/config/prod.yml", ""), "excluded");
    assert_eq!(found(&repository.source(), "wt/old", ""), ["wt/old/pkg/open.txt"]);
    assert_eq!(all(&repository.source(), LIST, json!({ "path": "wt/old" })), ["wt/old/config", "wt/old/pkg"]);

    repository.git(&["switch", "--quiet", "--orphan", "empty"]);
    assert_eq!(found(&repository.source(), "", "main~1"), ["pkg/open.txt"]);
    let bare = repository.beside("bare");
    repository.git(&["clone", "--quiet", "--bare", ".", bare.to_str().unwrap()]);
    git(&bare, &["symbolic-ref", "HEAD", "refs/heads/unborn"]);
    assert_eq!(found(&root(&bare), "", "main^"), ["pkg/open.txt"]);
}

#[cfg(unix)]
#[test]
fn the_note_on_a_sparse_checkout_names_no_link_to_what_is_excluded() {
    let repository = guarded();
    repository.symlink("to-file", "secret/s.txt").symlink("to-directory", "secret").symlink("way", "lib").commit();
    repository.git(&["sparse-checkout", "set", "--no-cone", "/*", "!/to-*", "!/way"]);
    let notes = ask(&repository.source(), SEARCH, json!({ "pattern": "absent" }))["notes"].to_string();
    assert!(notes.contains("checkout: way."), "{notes}");
}

#[test]
fn a_nested_repository_is_noted_once_and_only_if_the_glob_can_reach_it() {
    let repository = Repository::init(&[]);
    for name in ["a", "b", "c", "sm", "wt"] {
        repository.write(&format!("{name}/file"), "").git(&["init", "--quiet", &format!("{name}/nested")]);
    }
    for max_bytes in (380..700).step_by(40) {
        let mut notes = String::new();
        crate::browse::paged(json!({ "depth": -1, "max_bytes": max_bytes }), |request| {
            notes += &ask(&repository.source(), LIST, request.clone())["notes"].to_string();
            text(&repository.source(), LIST, request)
        });
        assert!(
            ["a", "b", "c", "sm", "wt"].iter().all(|name| notes.matches(&format!(" {name}/nested")).count() <= 1),
            "{notes}"
        );
    }
    let notes = ask(&repository.source(), SEARCH, json!({ "pattern": "x", "glob": "sm/**" }))["notes"].to_string();
    assert!(notes.contains("entered: sm/nested."), "{notes}");
}

#[cfg(unix)]
#[test]
fn a_glob_does_not_hide_a_directory_that_cannot_be_listed() {
    use std::os::unix::fs::PermissionsExt;

    let repository = Repository::init(&[]);
    repository.write("src/a.ts", "needle\n");
    let set_mode =
        |mode| std::fs::set_permissions(repository.path.join("src"), PermissionsExt::from_mode(mode)).unwrap();
    set_mode(0o111);
    let search = |glob| all(&repository.source(), SEARCH, json!({ "pattern": "needle", "glob": glob }));
    // The superuser can list it all the same.
    let can_list = std::fs::read_dir(repository.path.join("src")).is_ok();
    let results = ["*.ts", "lib/*.ts"].map(search);
    set_mode(0o755);
    assert_eq!(results, [vec![if can_list { "src/a.ts:1:needle" } else { "src/*!unreadable" }], vec![]]);
}

#[test]
fn where_git_ignores_case_so_does_every_exclusion() {
    let repository = Repository::init(&[]);
    let paths = ["Pkg/Deep/s", "Pkg/Top.txt", "Pkg/keep.LOG", "Pkg/open", "Pkg/x.LOG", "Private/k"];
    paths.iter().for_each(|path| _ = repository.write(path, "needle\n"));
    let rules = "private/\n/pkg/top.txt\n*.log\n!KEEP.log\n";
    repository.write(".aiignore", rules).write("Pkg/.aiexclude", "[a-e]eep/\n").commit();
    assert_eq!(found(&repository.source(), "", ""), paths);

    repository.git(&["config", "core.ignoreCase", "true"]);
    repository.write(".git/info/exclude", format!("{rules}/Pkg/[a-e]eep/\n"));
    let ignored = repository.git(&[&["check-ignore", "--no-index"], &paths[..]].concat());
    let shown = Vec::from_iter(paths.into_iter().filter(|path| !ignored.lines().any(|line| line == *path)));
    assert_eq!(shown, ["Pkg/keep.LOG", "Pkg/open"]);
    for git_ref in ["", "HEAD"] {
        assert_eq!(found(&repository.source(), "", git_ref), shown);
        assert_eq!(read(&repository.source(), "Private/k", git_ref), "excluded");
        assert_eq!(found(&root(&repository.path.join("Pkg")), "", git_ref), ["keep.LOG", "open"]);
    }

    // The directory is spelled otherwise than in HEAD, which alone has its rules. And not only ASCII has case.
    std::fs::remove_file(repository.path.join("Pkg/.aiexclude")).unwrap();
    std::fs::rename(repository.path.join("Pkg"), repository.path.join("PKG")).unwrap();
    repository.write(".cursorignore", "été\n").write("PKG/ÉTÉ", "needle\n");
    assert_eq!(found(&root(&repository.path.join("PKG")), "", ""), ["keep.LOG", "open"]);
}

#[test]
fn nothing_is_served_while_a_head_that_may_hold_rules_cannot_be_read() {
    let remove_object = |top: &Path, name: &str| {
        let id = String::from_utf8(git(top, &["rev-parse", name])).unwrap();
        std::fs::remove_file(top.join(".git/objects").join(&id[..2]).join(id[2..].trim())).unwrap();
    };
    let damages: [&dyn Fn(&Path); 7] = [
        &|top| remove_object(top, "HEAD"),
        &|top| remove_object(top, "HEAD^{tree}"),
        &|top| remove_object(top, "HEAD:.aiignore"),
        &|top| std::fs::write(top.join(".git/HEAD"), "garbage").unwrap(),
        &|top| std::fs::remove_file(top.join(".git/HEAD")).unwrap(),
        &|top| std::fs::write(top.join(".git/refs/heads/main"), "").unwrap(),
        &|top| std::fs::write(top.join(".git/refs/heads/main"), "1".repeat(40)).unwrap(),
    ];
    for (number, damage) in damages.iter().enumerate() {
        let (repository, outer) = (guarded(), Repository::init(&[]));
        std::fs::remove_file(repository.path.join(".aiignore")).unwrap();
        damage(&repository.path);
        assert_eq!(read(&repository.source(), "secret/s.txt", ""), "unreadable", "damage {number}");
        let search = ask(&repository.source(), SEARCH, json!({ "pattern": "needle" }));
        assert_eq!(search["error"]["code"], "unreadable", "damage {number}: {search}");

        // The outer repository has no commit yet, which is no damage.
        std::fs::rename(&repository.path, outer.write("own", "own").path.join("nested")).unwrap();
        let outcomes = ["own", "nested/secret/s.txt"].map(|path| read(&outer.source(), path, ""));
        assert_eq!(outcomes, ["own", "unreadable"], "damage {number}");
    }
}

#[test]
fn no_version_control_systems_own_data_is_served() {
    let repository = Repository::init(&[]);
    let paths = [".jj/repo/store/git/config", ".hg/hgrc", "a/.svn/wc.db", ".sl/config", "a/.HG/hgrc"];
    paths.iter().for_each(|path| _ = repository.write(path, "needle\n"));
    repository.write("a/open", "needle\n").write(".aiignore", "!.jj\n").commit();
    for git_ref in ["", "HEAD"] {
        assert_eq!(found(&repository.source(), "", git_ref), ["a/open"]);
        assert_eq!(
            all(&repository.source(), LIST, json!({ "depth": -1, "ref": git_ref })),
            [".aiignore", "a", "a/open"]
        );
        assert_eq!(paths.map(|path| read(&repository.source(), path, git_ref)), ["excluded"; 5]);
    }
    assert!(LocalRoots::open(&[repository.path.join(".jj/repo")]).is_err());
}

#[test]
fn a_file_that_only_a_nested_head_has_is_never_served() {
    let (outer, inner) = (Repository::init(&[]), guarded());
    outer.git(&["clone", "--quiet", inner.path.to_str().unwrap(), "clone"]);
    std::fs::remove_file(outer.path.join("clone/lib/l.txt")).unwrap();
    let files = ["clone/lib/l.txt", ".aiignore", ".aiexclude", ".cursorignore"];
    let answer = ask(&outer.source(), "read_repository_files", json!({ "files": files }));
    assert_eq!(answer["repository_files"][0]["error"]["code"], "not_found");
}

#[test]
fn a_sparse_checkout_inside_a_submodule_or_a_folder_of_clones_is_noted() {
    let (outer, folder, inner) = (Repository::init(&[]), Repository::plain(), guarded());
    outer.git(&["submodule", "add", "--quiet", inner.path.to_str().unwrap(), "module"]);
    folder.git(&["clone", "--quiet", inner.path.to_str().unwrap(), "module"]);
    for (holder, path) in [(&outer, "module"), (&folder, "module"), (&folder, "")] {
        holder.git(&["-C", "module", "sparse-checkout", "set", "app"]);
        for (tool, request) in
            [(SEARCH, json!({ "pattern": "x", "path": path })), (LIST, json!({ "path": path, "depth": 3 }))]
        {
            let notes = ask(&holder.source(), tool, request)["notes"].to_string();
            assert!(notes.contains("nested repository: module/lib.") && !notes.contains("HEAD"), "{notes}");
        }
    }
}

#[test]
fn a_clone_without_trees_blames_no_exclusion_file() {
    let repository = Repository::init(&[]);
    repository.write("app/a", "old").commit();
    repository.write("app/a", "new").commit();
    repository.git(&["config", "uploadpack.allowFilter", "true"]);
    let (clone, origin) = (repository.beside("clone"), format!("file://{}", repository.path.display()));
    repository.git(&["clone", "--quiet", "--filter=tree:0", &origin, clone.to_str().unwrap()]);
    assert_eq!(read(&root(&clone), "app/a", ""), "new");
    let answer =
        text(&root(&clone), "read_repository_files", &json!({ "files": { "path": "app/a", "ref": "HEAD~1" } }));
    assert!(answer.contains("partial clone") && !answer.contains(".aiignore"), "{answer}");
}
