//! Reading by symbol, outlines and `include_symbols`, with the parser linked natively.

use std::cell::Cell;

use repo_reader_core::Host;
use repo_reader_source::MemorySource;
use serde_json::{Value, json};

const READ: &str = "read_repository_files";
const OUTLINE: &str = "outline_repository";

fn files(files: &[(&str, &str)]) -> MemorySource {
    files.iter().fold(MemorySource::default(), |source, (path, text)| source.with_file(path, text))
}

/// The host is short of time once it has been asked `patience` times. Files over 20,000 bytes are too large to parse.
fn ask_within(source: &MemorySource, tool: &str, request: &Value, patience: usize) -> Value {
    let asked = Cell::new(0);
    let host = Host { source, running_short: &|| asked.replace(asked.get() + 1) >= patience };
    let settings = [("limit-parse-bytes".to_owned(), "20000".to_owned())];
    let text = repo_reader_core::call(host, tool, request.to_string().as_bytes(), &settings).text;
    assert!(text.len() as u64 <= request["max_bytes"].as_u64().unwrap_or(30_000), "{text}");
    serde_json::from_str(&text).unwrap()
}

fn ask(source: &MemorySource, tool: &str, request: Value) -> Value {
    ask_within(source, tool, &request, usize::MAX)
}

fn read(source: &MemorySource, entry: Value) -> Value {
    ask(source, READ, json!({ "files": [entry] }))["repository_files"][0].take()
}

fn next_fields(holder: &Value) -> Option<serde_json::Map<String, Value>> {
    let hint = holder["system_instruction"].as_str()?;
    serde_json::from_str(&hint[hint.find('{')?..=hint.find('}')?]).ok()
}

#[track_caller]
fn assert_error(holder: &Value, code: &str, part: &str) {
    assert!(holder["error"]["code"] == code && holder["error"]["message"].as_str().unwrap().contains(part), "{holder}");
}

#[test]
fn any_tail_of_a_name_works_in_any_spelling() {
    let source = files(&[("a.rs", "mod billing {\n    impl Invoice {\n        fn total() {}\n    }\n}\n")]);
    for symbol in [
        "total",
        "Invoice.total",
        "billing::Invoice::total",
        "Invoice#total",
        "Invoice->total()",
        " ::total ",
        "total(items)",
        "`Invoice`.total",
        "Invoice<Map<a::K, [V; 2]>>::total",
        "Invoice::<T>::total",
        "(*Invoice).total",
        "(*Invoice[T]).total",
    ] {
        assert_eq!(
            read(&source, json!({ "symbol": symbol }))["metadata"]["symbol"],
            "billing.Invoice.total",
            "{symbol}"
        );
    }
    for symbol in ["otal", "voice.total", "billing.total", "Total", "fn total"] {
        assert_error(&read(&source, json!({ "symbol": symbol })), "no_match", "Near names: billing.Invoice.total");
    }
    for symbol in ["()", "::", " ", "é"] {
        assert_error(&read(&source, json!({ "symbol": symbol })), "no_match", "");
    }
    let headings = files(&[("a.md", "# Version 1.2\n\n## The _best_ way\n")]);
    assert_error(&read(&headings, json!({ "symbol": "2" })), "no_match", "");
    for (symbol, line) in [("Version 1.2", 1), ("## The best way", 3)] {
        assert_eq!(
            read(&headings, json!({ "symbol": symbol }))["metadata"]["returned_lines"]["start"],
            line,
            "{symbol}"
        );
    }
}

