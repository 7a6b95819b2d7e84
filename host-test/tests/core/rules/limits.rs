//! Every limit, just under and just over.

use std::sync::Arc;

use serde_json::{Value, json};

use super::sources::Wrapped;
use super::{ask, ask_with, assert_error, files, read};

fn send(request: String) -> Value {
    serde_json::from_str(&crate::connect(Arc::new(files(&[("f", b"text")])), &[])(request.as_bytes())).unwrap()
}

#[test]
fn request_size() {
    let padded = |size: usize| send(format!(r#"{{"files":"f"}}{}"#, " ".repeat(size - 13)));
    assert_eq!(padded(1 << 20)["repository_files"][0]["content"], "text");
    assert_error(&padded((1 << 20) + 1), "limit_exceeded", "1048576");
    assert_error(&send(format!(r#"{{"files":[{}0]}}"#, "0,".repeat(500_000))), "limit_exceeded", "500001 entries");
}

#[test]
fn request_depth() {
    let nested =
        |depth: usize| send(format!(r#"{{"files":["[[\"[",{}{}]}}"#, "[".repeat(depth - 2), "]".repeat(depth - 2)));
    assert_error(&nested(32)["repository_files"][1], "invalid_request", "Expected an object");
    assert_error(&nested(33), "limit_exceeded", "32");
    assert_error(&nested(400_000), "limit_exceeded", "32");
}

#[test]
fn files_in_a_request() {
    assert_eq!(send(json!({ "files": vec!["f"; 100] }).to_string())["repository_files"][99]["content"], "text");
    assert_error(&send(json!({ "files": vec!["f"; 101] }).to_string()), "limit_exceeded", "100");
}

#[test]
fn path_and_ref_length() {
    let (longest, too_long) = ("x".repeat(4096), "x".repeat(4097));
    let source = Wrapped::new(files(&[(&longest, b"text")]));
    assert_eq!(read(&source, json!({ "path": longest, "ref": longest }))["content"], "text");
    for entry in [json!(too_long), json!({ "path": "f", "ref": too_long })] {
        let entry = read(&source, entry);
        assert_error(&entry, "invalid_request", "4096");
        assert!(entry.to_string().len() < 300, "the value is echoed cut short");
    }
}

#[test]
fn max_bytes() {
    let source = files(&[("f", b"text")]);
    assert_eq!(ask(&source, json!({ "files": "f", "max_bytes": 8 << 20 }))["repository_files"][0]["content"], "text");
    assert_error(&ask(&source, json!({ "files": "f", "max_bytes": (8 << 20) + 1 })), "limit_exceeded", "8388608");
}

#[test]
fn file_size() {
    let source = Wrapped::new(files(&[("under", b"1234"), ("over", b"12345")]));
    for hides_size in [false, true] {
        let answer = ask_with(
            &Wrapped { hides_size, ..source.clone() },
            &[("limit-file-bytes", "4")],
            json!({ "files": ["under", "over"] }),
        );
        assert_eq!(answer["repository_files"][0]["content"], "1234");
        assert_error(&answer["repository_files"][1], "too_large", "limit of 4 bytes");
    }
    let claiming = |size: i64| read(&Wrapped { size_error: size - 4, ..source.clone() }, json!("under"));
    assert_error(&claiming(2 << 30), "unreadable", "size");
    assert_error(&claiming((2 << 30) + 1), "too_large", "2147483648");
}

#[test]
fn the_operator_changes_limits_and_hears_of_a_bad_setting() {
    let with = |name, value| ask_with(&files(&[("ff", b"")]), &[(name, value)], json!({ "files": ["ff", "ff"] }));
    for (name, value) in [
        ("limit-files", "1"),
        ("limit-request-bytes", "9"),
        ("limit-request-depth", "1"),
        ("limit-answer-bytes", "50"),
        ("max-bytes", "50"),
    ] {
        assert_error(&with(name, value), "limit_exceeded", value);
    }
    assert_error(&with("limit-path-bytes", "1")["repository_files"][0], "invalid_request", "limit of 1");
    assert_error(&with("max-bytes", "lots"), "invalid_request", "max-bytes is 'lots'");
    assert_error(&with("max-byte", "1"), "invalid_request", "no such setting");
}
