//! `repo-reader mcp`, as clients see it.

mod agents;
mod http;
mod in_flight;
mod official;
mod roots;
mod stdio;

use std::fs;

use serde_json::Value;
use tempfile::TempDir;

const READ_A: &str = r#"{"project_path":".","files":["a.txt"]}"#;

/// A plain directory with `a.txt`.
fn directory() -> TempDir {
    let directory = TempDir::new().unwrap();
    fs::write(directory.path().join("a.txt"), "alpha\n").unwrap();
    directory
}

/// The content of an answer's first file.
fn content(answer: &str) -> String {
    let parsed: Value = serde_json::from_str(answer).unwrap();
    parsed["repository_files"][0]["content"].as_str().unwrap_or_else(|| panic!("{answer}")).to_owned()
}