#[test]
fn a_name_may_have_in_front_what_its_file_bears_out() {
    let python = "class User:\n    def save(self):\n        pass\n";
    let source = files(&[
        ("app/admin/user.py", python),
        ("app/models/user.py", python),
        ("my-shop/src/cart/mod.rs", "fn add() {}\n"),
        ("my-shop/src/io.rs", "impl<'a> Flush for &'a std::fs::File {\n    fn flush() {}\n}\nfn sync(cart: Cart) {}\n"),
        ("src/com/acme/Invoice.java", "package com.acme;\nclass Invoice {\n    int total() { return 0; }\n}\n"),
    ]);
    for (symbol, path, full) in [
        ("app.models.user.User.save", "app/models/user.py", "User.save"),
        ("models.User.save", "app/models/user.py", "User.save"),
        ("admin.User", "app/admin/user.py", "User"),
        ("crate::cart::add", "my-shop/src/cart/mod.rs", "add"),
        ("my_shop::cart::add", "my-shop/src/cart/mod.rs", "add"),
        ("std::fs::File::flush", "my-shop/src/io.rs", "File.flush"),
        ("&'a std::fs::File.flush", "my-shop/src/io.rs", "File.flush"),
        ("com.acme.Invoice#total", "src/com/acme/Invoice.java", "Invoice.total"),
    ] {
        for entry in [json!({ "symbol": symbol }), json!({ "symbol": symbol, "path": path })] {
            let file = read(&source, entry);
            assert_eq!((&file["path"], &file["metadata"]["symbol"]), (&json!(path), &json!(full)), "{symbol}");
            assert_eq!(file["other_definitions"], Value::Null, "{symbol}");
        }
    }
    for symbol in ["Cart.add", "Cart.sync", "models.app.User", "user.save", "tokio::fs::File::flush", "fs::File::sync"]
    {
        assert_error(&read(&source, json!({ "symbol": symbol })), "no_match", "Near names: ");
    }
}

#[test]
fn a_name_as_code_writes_it_never_gives_its_neighbour() {
    let source = files(&[
        (
            "Shop.py",
            "class Shop:\n    pass\ndef close():\n    pass\nclass servers:\n    def port(self):\n        pass\n",
        ),
        ("a.md", "# servers[0].port\n# items[0].name\n"),
        ("src/cart.rs", "fn add() {}\nimpl W<u8> {\n    fn get() {}\n}\nimpl W<u16> {\n    fn get() {}\n}\n"),
        ("src/lib.rs", "fn add() {}\nimpl From<std::io::Error> for Error {\n    fn from() {}\n}\n"),
    ]);
    for (symbol, path, line) in [
        ("W<u16>::get", "src/cart.rs", 6),
        ("W<u8>::get", "src/cart.rs", 3),
        ("W<u16>", "src/cart.rs", 5),
        ("crate::add", "src/lib.rs", 1),
        ("servers[0].port", "a.md", 1),
        ("Shop.Shop", "Shop.py", 1),
    ] {
        let file = read(&source, json!({ "symbol": symbol }));
        let found = (&file["path"], &file["metadata"]["returned_lines"]["start"]);
        assert_eq!(found, (&json!(path), &json!(line)), "{symbol}");
    }
    for symbol in ["std::io::Error::from", "Shop.close", "crate.Shop", "items[7].name", "<>", "a.<", "[].add"] {
        assert_error(&read(&source, json!({ "symbol": symbol })), "no_match", "");
    }
}

#[test]
fn a_container_of_that_name_is_served_before_a_module() {
    let source = files(&[("a/cart.rs", "fn add() {}\n"), ("b.rs", "mod shop {\nmod cart {\nfn add() {}\n}\n}\n")]);
    let file = read(&source, json!({ "symbol": "cart::add" }));
    assert_eq!((&file["path"], &file["other_definitions"][0]["path"]), (&json!("b.rs"), &json!("a/cart.rs")));
}

