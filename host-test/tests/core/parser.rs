//! The parser in the built program: its languages, its limits, and the commands that use it.

use std::sync::Arc;

use repo_reader::source::MemorySource;
use repo_reader::{Options, Reader};
use repo_reader_host_test::plugin::Plugin;
use repo_reader_host_test::repository::Repository;
use serde_json::{Value, json};

use crate::program::shell;

const CART: &str = "class Cart:\n    # Adds one.\n    def add(self, item):\n        pass\n\ndef main():\n    pass\n";

/// A file in each language that defines `f`.
const SAMPLES: [(&str, &str); 18] = [
    ("a.c", "void f(void) {}"),
    ("a.cc", "template <class T> void f() {}"),
    ("a.cs", "void f() {}"),
    ("a.go", "package a\nfunc f() {}"),
    ("a.java", "void f() {}"),
    ("a.js", "const f = () => <p/>;"),
    ("a.kt", "fun f() {}"),
    ("a.md", "# f"),
    ("a.php", "<?php function f() {}"),
    ("a.py", "def f(): pass"),
    ("a.rb", "def f; end"),
    ("a.rs", "fn f() {}"),
    ("a.sh", "f() { :; }"),
    ("a.svelte", "<script>function f() {}</script>"),
    ("a.swift", "func f() {}"),
    ("a.ts", "function f(): void {}"),
    ("a.tsx", "const f = (): A => <p/>;"),
    ("a.vue", "<script lang='ts'>function f(): void {}</script>"),
];

fn outline(options: Options, files: &[(&str, &str)]) -> Value {
    let source = files.iter().fold(MemorySource::default(), |source, (path, text)| source.with_file(path, *text));
    let reader = Reader::new(options).unwrap();
    let answer = reader.call(Arc::new(source), "outline_repository", b"{}", &reader.deadline());
    serde_json::from_str(&answer.text).unwrap()
}

fn paths(list: &Value) -> Vec<&str> {
    list.as_array().into_iter().flatten().map(|file| file["path"].as_str().unwrap()).collect()
}

#[test]
fn the_program_and_the_plugin_have_every_language() {
    let answer = outline(Options::default(), &SAMPLES);
    assert_eq!(paths(&answer["files"]), SAMPLES.map(|(path, _)| path), "{answer}");
    assert!(answer["files"].as_array().unwrap().iter().all(|file| file["symbols"][0]["symbol"] == "f"), "{answer}");

    let repository = Repository::init(&[]);
    SAMPLES.iter().for_each(|(path, text)| _ = repository.write(path, text));
    let plugin = Plugin { directories: vec![repository.path.clone()], ..Plugin::default() };
    let from_plugin: Value = serde_json::from_str(&plugin.call("outline-repository", &json!({})).unwrap()).unwrap();
    assert_eq!(from_plugin["files"], answer["files"]);
}

#[test]
fn the_program_reads_keys() {
    for (path, text) in [("a.json", "{\"a\": {\"b\": 1}}"), ("a.yml", "a:\n  b: 1\n"), ("a.toml", "[a]\nb = 1\n")] {
        let (source, reader) =
            (MemorySource::default().with_file(path, text), Reader::new(Options::default()).unwrap());
        let request = json!({ "path": path }).to_string();
        let answer = reader.call(Arc::new(source), "outline_repository", request.as_bytes(), &reader.deadline());
        assert!(answer.text.contains(r#"{"symbol":"a.b","kind":"key""#), "{}", answer.text);
    }
}

/// In the plugin a trap would end the call, so there the parser must stop by itself.
#[test]
fn a_file_that_takes_too_much_memory_fails_alone() {
    let nested = "(".repeat(1_000_000);
    let files = [("a.py", CART), ("b.js", nested.as_str()), ("c.py", CART)];
    let repository = Repository::init(&[]);
    files.iter().for_each(|(path, text)| _ = repository.write(path, text));
    let plugin = Plugin { directories: vec![repository.path.clone()], ..Plugin::default() };
    let from_plugin = serde_json::from_str(&plugin.call("outline-repository", &json!({})).unwrap()).unwrap();
    let mut small = Options::default();
    small.memory_limit = 16 << 20;
    for answer in [outline(Options::default(), &files), outline(small, &files), from_plugin] {
        assert_eq!(
            (paths(&answer["files"]), paths(&answer["skipped"])),
            (vec!["a.py", "c.py"], vec!["b.js"]),
            "{answer}"
        );
    }
}

#[test]
fn the_plugin_reads_a_symbol_at_a_ref_and_names_those_of_matches() {
    let repository = Repository::init(&[]);
    repository.write("cart.py", CART).commit();
    repository.write("cart.py", "def other():\n    return item\n");
    let plugin = Plugin { directories: vec![repository.path.clone()], ..Plugin::default() };
    let call = |tool, arguments| serde_json::from_str::<Value>(&plugin.call(tool, &arguments).unwrap()).unwrap();
    let read = call("read-repository-files", json!({ "files": [{ "symbol": "add", "ref": "HEAD" }] }));
    assert_eq!(read["repository_files"][0]["content"], "    # Adds one.\n    def add(self, item):\n        pass\n");
    let found = call("search-repository", json!({ "pattern": "item", "include_symbols": true }));
    assert_eq!(found["files"][0]["matches"][0]["symbol"], "other");
}

#[test]
fn a_person_reads_and_outlines_from_the_current_directory() {
    let repository = Repository::init(&[]);
    let utf16: Vec<u8> =
        format!("\u{FEFF}{}", CART.replace('\n', "\r\n")).encode_utf16().flat_map(u16::to_le_bytes).collect();
    repository.write("src/cart.py", CART).write("src/tests/wide.py", utf16).commit();
    let run = |line| shell(&repository.path.join("src"), line);

    let remarks = "Also Cart.add in tests/wide.py:2-4\n";
    let lines = "==> Cart.add in cart.py <==\n2      # Adds one.\n3      def add(self, item):\n4          pass\n";
    assert_eq!(run("repo-reader read --symbol add"), (0, lines.into(), remarks.into()));
    assert_eq!(run("repo-reader read HEAD:src/cart.py --symbol 'Cart#add'").1, lines);
    let (_, cut, hint) = run("repo-reader read --symbol add -n 1");
    assert_eq!(cut, "==> Cart.add in cart.py <==\n2      # Adds one.\n");
    assert!(hint.contains("Next: repo-reader read -n 1 cart.py:3-"), "{hint}");
    let (status, _, errors) = run("repo-reader read cart.py --symbol mian");
    assert!(status == 1 && errors.contains("main"), "{errors}");

    let symbols = "1-4  class Cart\n2-4    def add(self, item)\n6-7  def main()\n";
    assert_eq!(run("repo-reader outline --depth -1").1, format!("cart.py\n{symbols}\ntests/wide.py\n{symbols}"));
    assert_eq!(run("repo-reader outline cart.py --name add").1, "cart.py\n2-4  def add(self, item)  Cart.add\n");
    assert_eq!(run("repo-reader outline --name nothing").0, 1);
}
