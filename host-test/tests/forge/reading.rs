//! Right answers.

use serde_json::{Value, json};

use crate::every_forge::FORMER_PROJECT;
use crate::harness::{Client, PROJECT, READ, Target, assert_error, outcome, with};
use crate::sample::{AWKWARD_NAMES, LFS_TEXT};

/// Asks for each file alone, and then for all in batches, since the two take different routes.
fn assert_same_as_clone(target: &Target, files: &[Value]) -> Vec<Value> {
    let (forge, clone) = (target.client(), Client::local(&target.sample.repository.path));
    let mut entries = Vec::new();
    for batch in files.chunks(1).chain(files.chunks(6)) {
        let request = |project| json!({ "project_path": project, "files": batch, "include_commit": true });
        let answer = forge.call(READ, &request(PROJECT));
        assert_eq!(answer, clone.call(READ, &request(".")), "{}: {batch:?}", target.name);
        entries.extend(answer["repository_files"].as_array().unwrap().clone());
    }
    entries.truncate(files.len());
    entries
}

pub fn files_read_as_in_a_clone(target: &Target) {
    let cases = [
        ("empty", ""),
        ("no-newline", "docs/guide.md"),
        ("big.txt", "line 1 of"),
        ("image.png", "binary"),
        ("docs", "is_directory"),
        ("part3/src", "is_directory"),
        ("wide/99.txt", "needle"),
        ("docs/giude.md", "not_found"),
        ("guide.md", "not_found"),
        ("no/such/place.txt", "not_found"),
        ("version.txt/below", "not_found"),
        ("vendor/lib", "submodule"),
        ("vendor/lib/src/a.c", "submodule"),
        ("links/file", "line 1 of"),
        ("links/directory/guide.md", "line 1 of"),
        ("links/secret", "excluded"),
        ("links/private/notes.txt", "excluded"),
        ("links/out", "invalid_path"),
        ("links/nowhere", "not_found"),
        ("links/loop", "unreadable"),
        ("private/notes.txt", "excluded"),
        ("lfs/absent.txt", "lfs_pointer"),
    ];
    let cases: Vec<_> = cases.into_iter().chain(AWKWARD_NAMES.map(|name| (name, "<html>needle in"))).collect();
    let mut files: Vec<_> = cases.iter().map(|(path, _)| json!({ "path": path, "ref": "main" })).collect();
    files.push(json!({ "path": "big.txt", "ref": "main", "line_start": -2 }));
    for (entry, (_, start)) in assert_same_as_clone(target, &files).iter().zip(cases) {
        assert!(outcome(entry).starts_with(start), "{entry}");
    }
    let by_default = target.client().read_one("version.txt");
    assert_eq!((outcome(&by_default), &by_default["ref"]), ("three\n", &json!("main")));
}

pub fn refs_resolve_as_in_a_clone(target: &Target) {
    let sample = target.sample;
    let tree = sample.repository.git(&["rev-parse", "HEAD^{tree}"]);
    let cases = [
        ("HEAD", "three\n"),
        ("v1", "one\n"),
        ("refs/tags/v1", "one\n"),
        ("both", "one\n"),
        ("refs/heads/both", "two\n"),
        ("feature/deep/name", "feature\n"),
        ("fix.diff", "feature\n"),
        (&sample.first, "one\n"),
        (&sample.first[..8], "one\n"),
        ("main~1^2", "feature\n"),
        ("HEAD~3", "one\n"),
        ("HEAD^{}~1", "two\n"),
        ("worktrees/x", "feature\n"),
        ("worktrees/y", "feature\n"),
        ("main^^0", "two\n"),
        ("main~9", "ref_not_found"),
        ("main^2", "ref_not_found"),
        ("mian", "ref_not_found"),
        ("main/comments", "ref_not_found"),
        (tree.trim(), "ref_not_found"),
        (&"0".repeat(40), "ref_not_found"),
    ];
    let files = cases.map(|(name, _)| json!({ "path": "version.txt", "ref": name }));
    for (entry, (_, expected)) in assert_same_as_clone(target, &files).iter().zip(cases) {
        assert_eq!(outcome(entry), expected, "{entry}");
    }
    let client = target.client();
    assert_eq!(outcome(&client.read_one(json!({ "path": "private/notes.txt", "ref": "v1" }))), "excluded");
    assert_error(
        &client.read_one(json!({ "path": "version.txt", "ref": ":worktree" })),
        "unsupported",
        "no working tree",
    );
}

pub fn lfs_objects_are_fetched(target: &Target) {
    assert_eq!(outcome(&target.client().read_one("lfs/stored.txt")), LFS_TEXT);
}

pub fn a_missing_project_is_told_from_a_bad_token(target: &Target) {
    let variable = format!("{}_TOKEN", target.name.to_uppercase());
    assert_error(
        &target.client().read_in("team/nothing", json!(["a"]))[0],
        "project_not_found",
        "no project team/nothing",
    );
    let read_with = |token| Client::new(&with(&target.variables, &variable, token)).read_one("version.txt");
    assert_error(&read_with(""), "project_not_found", &format!("set {variable}"));
    assert_error(&read_with("expired"), "unauthorized", &format!("Check that {variable} is valid"));
}

pub fn a_rename_is_followed(target: &Target) {
    let read =
        |client: &Client| client.read_in(FORMER_PROJECT, json!([{ "path": "version.txt", "ref": "v1" }])).remove(0);
    assert_eq!(outcome(&read(&target.client())), "one\n");
    let only_the_old_name = Client::new(&with(&target.variables, "REPO_READER_ALLOWED_PROJECTS", FORMER_PROJECT));
    assert_error(&read(&only_the_old_name), "project_not_found", "has moved");
}

pub fn pasted_urls_work(target: &Target) {
    let (client, home) = (target.client(), format!("{}/{PROJECT}", target.url));
    let url = |kind: &str, rest: &str| match target.name {
        "gitlab" => format!("{home}/-/blob/{rest}"),
        "github" => format!("{home}/blob/{rest}"),
        _ => format!("{home}/src/{kind}/{rest}"),
    };
    let as_path = |url: &str| client.call(READ, &json!({ "files": [url] }))["repository_files"][0].take();
    assert_eq!(
        outcome(&as_path(&url("branch", "main/docs/guide.md#L5-L6"))),
        "line 5 of this file\nline 6 of this file\n"
    );
    assert_eq!(outcome(&as_path(&url("branch", "feature/deep/name/version.txt"))), "feature\n");
    assert_eq!(outcome(&as_path(&url("commit", &format!("{}/version.txt?plain=1", target.sample.first)))), "one\n");
    assert!(outcome(&as_path(&url("branch", "main/odd/a%20b.txt"))).contains("a b.txt"));
    assert_eq!(outcome(&as_path(&url("tag", "both/version.txt"))), "one\n");
    assert_eq!(outcome(&as_path(&url("branch", "both/version.txt?ref_type=heads"))), "two\n");

    assert_eq!(outcome(&client.read_in(&format!("{home}.git"), json!(["version.txt"]))[0]), "three\n");
    assert_eq!(outcome(&client.read_in(&url("tag", "v1/version.txt"), json!(["version.txt"]))[0]), "one\n");
    assert_eq!(
        outcome(&client.read_in(&url("branch", "gone/version.txt"), json!(["version.txt"]))[0]),
        "ref_not_found"
    );
}
