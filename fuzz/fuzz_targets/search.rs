//! Any regex over any text: pages hold exactly the lines that match one by one.

#![no_main]

use libfuzzer_sys::fuzz_target;
use regex_automata::meta::Regex;
use repo_reader_fuzz::{SEARCH, ask, next_fields};
use repo_reader_source::MemorySource;
use serde_json::json;

fuzz_target!(|input: (u8, u8, &str, &str)| {
    let (max_results, context_lines, pattern, text) = input;
    // Large repeats only make the run slow.
    if pattern.len() > 40 || pattern.contains('{') || text.contains('\0') {
        return;
    }
    let text = format!("first\n{text}");
    let source = MemorySource::default().with_file("f", &text);
    let mut request =
        json!({ "pattern": pattern, "regex": true, "max_results": max_results, "context_lines": context_lines % 4 });
    let mut found = Vec::new();
    loop {
        let page = ask(&source, SEARCH, &request);
        if page["error"]["code"] == "invalid_request" {
            return;
        }
        found.extend(
            page["files"][0]["matches"].as_array().into_iter().flatten().filter_map(|each| each["line"].as_u64()),
        );
        let Some(fields) = next_fields(&page) else { break };
        request["cursor"] = fields["cursor"].clone();
    }
    let model =
        Regex::builder().configure(Regex::config().utf8_empty(false)).build(pattern).expect("the core accepted it");
    let expected: Vec<u64> =
        (1..).zip(text.lines()).filter(|(_, line)| model.is_match(line)).map(|(number, _)| number).collect();
    assert_eq!(found, expected);
});
