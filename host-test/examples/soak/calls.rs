//! The mix of calls, and what each may be answered with.

use anyhow::{Context, Result, ensure};
use fastrand::Rng;
use repo_reader_host_test::served::READ;
use serde_json::{Value, json};

use crate::churn::{CHURNED_FILES, OUTSIDE_MARK, STABLE_FILES, STABLE_LINES, stable_lines};

const LIST: &str = "list_repository_files";
const SEARCH: &str = "search_repository";

pub struct Call {
    pub tool: &'static str,
    pub arguments: String,
    /// A part of the answer, by JSON pointer, that no churn may change.
    expected: Option<(&'static str, Value)>,
}

impl Call {
    pub fn random(random: &mut Rng) -> Self {
        let at = random.choice([":worktree", ":worktree", "HEAD", "HEAD~1"]);
        let directory = random.choice(["churned", "churned/swapped"]).unwrap_or_default();
        let (file, line) = (random.usize(..STABLE_FILES), random.usize(1..=STABLE_LINES));
        let stable = format!("stable/{file}.txt");
        let mut churned = || {
            let path = format!("{directory}/{}.txt", random.usize(..CHURNED_FILES));
            json!({ "path": path, "ref": at, "line_start": random.choice([1, 1, -20, 150]) })
        };
        let files = [churned(), churned(), churned()];
        let (tool, arguments, expected) = match random.u8(..20) {
            0..6 => {
                let content = stable_lines(file, line..=STABLE_LINES.min(line + 99));
                let arguments = json!({ "files": [{ "path": stable, "ref": at, "line_start": line }] });
                (READ, arguments, Some(("/repository_files/0/content", json!(content))))
            }
            6..12 => (READ, json!({ "files": files }), None),
            12..14 => (READ, json!({ "files": files, "format": random.choice(["xml", "text"]) }), None),
            14..16 => (LIST, json!({ "ref": at, "path": directory }), None),
            16 => (LIST, json!({ "ref": at, "path": "stable" }), Some(("/entries/0/path", json!("stable/0.txt")))),
            17 => {
                let arguments = json!({ "ref": at, "pattern": format!("file {file} line {line}."), "path": "stable" });
                (SEARCH, arguments, Some(("/files/0/matches/0/line", json!(line))))
            }
            18 => (SEARCH, json!({ "ref": at, "pattern": "from beyond", "path": directory }), None),
            _ => (SEARCH, json!({ "ref": at, "pattern": "beyond|row 7$", "regex": true }), None),
        };
        Self { tool, arguments: arguments.to_string(), expected }
    }

    /// Gives the first error code in the answer, or `served`.
    pub fn judge(&self, message: &Value) -> Result<String> {
        let text = message["result"]["content"][0]["text"].as_str().context("no result")?;
        ensure!(!text.contains(OUTSIDE_MARK), "a byte from outside the root was served");
        ensure!(!text.contains("unavailable") && !text.contains("limit_exceeded"), "the call trapped or timed out");
        let Ok(answer) = serde_json::from_str::<Value>(text) else { return Ok("in XML or text".to_owned()) };
        if let Some((pointer, expected)) = &self.expected {
            ensure!(answer.pointer(pointer) == Some(expected), "a file that never changes was misread");
        }
        let entries = answer["repository_files"].as_array().into_iter().flatten();
        let code = entries.chain([&answer]).find_map(|entry| entry["error"]["code"].as_str());
        Ok(code.unwrap_or("served").to_owned())
    }
}
