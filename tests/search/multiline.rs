//! Whole words, and matches across lines.

use std::process::Command;

use fastrand::Rng;
use repo_reader_fixtures::repository::Repository;
use serde_json::{Value, json};

use crate::{all_pages, files, search, search_as_text};

fn matches(pages: &[Value]) -> impl Iterator<Item = &Value> {
    pages.iter().flat_map(|file| file["matches"].as_array().unwrap())
}

/// The numbers of the lines that a match touches, by Perl's own engine. Git needs Perl, so it is there.
fn lines_by_perl(text: &str, pattern: &str) -> Vec<u64> {
    let script = r#"local $/; $_ = <STDIN>; ($line, $at) = (1, 0);
        while (/$ARGV[0]/gm) { $line += (substr($_, $at, $-[0] - $at) =~ tr/\n//); $at = $-[0];
            print "$_\n" for $line .. $line + (substr($&, 0, -1) =~ tr/\n//) }"#;
    let directory = Repository::plain();
    let input = std::fs::File::open(directory.write("input", text).path.join("input")).unwrap();
    let output = Command::new("perl").args(["-e", script, pattern]).stdin(input).output().unwrap();
    let mut lines = Vec::from_iter(String::from_utf8(output.stdout).unwrap().lines().map(|line| line.parse().unwrap()));
    lines.dedup();
    lines
}

#[test]
fn matches_across_lines_equal_perls_whatever_the_line_ends_blocks_and_pages() {
    let random = &mut Rng::with_seed(11);
    let mut line = |_| {
        String::from_iter((0..random.usize(..5)).map(|_| ["fn", " ", "{", "}", "padding_", "é"][random.usize(..6)]))
    };
    let text = Vec::from_iter((0..12_000).map(&mut line)).join("\n") + "\n";
    assert!(text.len() > 1 << 16);
    for pattern in
        [r"\{\n\}", r"fn\s*\n\n+fn", r"(?s)fnfn\{.*?\}\}", r"^ \{[\s\S]{0,9}\} $", r"\}\}\}\r?\n", r"fnfn[\r\n]+fn"]
    {
        let expected = lines_by_perl(&text.replace('é', "e"), pattern);
        assert!(expected.len() > 5, "{pattern}");
        for ending in ["\n", "\r\n", "\r"] {
            let source = files(&[("f", &text.replace('\n', ending))]);
            let request =
                json!({ "pattern": pattern, "regex": true, "max_bytes": 9000, "context_lines": ending.len() - 1 });
            let pages = all_pages(&source, request, "files");
            let lines =
                matches(&pages).flat_map(|found| found["line"].as_u64().unwrap()..=found["line_end"].as_u64().unwrap());
            assert_eq!(Vec::from_iter(lines), expected, "{pattern} {ending:?}");
        }
    }
}

#[test]
fn a_match_across_lines_shows_its_lines_in_each_format() {
    let source = files(&[("f", "0\r\nif a {\r\n==> b\r\n}\r\n4\r\n")]);
    for pattern in ["{\n==> b\n}", "{\r\n==> b\r\n}"] {
        let found = &search(&source, json!({ "pattern": pattern }))["files"][0]["matches"];
        assert_eq!(found, &json!([{ "line": 2, "line_end": 4, "text": "if a {\n==> b\n}" }]));
    }
    let text = search_as_text(&source, &json!({ "pattern": "{\n=", "format": "text", "context_lines": 1 }));
    assert_eq!(text, "==> @ :worktree\n==> f\n1-0\n2..3|if a {\n3|==> b\n4-}\n");
    for within_a_line in [r"\{\s+=", r"\{[^\n]*=", r"\{[^x]*=", r"\{\W+b"] {
        assert_eq!(search(&source, json!({ "pattern": within_a_line, "regex": true }))["files"], json!([]));
    }
}

#[test]
fn a_long_match_is_cut_but_tells_its_end_and_fits_any_budget() {
    let source = files(&[("f", &format!("{}start\n{}end\n", "é".repeat(900), "a line of text\n".repeat(500)))]);
    for (max_bytes, longest) in [(30_000, 2010), (400, 300)] {
        let found =
            &search(&source, json!({ "pattern": "(?s)start.*end", "regex": true, "max_bytes": max_bytes }))["files"][0];
        let (found, text) = (&found["matches"][0], found["matches"][0]["text"].as_str().unwrap());
        assert_eq!(json!([found["line"], found["line_end"]]), json!([1, 502]));
        assert!(text.contains("start") && text.ends_with('…') && text.len() <= longest, "{text}");
    }
}

#[test]
fn whole_words_are_those_of_git_grep() {
    let repository = Repository::init(&[]);
    repository.write("f", "save\nsaved\nun_save\n(save)\nsave_ save\na.save()\nx.save(y)\nSAVE\n").commit();
    for (pattern, flag) in [("save", "-F"), ("save(", "-F"), (".save", "-F"), ("save|saved", "-E")] {
        let by_git = repo_reader_fixtures::repository::git_command(&repository.path)
            .args(["grep", "-hw", flag, pattern])
            .output();
        let pages = all_pages(
            &*repository.source(),
            json!({ "pattern": pattern, "word": true, "regex": flag == "-E" }),
            "files",
        );
        let lines = String::from_iter(matches(&pages).flat_map(|found| [found["text"].as_str().unwrap(), "\n"]));
        assert_eq!(lines.as_bytes(), by_git.unwrap().stdout, "{pattern}");
    }
}
