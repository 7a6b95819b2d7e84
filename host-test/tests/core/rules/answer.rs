//! Reads XML and text answers back into the JSON answer's shape, with no code of the core's.

use serde_json::{Value, json};

pub fn entries(format: &str, answer: &str) -> Vec<Value> {
    match format {
        "json" => serde_json::from_str::<Value>(answer).unwrap()["repository_files"].as_array().expect(answer).clone(),
        "xml" => xml(answer),
        _ => text(answer),
    }
}

/// The fields of each of a hint's bullets.
pub fn bullets(entry: &Value) -> Vec<Value> {
    let lines = entry["system_instruction"].as_str().unwrap_or_default().lines();
    lines.filter_map(|line| Some(serde_json::from_str(&line[line.find('{')?..]).unwrap())).collect()
}

fn scalar(text: &str) -> Value {
    serde_json::from_str(text).unwrap_or_else(|_| json!(text))
}

fn xml(answer: &str) -> Vec<Value> {
    let document = roxmltree::Document::parse(answer).expect(answer);
    assert!(document.root_element().has_tag_name("repository_files"), "{answer}");
    let files = document.root_element().children().filter(roxmltree::Node::is_element);
    files
        .map(|file| {
            let mut entry = json!({ "path": file.attribute("path"), "ref": file.attribute("ref") });
            for node in file.descendants().skip(1).filter(roxmltree::Node::is_element) {
                let (text, number) = (node.text().unwrap_or_default(), |name| scalar(node.attribute(name).unwrap()));
                match node.tag_name().name() {
                    "metadata" => {}
                    "error" => entry["error"] = json!({ "code": node.attribute("code"), "message": text }),
                    name @ ("content" | "system_instruction") => entry[name] = json!(text),
                    name @ "returned_lines" => {
                        entry["metadata"][name] = json!({ "start": number("start"), "end": number("end") })
                    }
                    name => entry["metadata"][name] = scalar(text),
                }
            }
            entry
        })
        .collect()
}

/// For paths and refs without spaces.
fn text(answer: &str) -> Vec<Value> {
    let mut entries: Vec<Value> = Vec::new();
    let mut content = String::new();
    for line in answer.split_inclusive('\n') {
        if let Some(header) = line.strip_prefix("==> ") {
            let words: Vec<_> = header.split_whitespace().collect();
            let mut entry = json!({ "path": words[0], "ref": words[2] });
            if let [_, _, _, "lines", range, "of", total, flags @ ..] = &words[..] {
                let (start, end) = range.split_once('-').unwrap();
                let returned = json!({ "start": scalar(start), "end": scalar(end) });
                entry["metadata"] =
                    json!({ "total_lines": scalar(total), "returned_lines": returned, "truncated": false });
                for (name, value) in flags.iter().map(|flag| flag.split_once('=').unwrap_or((flag, "true"))) {
                    entry["metadata"][name] = scalar(value);
                }
                entry["content"] = json!("");
            }
            entries.push(entry);
            continue;
        }
        let entry = entries.last_mut().expect(answer);
        if let Some((code, message)) = line.strip_prefix("error ").and_then(|error| error.split_once(": ")) {
            entry["error"] = json!({ "code": code, "message": message.trim_end() });
        } else if line.starts_with("File truncated") || line.starts_with("- ") {
            let before = entry["system_instruction"].as_str().map_or(String::new(), |hint| format!("{hint}\n"));
            entry["system_instruction"] = json!(before + line.trim_end());
        } else {
            if let Value::String(so_far) = entry["content"].take() {
                content = so_far;
            }
            if line == "\\ No newline here\n" {
                assert_eq!(content.pop(), Some('\n'));
            } else {
                assert!(line.starts_with(|first: char| first.is_ascii_digit()), "{line:?}");
                content += line;
            }
            entry["content"] = Value::String(std::mem::take(&mut content));
        }
    }
    entries
}
