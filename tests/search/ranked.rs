//! `query`. How good its order is on real repositories is measured by `cargo xtask bench ranking`.

use std::cell::Cell;

use repo_reader_core::Host;
use repo_reader_fixtures::repository::Repository;
use repo_reader_source::{MemorySource, Source};
use serde_json::{Value, json};

use crate::{all_pages, files, search, search_as_text};

const SESSION: &str = "\
import auth\r
\r
class Session:\r
    def close(self):\r
        self.pool.clear()\r
\r
    def follow_redirects(self, response):\r
        while response.is_redirect:\r
            response = self.send(response.next)\r
";

const SHOP: &[(&str, &str)] = &[
    ("README.md", "# Shop\n\nRedirects are followed. A redirect keeps the session.\n"),
    ("lib/cart.py", "def total(cart):\n    return sum(cart.lines)\n"),
    ("lib/pay/base.py", "def charge(card):\n    raise ValueError(card)\n"),
    ("lib/session.py", SESSION),
    ("lib/ship/base.py", "def quote(parcel):\n    raise ValueError(parcel)\n"),
    ("lib/stock.ex", "# Stock.\n\ndefmodule Shop.Stock do\n\n  def reserve(item) do\n    item\n  end\n\nend\n"),
    ("lib/uses.ex", "Stock.reserve(a)\nStock.reserve(b)\nStock.reserve(c)\n"),
    ("tests/test_session.py", "def test_redirects_are_followed():\n    follow_redirects(redirect)\n"),
];

fn first(source: &dyn Source, query: &str) -> Value {
    search(source, json!({ "query": query }))["results"][0].take()
}

#[test]
fn a_question_gives_the_definition_with_its_exact_text() {
    let content = &SESSION[SESSION.find("    def follow").unwrap()..];
    let expected = json!({
        "path": "lib/session.py", "symbol": "Session.follow_redirects", "line_start": 7, "line_end": 9, "content": content,
    });
    for query in ["where are redirects followed?", "following a REDIRECT", "followRedirects", "`follow_redirects()`"] {
        assert_eq!(first(&files(SHOP), query), expected, "{query}");
    }
    let text = search_as_text(&files(SHOP), &json!({ "query": "cart total", "format": "text" }));
    assert_eq!(
        text,
        "==> @ :worktree\n==> lib/cart.py lines 1-2 total\n1|def total(cart):\n2|    return sum(cart.lines)\n"
    );
    let paths = search(&files(SHOP), json!({ "query": "redirects", "output": "files" }))["files"].take();
    assert_eq!(
        paths,
        json!(["lib/session.py", "tests/test_session.py", "README.md"].map(|path| json!({ "path": path })))
    );
}

#[test]
fn tests_and_docs_come_first_only_if_they_are_asked_for() {
    assert_eq!(first(&files(SHOP), "tests that redirects are followed")["path"], "tests/test_session.py");
    assert_eq!(first(&files(SHOP), "readme on redirects")["path"], "README.md");
    let generated =
        files(&[("a/price.go", "// Code generated. DO NOT EDIT.\nprice price\n"), ("b/price.go", "price\n")]);
    assert_eq!(first(&generated, "price")["path"], "b/price.go");
}

#[test]
fn a_stack_trace_tells_namesakes_apart_and_a_language_needs_no_grammar() {
    for directory in ["pay", "ship"] {
        let report = format!(
            "It crashes\n<!-- Describe your cart and its total -->\n  File \"/srv/lib/{directory}/base.py\"\nValueError"
        );
        assert_eq!(first(&files(SHOP), &report)["path"], format!("lib/{directory}/base.py"));
    }
    let found = first(&files(SHOP), "reserve");
    assert_eq!(
        json!([found["path"], found["content"]]),
        json!(["lib/stock.ex", "  def reserve(item) do\n    item\n  end\n"])
    );
}

fn large() -> MemorySource {
    let function = |name: String| {
        let body =
            String::from_iter((0..300).map(|line| if line == 200 { "    retry(backoff)\n" } else { "    step()\n" }));
        format!("def {name}():\n{body}")
    };
    let file = |number| String::from_iter((0..20 / number).map(|at| function(format!("job_{at}"))));
    (1..=12).fold(MemorySource::default(), |source, number| source.with_file(&format!("{number}.py"), file(number)))
}

