//! Turns typed function calls into the core's JSON calls, and returns the rendered text.

// The WIT fixes the parameters.
#![allow(clippy::too_many_arguments)]

use repo_reader::reader::setup::{self, Credentials};
use repo_reader::reader::tools::{self, Setting};
use repo_reader_settings::{HINT_STYLE, Values};
use serde_json::{Value, json};

wit_bindgen::generate!({ path: ["../../wit", "wit"], world: "repo-reader:plugin/full-plugin", generate_all });

struct Plugin;
export!(Plugin);

impl Guest for Plugin {
    fn read_repository_files(project_path: Option<String>, files: Vec<FileEntry>) -> String {
        let entry = |FileEntry { path, ref_, line_start, line_end, column_start, find }| {
            json!({
                "path": path, "ref": ref_, "line_start": line_start, "line_end": line_end,
                "column_start": column_start, "find": find,
            })
        };
        let files: Value = files.into_iter().map(entry).collect();
        call("read_repository_files", &json!({ "project_path": project_path, "files": files }))
    }

    fn list_repository_files(
        project_path: Option<String>,
        ref_: Option<String>,
        path: Option<String>,
        glob: Option<String>,
        depth: Option<u32>,
        cursor: Option<String>,
    ) -> String {
        let arguments = json!({
            "project_path": project_path, "ref": ref_, "path": path, "glob": glob, "depth": depth, "cursor": cursor,
        });
        call("list_repository_files", &arguments)
    }

    fn search_repository(
        project_path: Option<String>,
        ref_: Option<String>,
        pattern: String,
        regex: Option<bool>,
        ignore_case: Option<bool>,
        path: Option<String>,
        glob: Option<String>,
        context_lines: Option<u32>,
        max_results: Option<u32>,
        cursor: Option<String>,
    ) -> String {
        let arguments = json!({
            "project_path": project_path, "ref": ref_, "pattern": pattern, "regex": regex, "ignore_case": ignore_case,
            "path": path, "glob": glob, "context_lines": context_lines, "max_results": max_results, "cursor": cursor,
        });
        call("search_repository", &arguments)
    }

    fn read_repository_symbols(project_path: Option<String>, files: Vec<SymbolEntry>) -> String {
        let entry = |SymbolEntry { symbol, path, ref_, line_start, line_end, column_start, find }| {
            json!({
                "symbol": symbol, "path": path, "ref": ref_, "line_start": line_start, "line_end": line_end,
                "column_start": column_start, "find": find,
            })
        };
        let files: Value = files.into_iter().map(entry).collect();
        call("read_repository_files", &json!({ "project_path": project_path, "files": files }))
    }

    fn outline_repository(
        project_path: Option<String>,
        ref_: Option<String>,
        path: Option<String>,
        glob: Option<String>,
        name: Option<String>,
        depth: Option<i64>,
        cursor: Option<String>,
    ) -> String {
        let arguments = json!({
            "project_path": project_path, "ref": ref_, "path": path, "glob": glob, "name": name, "depth": depth,
            "cursor": cursor,
        });
        call("outline_repository", &arguments)
    }

    fn search_repository_with_symbols(
        project_path: Option<String>,
        ref_: Option<String>,
        pattern: String,
        regex: Option<bool>,
        ignore_case: Option<bool>,
        path: Option<String>,
        glob: Option<String>,
        context_lines: Option<u32>,
        max_results: Option<u32>,
        cursor: Option<String>,
    ) -> String {
        let arguments = json!({
            "project_path": project_path, "ref": ref_, "pattern": pattern, "regex": regex, "ignore_case": ignore_case,
            "path": path, "glob": glob, "context_lines": context_lines, "max_results": max_results, "cursor": cursor,
            "include_symbols": true,
        });
        call("search_repository", &arguments)
    }

    fn diff_repository(
        project_path: Option<String>,
        ref_: Option<String>,
        base: Option<String>,
        merge_base: Option<bool>,
        path: Option<String>,
        glob: Option<String>,
        context_lines: Option<u32>,
        output: Option<String>,
        cursor: Option<String>,
    ) -> String {
        let arguments = json!({
            "project_path": project_path, "ref": ref_, "base": base, "merge_base": merge_base, "path": path,
            "glob": glob, "context_lines": context_lines, "output": output, "cursor": cursor,
        });
        call("diff_repository", &arguments)
    }

    fn log_repository(
        project_path: Option<String>,
        ref_: Option<String>,
        base: Option<String>,
        path: Option<String>,
        max_results: Option<u32>,
        include_message: Option<bool>,
        cursor: Option<String>,
    ) -> String {
        let arguments = json!({
            "project_path": project_path, "ref": ref_, "base": base, "path": path, "max_results": max_results,
            "include_message": include_message, "cursor": cursor,
        });
        call("log_repository", &arguments)
    }

    fn blame_repository_file(
        project_path: Option<String>,
        path: String,
        ref_: Option<String>,
        line_start: Option<i64>,
        line_end: Option<i64>,
        symbol: Option<String>,
        cursor: Option<String>,
    ) -> String {
        let arguments = json!({
            "project_path": project_path, "path": path, "ref": ref_, "line_start": line_start, "line_end": line_end,
            "symbol": symbol, "cursor": cursor,
        });
        call("blame_repository_file", &arguments)
    }

    fn list_repository_refs(
        project_path: Option<String>,
        glob: Option<String>,
        kind: Option<String>,
        max_results: Option<u32>,
        cursor: Option<String>,
    ) -> String {
        let arguments = json!({
            "project_path": project_path, "glob": glob, "kind": kind, "max_results": max_results, "cursor": cursor,
        });
        call("list_repository_refs", &arguments)
    }
}

fn call(tool: &str, arguments: &Value) -> String {
    let arguments = arguments.to_string().into_bytes();
    let variables = wasip2::cli::environment::get_environment();
    let settings = settings(&variables);
    let answer = match setup::begin_call(&variables, &Credentials::Operator) {
        Ok(()) => tools::call(tool, &arguments, &settings),
        Err(problem) => {
            let message = format!("The operator must correct a setting. {problem}");
            tools::refuse("unavailable", &message, &arguments, &settings)
        }
    };
    answer.text
}

fn settings(variables: &[(String, String)]) -> Vec<Setting> {
    let mut values = Values::from_variables(variables);
    values.set(&HINT_STYLE, "entry");
    values.for_core().into_iter().map(|(name, value)| Setting { name, value }).collect()
}
