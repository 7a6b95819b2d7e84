//! Turns each exported function into a call of the core's tool, and returns the rendered text.

// The bindings pass each parameter as several numbers.
#![allow(clippy::too_many_arguments)]

mod grants;

use repo_reader::reader::setup::{self, Credentials};
use repo_reader::reader::tools::{self, Setting};
use repo_reader_settings::{HINT_STYLE, Values};
use serde_json::{Map, Value, json};

wit_bindgen::generate!({ path: ["../../wit", "wit"], world: "repo-reader:plugin/plugin", generate_all });

struct Plugin;
export!(Plugin);

/// Functions that have their tool's name, and take just its request.
macro_rules! pass_on {
    ($($tool:ident)+) => {$(
        fn $tool(request: String) -> String {
            call(stringify!($tool), Ok(request))
        }
    )+};
}

impl Guest for Plugin {
    fn read_repository_files(project_path: Option<String>, files: Vec<FileEntry>, request: Option<String>) -> String {
        call("read_repository_files", read_request(project_path, files, request.unwrap_or_default()))
    }

    pass_on!(list_repository_files search_repository outline_repository);
    pass_on!(diff_repository log_repository blame_repository_file list_repository_refs);
}

/// Adds the typed parameters to `request`. The error says why they cannot be added.
fn read_request(project_path: Option<String>, files: Vec<FileEntry>, request: String) -> Result<String, String> {
    let entry = |FileEntry { path, ref_, line_start, line_end, column_start, find }| {
        json!({
            "path": path, "ref": ref_, "line_start": line_start, "line_end": line_end,
            "column_start": column_start, "find": find,
        })
    };
    let files = (!files.is_empty()).then(|| ("files", files.into_iter().map(entry).collect()));
    let typed: Vec<(_, Value)> =
        project_path.map(|path| ("project_path", path.into())).into_iter().chain(files).collect();
    if typed.is_empty() {
        return Ok(request);
    }
    let mut fields: Map<_, _> = serde_json::from_str(if request.trim().is_empty() { "{}" } else { &request })
        .map_err(|error| format!("request must be a JSON object as text, or null: {error}."))?;
    for (name, value) in typed {
        if fields.insert(name.to_owned(), value).is_some_and(|other| !other.is_null()) {
            return Err(format!("{name} is given both as a parameter and in request. Give it once."));
        }
    }
    Ok(Value::from(fields).to_string())
}

fn call(tool: &str, request: Result<String, String>) -> String {
    let variables = wasip2::cli::environment::get_environment();
    let mut values = Values::from_variables(&variables);
    values.set(&HINT_STYLE, "entry");
    let begun =
        grants::read(&mut values).and_then(|roots| setup::begin_call(&variables, &Credentials::Operator, &roots));
    let settings: Vec<_> = values.for_core().into_iter().map(|(name, value)| Setting { name, value }).collect();
    let answer = match (request, begun) {
        (Ok(request), Ok(())) => tools::call(tool, request.as_bytes(), &settings),
        (Ok(request), Err(problem)) => {
            let message = format!("The operator must correct a setting. {problem}");
            tools::refuse("unavailable", &message, request.as_bytes(), &settings)
        }
        (Err(mistake), _) => tools::refuse("invalid_request", &mistake, &[], &settings),
    };
    answer.text
}
