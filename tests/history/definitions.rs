//! Which tools are offered, and what their definitions cost a model.

use repo_reader_fixtures::history::{DIFF, LOG};
use repo_reader_source::MemorySource;
use serde_json::{Value, json};

use crate::{Project, Tools, assert_error};

#[test]
fn all_definitions_together_are_at_most_12000_bytes() {
    let definitions = repo_reader_core::describe("mcp", &[], true).unwrap();
    let tools: Vec<Value> = serde_json::from_str(&definitions).unwrap();
    let sizes = Vec::from_iter(tools.iter().map(|tool| (tool["name"].to_string(), tool.to_string().len())));
    println!("{} bytes: {sizes:?}", definitions.len());
    assert!(tools.len() == 8 && definitions.len() <= 12_000);
}

#[test]
fn the_operator_chooses_the_tools() {
    let settings = |tools: &str| vec![("tools".to_owned(), tools.to_owned())];
    let names = |tools, has_history| {
        let tools: Vec<Value> =
            serde_json::from_str(&repo_reader_core::describe("mcp", &settings(tools), has_history)?).unwrap();
        Ok::<_, String>(Vec::from_iter(tools.iter().map(|tool| tool["name"].as_str().unwrap())).join(" "))
    };
    assert_eq!(
        names("refs, diff-repository,list", true).unwrap(),
        "list_repository_files diff_repository list_repository_refs"
    );
    assert_eq!(names("refs,list", false).unwrap(), "list_repository_files");
    assert!(names("refs", false).unwrap_err().contains("local git repository"));
    assert!(names("list,dif", true).unwrap_err().contains("'dif'"));

    let project = Project::new();
    project.commit();
    let tools = Tools { settings: settings("log"), ..project.tools() };
    assert_eq!(tools.items(LOG, json!({}), "commits").len(), 1);
    assert_error(
        &tools.call(DIFF, json!({})),
        "invalid_request",
        "does not offer diff_repository. Use log_repository.",
    );
}

#[test]
fn a_source_without_history_says_so() {
    let source = MemorySource::default().with_file("a", "1\n");
    for (tool, request) in [(LOG, "{}"), ("list_repository_files", r#"{"ref": ":index"}"#)] {
        let host = repo_reader_core::Host { source: &source, running_short: &|| false };
        assert_eq!(repo_reader_core::call(host, tool, request.as_bytes(), &[]).code.as_deref(), Some("unsupported"));
    }
}
