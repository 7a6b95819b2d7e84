//! The rules of reading, over sources in memory.

pub mod answer;
mod budget;
mod errors;
mod examples;
mod exclusions;
mod laws;
mod limits;
mod requests;
mod sources;
pub mod text;
mod windows;

use std::sync::Arc;

use repo_reader_source::{MemorySource, Source};
use serde_json::{Value, json};

pub fn files(files: &[(&str, &[u8])]) -> MemorySource {
    files.iter().fold(MemorySource::default(), |source, (path, bytes)| source.with_file(path, bytes))
}

pub fn numbered(lines: usize) -> String {
    (1..=lines).map(|line| format!("line {line}\n")).collect()
}

pub fn ask_with(source: &(impl Source + Clone + 'static), settings: &[(&str, &str)], request: Value) -> Value {
    serde_json::from_str(&crate::connect(Arc::new(source.clone()), settings)(request.to_string().as_bytes())).unwrap()
}

pub fn ask(source: &(impl Source + Clone + 'static), request: Value) -> Value {
    ask_with(source, &[], request)
}

/// The answer's entry for a request of one file.
pub fn read(source: &(impl Source + Clone + 'static), entry: Value) -> Value {
    ask(source, json!({ "files": [entry] }))["repository_files"][0].take()
}

/// The entry for a file `f` of these bytes, read with these fields.
pub fn read_bytes(bytes: impl AsRef<[u8]>, mut fields: Value) -> Value {
    fields["path"] = json!("f");
    read(&files(&[("f", bytes.as_ref())]), fields)
}

/// Asserts an entry's or an answer's error code, and a part of its message.
#[track_caller]
pub fn assert_error(holder: &Value, code: &str, part: &str) {
    assert_eq!(holder["error"]["code"], code, "{holder}");
    assert!(holder["error"]["message"].as_str().unwrap().contains(part), "no {part:?} in {holder}");
}
