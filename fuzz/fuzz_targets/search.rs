//! Any regex over any text: pages hold exactly the lines that match, one by one or across lines.

#![no_main]

use std::collections::BTreeSet;

use libfuzzer_sys::fuzz_target;
use regex_automata::meta::Regex;
use regex_automata::util::syntax;
use repo_reader_fuzz::{SEARCH, items};
use repo_reader_source::MemorySource;
use serde_json::json;

fuzz_target!(|input: (u8, u8, bool, &str, &str)| {
    let (max_results, context_lines, must_cross, pattern, text) = input;
    // Large repeats only make the run slow.
    if pattern.len() > 40 || pattern.contains('{') || text.contains('\0') {
        return;
    }
    let pattern = if must_cross { format!("(?s:){pattern}") } else { pattern.to_owned() };
    let text = format!("first\n{text}");
    let source = MemorySource::default().with_file("f", &text);
    let request =
        json!({ "pattern": pattern, "regex": true, "max_results": max_results, "context_lines": context_lines % 4 });
    let Some(files) = items(&source, SEARCH, &request, "files") else { return };
    let matches = Vec::from_iter(files.iter().flat_map(|file| file["matches"].as_array().unwrap()));
    let found = Vec::from_iter(matches.iter().flat_map(|each| {
        let line = each["line"].as_u64().unwrap();
        line..=each["line_end"].as_u64().unwrap_or(line)
    }));

    let model = Regex::builder()
        .configure(Regex::config().utf8_empty(false))
        .syntax(syntax::Config::new().multi_line(true))
        .build(&pattern)
        .expect("the core accepted it");
    let one_by_one = (1..).zip(text.lines()).filter(|(_, line)| model.is_match(line)).map(|(number, _)| number);
    let (one_by_one, across) = (Vec::from_iter(one_by_one), lines_across(&model, &text));
    // Only a match shows whether the pattern was taken to cross lines.
    match matches.first().map(|first| first["line_end"].is_u64()).or(must_cross.then_some(true)) {
        Some(false) => assert!(found == one_by_one && !must_cross, "{found:?} {one_by_one:?}"),
        // The core reads a CRLF in such a pattern as LF, which the model does not.
        _ if ["\r", r"\r", r"\x", r"\u", r"\U"].iter().any(|spelling| pattern.contains(spelling)) => {}
        Some(true) => assert_eq!(found, across),
        None => assert!(one_by_one.is_empty() || across.is_empty()),
    }
});

/// The lines that any match in the whole text touches.
fn lines_across(model: &Regex, text: &str) -> Vec<u64> {
    let text = text.replace("\r\n", "\n");
    let line_at = |offset: usize| 1 + text.as_bytes()[..offset].iter().filter(|byte| **byte == b'\n').count() as u64;
    let lines = model.find_iter(&text).flat_map(|found| {
        let last_byte = found.end().saturating_sub(1).max(found.start());
        line_at(found.start())..=line_at(last_byte)
    });
    Vec::from_iter(BTreeSet::from_iter(lines.filter(|line| *line <= text.lines().count() as u64)))
}