#[test]
fn the_best_definition_is_served_and_the_others_follow_in_rank() {
    let (function, method) = ("int run(void) { return 0; }\n", "class A:\n    def run(self):\n        pass\n");
    let source = files(&[
        ("a.py", method),
        ("b.h", "int run(void);\n"),
        ("c_test.c", function),
        ("vendor/d.c", function),
        ("x.c", function),
        ("y.c", function),
    ]);
    let entry = read(&source, json!({ "symbol": "run" }));
    let others: Vec<_> = entry["other_definitions"].as_array().unwrap().iter().map(|other| &other["path"]).collect();
    assert_eq!(json!([entry["path"], others]), json!(["x.c", ["y.c", "b.h", "a.py", "c_test.c", "vendor/d.c"]]));
    assert_eq!(read(&source, json!({ "symbol": "run", "path": "vendor" }))["path"], "vendor/d.c");

    let many = (0..70).fold(source, |source, index| source.with_file(&format!("m{index}.c"), function));
    assert_eq!(read(&many, json!({ "symbol": "run" }))["other_definitions"].as_array().unwrap().len(), 10);
    let tight = ask(&many, READ, json!({ "files": [{ "symbol": "run" }], "max_bytes": 900 }));
    assert_eq!(tight["repository_files"][0]["content"], function);
}

#[test]
fn only_neighbouring_overloads_are_one_window() {
    let source =
        files(&[("A.java", "class A {\n  void f() {}\n\n  void f(int x) {}\n  void g() {}\n  void f(long x) {}\n}\n")]);
    let entry = read(&source, json!({ "symbol": "f" }));
    assert_eq!(entry["content"], "  void f() {}\n\n  void f(int x) {}\n");
    assert_eq!(
        entry["other_definitions"],
        json!([{ "path": "A.java", "symbol": "A.f", "line_start": 6, "line_end": 6 }])
    );
}

#[test]
fn a_definition_comes_whole_or_in_pages_that_join_to_it() {
    let definition = format!("def long():\n{}    y = '{}'\n", "    x = 1\n".repeat(300), "é".repeat(3000));
    let source = files(&[("d/a.py", &format!("import os\n{definition}print(1)\n"))]);
    let whole = read(&source, json!({ "symbol": "long" }));
    assert_eq!(
        json!([whole["content"], whole["metadata"]["truncated"], whole["system_instruction"]]),
        json!([definition, false, null])
    );

    let (mut entry, mut joined) = (json!({ "symbol": "long" }), String::new());
    loop {
        let page = ask(&source, READ, json!({ "files": [entry], "max_bytes": 1200 }))["repository_files"][0].take();
        joined += page["content"].as_str().unwrap();
        let Some(fields) = next_fields(&page) else { break };
        entry.as_object_mut().unwrap().extend(fields);
    }
    assert_eq!(joined, definition);
    assert_error(&read(&source, json!({ "symbol": "long", "line_start": 304 })), "invalid_range", "lines 2-303");
    assert_error(&read(&source, json!({ "symbol": "long", "find": "x" })), "invalid_request", "one of them");
}

#[test]
fn lines_agree_with_reading_however_the_file_was_saved() {
    for ending in ["\n", "\r\n", "\r"] {
        let definition = ["def café():", "    pass", ""].join(ending);
        let text = format!("#!/usr/bin/env python3{ending}x = 1{ending}{definition}y = 2{ending}");
        let utf16: Vec<u8> = format!("\u{FEFF}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        for (path, bytes) in [("a.py", text.as_bytes()), ("b.py", &utf16), ("bin/script", text.as_bytes())] {
            let entry = read(&MemorySource::default().with_file(path, bytes), json!({ "symbol": "café" }));
            assert_eq!(entry["content"], definition, "{path} {ending:?}: {entry}");
        }
    }
}

