//! Ranked search, matches across lines, and second readings of a pattern.

mod multiline;
mod ranked;
mod rereading;

use repo_reader_core::Host;
use repo_reader_source::{MemorySource, Source};
use serde_json::Value;

fn files(files: &[(&str, &str)]) -> MemorySource {
    files.iter().fold(MemorySource::default(), |source, (path, text)| source.with_file(path, text))
}

fn search_as_text(source: &dyn Source, request: &Value) -> String {
    let host = Host { source, running_short: &|| false };
    let answer = repo_reader_core::call(host, "search_repository", request.to_string().as_bytes(), &[]).text;
    assert!(
        answer.len() as u64 <= request["max_bytes"].as_u64().unwrap_or(30_000) || answer.contains("limit_exceeded")
    );
    answer
}

fn search(source: &dyn Source, request: Value) -> Value {
    serde_json::from_str(&search_as_text(source, &request)).unwrap()
}

/// One list of every page.
fn all_pages(source: &dyn Source, mut request: Value, list: &str) -> Vec<Value> {
    let mut items = Vec::new();
    loop {
        let mut page = search(source, request.clone());
        items.extend(page[list].as_array().unwrap_or_else(|| panic!("{page}")).clone());
        assert_eq!(page["truncated"], page["next_cursor"].is_string());
        request["cursor"] = page["next_cursor"].take();
        if request["cursor"].is_null() {
            return items;
        }
    }
}
