//! How the budget is shared and where text is cut.

use std::sync::Arc;

use serde_json::{Value, json};

use super::answer::{bullets, entries};
use super::laws::budget_that_would_do;
use super::{ask, files, numbered};

fn lengths(answer: &Value) -> Vec<usize> {
    answer["repository_files"]
        .as_array()
        .unwrap()
        .iter()
        .map(|entry| entry["content"].as_str().map_or(0, str::len))
        .collect()
}

fn whole(path: &str) -> Value {
    json!({ "path": path, "line_end": -1 })
}

#[test]
fn what_small_files_leave_goes_to_large_ones_evenly() {
    let large = numbered(5000);
    let source =
        files(&[("a", large.as_bytes()), ("b", b"tiny\n"), ("c", large.as_bytes()), ("d", numbered(100).as_bytes())]);
    let answer = ask(&source, json!({ "files": (["a", "b", "c", "d"].map(whole)), "max_bytes": 10_000 }));
    let [a, b, c, d] = lengths(&answer)[..] else { panic!() };
    assert_eq!((b, d), (5, numbered(100).len()));
    assert!(a.abs_diff(c) < 20, "{a} {c}");
    assert!((9989..=10_000).contains(&answer.to_string().len()), "less than a line is left unused");
}

#[test]
fn an_answer_that_just_fits_is_whole_and_one_byte_less_is_not() {
    for text in ["hello\n".to_owned(), numbered(100)] {
        let mut call = crate::connect(Arc::new(files(&[("f", text.as_bytes()), ("g", b"")])), &[]);
        for paths in [json!(["f"]), json!(["f", "g"])] {
            let mut ask = |budget: usize| call(json!({ "files": paths, "max_bytes": budget }).to_string().as_bytes());
            let full = ask(30_000);
            assert_eq!(ask(full.len()), full);
            assert_ne!(ask(full.len() - 1), full);
        }
    }
}

#[test]
fn a_page_is_cut_at_the_last_line_that_fits() {
    let mut call = crate::connect(Arc::new(files(&[("f", numbered(5000).as_bytes())])), &[]);
    let mut ask = |budget: usize| call(json!({ "files": [whole("f")], "max_bytes": budget }).to_string().as_bytes());
    let page = ask(2000);
    assert_eq!(ask(page.len()), page);
    let end = |answer: &str| entries("json", answer)[0]["metadata"]["returned_lines"]["end"].as_u64().unwrap();
    assert_eq!(end(&ask(page.len() - 1)), end(&page) - 1);
}

#[test]
fn each_file_gets_200_bytes_or_the_last_are_deferred() {
    let mut call = crate::connect(Arc::new(files(&[("f", &[b'x'; 50_000]), ("e", b"")])), &[]);
    let mut ask =
        |budget: usize| call(json!({ "files": ["f", "f", "f", "f"], "max_bytes": budget }).to_string().as_bytes());
    let least = budget_that_would_do(&ask(1));
    let mut served_before = 1;
    for budget in (least..2600).step_by(7) {
        let answer = ask(budget);
        let served: Vec<_> =
            lengths(&serde_json::from_str(&answer).unwrap()).into_iter().take_while(|&length| length > 0).collect();
        assert!(served.iter().all(|&length| length >= 200), "{served:?}");
        assert!(
            served.len() == 4 || served.iter().sum::<usize>() < 200 * served.len() + 500,
            "there was room for one more"
        );
        assert!(served.len() >= served_before && budget - answer.len() < 60);
        served_before = served.len();
    }
    assert_eq!(served_before, 4);

    // Serving this one is cheaper than deferring it.
    let request =
        |budget: usize| json!({ "files": ["f", "f", "e"], "max_bytes": budget, "include_metadata": false }).to_string();
    let least = budget_that_would_do(&call(request(1).as_bytes()));
    let pages = entries("json", &call(request(least).as_bytes()));
    assert_eq!((&pages[1]["error"]["code"], &pages[2]["content"]), (&json!("deferred"), &json!("")));
}

#[test]
fn a_line_is_never_cut_between_cr_and_lf() {
    for length in 330..420 {
        let text = format!("{}\r\nnext\r\n", "x".repeat(length));
        let answer = ask(
            &files(&[("f", text.as_bytes())]),
            json!({ "files": [{ "path": "f", "max_lines": 1 }], "max_bytes": 720 }),
        );
        let entry = &answer["repository_files"][0];
        let content = entry["content"].as_str().unwrap();
        assert!(!content.ends_with('\r') && text.starts_with(content));
        assert_eq!(bullets(entry)[0]["column_start"], json!((!content.ends_with('\n')).then_some(content.len() + 1)));
    }
}

#[test]
fn windows_too_large_to_hold_together_still_share_the_budget() {
    let text = format!("{}\r\n", "é".repeat(49)).repeat(9000);
    let source = files(&[("f", text.as_bytes()), ("small", b"small\n")]);
    let mut paths = vec![whole("f"); 10];
    paths.push(whole("small"));
    let answer = ask(&source, json!({ "files": paths, "max_bytes": 1_000_000 }));
    assert!(
        lengths(&answer)[..10].iter().all(|length| (97_000..98_500).contains(length) && length % 100 == 0),
        "{:?}",
        lengths(&answer)
    );
    assert_eq!(lengths(&answer)[10], 6);
}

#[test]
fn every_page_of_a_file_needs_the_same_budget() {
    let mut call = crate::connect(Arc::new(files(&[("f", numbered(450).as_bytes())])), &[]);
    let mut refusal = |files: Value| call(json!({ "files": files, "max_bytes": 400 }).to_string().as_bytes());
    let [first, last] = [1, 450].map(|line| refusal(json!([{ "path": "f", "line_start": line }])));
    assert_eq!(first, last, "the last page alone would fit");
    assert!(!first.contains("fewer files") && refusal(json!(["f", "f"])).contains("fewer files"));
}