#[test]
fn what_a_search_for_a_symbol_did_not_cover_is_said() {
    let padding = "x = 1\n".repeat(4000);
    let source = files(&[
        ("a.py", "def f(): pass\n"),
        ("big.py", &format!("{padding}def f(): pass\ndef lost(): pass\n")),
        ("c.py", "def g(): pass\n"),
        ("other.py", &padding),
    ]);
    assert!(
        read(&source, json!({ "symbol": "f" }))["notes"][0].as_str().unwrap().contains("big.py (too_large), which")
    );
    assert_eq!(read(&source, json!({ "symbol": "g" }))["notes"], Value::Null);
    assert_error(&read(&source, json!({ "symbol": "lost" })), "no_match", "big.py");
    assert_error(&read(&source, json!({ "symbol": "f", "path": "big.py" })), "too_large", "find");

    let hurried = ask_within(&source, READ, &json!({ "files": [{ "symbol": "f" }, { "symbol": "g" }] }), 0);
    assert!(
        hurried["repository_files"][0]["notes"][0].as_str().unwrap().contains("could not be finished"),
        "{hurried}"
    );
    assert_error(&hurried["repository_files"][1], "no_match", "could not be finished");

    let search = ask(&source, "search_repository", json!({ "pattern": "def f", "include_symbols": true }));
    assert_eq!(
        json!([search["files"][0]["matches"][0]["symbol"], search["files"][1]["matches"][0]["symbol"]]),
        json!(["f", null])
    );
    assert!(search["notes"][0].as_str().unwrap().contains("big.py"));
}

#[test]
fn an_outline_gives_each_symbol_once_however_the_pages_fall() {
    let class: String = (0..12).map(|index| format!("    def m{index}(self): pass\n")).collect();
    let source = (0..45).fold(
        files(&[("d3/big.py", &"x = 1\n".repeat(4000)), ("d3/empty.py", ""), ("d3/x.txt", "")]),
        |source, index| source.with_file(&format!("d{}/f{index:02}.py", index / 10), format!("class C:\n{class}")),
    );
    let in_file = |index| {
        [format!("f{index:02}.py C")]
            .into_iter()
            .chain((0..12).map(move |method| format!("f{index:02}.py C.m{method}")))
    };
    let expected: Vec<_> = (0..45).flat_map(in_file).collect();
    for (max_bytes, patience) in [(200_000, usize::MAX), (1500, usize::MAX), (420, usize::MAX), (5000, 3)] {
        let (mut request, mut symbols, mut skipped) =
            (json!({ "depth": -1, "max_bytes": max_bytes }), Vec::new(), Vec::new());
        loop {
            let page = ask_within(&source, OUTLINE, &request, patience);
            for file in page["files"].as_array().unwrap_or_else(|| panic!("{page}")) {
                let line = |symbol: &Value| {
                    format!("{} {}", &file["path"].as_str().unwrap()[3..], symbol["symbol"].as_str().unwrap())
                };
                symbols.extend(file["symbols"].as_array().unwrap().iter().map(line));
            }
            skipped.extend(
                page["skipped"]
                    .as_array()
                    .into_iter()
                    .flatten()
                    .map(|file| json!([file["path"], file["error"]["code"]])),
            );
            let Some(fields) = next_fields(&page) else { break };
            request["cursor"] = fields["cursor"].clone();
        }
        assert_eq!((symbols, skipped), (expected.clone(), vec![json!(["d3/big.py", "too_large"])]), "{max_bytes}");
    }
    assert_eq!(
        ask(&source, OUTLINE, json!({ "path": "d3/empty.py" }))["files"],
        json!([{ "path": "d3/empty.py", "total_lines": 0, "symbols": [] }])
    );
    assert_error(
        &ask(&source, OUTLINE, json!({ "path": ["d3/x.txt", "d3/f30.py"] }))["skipped"][0],
        "unsupported",
        "find",
    );
}

