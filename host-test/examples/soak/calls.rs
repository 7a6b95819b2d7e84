//! The mix of calls, and what each may be answered with.

use anyhow::{Context, Result, ensure};
use fastrand::Rng;
use repo_reader_host_test::served::READ;
use serde_json::{Value, json};

use crate::churn::{
    CALLER, CHURNED_FILES, CODE, FUNCTIONS, OUTSIDE_MARK, STABLE_FILES, STABLE_LINES, function, stable_lines,
};

const LIST: &str = "list_repository_files";
const SEARCH: &str = "search_repository";
const OUTLINE: &str = "outline_repository";
const DIFF: &str = "diff_repository";
const LOG: &str = "log_repository";
const BLAME: &str = "blame_repository_file";
const REFS: &str = "list_repository_refs";

/// Parts of an answer, by JSON pointer, that no churn may change. Null stands for one that is absent.
type Expected = Vec<(&'static str, Value)>;
type Choice = (&'static str, Value, Expected);

pub struct Call {
    pub tool: &'static str,
    pub arguments: String,
    expected: Expected,
}

impl Call {
    pub fn random(random: &mut Rng) -> Self {
        let at = random.choice([":worktree", ":worktree", ":index", "HEAD", "HEAD~1"]).unwrap_or_default();
        let directory = random.choice(["churned", "churned/swapped"]).unwrap_or_default();
        let (tool, arguments, expected) = match random.u8(..12) {
            0..6 => about_text(random, at, directory),
            6..8 => about_symbols(random, at, directory),
            8 => ranked_or_by_use(random, at, directory),
            9 => filtered_history(random, at, directory),
            _ => about_history(random, at, directory),
        };
        Self { tool, arguments: arguments.to_string(), expected }
    }

    /// Gives the first error code in the answer, or `served`.
    pub fn judge(&self, message: &Value) -> Result<String> {
        let text = message["result"]["content"][0]["text"].as_str().context("no result")?;
        ensure!(!text.contains(OUTSIDE_MARK), "a byte from outside the root was served");
        ensure!(!text.contains("unavailable") && !text.contains("limit_exceeded"), "the call trapped or timed out");
        let Ok(answer) = serde_json::from_str::<Value>(text) else { return Ok("in XML or text".to_owned()) };
        for (pointer, expected) in &self.expected {
            ensure!(answer.pointer(pointer).unwrap_or(&Value::Null) == expected, "{pointer} should be {expected}");
        }
        let entries = answer["repository_files"].as_array().into_iter().flatten();
        let code = entries.chain([&answer]).find_map(|entry| entry["error"]["code"].as_str());
        Ok(code.unwrap_or("served").to_owned())
    }
}

fn churned_file(random: &mut Rng, directory: &str) -> String {
    format!("{directory}/{}.md", random.usize(..CHURNED_FILES))
}

fn about_text(random: &mut Rng, at: &str, directory: &str) -> Choice {
    let (file, line) = (random.usize(..STABLE_FILES), random.usize(1..=STABLE_LINES));
    let (stable, pattern) = (format!("stable/{file}.txt"), format!("file {file} line {line}."));
    let found = vec![("/files/0/path", json!(stable)), ("/files/0/matches/0/line", json!(line))];
    let files = [(); 3].map(|()| {
        json!({ "path": churned_file(random, directory), "ref": at, "line_start": random.choice([1, 1, -20, 150]) })
    });
    match random.u8(..23) {
        0..6 => {
            let content = stable_lines(file, line..=STABLE_LINES.min(line + 99));
            let arguments = json!({ "files": [{ "path": stable, "ref": at, "line_start": line }] });
            (READ, arguments, vec![("/repository_files/0/content", json!(content))])
        }
        6..12 => (READ, json!({ "files": files }), vec![]),
        12..14 => (READ, json!({ "files": files, "format": random.choice(["xml", "text"]) }), vec![]),
        14..16 => (LIST, json!({ "ref": at, "path": directory }), vec![]),
        16 => (LIST, json!({ "ref": at, "path": "stable" }), vec![("/entries/0/path", json!("stable/0.txt"))]),
        17 => (SEARCH, json!({ "ref": at, "pattern": pattern, "path": "stable" }), found),
        18 => (SEARCH, json!({ "ref": at, "pattern": pattern, "glob": "*.txt" }), found),
        19 => (SEARCH, json!({ "ref": at, "pattern": "from beyond", "path": directory }), vec![]),
        20 => {
            let line = line.min(STABLE_LINES - 1);
            let arguments = json!({ "ref": at, "pattern": stable_lines(file, line..=line + 1), "path": "stable" });
            let expected = vec![("/files/0/path", json!(stable)), ("/files/0/matches/0/line_end", json!(line + 1))];
            (SEARCH, arguments, expected)
        }
        21 => (SEARCH, json!({ "ref": at, "pattern": r"(beyond|row 7)\n.", "regex": true, "path": directory }), vec![]),
        _ => (SEARCH, json!({ "ref": at, "pattern": "beyond|row 7$", "regex": true }), vec![]),
    }
}

fn about_symbols(random: &mut Rng, at: &str, directory: &str) -> Choice {
    let number = random.usize(..FUNCTIONS);
    let name = format!("function_{number}");
    match random.u8(..6) {
        0..2 => {
            let entry = json!({ "symbol": name, "ref": at, "path": random.choice([CODE, CODE, "stable", "."]) });
            (READ, json!({ "files": [entry] }), vec![("/repository_files/0/content", json!(function(number)))])
        }
        2 => {
            let entry = json!({ "symbol": "row 101", "ref": at, "path": churned_file(random, directory) });
            (READ, json!({ "files": [entry] }), vec![])
        }
        3 => {
            let expected = vec![
                ("/files/0/symbols/0/symbol", json!(name)),
                ("/files/0/symbols/0/line_start", json!(2 * number + 1)),
                ("/files/0/symbols/1", Value::Null),
            ];
            (OUTLINE, json!({ "ref": at, "path": "stable", "name": name }), expected)
        }
        4 => {
            let arguments =
                json!({ "ref": at, "path": CODE, "pattern": format!("return {number}"), "include_symbols": true });
            (SEARCH, arguments, vec![("/files/0/matches/0/symbol", json!(name))])
        }
        _ => (OUTLINE, json!({ "ref": at, "path": directory }), vec![]),
    }
}

fn ranked_or_by_use(random: &mut Rng, at: &str, directory: &str) -> Choice {
    let number = random.usize(..FUNCTIONS);
    let name = format!("function_{number}");
    match random.u8(..4) {
        0 => {
            let arguments = json!({ "ref": at, "query": format!("what does {name} return?"), "path": "stable" });
            (
                SEARCH,
                arguments,
                vec![("/results/0/symbol", json!(name)), ("/results/0/content", json!(function(number)))],
            )
        }
        1 => (
            SEARCH,
            json!({ "ref": at, "query": "a row from beyond", "path": random.choice([directory, "."]) }),
            vec![],
        ),
        _ => {
            let expected = vec![
                ("/definitions/0/path", json!(CODE)),
                ("/files/0/path", json!(CALLER)),
                ("/files/0/matches/0/line", json!(2 * number + 2)),
                ("/files/0/matches/0/certain", json!(true)),
                ("/files/0/matches/1", Value::Null),
            ];
            (SEARCH, json!({ "ref": at, "symbol": name, "use": "call" }), expected)
        }
    }
}

fn filtered_history(random: &mut Rng, at: &str, directory: &str) -> Choice {
    let last = FUNCTIONS - 1;
    let only = |subject: &str| vec![("/commits/0/subject", json!(subject)), ("/commits/1", Value::Null)];
    match random.u8(..9) {
        0 => (LOG, json!({ "ref": "second", "message": "FIRST", "author": "test", "since": "2026" }), only("first")),
        1 => (LOG, json!({ "ref": "second", "path": "stable", "pattern": format!("return {last}") }), only("second")),
        2 => (LOG, json!({ "ref": "second", "symbol": "function_0", "output": "patch" }), only("first")),
        3 => (LOG, json!({ "ref": "second", "output": "authors" }), vec![("/authors/0/commits", json!(2))]),
        4 => {
            let arguments = json!({ "path": directory, "pattern": "row 7$|beyond", "regex": true, "max_results": 2 });
            (LOG, arguments, vec![])
        }
        5 => {
            let expected = vec![("/refs/0/name", json!("second")), ("/refs/1", Value::Null)];
            (REFS, json!({ "contains": "second", "kind": "tag" }), expected)
        }
        6 => (REFS, json!({ "contains": "HEAD~1", "kind": "branch" }), vec![("/refs/0/kind", json!("branch"))]),
        7 => {
            let arguments = json!({ "base": "first", "ref": at, "path": "stable", "output": "symbols" });
            (DIFF, arguments, vec![("/files/0/modified", json!([format!("function_{last}")]))])
        }
        _ => (DIFF, json!({ "ref": at, "path": directory, "output": "symbols" }), vec![]),
    }
}

fn about_history(random: &mut Rng, at: &str, directory: &str) -> Choice {
    let (last, last_line) = (FUNCTIONS - 1, 2 * FUNCTIONS);
    // A ref that moves has ever more commits above the stable ones, so it is asked for less often.
    let above_second = if random.u8(..8) == 0 { "HEAD" } else { "second" };
    match random.u8(..9) {
        0 => {
            let patch = format!("@@ -{last_line} +{last_line} @@ function_{last}\n-    pass\n+    return {last}\n");
            let arguments = json!({ "base": "first", "ref": at, "path": "stable", "context_lines": 0 });
            (DIFF, arguments, vec![("/changed_files", json!(1)), ("/files/0/patch", json!(patch))])
        }
        1 => (DIFF, json!({ "ref": at, "path": "stable" }), vec![("/changed_files", json!(0))]),
        2 => (DIFF, json!({ "ref": at, "path": directory }), vec![]),
        3 => {
            let expected = vec![
                ("/commits/0/subject", json!("second")),
                ("/commits/1/subject", json!("first")),
                ("/commits/2", Value::Null),
            ];
            (LOG, json!({ "ref": above_second, "path": CODE }), expected)
        }
        4 => (LOG, json!({ "path": directory, "max_results": 3 }), vec![]),
        5 => {
            let git_ref = if above_second == "HEAD" { at } else { above_second };
            let expected = vec![
                ("/commits/0/subject", json!("second")),
                ("/commits/0/lines", json!([{ "start": last_line, "end": last_line }])),
            ];
            (BLAME, json!({ "ref": git_ref, "path": CODE, "line_start": last_line }), expected)
        }
        6 => (BLAME, json!({ "ref": at, "path": churned_file(random, directory) }), vec![]),
        7 => (REFS, json!({ "glob": "sec*" }), vec![("/refs/0/name", json!("second")), ("/refs/1", Value::Null)]),
        _ => (REFS, json!({ "kind": "branch" }), vec![("/refs/0/kind", json!("branch")), ("/refs/1", Value::Null)]),
    }
}
