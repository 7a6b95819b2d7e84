//! What holds for a file in any language.

use repo_reader_syntax::{FailureKind, MAX_TEXT_BYTES, Outline, language_of, parse};

const PATHS: [&str; 20] = [
    "a.py", "a.js", "a.ts", "a.tsx", "a.rs", "a.go", "a.java", "a.rb", "a.c", "a.cpp", "a.cs", "a.php", "a.kt",
    "a.swift", "a.sh", "a.md", "a.vue", "a.json", "a.yml", "a.toml",
];

#[test]
fn the_name_or_the_first_line_tells_the_language() {
    for (path, first_line, expected) in [
        ("src/main.rs", "", Some("Rust")),
        ("types.d.ts", "", Some("TypeScript")),
        ("README.MD", "", Some("Markdown")),
        ("lib/Rakefile", "", Some("Ruby")),
        (".bashrc", "", Some("Bash")),
        ("v1.2/run", "#!/usr/bin/env -S A=b python3.12 -u\r", Some("Python")),
        ("run", "#! /bin/sh -e", Some("Bash")),
        ("run.rb", "#!/bin/sh", Some("Ruby")),
        ("run.txt", "#!/bin/sh", None),
        ("run", "#!/usr/bin/perl", None),
        ("a.py/notes", "", None),
        ("", "#!", None),
    ] {
        assert_eq!(
            language_of(path, first_line).map(|language| language.name).as_deref(),
            expected,
            "{path} {first_line}"
        );
    }
    assert_eq!(parse("notes.txt", "").unwrap_err().kind, FailureKind::Unsupported);
}

#[test]
fn an_empty_file_has_no_definitions() {
    for path in PATHS {
        assert_eq!(parse(path, ""), Ok(Outline::default()), "{path}");
    }
}

#[test]
fn a_file_past_a_limit_is_too_large() {
    for (path, text, cause) in [
        ("a.py", " ".repeat(MAX_TEXT_BYTES + 1), "at most 4 MiB"),
        ("a.md", "# a\n".repeat(50_001), "more than 50000 definitions"),
        ("a.md", "*a".repeat(400_000), "more memory"),
        ("a.java", "a<b".repeat(2000), "more memory"),
        ("a.cs", "a < b\n".repeat(2000), "more memory"),
        // At each line's end, the lexer reads all the comments below to find the next indentation.
        ("a.py", format!("def f():\n  a\n{}  b\n", "  # comment\n".repeat(5000)), "more work"),
    ] {
        let failure = parse(path, &text).unwrap_err();
        assert!(failure.kind == FailureKind::TooLarge && failure.message.contains(cause), "{failure:?}");
    }
}

#[test]
fn deep_nesting_is_cut_off_and_a_long_head_is_cut() {
    let nested =
        format!("{}{}\nfunction last({}) {{}}", "function f() {".repeat(5000), "}".repeat(5000), "é,".repeat(99));
    let definitions = parse("a.js", &nested).unwrap().definitions;
    assert_eq!(definitions.iter().map(|found| found.depth).collect::<Vec<_>>(), Vec::from_iter((1..=32).chain([1])));
    let signature = &definitions[32].signature;
    assert!(signature.starts_with("function last(é,") && signature.ends_with('…') && signature.len() <= 200);
}

#[test]
fn kotlin_that_ends_in_an_annotation_does_not_hang() {
    assert_eq!(parse("a.kt", "fun f() {}\nval a = 1\n@B(").unwrap().definitions[0].symbol, "f");
}

/// The sources of this crate hold samples of every language, and so does any piece of them.
#[test]
fn damaged_text_gives_well_formed_definitions() {
    let directory = concat!(env!("CARGO_MANIFEST_DIR"), "/src/languages");
    let modules = "python javascript/mod javascript/mod javascript/mod rust go java ruby c/mod c/mod csharp php kotlin/mod swift bash markdown javascript/mod keys keys keys";
    let rounds = std::env::var("ROUNDS").map_or(20, |rounds| rounds.parse().unwrap());
    let mut random = fastrand::Rng::with_seed(1);
    for (path, module) in PATHS.into_iter().zip(modules.split(' ')) {
        let source = std::fs::read_to_string(format!("{directory}/{module}.rs")).unwrap();
        let sample: Vec<char> = source.split_once("let text = ").unwrap().1.chars().collect();
        let mut found_any = false;
        for _ in 0..rounds {
            let mut text = sample[3..random.usize(3..sample.len())].to_vec();
            for _ in 0..random.usize(..8) {
                let mark = random.choice("é\u{2028}\0\r\n\\\"'#@(){}/*<".chars().collect::<Vec<_>>()).unwrap();
                text.insert(random.usize(..=text.len()), mark);
            }
            let text = String::from_iter(text);
            let lines = text.split_inclusive('\n').count() as u32;
            let mut depth = 0;
            for found in parse(path, &text).unwrap_or_default().definitions {
                let has_lines = 1 <= found.line_start && found.line_start <= found.line_end && found.line_end <= lines;
                let has_names = found.symbol.ends_with(&found.name) && !found.signature.contains(['\r', '\n']);
                assert!(has_lines && has_names && found.depth <= depth + 1, "{found:?} in {path}:\n{text:?}");
                (depth, found_any) = (found.depth, true);
            }
        }
        assert!(found_any, "{path}");
    }
}
