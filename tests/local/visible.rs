//! What a walk of a working tree shows, against `git ls-files`.

use fastrand::Rng;
use repo_reader_fixtures::repository::{Repository, git};
use serde_json::json;

use crate::{listed, shown_by_git};

#[test]
fn submodules_and_nested_clones_page_in_git_order() {
    const NAMES: [&str; 8] = ["lib", "lib.rs", "lib-x", "lib.rs.d", "lib0", "li", "lib x", "z.log"];
    for seed in 0..8 {
        let (repository, mut random) = (Repository::init(&[]), Rng::with_seed(seed));
        repository.write(".gitignore", "*.log\n");
        let mut directories = vec![String::new()];
        while let Some(directory) = directories.pop() {
            for name in NAMES {
                let path = format!("{directory}{name}");
                match random.u8(..7) {
                    0 if path.matches('/').count() < 2 => directories.push(format!("{path}/")),
                    1 => drop(repository.write(&format!("{path}/f"), "").git(&["init", "--quiet", &path])),
                    // A submodule that is not checked out.
                    2 => {
                        std::fs::create_dir_all(repository.path.join(&path)).unwrap();
                        let entry = format!("160000,{},{path}", "1".repeat(40));
                        repository.git(&["update-index", "--add", "--cacheinfo", &entry]);
                    }
                    3 => drop(repository.write(&path, "").git(&["add", "--force", &path])),
                    4 | 5 => drop(repository.write(&path, "")),
                    _ => {}
                }
            }
        }
        for max_bytes in [350, 400, 30_000] {
            let paged = listed(&repository.path, json!({ "max_bytes": max_bytes }));
            assert_eq!(paged, shown_by_git(&repository.path), "seed {seed}, {max_bytes} bytes");
        }
    }
}

#[test]
fn a_directory_that_is_named_gives_its_files_though_they_are_ignored() {
    for (place, rules) in [
        ("", "scripts/\n*.log"),
        ("", "scripts/*\n*.log"),
        ("", "scripts/**\n!scripts/a\n*.log"),
        ("", "**/scripts/**/*\n*.log"),
        ("", "*\n*.log"),
        ("", "/*\n*.log"),
        ("scripts/", "*\n*.log\n.gitignore"),
    ] {
        let repository = Repository::init(&[]);
        repository.write(&format!("{place}.gitignore"), rules);
        repository.write("scripts/a", "").write("scripts/deep/b", "").write("scripts/c.log", "");
        assert_eq!(listed(&repository.path, json!({ "path": "scripts" })), ["scripts/a", "scripts/deep/b"], "{rules}");
        assert_eq!(listed(&repository.path, json!({ "path": "scripts/deep" })), ["scripts/deep/b"], "{rules}");
        assert_eq!(listed(&repository.path, json!({})), shown_by_git(&repository.path), "{rules}");
    }
}

#[test]
fn rules_that_keep_only_some_kinds_of_file_hold_in_a_named_directory() {
    let repository = Repository::init(&[]);
    repository.write(".gitignore", "*\n!*/\n!*.c\n").write("src/a.c", "").write("src/a.o", "");
    assert_eq!(listed(&repository.path, json!({ "path": "src" })), shown_by_git(&repository.path));
}

#[test]
fn a_nested_repository_is_walked_by_its_own_index_and_rules() {
    let repository = Repository::init(&[]);
    repository.write(".gitignore", "*.js\n").write("lib/.gitignore", "*.log\n").git(&["init", "--quiet", "lib"]);
    repository.write("lib/a.js", "").write("lib/d/kept.log", "").write("lib/d/new.log", "");
    git(&repository.path.join("lib"), &["add", "--force", "d/kept.log"]);
    let expected: Vec<_> =
        shown_by_git(&repository.path.join("lib")).iter().map(|path| format!("lib/{path}")).collect();
    assert_eq!(listed(&repository.path, json!({ "path": "lib" })), expected);
    assert_eq!(listed(&repository.path, json!({ "path": "lib/d" })), ["lib/d/kept.log"]);
}

#[test]
fn a_shared_index_is_never_out_of_date() {
    for skips_hash in ["false", "true"] {
        let repository = Repository::init(&[]);
        repository.git(&["config", "index.skipHash", skips_hash]);
        repository.write(".gitignore", "*").write("a", "").write("b", "");
        let source = repository.source();
        for name in ["a", "b", "a"] {
            repository.git(&["read-tree", "--empty"]);
            repository.git(&["add", "--force", name]);
            let entries = crate::call(&*source, "list_repository_files", &json!({}))["entries"].take();
            assert_eq!(json!([entries[0]["path"], entries[1]]), json!([name, null]));
        }
    }
}
