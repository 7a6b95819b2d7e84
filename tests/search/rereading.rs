//! `did_you_mean`.

use repo_reader_source::MemorySource;
use serde_json::{Value, json};

use crate::{files, search, search_as_text};

fn source() -> MemorySource {
    files(&[("a.py", "def save(user):\n    Load(user)\nsavex = a | b\n"), (".env", "Secret=1\n")])
}

#[test]
fn a_miss_brings_the_matches_of_the_likeliest_other_reading() {
    for (request, changes) in [
        (json!({ "pattern": r"save\|absent" }), json!({ "pattern": "save|absent", "regex": true })),
        (json!({ "pattern": r"save\|absent", "regex": true }), json!({ "pattern": "save|absent" })),
        (json!({ "pattern": r"save(\|absent(" }), json!({ "pattern": r"save\(|absent\(", "regex": true })),
        (json!({ "pattern": r"save\(\|absent\(" }), json!({ "pattern": r"save\(|absent\(", "regex": true })),
        (json!({ "pattern": r"def \(save\|x\)" }), json!({ "pattern": "def (save|x)", "regex": true })),
        (json!({ "pattern": r"\<save\>" }), json!({ "regex": true })),
        (json!({ "pattern": r"save\(user\)" }), json!({ "regex": true })),
        (json!({ "pattern": "save|absent" }), json!({ "regex": true })),
        (json!({ "pattern": "load(" }), json!({ "ignore_case": true })),
        (json!({ "pattern": "load.*user", "output": "files" }), json!({ "regex": true, "ignore_case": true })),
        (json!({ "pattern": r"user\):\n +Load" }), json!({ "regex": true })),
    ] {
        let answer = search(&source(), request.clone());
        assert_eq!(json!([answer["files"], answer["did_you_mean"]["request"]]), json!([[], changes]), "{request}");
        let mut corrected = request.clone();
        corrected.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
        assert_eq!(answer["did_you_mean"]["files"], search(&source(), corrected)["files"], "{request}");
    }
}

#[test]
fn there_is_no_guess_at_a_true_miss_an_excluded_file_or_every_line() {
    for pattern in ["absent", r"absent\|gone", "secret", "x || y", "absent(", "save"] {
        assert_eq!(search(&source(), json!({ "pattern": pattern }))["did_you_mean"], Value::Null, "{pattern}");
    }
}

#[test]
fn a_guess_keeps_to_the_budget_and_says_when_it_has_more() {
    let source = files(&[("f", &"Word and some more text\n".repeat(99))]);
    let guess = &search(&source, json!({ "pattern": "word" }))["did_you_mean"];
    assert_eq!((guess["files"][0]["matches"].as_array().unwrap().len(), &guess["truncated"]), (20, &json!(true)));
    for (max_bytes, format) in (200..1500).step_by(37).zip(["json", "xml", "text"].into_iter().cycle()) {
        let answer = search_as_text(&source, &json!({ "pattern": "word", "max_bytes": max_bytes, "format": format }));
        assert!(!answer.contains("error") && (max_bytes < 900 || answer.contains("Word and")), "{answer}");
    }
    let text = search_as_text(&self::source(), &json!({ "pattern": "load(", "format": "text" }));
    assert_eq!(text, "==> @ :worktree\nNo results.\ndid you mean: ignore_case\n==> a.py\n2|    Load(user)\n");
}
