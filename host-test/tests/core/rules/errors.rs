//! Each error says the cause and the next step. Symlinks are followed while they stay inside.

use serde_json::json;

use super::sources::Wrapped;
use super::{ask, assert_error, files, read, read_bytes};

#[test]
fn near_paths_are_offered() {
    let source =
        files(&[("README.md", b""), ("src/main.rs", b""), ("src/util/config.yaml", b""), ("lib/user.rb", b"")]);
    let cases = [
        ("readme.md", "README.md"),
        ("src/mian.rs", "src/main.rs"),
        ("scr/Util/config.yml", "src/util/config.yaml"),
        ("app/models/user.rb", "lib/user.rb"),
        ("README", "README.md"),
    ];
    for (path, near) in cases {
        assert_eq!(
            read(&source, json!(path))["error"]["message"],
            format!("No file has this path. Near paths: {near}")
        );
    }
    assert_error(&read(&source, json!("README.md/x")), "not_found", "Check path");
    let many = files(&[("a1", b""), ("a2", b""), ("a3", b""), ("a4", b"")]);
    assert_eq!(read(&many, json!("a"))["error"]["message"], "No file has this path. Near paths: a1, a2, a3");
}

#[test]
fn a_directory_gives_its_first_entries() {
    let source =
        (0..30).fold(files(&[("d/a/x", b"")]), |source, index| source.with_file(&format!("d/f{index:02}"), ""));
    assert_error(&read(&source, json!("d")), "is_directory", "It holds: a/, f00, ");
    assert_error(&read(&source, json!("d")), "is_directory", "f18, …");
    assert_error(&read(&source, json!(".")), "is_directory", "It holds: d/");
}

#[test]
fn refs_and_projects() {
    let source = Wrapped::new(files(&[("f", b"")]));
    let at = |name: &str| read(&source, json!({ "path": "f", "ref": name }));
    for (name, near) in [("mian", "main"), ("master", "main"), ("1.0", "v1.0")] {
        assert_error(&at(name), "ref_not_found", &format!("Near refs: {near}."));
    }
    for name in ["main:dir", "main^{tree}", "--all", "a..b", "../x", "a b", "~1", "main^{}1"] {
        assert_error(&at(name), "ref_not_found", "cannot name a commit");
    }
    for name in [":/text", "HEAD@{1}", "@{push}", "main^{/fix}"] {
        assert_error(&at(name), "ref_not_found", "not supported");
    }
    assert_eq!(source.count("resolve Named") - source.count(r#"resolve Named("HEAD")"#), 3);
    assert_error(&at("busy"), "rate_limited", "Retry in 5 s.");
    assert_error(&at("down"), "unavailable", "No answer.");
    assert_error(&read(&source.inner, json!({ "path": "f", "ref": "main" })), "unsupported", "Leave ref out");
    assert_error(
        &ask(&source, json!({ "project_path": "missing", "files": "f" })),
        "project_not_found",
        "Local projects: /srv/app",
    );
    assert_error(&ask(&source, json!({ "project_path": "private", "files": "f" })), "unauthorized", "Set a token.");
}

#[test]
fn an_lfs_pointer_names_its_object() {
    let oid = "ab".repeat(32);
    let pointer = format!("version https://git-lfs.github.com/spec/v1\noid sha256:{oid}\nsize 12345\n");
    assert_error(&read_bytes(&pointer, json!({})), "lfs_pointer", &format!("12345 bytes, sha256:{oid}"));
    let lookalike = pointer.replace("ab", "..");
    assert_eq!(read_bytes(&lookalike, json!({}))["content"], lookalike);
}

#[test]
fn symlinks_are_followed_as_the_system_would() {
    let links = [
        ("file", "real/deep/f"),
        ("real/deep/up", "../g"),
        ("directory", "./real/deep/"),
        ("through", "directory/../g"),
        ("absolute", "/srv/app/real/g"),
        ("out", "../x"),
        ("out-later", "real/../../x"),
        ("etc", "/etc"),
        ("loop", "loop"),
        ("dangling", "nothing"),
        ("via-file", "g/../g"),
    ];
    let stored = files(&[("real/deep/f", b"f"), ("real/g", b"inner g"), ("g", b"top g")]);
    let source = Wrapped::new(links.iter().fold(stored, |source, (path, target)| source.with_symlink(path, target)));
    let followed = [
        ("file", "real/deep/f"),
        ("directory/f", "real/deep/f"),
        ("directory/up", "real/g"),
        ("through", "real/g"),
        ("absolute", "real/g"),
    ];
    for (path, target) in followed {
        let entry = read(&source, json!(path));
        assert_eq!(entry["metadata"]["symlink_target"], target, "{entry}");
        assert_eq!(entry["content"], read(&source, json!(target))["content"]);
    }
    for path in ["out", "out-later", "etc/passwd", "../x", "a/../../x", "..\\x"] {
        assert_error(&read(&source, json!(path)), "invalid_path", "out of the repository");
    }
    assert_error(&read(&source, json!("a\0b")), "invalid_path", "NUL");
    assert_error(&read(&source, json!("loop")), "unreadable", "loop");
    assert_error(&read(&source, json!("dangling")), "not_found", "symlink");
    assert_error(&read(&source, json!("via-file")), "not_found", "symlink");
}
