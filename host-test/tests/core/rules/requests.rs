//! Sloppy requests with one meaning are served; the rest name their mistake.

use std::sync::Arc;

use serde_json::{Value, json};

use super::sources::Wrapped;
use super::text::as_saved;
use super::{assert_error, files, numbered, read};

fn send(request: impl AsRef<[u8]>) -> Value {
    let source = files(&[("a/b.txt", numbered(3).as_bytes()), ("[id].tsx", b"page\n"), ("café.txt", b"menu\n")]);
    serde_json::from_str(&crate::connect(Arc::new(source), &[])(request.as_ref())).unwrap()
}

#[test]
fn one_meaning_is_accepted() {
    let plain = send(r#"{"files": [{"path": "a/b.txt", "line_start": 2}]}"#);
    assert_eq!(plain["repository_files"][0]["content"], "line 2\nline 3\n");
    let sloppy = [
        r#"{"files": {"path": "a/b.txt", "line_start": "2"}}"#,
        r#"{"files": [{"path": "a/b.txt", "lineStart": 2.0, "line-end": 1e999, "max_lines": 99999999999999999999}]}"#,
        r#"{"files": [{"path": "a/b.txt", "start_line": 2, "end_line": 0, "ref": "", "max_lines": "null", "encoding": null}]}"#,
        r#"{"files": "[{\"path\": \"a/b.txt\", \"line_start\": 2}]", "format": "JSON", "includeMetadata": "true"}"#,
        r#"{"project-path": null, "max_bytes": 0, "format": "", "files": [{"path": "a/b.txt", "line_start": " 2 "}]}"#,
        r#"{"tool": "read_repository_files", "parameters": {"project_path": 42, "files": [{"path": "a/b.txt", "line_start": 2}]}}"#,
        r#""{\"files\": [{\"path\": \"a/b.txt\", \"line_start\": 2}]}""#,
    ];
    for request in sloppy {
        assert_eq!(send(request), plain, "{request}");
    }
    assert_eq!(send(r#"{"files": "[id].tsx"}"#)["repository_files"][0]["content"], "page\n");
}

#[test]
fn a_request_is_read_however_it_was_saved() {
    for (bytes, ..) in as_saved("{\r\n  \"files\": [\"café.txt\"]\r\n}\r\n") {
        assert_eq!(send(bytes)["repository_files"][0]["content"], "menu\n");
    }
}

#[test]
fn a_mistake_at_the_top_refuses_the_request() {
    let cases = [
        ("", "files is missing"),
        (r#"{"files": []}"#, "files is missing"),
        (r#"{"files": 3}"#, "must be a list"),
        ("[1]", "Expected an object"),
        ("{files: []}", "not valid JSON"),
        ("\0\0\x01", "not text"),
        (r#"{"files": "[{\"path\""}"#, "not valid JSON"),
        (r#"{"files": ["a"], "repo": "x"}"#, "Did you mean project_path?"),
        (r#"{"path": "a"}"#, "path belongs in each entry of files"),
        (r#"{"files": ["a"], "branch": "x"}"#, "Did you mean ref, in each entry"),
        (r#"{"files": ["a"], "format": "yaml"}"#, "json, xml or text"),
        (r#"{"files": ["a"], "max_bytes": -1}"#, "negative"),
        (r#"{"files": ["a"], "line_numbers": "maybe"}"#, "true or false"),
        (r#"{"tool": "other", "parameters": {"files": ["a"]}}"#, "for the tool 'other'"),
    ];
    for (request, cause) in cases {
        assert_error(&send(request), "invalid_request", cause);
    }
}

#[test]
fn a_refusal_comes_in_the_format_asked_for() {
    let mut call = crate::connect(Arc::new(files(&[])), &[]);
    assert_eq!(
        call(br#"{"<": 1, "format": "XML"}"#).split(". ").next(),
        Some(r#"<error code="invalid_request">Unknown field '&lt;'"#)
    );
    assert!(call(br#"{"format": "text"}"#).starts_with("error invalid_request: files"));
}

#[test]
fn a_mistake_in_an_entry_fails_that_entry_alone() {
    let cases = [
        (r#"{"path": "a", "offset": 5}"#, "Did you mean line_start? It counts from 1"),
        (r#"{"path": "a", "limit": 5}"#, "Did you mean max_lines?"),
        (r#"{"path": "a", "line_strat": 5}"#, "Did you mean line_start?"),
        (r#"{"path": "a", "zzz": 5}"#, "The fields here are path, ref,"),
        (r#"{"path": "a", "line_start": 1.5}"#, "whole number"),
        (r#"{"path": "a", "line_start": "inf"}"#, "whole number"),
        (r#"{"path": "a", "lineStart": 1, "start_line": 2}"#, "given twice"),
        (r#"{"path": 5}"#, "path must be a string"),
        (r#"{"path": "\ud800"}"#, "Unicode"),
        (r#"{"ref": "main"}"#, "no path"),
        (r#""""#, "no path"),
        ("null", "Expected an object"),
    ];
    for (entry, cause) in cases {
        let answer = send(format!(r#"{{"files": [{entry}, "[id].tsx"]}}"#));
        assert_error(&answer["repository_files"][0], "invalid_request", cause);
        assert_eq!(answer["repository_files"][1]["content"], "page\n");
    }
}

#[test]
fn paths_are_tidied_but_otherwise_literal() {
    let stored = [
        ("a/b", &b"slash"[..]),
        ("c\\d", b"backslash"),
        ("c/d", b"other"),
        ("cafe\u{301}", b"nfd"),
        ("srv/app/x", b"deep"),
    ];
    let source = Wrapped::new(files(&stored));
    let content = |path: &str| read(&source, json!(path))["content"].take();
    for path in ["./a/b", "/a/b", "a//b", "x/../a/b", "a\\b", "/srv/app/a/b", "a/./b/"] {
        assert_eq!(content(path), "slash", "{path}");
        assert_eq!(read(&source, json!(path))["path"], path);
    }
    assert_eq!(["c\\d", "café", "/srv/app/x"].map(content), ["backslash", "nfd", "deep"]);
    for path in ["a%2Fb", "a/*", "/srv/apple/a/b"] {
        assert_error(&read(&source, json!(path)), "not_found", "");
    }
}
