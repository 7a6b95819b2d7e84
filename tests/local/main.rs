//! The local source under the core, both compiled natively, on repositories that git made.

mod clock;
mod config;
mod counter;
#[cfg(unix)]
mod environment;
mod git;
mod gitignore;
mod index;
mod subtree;
mod visible;
mod worktree;

use std::path::Path;

use repo_reader_core::Host;
use repo_reader_local::LocalRoots;
use repo_reader_source::Source;
use serde_json::{Value, json};

fn call(source: &dyn Source, tool: &str, request: &Value) -> Value {
    call_with(source, tool, request, &[])
}

fn call_with(source: &dyn Source, tool: &str, request: &Value, settings: &[(&str, &str)]) -> Value {
    let settings = Vec::from_iter(settings.iter().map(|&(name, value)| (name.to_owned(), value.to_owned())));
    let host = Host { source, running_short: &|| false };
    serde_json::from_str(&repo_reader_core::call(host, tool, request.to_string().as_bytes(), &settings).text).unwrap()
}

fn ask(source: &dyn Source, request: Value) -> Value {
    call(source, "read_repository_files", &request)
}

fn roots(root: &Path) -> LocalRoots {
    LocalRoots::open(&[root]).unwrap()
}

/// The answer's entry for a request of one file.
fn read(root: &Path, entry: Value) -> Value {
    ask(&roots(root), json!({ "files": [entry], "include_commit": true }))["repository_files"][0].take()
}

fn at(root: &Path, git_ref: &str, path: &str) -> Value {
    read(root, json!({ "path": path, "ref": git_ref }))
}

/// The first JSON object in the `system_instruction` of an answer or an entry.
fn hint(page: &Value) -> Option<Value> {
    let text = page["system_instruction"].as_str()?;
    serde_json::Deserializer::from_str(&text[text.find('{')?..]).into_iter().next()?.ok()
}

/// The paths in every page of a listing at any depth, less the directories.
fn listed(root: &Path, mut request: Value) -> Vec<String> {
    let (source, mut paths) = (roots(root), Vec::new());
    request["depth"] = json!(-1);
    loop {
        let page = call(&source, "list_repository_files", &request);
        let entries = page["entries"].as_array().unwrap_or_else(|| panic!("{page}"));
        let files = entries.iter().filter(|entry| entry["type"] != "directory");
        paths.extend(files.map(|entry| entry["path"].as_str().unwrap().to_owned()));
        let Some(mut next) = hint(&page) else { return paths };
        request["cursor"] = next["cursor"].take();
    }
}

/// What git shows of the working tree below `directory`, in git order.
fn shown_by_git(directory: &Path) -> Vec<String> {
    let arguments = ["ls-files", "-z", "--cached", "--others", "--exclude-standard"];
    let output = String::from_utf8(repo_reader_fixtures::repository::git(directory, &arguments)).unwrap();
    let mut paths: Vec<_> = output.split_terminator('\0').map(|path| path.trim_end_matches('/').to_owned()).collect();
    paths.sort();
    paths
}

fn numbered(lines: usize) -> String {
    (1..=lines).map(|line| format!("line {line}\n")).collect()
}

#[track_caller]
fn assert_error(holder: &Value, code: &str, part: &str) {
    assert_eq!(holder["error"]["code"], code, "{holder}");
    assert!(holder["error"]["message"].as_str().unwrap().contains(part), "no {part:?} in {holder}");
}