#[test]
fn long_definitions_are_narrowed_to_their_best_lines_and_no_file_crowds_out_the_rest() {
    let answer = search_as_text(&large(), &json!({ "query": "retry backoff" }));
    assert!((6000..=8000).contains(&answer.len()), "{}", answer.len());
    let results = serde_json::from_str::<Value>(&answer).unwrap()["results"].take();
    let results = results.as_array().unwrap();
    let paths = std::collections::BTreeSet::from_iter(results.iter().map(|result| result["path"].as_str().unwrap()));
    assert!(results.len() == 10 && paths.len() >= 7, "{answer}");
    assert!(results[..3].iter().all(|result| result["narrowed"] == true));
    for result in results.iter().filter(|result| result["content"].is_string()) {
        let entry =
            json!({ "path": result["path"], "line_start": result["line_start"], "line_end": result["line_end"] });
        let host = Host { source: &large(), running_short: &|| false };
        let read = repo_reader_core::call(
            host,
            "read_repository_files",
            json!({ "files": [entry] }).to_string().as_bytes(),
            &[],
        );
        assert_eq!(
            serde_json::from_str::<Value>(&read.text).unwrap()["repository_files"][0]["content"],
            result["content"]
        );
        assert!(result["content"].as_str().unwrap().contains("retry(backoff)"));
    }
}

#[test]
fn a_small_budget_pages_through_the_same_results() {
    let names = |max_bytes| {
        let results = all_pages(&large(), json!({ "query": "retry backoff", "max_bytes": max_bytes }), "results");
        Vec::from_iter(results.iter().map(|result| format!("{} {}", result["path"], result["symbol"])))
    };
    for max_bytes in [350, 600, 1100, 2500] {
        assert_eq!(names(max_bytes), names(8000));
    }
    for max_bytes in (400..3000).step_by(433) {
        roxmltree::Document::parse(&search_as_text(
            &large(),
            &json!({ "query": "retry", "max_bytes": max_bytes, "format": "xml" }),
        ))
        .unwrap();
    }
}

#[test]
fn excluded_files_weigh_no_word_and_every_source_ranks_alike() {
    let (repository, mut source) = (Repository::init(&[]), MemorySource::default());
    let utf16: Vec<u8> = "\u{FEFF}alpha beta\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let odd = [
        ("wide.c", &utf16[..]),
        ("latin.c", b"caf\xE9 beta\n"),
        ("a.pdf", b"%PDF-1.4 alpha"),
        (".aiignore", b"vault/"),
    ];
    let plain =
        (0..60).map(|at| (format!("f{at}.c"), "alpha ".repeat(at % 7) + &"beta ".repeat(at % 5) + &"x".repeat(at * 9)));
    for (path, bytes) in
        plain.map(|(path, text)| (path, text.into_bytes())).chain(odd.map(|(path, bytes)| (path.into(), bytes.into())))
    {
        repository.write(&path, &bytes);
        source = source.with_file(&path, bytes);
    }
    (0..200).for_each(|at| _ = repository.write(&format!("vault/{at}.c"), "alpha\n"));
    repository.commit();
    let ranking = |source: &dyn Source, git_ref| {
        search(source, json!({ "query": "alpha beta", "max_results": 70, "ref": git_ref }))["results"].take()
    };
    let expected = ranking(&source, "");
    assert!(
        expected.to_string().contains("wide.c")
            && expected.to_string().contains("latin.c")
            && !expected.to_string().contains("pdf")
    );
    assert_eq!(
        [ranking(&*repository.source(), ""), ranking(&*repository.source(), "HEAD")],
        [expected.clone(), expected]
    );
}

#[test]
fn an_answer_says_what_it_did_not_rank() {
    let asked = Cell::new(0);
    let host = Host { source: &files(SHOP), running_short: &|| asked.replace(asked.get() + 1) >= 3 };
    let page = repo_reader_core::call(host, "search_repository", br#"{"query": "redirects"}"#, &[]).text;
    assert!(page.contains("README.md") && page.contains("ranks only those"), "{page}");
    let cursor = serde_json::from_str::<Value>(&page).unwrap()["next_cursor"].take();
    assert_eq!(
        search(&files(SHOP), json!({ "query": "redirects", "cursor": cursor }))["results"][0]["path"],
        "lib/session.py"
    );

    let source = files(&[("huge.c", &"zebra\n".repeat(500_000)), ("huge.json", &"zebra\n".repeat(500_000))]);
    let notes = search(&source, json!({ "query": "zebra" }))["notes"].to_string();
    assert!(
        notes.contains("Not ranked: huge.c (too_large).") && notes.contains("No file here holds a word"),
        "{notes}"
    );
}

#[test]
fn a_common_word_counts_where_it_is_written_as_a_name() {
    let source = files(&[
        ("app.py", "class App:\n    def run(self):\n        return app\n\n    def all(self):\n        return 1\n"),
        ("use.py", "app = App()\napp.run()\n"),
    ]);
    for query in ["App.all", "`all`", "where is all() defined"] {
        assert_eq!(first(&source, query)["symbol"], "App.all", "{query}");
    }
}

#[test]
fn a_word_is_found_with_a_capital_that_is_not_ascii() {
    let source = files(&[("a.py", "# Проверка\n"), ("b.py", "# Überprüfung\n")]);
    assert_eq!([&first(&source, "проверка")["path"], &first(&source, "überprüfung")["path"]], ["a.py", "b.py"]);
}
