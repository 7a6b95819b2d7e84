//! Lines, encodings, binary files, and text that stays text in every format.

use std::sync::Arc;

use encoding_rs::{BIG5, EUC_KR, GBK, SHIFT_JIS, WINDOWS_1251, WINDOWS_1252};
use serde_json::{Value, json};

use super::answer::entries;
use super::{assert_error, files, read_bytes};

const SOURCE: &str = "// Café, crème brûlée et déjà vu\nfn main() {\n    println!(\"Où êtes-vous ?\");\n}\n";

pub fn utf16(text: &str, order: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(order).collect()
}

/// One text as editors save it: the bytes, the encoding reported, and whether it has a mark.
pub fn as_saved(text: &str) -> Vec<(Vec<u8>, Option<&'static str>, bool)> {
    let marked = format!("\u{FEFF}{text}");
    vec![
        (text.into(), None, false),
        (marked.clone().into(), None, true),
        (utf16(&marked, u16::to_le_bytes), Some("UTF-16LE"), true),
        (utf16(&marked, u16::to_be_bytes), Some("UTF-16BE"), true),
        (utf16(text, u16::to_le_bytes), Some("UTF-16LE"), false),
        (utf16(text, u16::to_be_bytes), Some("UTF-16BE"), false),
        (marked.chars().flat_map(|c| u32::from(c).to_le_bytes()).collect(), Some("UTF-32LE"), true),
        (WINDOWS_1252.encode(text).0.into(), Some("windows-1252"), false),
    ]
}

#[test]
fn a_file_gives_the_same_lines_however_it_was_saved() {
    for ending in ["\n", "\r\n", "\r"] {
        for text in [SOURCE, SOURCE.trim_end()].map(|text| text.replace('\n', ending)) {
            for (bytes, encoding, bom) in as_saved(&text) {
                assert_eq!(read_bytes(&bytes, json!({}))["content"], text);
                let entry = read_bytes(&bytes, json!({ "line_start": 2, "line_end": 2 }));
                assert_eq!(entry["content"], format!("fn main() {{{ending}"));
                let metadata = ["total_lines", "encoding", "bom", "size_bytes"].map(|key| &entry["metadata"][key]);
                assert_eq!(json!(metadata), json!([4, encoding, bom.then_some(true), bytes.len()]));
            }
        }
    }
}

#[test]
fn legacy_encodings_are_told_apart_even_when_they_show_late() {
    let samples = [
        (SHIFT_JIS, "// これは日本語のコメントです。表示を確認してください。\n"),
        (GBK, "// 这是一个用于测试的中文注释，请检查显示是否正确。\n"),
        (BIG5, "// 這是一個用於測試的中文註解，請檢查顯示是否正確。\n"),
        (EUC_KR, "// 이것은 한국어 주석입니다. 표시를 확인하십시오.\n"),
        (WINDOWS_1251, "// Это комментарий на русском языке, проверьте его.\n"),
    ];
    for (encoding, text) in samples {
        for padding in [0, 65_530, 400_000] {
            let bytes = ["\n".repeat(padding).as_bytes(), &encoding.encode(text).0].concat();
            assert_eq!(read_bytes(&bytes, json!({}))["metadata"]["encoding"], encoding.name());
            assert_eq!(read_bytes(&bytes, json!({ "line_start": padding + 1 }))["content"], text);
        }
        assert_eq!(read_bytes(utf16(text, u16::to_le_bytes), json!({}))["content"], text);
    }
}

#[test]
fn mostly_valid_utf8_stays_utf8_and_only_a_replaced_character_is_lossy() {
    let bytes = ["é \u{FFFD}\n".as_bytes(), b"bad \xE9\n"].concat();
    let line = |line: u64| read_bytes(&bytes, json!({ "line_start": line, "line_end": line }));
    assert_eq!(json!([line(1)["metadata"]["lossy"], line(1)["metadata"]["encoding"]]), json!([null, null]));
    assert_eq!(json!([line(2)["content"], line(2)["metadata"]["lossy"]]), json!(["bad \u{FFFD}\n", true]));
    assert!(read_bytes(b"\xC3\xA9 \xE9\n", json!({}))["metadata"]["encoding"].is_string(), "a tie is not a majority");
}

#[test]
fn a_named_encoding_overrides_detection() {
    assert_eq!(read_bytes("é", json!({ "encoding": "LATIN1" }))["content"], "Ã©");
    assert_eq!(read_bytes(b"caf\xE9", json!({ "encoding": "utf-8" }))["content"], "caf\u{FFFD}");
    assert_eq!(read_bytes(utf16("\u{FEFF}hi", u16::to_be_bytes), json!({ "encoding": "utf-16" }))["content"], "hi");
    assert_error(&read_bytes("", json!({ "encoding": "klingon" })), "invalid_request", "WHATWG");
}

