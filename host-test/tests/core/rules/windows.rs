//! Which lines a window means, and the hint that follows it.

use serde_json::{Value, json};

use super::answer::bullets;
use super::{ask, ask_with, assert_error, files, numbered, read_bytes};

fn window(fields: Value) -> Value {
    read_bytes(numbered(450), fields)
}

fn range(first: u64, last: u64) -> Value {
    json!({ "line_start": first, "line_end": last })
}

#[test]
fn windows_and_their_hints() {
    let cases = [
        (json!({}), (1, 100), vec![range(101, 200), range(250, 300)]),
        (json!({ "line_start": 301 }), (301, 400), vec![range(401, 450)]),
        (json!({ "line_start": 351 }), (351, 450), vec![]),
        (json!({ "line_start": 450 }), (450, 450), vec![]),
        (range(5, 5), (5, 5), vec![range(6, 105), range(202, 252)]),
        (range(1, 150), (1, 150), vec![range(151, 300), range(275, 325)]),
        (range(440, 9999), (440, 450), vec![]),
        (json!({ "max_lines": 200 }), (1, 200), vec![range(201, 400), range(300, 350)]),
        (json!({ "line_end": 30, "max_lines": 10 }), (1, 10), vec![range(11, 30), range(205, 255)]),
        (json!({ "line_end": 11, "max_lines": 10 }), (1, 10), vec![range(11, 11), range(205, 255)]),
        (
            json!({ "line_start": 431, "line_end": 445, "max_lines": 10 }),
            (431, 440),
            vec![range(441, 445), range(441, 450)],
        ),
        (json!({ "line_start": -200 }), (251, 450), vec![]),
        (json!({ "line_start": -9999 }), (1, 450), vec![]),
        (json!({ "line_start": -200, "max_lines": 5 }), (251, 255), vec![range(256, 450)]),
        (json!({ "line_start": -3, "line_end": -2 }), (448, 449), vec![range(450, 450)]),
        (json!({ "line_end": -1 }), (1, 450), vec![]),
    ];
    for (fields, (first, last), hints) in cases {
        let entry = window(fields.clone());
        assert_eq!(entry["content"], numbered(last)[numbered(first - 1).len()..], "{fields}");
        assert_eq!(entry["metadata"]["returned_lines"], json!({ "start": first, "end": last }), "{fields}");
        assert_eq!(bullets(&entry), hints, "{fields}");
    }
}

#[test]
fn ranges_that_mean_nothing() {
    let cases = [
        (json!({ "line_start": 451 }), "line_start is past the end"),
        (json!({ "line_start": 1e30 }), "line_start is past the end"),
        (range(5, 4), "line_end is before"),
        (json!({ "line_end": -451 }), "line_end is before"),
        (json!({ "max_lines": -1 }), "max_lines"),
        (json!({ "column_start": -1 }), "column_start"),
        (json!({ "column_start": 8 }), "column_start is past"),
    ];
    for (fields, cause) in cases {
        assert_error(&window(fields.clone()), "invalid_range", cause);
        assert_error(&window(fields), "invalid_range", "total_lines is 450. Ask within lines 1-450");
    }
}

#[test]
fn an_empty_file_has_no_lines() {
    for fields in [json!({}), json!({ "line_start": -5 }), range(1, 9)] {
        let metadata = json!({ "total_lines": 0, "returned_lines": { "start": 0, "end": 0 }, "truncated": false });
        assert_eq!(
            read_bytes("", fields),
            json!({ "path": "f", "ref": ":worktree", "metadata": metadata, "content": "" })
        );
    }
    assert_error(&read_bytes("", json!({ "line_start": 2 })), "invalid_range", "total_lines is 0. Leave the range out");
}

#[test]
fn columns_count_characters_up_to_the_terminator() {
    let at = |text: &str, column: usize| read_bytes(text, json!({ "column_start": column }));
    assert_eq!(at("é€😀x\r\nb", 3)["content"], "😀x\r\nb");
    assert_eq!(at("ab\r\nc", 3)["content"], "\r\nc");
    assert_eq!(at("ab\nc", 3)["content"], "\nc");
    assert_eq!(at("ab\rc", 3)["content"], "\rc");
    for (text, column) in [("ab\r\nc", 4), ("ab\nc", 4), ("ab\rc", 4), ("ab", 3), ("", 2)] {
        assert_error(&at(text, column), "invalid_range", "column_start is past");
    }
    // Across blocks, with the CRLF on the seam.
    let long = format!("{}\r\n", "x".repeat(131_071));
    assert_eq!(at(&long, 131_071)["content"], "x\r\n");
    assert_error(&at(&long, 131_073), "invalid_range", "column_start");
}

#[test]
fn a_cut_line_counts_as_returned_for_the_area_and_as_remaining_for_the_count() {
    let entry = read_bytes(format!("{}\n{}", "x".repeat(40_000), numbered(450)), json!({}));
    let column = entry["content"].as_str().unwrap().len() + 1;
    assert_eq!(bullets(&entry), [json!({ "line_start": 1, "line_end": 100, "column_start": column }), range(201, 251)]);
    assert!(entry["system_instruction"].as_str().unwrap().ends_with(" 451 lines available"));
}

