//! The component's own surface, and the sandbox round it.

use std::sync::Arc;
use std::time::Duration;

use repo_reader::source::{Fault, MemorySource, Project, Source};
use repo_reader::{Deadline, Options, Outcome, Reader, engine};
use repo_reader_host_test::bare::{self, BareCore, reader};
use serde_json::{Value, json};

use crate::large::Generated;
use crate::rules::{files, numbered};

const READ: &str = "read_repository_files";

#[test]
fn it_imports_source_and_nothing_else() {
    let component = bare::component().component_type();
    assert_eq!(
        component.imports(engine()).map(|(name, _)| name).collect::<Vec<_>>(),
        ["repo-reader:reader/source@0.1.0"]
    );
    let mut exports: Vec<_> = component.exports(engine()).map(|(name, _)| name).collect();
    exports.sort_unstable();
    assert_eq!(exports, ["repo-reader:reader/reader@0.1.0", "repo-reader:reader/tools@0.1.0"]);
}

#[test]
fn the_typed_export_pages_as_json_does() {
    let text = format!("{}{}\rlast", numbered(150), "é".repeat(40_000)).replace('\n', "\r");
    let mut core = BareCore::new(Arc::new(files(&[("f", text.as_bytes())])), &[]);
    let entry = |path: &str| reader::FileRequest {
        path: path.into(),
        ref_: None,
        line_start: None,
        line_end: None,
        max_lines: None,
        column_start: None,
    };
    let request = |files| reader::Request { project_path: None, files, include_metadata: None };
    let (mut joined, mut next) = (String::new(), Some(entry("f")));
    while let Some(file) = next {
        let as_json = json!({ "files": { "path": "f", "line_start": file.line_start, "line_end": file.line_end, "column_start": file.column_start } });
        let as_json: Value = serde_json::from_str(&core.call(READ, as_json.to_string().as_bytes()).text).unwrap();
        let page = core.read_typed(&request(vec![file])).unwrap().remove(0).outcome.unwrap();
        assert_eq!(
            json!([page.content, page.system_instruction]),
            json!([as_json["repository_files"][0]["content"], as_json["repository_files"][0]["system_instruction"]])
        );
        assert_eq!(page.metadata.unwrap().total_lines, 152);
        joined += &page.content;
        next = page.next;
    }
    assert_eq!(joined, text);
    assert_eq!(
        core.read_typed(&request(vec![entry(".env")])).unwrap().remove(0).outcome.unwrap_err().code,
        reader::ErrorCode::Excluded
    );
    assert_eq!(core.read_typed(&request(Vec::new())).unwrap_err().code, reader::ErrorCode::InvalidRequest);
}

fn check_schema(schema: &Value, strict: bool) {
    for keyword in schema.as_object().unwrap().keys() {
        let portable = ["type", "description", "properties", "required", "items", "enum"].contains(&keyword.as_str());
        assert!(portable || (strict && keyword == "additionalProperties"), "{keyword}");
    }
    if let Some(properties) = schema["properties"].as_object() {
        if strict {
            assert_eq!(
                json!([schema["required"], schema["additionalProperties"]]),
                json!([properties.keys().collect::<Vec<_>>(), false])
            );
        }
        properties.values().for_each(|property| check_schema(property, strict));
    }
    schema.get("items").into_iter().for_each(|items| check_schema(items, strict));
}

#[test]
fn definitions_are_small_and_portable() {
    let reader = Reader::new(Options::default()).unwrap();
    let described = |dialect| serde_json::from_str::<Vec<Value>>(&reader.describe(dialect).unwrap()).unwrap();
    assert!(reader.describe("mcp").unwrap().len() <= 12_000 && described("mcp")[0].to_string().len() <= 2500);
    for (dialect, key) in
        [("mcp", "inputSchema"), ("openai", "parameters"), ("anthropic", "input_schema"), ("gemini", "parameters")]
    {
        assert_eq!(described(dialect).len(), 8);
        described(dialect).iter().for_each(|tool| check_schema(&tool[key], dialect == "openai"));
    }
    assert!(reader.describe("other").unwrap_err().to_string().contains("Use mcp,"));

    let mut bare = BareCore::new(Arc::new(MemorySource::default()), &[("default-lines", "77"), ("max-bytes", "1234")]);
    let definition = bare.describe("mcp").unwrap();
    assert!(
        definition.contains("gives 77 lines")
            && definition.contains("Default 1234")
            && !definition.contains("search_repository")
    );
}

#[test]
fn a_hundred_thousand_files_are_listed_within_the_memory_limit() {
    let source =
        (0..100_000).fold(MemorySource::default(), |source, index| source.with_file(&format!("d/{index}.txt"), ""));
    let answer = crate::call(Arc::new(source), "list_repository_files", br#"{"glob": "*.txt", "max_bytes": 8388608}"#);
    assert_eq!(serde_json::from_str::<Value>(&answer).unwrap()["entries"].as_array().unwrap().len(), 100_000);
}

#[test]
fn the_largest_regexes_fit_the_memory_limit() {
    let source = Arc::new(files(&[("f", "write to zoë@example.org\n".repeat(20_000).as_bytes())]));
    for (pattern, answer_holds) in [
        (r"\w{1,40}@\w{1,40}\.\w{2,6}", "zoë@example.org"),
        (r"\b\w{1,55}@\w{1,55}\.\w{2,6}$", "zoë@example.org"),
        (r"\w{900}", "compiles to more than"),
    ] {
        let request = json!({ "pattern": pattern, "regex": true }).to_string();
        let answer = crate::call(source.clone(), "search_repository", request.as_bytes());
        assert!(answer.contains(answer_holds), "{answer}");
    }
}

struct Panicking;

impl Source for Panicking {
    fn open_project(&self, _name: Option<&str>) -> Result<Box<dyn Project>, Fault> {
        panic!("on purpose")
    }
}

#[test]
fn a_trap_fails_that_call_alone() {
    let mut options = Options::default();
    options.memory_limit = 6 << 20;
    let reader = Reader::new(options).unwrap();
    let endless = Arc::new(Generated { line: b"line\n".to_vec(), size: 2 << 30 });
    let cancelled = reader.deadline();
    cancelled.cancel();
    let cases: [(Arc<dyn Source>, _, _, _); 4] = [
        (
            endless.clone(),
            r#"{"files": {"path": "f", "line_end": 9999999}, "max_bytes": 8000000}"#,
            reader.deadline(),
            "memory limit of 6291456",
        ),
        (
            endless.clone(),
            r#"{"files": "f", "format": "xml"}"#,
            Deadline::after(Duration::from_millis(1)),
            "time limit of 0.001 s",
        ),
        (endless, r#"{"files": "f"}"#, cancelled, "cancelled"),
        (Arc::new(Panicking), r#"{"files": "f"}"#, reader.deadline(), "the source panicked"),
    ];
    for (source, request, deadline, cause) in cases {
        let answer = reader.call(source, READ, request.as_bytes(), &deadline);
        assert!(answer.outcome == Outcome::Refused && answer.text.contains(cause), "{}", answer.text);
        assert_eq!(answer.text.starts_with("<error"), request.contains("xml"));
        let after = reader.call(Arc::new(files(&[("f", b"")])), READ, br#"{"files": "f"}"#, &reader.deadline());
        assert_eq!(after.outcome, Outcome::Served);
    }
}