#[test]
fn a_kept_outline_is_used_only_for_the_same_text_in_the_same_language() {
    let repository = repo_reader_fixtures::repository::Repository::init(&[]);
    repository.write("a.py", "# Title\ndef f(): pass\n").write("a.md", "# Title\ndef f(): pass\n").commit();
    repository.write("a.py", "def g(): pass\n").commit();
    let source = repository.source();
    for (git_ref, path, symbol) in
        [("HEAD~1", "a.py", "f"), ("HEAD", "a.md", "Title"), ("HEAD", "a.py", "g"), ("HEAD~1", "a.py", "f")]
    {
        let request = json!({ "ref": git_ref, "path": path }).to_string();
        let answer = repo_reader_core::call(
            Host { source: &*source, running_short: &|| false },
            OUTLINE,
            request.as_bytes(),
            &[],
        );
        assert!(answer.text.contains(&format!(r#""symbols":[{{"symbol":"{symbol}""#)), "{}", answer.text);
    }
}

#[test]
fn a_name_that_only_a_language_outside_this_build_holds_gets_the_cure() {
    let source = files(&[("a.go", "package a\n\nfunc save() {}\n"), ("b.py", "def load(): pass\n")]);
    let answer = ask(&source, READ, json!({ "files": [{ "symbol": "save" }, { "symbol": "lod" }] }));
    let [save, mistyped] = [0, 1].map(|index| &answer["repository_files"][index]);
    assert_error(save, "unsupported", "This build cannot parse Go. The repo-reader program has every language.");
    assert_error(save, "unsupported", "a.go");
    assert_error(mistyped, "no_match", "Near names: load");
}

#[test]
fn no_match_leads_to_the_line_and_names_the_cause() {
    let source = files(&[
        ("a/use.py", "# Calls lost and width.\nprint(lost, width, deploy, open_at)\n"),
        ("b/broken.py", "def fine(): pass\n\ndef lost x y:\n    pass\n"),
        ("c/getters.rs", "fn f() {}\n\nmake_getter!(width);\n"),
        ("d/Shop.h", "@interface Shop\n- (void)open_at:(int)hour;\n@end\n"),
        ("e/tasks.lua", "-- deploy\nfunction deploy()\nend\n"),
        ("f/package.json", "{\n  \"files\": [\"a scripts b\"],\n  \"scripts\": {}\n}\n"),
    ]);
    for (symbol, place) in [
        ("lost", "b/broken.py:3 (a parse error), a/use.py:2."),
        ("width", "c/getters.rs:3 (a macro), a/use.py:2."),
        ("open_at", "d/Shop.h:2 (another language), a/use.py:2."),
        ("deploy", "e/tasks.lua:2 (another language), a/use.py:2."),
        ("scripts", "f/package.json:3 (for its keys, give that file as path)."),
    ] {
        assert_error(&read(&source, json!({ "symbol": symbol })), "no_match", &format!("The name stands at {place}"));
    }
    let in_file = read(&source, json!({ "symbol": "lost", "path": "b/broken.py" }));
    assert_error(&in_file, "no_match", "b/broken.py:3 (a parse error)");
}

#[test]
fn a_mock_is_not_served_without_a_word_of_what_was_missed() {
    let mock = ("tests/test_a.py", "def deploy(): pass\n");
    for (file, place) in [
        (("a.py", "def deploy x y:\n    pass\n"), "a.py:1 (a parse error)"),
        (("a.lua", "function deploy()\nend\n"), "a.lua:1 (another language)"),
    ] {
        let entry = read(&files(&[file, mock]), json!({ "symbol": "deploy" }));
        assert_eq!(
            json!([entry["path"], entry["notes"]]),
            json!([mock.0, [format!("It may also be defined at {place}.")]])
        );
    }
}

#[test]
fn a_definition_whose_end_is_in_doubt_is_not_served_as_whole() {
    let text = "class A {\n  void f() {}}\n  void g() {\n  }\n}\nclass B {}\n";
    let source = files(&[("A.java", text), ("b.py", "def fine(): pass\n")]);
    let entry = read(&source, json!({ "symbol": "A" }));
    assert_eq!(entry["content"], text.strip_suffix("class B {}\n").unwrap());
    assert_eq!(entry["metadata"]["truncated"], true);
    assert_eq!(entry["notes"], json!(["Its end is in doubt: see A.java lines 2-5 (a parse error)."]));
    assert_eq!(json!(next_fields(&entry)), json!({ "line_start": 6, "line_end": 6 }));
    assert_eq!(read(&source, json!({ "symbol": "B" }))["metadata"]["truncated"], false);

    let notes = |request| ask(&source, OUTLINE, request)["notes"].take();
    assert_eq!(notes(json!({})), json!(["Definitions may be missing or cut in A.java lines 2-5 (a parse error)."]));
    assert_eq!(notes(json!({ "path": "b.py" })), Value::Null);
}

#[test]
fn a_public_definition_in_source_comes_first() {
    let source = files(&[
        ("src/a.rs", "#[cfg(test)]\nmod checks {\n    pub fn spawn() {}\n}\n"),
        ("src/b.rs", "pub(crate) fn spawn() {}\n"),
        ("src/mocks.rs", "pub fn spawn() {}\n"),
        ("src/task/mod.rs", "mod spawn;\n"),
        ("src/task/spawn.rs", "cfg_rt! {\n    pub fn spawn() {}\n}\n"),
        ("Cargo.toml", "[package]\nname = \"my-runtime\"\n"),
    ]);
    let entry = read(&source, json!({ "symbol": "spawn" }));
    let others = Vec::from_iter(entry["other_definitions"].as_array().unwrap().iter().map(|other| &other["path"]));
    let expected = json!(["src/task/spawn.rs", ["src/b.rs", "src/task/mod.rs", "src/mocks.rs", "src/a.rs"]]);
    assert_eq!(json!([entry["path"], others]), expected);
    for symbol in ["my_runtime::spawn", "crate::task::spawn"] {
        assert_eq!(read(&source, json!({ "symbol": symbol }))["path"], "src/task/spawn.rs", "{symbol}");
    }
    assert_error(&read(&source, json!({ "symbol": "other::spawn" })), "no_match", "");
}

#[test]
fn keys_are_symbols_only_in_a_file_that_is_named() {
    let source = files(&[("ci.yml", "jobs:\n  test:\n    steps:\n      - run: make\n  lint: {}\n")]);
    let entry = read(&source, json!({ "path": "ci.yml", "symbol": "jobs.test" }));
    assert_eq!(entry["content"], "  test:\n    steps:\n      - run: make\n");
    let symbols = |request| {
        let outline = ask(&source, OUTLINE, request);
        json!(Vec::from_iter(
            outline["files"][0]["symbols"].as_array().into_iter().flatten().map(|each| &each["symbol"])
        ))
    };
    assert_eq!(symbols(json!({ "path": "ci.yml" })), json!(["jobs", "jobs.test", "jobs.lint"]));
    assert_eq!(symbols(json!({ "path": "ci.yml", "name": "run" })), json!(["jobs.test.steps.run"]));
    assert_eq!(symbols(json!({})), json!([]));
}

#[test]
fn a_toml_table_leads_to_the_tables_below_it() {
    let text = "[dependencies]\nlibc = 1\n[tool.a]\nx = 1\n[dependencies.serde]\nversion = 1\n[tool.b]\ny = 1\n";
    let entry = |symbol| read(&files(&[("a.toml", text)]), json!({ "path": "a.toml", "symbol": symbol }));
    for (symbol, content, other, lines) in [
        ("dependencies", "[dependencies]\nlibc = 1\n", "dependencies.serde", "1 within lines 5-6."),
        ("tool", "[tool.a]\nx = 1\n", "tool.b", "2 within lines 3-8."),
    ] {
        let entry = entry(symbol);
        assert_eq!([&entry["content"], &entry["other_definitions"][0]["symbol"]], [content, other]);
        assert!(entry["notes"][0].as_str().unwrap().ends_with(lines), "{entry}");
    }
    assert_eq!(entry("tool.a")["notes"], Value::Null);
}

#[test]
fn a_test_that_has_a_name_only_by_its_directory_is_served_with_a_doubt() {
    let source = files(&[("rt/tests/a.rs", "fn check() {}\n"), ("macros/src/lib.rs", "pub fn check() {}\n")]);
    let entry = read(&source, json!({ "symbol": "rt::check" }));
    assert!(entry["notes"][0].as_str().unwrap().contains("last part alone"), "{entry}");
    assert_eq!(read(&source, json!({ "symbol": "check" }))["notes"], Value::Null);
}