#[test]
fn lines_are_counted_as_git_counts_them() {
    let total = |text: &str| read_bytes(text, json!({}))["metadata"]["total_lines"].as_u64().unwrap();
    assert_eq!(["a", "a\n", "\n\n", "a\r\nb", "a\x0Cb\u{85}c\u{2028}d", "a\rb\nc"].map(total), [1, 1, 2, 2, 1, 2]);
    assert_eq!(total(&format!("{}\r\na\rb\r\n", "x".repeat(65_535))), 2, "a CRLF on the seam is no lone CR");
    assert_eq!(total(&format!("{}a\r\nb\nc", "x\r".repeat(40_000))), 40_003);
}

#[test]
fn binary_is_decided_by_content() {
    let binary = |bytes: &[u8]| read_bytes(bytes, json!({}))["error"]["code"] == "binary";
    assert_error(&read_bytes(b"%PDF-1.7\nplain", json!({})), "binary", "14 bytes (application/pdf)");
    assert_error(&read_bytes(b"GIF89a\x01\0\x01\0\0", json!({})), "binary", "image/gif");
    for bytes in [&b"\0"[..], b"abc\0", b"bin\0ary\0", b"abcd\n\0ef", b"\0\x01\x02\x03", &[0; 64], b"\xEF\xBB\xBFa\0"] {
        assert!(binary(bytes), "{bytes:?}");
    }
    assert!(!binary(b"BM is a text\n") && !binary(b"MZ too\n"));
    assert!(binary(&[&[b'x'; 7999][..], b"\0"].concat()) && !binary(&[&[b'x'; 8000][..], b"\0"].concat()));
}

fn in_format(format: &str, path: &str, text: &str) -> String {
    let request = json!({ "files": [path], "format": format }).to_string();
    crate::connect(Arc::new(files(&[(path, text.as_bytes())])), &[])(request.as_bytes())
}

#[test]
fn an_xml_parser_reads_back_what_json_holds() {
    let (path, text) =
        ("a\"<b>&'\t\r\n é.txt", "</content>]]><![CDATA[&amp;\r\n\ttab\rlone \u{85}\u{2028}\u{FFFD}😀\n");
    let from_json = entries("json", &in_format("json", path, text));
    assert_eq!(from_json[0]["content"], text);
    assert_eq!(entries("xml", &in_format("xml", path, text)), from_json);

    let controls: String = (1..0x20).map(char::from).collect();
    assert_eq!(entries("json", &in_format("json", "f", &controls))[0]["content"], controls);
    let summary = |entry: &Value| json!([entry["path"], entry["content"], entry["metadata"]["lossy"]]);
    assert_eq!(
        summary(&entries("xml", &in_format("xml", "f", "\x1B[0m\x0C\u{FFFF}"))[0]),
        json!(["f", "␛[0m␌\u{FFFD}", true])
    );
    assert_eq!(summary(&entries("xml", &in_format("xml", "\x01", "a"))[0]), json!(["␁", "a", true]));
}

#[test]
fn nothing_in_a_file_or_its_name_poses_as_a_header_or_hint() {
    let breaks = ['\n', '\r', '\x0B', '\x0C', '\x1C', '\u{85}', '\u{2028}', '\u{2029}'];
    let posing: String = breaks.iter().map(|end| format!("{end}==> x @ y{end}File truncated.")).collect();
    let answer = in_format("text", &posing, &posing);
    assert_eq!(
        answer.split(breaks).filter(|line| line.starts_with("==>") || line.starts_with("File")).count(),
        1,
        "{answer}"
    );
    assert!(answer.contains(" lossy\n"));
    assert_eq!(entries("text", &in_format("text", "f", "a\n\x0C\nb\r\n"))[0]["content"], "1|a\n2|\x0C\n3|b\r\n");
}

#[test]
fn json_content_is_escaped_and_measured_as_serde_would_at_every_alignment() {
    let pieces = ["\n", "\r\n", "\t", "\"", "\\", "\x01", "\x1F", "\x0C", " ", "!", "\x7F", "é", "plain text, and "];
    let mut random = fastrand::Rng::with_seed(5);
    for length in 1..200 {
        let mut text = "\n".to_owned();
        text.extend((0..length).map(|_| random.choice(pieces).unwrap()));
        let mut call = crate::connect(std::sync::Arc::new(super::files(&[("f", text.as_bytes())])), &[]);
        let mut ask = |budget: usize| {
            call(json!({ "files": [{ "path": "f", "line_end": -1 }], "max_bytes": budget }).to_string().as_bytes())
        };
        let answer = ask(30_000);
        assert!(answer.ends_with(&format!(r#""content":{}}}]}}"#, json!(text))), "{answer}");
        assert_eq!(ask(answer.len()), answer);
        assert_ne!(ask(answer.len() - 1), answer);
    }
}