#[test]
fn a_hint_resets_what_would_linger_and_repeats_what_would_be_lost() {
    let hint = |fields| bullets(&window(fields))[0].clone();
    assert_eq!(hint(json!({ "column_start": 3 })), json!({ "line_start": 101, "line_end": 200, "column_start": 1 }));
    assert_eq!(hint(json!({ "find": "line 6" })), json!({ "line_start": 101, "line_end": 200, "find": "" }));
    assert_eq!(
        hint(json!({ "encoding": "latin1" })),
        json!({ "line_start": 101, "line_end": 200, "encoding": "windows-1252" })
    );
    assert_eq!(window(json!({ "startLine": 1, "end_line": 2, "line_start": 3, "line_end": 3 }))["content"], "line 3\n");
}

#[test]
fn the_operator_sets_the_default_window_and_the_hints_spelling() {
    let settings = [("default-lines", "2"), ("hint-style", "entry")];
    let answer = ask_with(&files(&[("f", numbered(3).as_bytes())]), &settings, json!({ "files": ["f"] }));
    let expected = json!({ "path": "f", "ref": null, "line-start": 3, "line-end": 3, "column-start": 1, "find": null });
    assert_eq!(bullets(&answer["repository_files"][0]), [expected]);
}

#[test]
fn without_metadata_the_hint_and_errors_stay() {
    let request = json!({ "files": ["f", "g"], "include_metadata": false, "line_numbers": true });
    let answer = ask(&files(&[("f", numbered(101).as_bytes())]), request);
    let entry = &answer["repository_files"][0];
    assert_eq!(entry.as_object().unwrap().keys().collect::<Vec<_>>(), ["path", "ref", "content", "system_instruction"]);
    assert!(entry["content"].as_str().unwrap().ends_with("\n99|line 99\n100|line 100\n"));
    assert_error(&answer["repository_files"][1], "not_found", "");
}

#[test]
fn find_starts_five_lines_above() {
    let cases = [
        (json!({ "find": "line 30" }), 30, (25, 124)),
        (json!({ "find": "line 3" }), 3, (1, 100)),
        (json!({ "find": "line 30", "line_start": 31 }), 300, (295, 394)),
        (json!({ "find": "line 30", "line_start": 30, "line_end": 30 }), 30, (25, 30)),
        (json!({ "find": 44, "line_start": -100 }), 440, (435, 450)),
        (json!({ "find": "line 30", "max_lines": 3 }), 30, (28, 30)),
    ];
    for (fields, found, (start, end)) in cases {
        let metadata = &window(fields)["metadata"];
        assert_eq!(
            (&metadata["found_line"], &metadata["returned_lines"]),
            (&json!(found), &json!({ "start": start, "end": end }))
        );
    }
    assert_error(&window(json!({ "find": "Line" })), "no_match", "No line holds");
    assert_error(&window(json!({ "find": "line 30", "line_end": 29 })), "no_match", "from 1 to 29");
    assert_error(&window(json!({ "find": "a\nb" })), "invalid_request", "one line");
    for padding in 65_528..65_537 {
        let text = format!("{}\nnéedle\n", "x".repeat(padding));
        assert_eq!(read_bytes(text, json!({ "find": "néedle" }))["metadata"]["found_line"], 2);
    }
    assert_eq!(read_bytes(b"one\ncaf\xE9 cr\xE8me\n", json!({ "find": "café" }))["metadata"]["found_line"], 2);
}

#[test]
fn the_window_of_find_holds_the_text_whatever_the_lines_and_the_budget() {
    let random = &mut fastrand::Rng::with_seed(12);
    for _ in 0..150 {
        let mut filler = || "é\"x".repeat([0, 3, 70, 900, 16_383][random.usize(..5)]);
        let lines: Vec<_> = (0..6).map(|_| filler()).collect();
        let text = format!("{}target{}\nend target\n", lines.join("\n"), filler());
        let budget = [1500, 4000, 30_000, 200_000][random.usize(..4)];
        let request = json!({ "files": [{ "path": "f", "find": "target" }, { "path": "f" }], "max_bytes": budget });
        let answer = super::ask(&super::files(&[("f", text.as_bytes())]), request);
        assert!(answer.to_string().len() <= budget);
        let (content, metadata) =
            (answer["repository_files"][0]["content"].as_str().unwrap(), &answer["repository_files"][0]["metadata"]);
        assert!(content.contains("target"), "{metadata}");
        assert_eq!(json!([metadata["found_line"], metadata["also_found"]]), json!([6, [7]]));
        let number = |value: &serde_json::Value| value.as_u64().unwrap_or(1) as usize - 1;
        let from_line: String = text.split_inclusive('\n').skip(number(&metadata["returned_lines"]["start"])).collect();
        assert!(from_line.chars().skip(number(&metadata["column_start"])).collect::<String>().starts_with(content));
    }
}

#[test]
fn also_found_has_ten_later_lines_at_most_and_keeps_to_the_range() {
    let also_found = |fields| read_bytes("x x\n".repeat(40), fields)["metadata"]["also_found"].take();
    assert_eq!(also_found(json!({ "find": "x", "line_start": 3 })), json!((4..=13).collect::<Vec<_>>()));
    assert_eq!(also_found(json!({ "find": "x", "line_end": 2 })), json!([2]));
    assert_eq!(also_found(json!({ "find": "x", "line_start": 40 })), json!(null));
}
