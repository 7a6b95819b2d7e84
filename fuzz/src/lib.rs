//! What the fuzz targets share.

pub mod forge;

use std::sync::LazyLock;

use repo_reader_core::Host;
use repo_reader_fixtures::repository::Repository;
use repo_reader_source::Source;
use serde_json::Value;

pub const READ: &str = "read_repository_files";
pub const LIST: &str = "list_repository_files";
pub const SEARCH: &str = "search_repository";

/// The text of every excluded file.
pub const SECRET: &str = "\u{10FFF1}\u{F0A17}\u{10FAB3}";

/// Two commits, of which the first is `v1`, and a change that is not committed.
pub fn repository() -> &'static Repository {
    static REPOSITORY: LazyLock<Repository> = LazyLock::new(|| {
        let (repository, lines) = (Repository::init(&[]), "one\r\ntwo é\n".repeat(80));
        repository.write("a", &lines).write("d/b", b"caf\xE9\r").write(".env", SECRET).write("k.pem", SECRET.repeat(9));
        repository.write("p.py", "class A:\n    def f(self):\n        pass\n").write("m.md", "# A\n\n## f\n");
        repository.symlink("l", "d/../.env").symlink("m", "d").commit();
        repository.git(&["tag", "--annotate", "--message=One", "v1"]);
        repository.git(&["mv", "k.pem", "d/k.pem"]);
        repository.write("a", lines + "three\n").write(".env", SECRET.repeat(2)).commit();
        repository.write("p.py", "class A:\n    def f(self):\n        return 1\n").write(".env", SECRET.repeat(3));
        repository
    });
    &REPOSITORY
}

/// Calls a tool, and checks that an independent parser accepts the answer.
pub fn call(source: &dyn Source, tool: &str, arguments: &[u8]) -> String {
    let answer = repo_reader_core::call(Host { source, running_short: &|| false }, tool, arguments, &[]);
    match answer.media_type.as_str() {
        "application/json" => drop(serde_json::from_str::<Value>(&answer.text).expect("valid JSON")),
        "application/xml" => drop(roxmltree::Document::parse(&answer.text).expect("well-formed XML")),
        _ => assert!(answer.text.ends_with('\n')),
    }
    answer.text
}

/// Calls a tool that answers in JSON, and checks the budget.
pub fn ask(source: &dyn Source, tool: &str, request: &Value) -> Value {
    let text = call(source, tool, request.to_string().as_bytes());
    let answer: Value = serde_json::from_str(&text).expect("valid JSON");
    assert!(answer["error"].is_object() || text.len() as u64 <= request["max_bytes"].as_u64().unwrap_or(30_000));
    answer
}

/// The items of the list `name` in every page. None if the request is refused.
pub fn items(source: &dyn Source, tool: &str, request: &Value, name: &str) -> Option<Vec<Value>> {
    let (mut request, mut items) = (request.clone(), Vec::new());
    loop {
        let page = ask(source, tool, &request);
        assert!(!page.to_string().contains(SECRET) || request.to_string().contains(SECRET));
        if page["error"].is_object() {
            assert!(request["cursor"].is_null(), "a later page is refused: {request} {page}");
            return None;
        }
        items.extend(page[name].as_array().unwrap_or_else(|| panic!("no {name} in {page}")).iter().cloned());
        assert_eq!(page["truncated"], page["next_cursor"].is_string(), "{page}");
        if page["truncated"] == false {
            return Some(items);
        }
        assert_ne!(request["cursor"], page["next_cursor"], "the cursor stands still");
        request["cursor"] = page["next_cursor"].clone();
    }
}

/// The first JSON object in a hint.
pub fn next_fields(holder: &Value) -> Option<serde_json::Map<String, Value>> {
    let hint = holder["system_instruction"].as_str()?;
    Some(serde_json::from_str(&hint[hint.find('{')?..=hint.find('}')?]).expect("a hint holds JSON"))
}
