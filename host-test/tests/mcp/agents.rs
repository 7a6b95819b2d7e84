//! What decides whether a model calls the server, and goes on calling it.

use std::process::Command;

use repo_reader_host_test::repository::Repository;
use repo_reader_host_test::served::{READ, StdioClient, mcp_command};
use serde_json::{Value, json};

fn ask(client: &mut StdioClient, method: &str, params: Value) -> Value {
    client.send(json!({ "jsonrpc": "2.0", "id": "q", "method": method, "params": params }).to_string());
    client.receive()["result"].take()
}

fn instructions(command: &mut Command) -> String {
    let handshake = json!({ "protocolVersion": "2025-11-25", "capabilities": {} });
    ask(&mut StdioClient::start(command), "initialize", handshake)["instructions"].as_str().unwrap().to_owned()
}

fn project() -> Repository {
    let repository = Repository::init(&[]);
    repository.write("src/a.txt", "alpha\n").write(".env", "KEY=1\n").commit();
    repository
}

#[test]
fn the_instructions_fit_name_the_project_and_show_only_requests_that_are_taken() {
    let project = project();
    let text = instructions(&mut mcp_command(&[&project.path]));
    assert!(text.chars().count() <= 2048 && text.ends_with(&format!("{}.", project.path.display())), "{text}");

    let (mut client, mut tool, mut examples) = (StdioClient::start(&mut mcp_command(&[&project.path])), "", 0);
    for line in text.lines() {
        tool = line.split_once(':').map(|(name, _)| name).filter(|name| !name.contains(' ')).unwrap_or(tool);
        for (at, _) in line.match_indices(" {") {
            let request = serde_json::Deserializer::from_str(&line[at..]).into_iter::<Value>().next().unwrap().unwrap();
            let answer = client.call(tool, &request.to_string());
            assert!(!answer.contains("invalid_request"), "{tool} {request}: {answer}");
            examples += 1;
        }
    }
    assert!(examples >= 16, "{examples}");

    let fewer = instructions(mcp_command(&[&project.path]).args(["--tools", "read"]));
    assert!(fewer.contains(READ) && !fewer.contains("log_repository"), "{fewer}");
}

#[test]
fn read_and_search_are_always_loaded_and_the_world_is_open_only_with_a_forge() {
    let project = project();
    for (flags, is_open) in [(&[][..], false), (&["--gitea=http://127.0.0.1:1"], true)] {
        let listed = ask(&mut StdioClient::start(mcp_command(&[&project.path]).args(flags)), "tools/list", json!({}));
        let tools = listed["tools"].as_array().unwrap();
        assert!(listed["tools"].to_string().len() <= 12_000);
        assert!(tools.iter().all(|tool| tool["annotations"]["openWorldHint"] == is_open));
        let loaded = tools.iter().filter(|tool| tool["_meta"]["anthropic/alwaysLoad"] == true);
        assert_eq!(Vec::from_iter(loaded.map(|tool| &tool["name"])), [READ, "search_repository"]);
    }
}

#[test]
fn a_miss_is_no_error_but_a_refusal_is() {
    let project = project();
    let mut client = StdioClient::start(&mut mcp_command(&[&project.path]));
    for (tool, arguments, is_error) in [
        (READ, json!({ "files": ["src/b.txt", "src"] }), false),
        (READ, json!({ "files": { "symbol": "nowhere" } }), false),
        ("list_repository_files", json!({ "path": "scr" }), false),
        ("blame_repository_file", json!({ "path": "src" }), false),
        (READ, json!({ "files": ["src/b.txt", ".env"] }), true),
        (READ, json!({ "file": "src/a.txt" }), true),
        ("search_repository", json!({ "pattern": "(", "regex": true }), true),
    ] {
        let result = ask(&mut client, "tools/call", json!({ "name": tool, "arguments": arguments }));
        assert_eq!(result["isError"], is_error, "{result}");
    }
}
