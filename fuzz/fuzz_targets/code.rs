//! Any Python in a working tree: ranked results and uses show the files' own lines, however they are paged, and
//! a diff by symbol names the files that a plain diff does.

#![no_main]

use std::sync::LazyLock;

use libfuzzer_sys::fuzz_target;
use repo_reader_fixtures::history::{DIFF, LOG};
use repo_reader_fixtures::repository::Repository;
use repo_reader_fuzz::{SEARCH, SECRET, items};
use serde_json::{Value, json};

/// Random bytes are seldom code, so each byte picks one of these.
#[rustfmt::skip]
const TOKENS: [&str; 32] = [
    "\n", "\n    ", "\n        ", "\r\n", " ", ".", ", ", "(", ")", "()", ": ", " = ", "# ", "\"", "é", "*",
    "A", "B", "total", "add_item", "self", "p", "q", "class A:", "class B(A):", "def total(self):", "def add_item(a: A):",
    "from p import ", "from q import ", "import ", " as ", "return ",
];
const PATHS: [&str; 2] = ["p.py", "q.py"];
const COMMITTED: &str = "class A:\n    def total(self):\n        return 1\n\n\ndef add_item(a: A):\n    a.total()\n";

static REPOSITORY: LazyLock<Repository> = LazyLock::new(|| {
    let repository = Repository::init(&[]);
    let secret = format!("from p import A\ndef total(): return A.total('{SECRET}')\n");
    repository.write("p.py", COMMITTED).write("q.py", "import p\n").write("secret.py", &secret);
    repository.write(".aiignore", "secret.py\n").commit();
    repository.write("secret.py", secret.replace("def total", "def add_item"));
    repository
});

fuzz_target!(|input: (u8, u8, Vec<u8>, [Vec<u8>; 2])| {
    let (scene, max_results, asked, files) = input;
    let spell = |bytes: &[u8]| String::from_iter(bytes.iter().map(|byte| TOKENS[usize::from(*byte) % TOKENS.len()]));
    let (asked, texts) = (spell(&asked), files.map(|bytes| format!("\n{}", spell(&bytes))));
    PATHS.iter().zip(&texts).for_each(|(path, text)| _ = REPOSITORY.write(path, text));
    let source = REPOSITORY.source();
    let lines_of = |file: &Value| {
        assert_ne!(file["path"], "secret.py");
        let position = PATHS.iter().position(|path| file["path"] == *path)?;
        Some(Vec::from_iter(texts[position].split_inclusive('\n')))
    };
    let number = |holder: &Value, name: &str| holder[name].as_u64().unwrap() as usize;

    match scene % 4 {
        0 => {
            let request = json!({ "query": asked, "max_results": max_results % 4, "max_bytes": 2000 });
            for result in items(&*source, SEARCH, &request, "results").unwrap_or_default() {
                let Some(lines) = lines_of(&result) else { continue };
                let text = lines[number(&result, "line_start") - 1..number(&result, "line_end")].concat();
                assert!(result["content"].is_null() || result["content"] == text, "{result}");
            }
        }
        1 => {
            let uses = |max_results: u8| {
                let files = items(&*source, SEARCH, &json!({ "symbol": asked, "max_results": max_results }), "files")?;
                let mut uses = Vec::new();
                for (file, found) in files
                    .iter()
                    .flat_map(|file| file["matches"].as_array().unwrap().iter().map(move |found| (file, found)))
                {
                    let line = lines_of(file).unwrap()[number(found, "line") - 1];
                    assert!(line.contains(found["text"].as_str().unwrap().trim_matches('…')), "{found}");
                    uses.push((file["path"].clone(), found.clone()));
                }
                Some(uses)
            };
            assert_eq!(uses(1 + max_results % 3), uses(255));
        }
        2 => {
            let paths = |output: &str, max_bytes: usize| {
                let files = items(&*source, DIFF, &json!({ "output": output, "max_bytes": max_bytes }), "files");
                let mut paths = Vec::from_iter(files.unwrap().iter().map(|file| file["path"].clone()));
                paths.dedup();
                paths
            };
            assert_eq!(paths("symbols", 2500 + 10 * usize::from(max_results)), paths("files", 30_000));
        }
        _ => drop(items(&*source, LOG, &json!({ "symbol": asked, "output": "patch" }), "commits")),
    }
});
