//! Any name and any bytes: XML is well formed, within budget, and says what JSON says.

#![no_main]

use libfuzzer_sys::fuzz_target;
use repo_reader_fuzz::{LIST, READ, SEARCH, ask, call};
use repo_reader_source::MemorySource;
use serde_json::json;

fn as_xml_holds_it(character: char) -> char {
    match character {
        '\t' | '\n' | '\r' => character,
        '\0'..' ' => char::from_u32(0x2400 + u32::from(character)).expect("a control picture"),
        '\u{FFFE}' | '\u{FFFF}' => '\u{FFFD}',
        _ => character,
    }
}

fuzz_target!(|input: (&str, u16, &[u8])| {
    let (path, max_bytes, bytes) = input;
    let source = MemorySource::default().with_file(&format!("d{}", path.replace('/', "")), bytes);
    let files = [format!("d{path}"), path.to_owned(), ".".to_owned()];
    let xml = |tool, mut request: serde_json::Value, max_bytes: usize| {
        (request["format"], request["max_bytes"]) = (json!("xml"), json!(max_bytes));
        let answer = call(&source, tool, request.to_string().as_bytes());
        assert!(answer.len() <= max_bytes || answer.starts_with("<error"));
        answer
    };
    let small = usize::from(max_bytes) + 1;
    xml(READ, json!({ "files": files, "line_numbers": true }), small);
    xml(LIST, json!({}), small);
    xml(SEARCH, json!({ "pattern": "a", "context_lines": 1 }), small);

    let request = json!({ "files": [files[0]], "max_bytes": 1 << 20 });
    let (from_json, answer) = (ask(&source, READ, &request), xml(READ, request, 1 << 20));
    let document = roxmltree::Document::parse(&answer).expect("well-formed XML");
    let element = |name| document.descendants().find(|node| node.has_tag_name(name));
    let content = from_json["repository_files"][0]["content"].as_str();
    let expected = content.map(|content| content.chars().map(as_xml_holds_it).collect::<String>());
    assert_eq!(element("content").map(|node| node.text().unwrap_or_default()), expected.as_deref());
    assert!(expected.as_deref() == content || element("lossy").is_some());
});
