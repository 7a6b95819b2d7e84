//! Any bytes as a file, placed across a block seam: pages joined are the text, however it is paged.

#![no_main]

use libfuzzer_sys::fuzz_target;
use repo_reader_fuzz::{READ, ask, next_fields};
use repo_reader_source::MemorySource;
use serde_json::{Value, json};

fuzz_target!(|input: (u8, u8, u16, u8, &[u8])| {
    let (before_seam, encoding, spare, max_lines, tail) = input;
    let padding = if before_seam > 240 { 65_536 - usize::from(255 - before_seam) } else { 0 };
    let bytes = [&b"x".repeat(padding), tail].concat();
    let source = MemorySource::default().with_file("f", &bytes);
    let encoding =
        ["utf-8", "utf-16be", "utf-32", "shift_jis", "gb18030", "iso-2022-jp", "big5"].get(usize::from(encoding));
    let read = |entry: &Value, max_bytes: usize| {
        ask(&source, READ, &json!({ "files": [entry], "max_bytes": max_bytes }))["repository_files"][0].take()
    };

    let whole = read(&json!({ "path": "f", "encoding": encoding, "line_end": -1 }), 8 << 20);
    let Some(text) = whole["content"].as_str() else { return assert_eq!(whole["error"]["code"], "binary") };
    if whole["metadata"]["encoding"].is_null() {
        assert_eq!(text, String::from_utf8_lossy(bytes.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(&bytes)));
        if bytes[..bytes.len().min(65_536)].contains(&b'\n') {
            assert_eq!(whole["metadata"]["total_lines"], text.lines().count());
        }
    }
    let (mut entry, mut joined) = (json!({ "path": "f", "encoding": encoding, "max_lines": max_lines }), String::new());
    loop {
        let page = read(&entry, 760 + usize::from(spare % 512) + padding);
        joined += page["content"]
            .as_str()
            .filter(|content| !content.is_empty() || text.is_empty())
            .expect("every page advances");
        let Some(fields) = next_fields(&page) else { break };
        entry.as_object_mut().expect("an object").extend(fields);
    }
    assert_eq!(joined, text);
});
