//! Listing and search, against `git ls-tree`, `git ls-files` and `git grep`.

use std::sync::Arc;

use fastrand::Rng;
use repo_reader_fixtures::repository::{Repository, git_command};
use repo_reader_source::{MemorySource, Source};
use serde_json::{Value, json};

use crate::rules::answer::bullets;
use crate::rules::{assert_error, files, numbered};

pub const LIST: &str = "list_repository_files";
pub const SEARCH: &str = "search_repository";

pub fn text(source: &Arc<impl Source + 'static>, tool: &str, request: &Value) -> String {
    crate::call(source.clone(), tool, request.to_string().as_bytes())
}

pub fn ask(source: &MemorySource, tool: &str, request: Value) -> Value {
    serde_json::from_str(&text(&Arc::new(source.clone()), tool, &request)).unwrap()
}

/// Every page's results, a line each: a path, or `path:line:text`, or `path!code` if skipped.
pub fn paged(mut request: Value, mut call: impl FnMut(&Value) -> String) -> Vec<String> {
    let mut lines = Vec::new();
    loop {
        let answer = call(&request);
        assert!(answer.len() as u64 <= request["max_bytes"].as_u64().unwrap_or(30_000));
        let page: Value = serde_json::from_str(&answer).unwrap();
        let each = |list: &Value| list.as_array().cloned().unwrap_or_default();
        let string = |value: &Value| value.as_str().unwrap().to_owned();
        lines.extend(each(&page["entries"]).iter().map(|entry| string(&entry["path"])));
        for file in each(&page["files"]) {
            lines.extend(
                each(&file["matches"])
                    .iter()
                    .map(|found| format!("{}:{}:{}", string(&file["path"]), found["line"], string(&found["text"]))),
            );
        }
        lines.extend(
            each(&page["skipped"])
                .iter()
                .map(|file| format!("{}!{}", string(&file["path"]), string(&file["error"]["code"]))),
        );
        assert_eq!(page["truncated"], page["system_instruction"].is_string(), "{answer}");
        let Some(hint) = bullets(&page).pop() else { return lines };
        assert_eq!(page["next_cursor"], hint["cursor"]);
        assert_ne!(request["cursor"], hint["cursor"]);
        request["cursor"] = hint["cursor"].clone();
    }
}

pub fn all(source: &Arc<impl Source + 'static>, tool: &str, request: Value) -> Vec<String> {
    paged(request, |request| text(source, tool, request))
}

/// Names that sort differently as files and as directories, and files that cross block seams.
fn tangled() -> Repository {
    let (repository, rng) = (Repository::init(&[]), &mut Rng::with_seed(7));
    let words = ["fn", "main", "Straße", "été", "x_1", " ", " ", "(", "42", "\t", "TODO"];
    for index in 0..120 {
        let directory: String =
            (0..rng.usize(..4)).map(|_| ["a/", "a-b/", "a.d/", "b c/", "é/"][rng.usize(..5)]).collect();
        let lines = if index % 40 == 0 { 9000 } else { rng.usize(..30) };
        let line = |_| (0..rng.usize(..9)).map(|_| words[rng.usize(..words.len())]).collect::<String>() + "\n";
        let content: String = (0..lines).map(line).collect();
        repository.write(
            &format!("{directory}{}", ["a.rs", "a0", "z.py", "a_"][index % 4]),
            &content[..content.len().saturating_sub(index % 2)],
        );
    }
    repository.write("binary", "main\0").symlink("link", "a.rs").commit();
    repository
}

pub fn git_lines(repository: &Repository, arguments: &[&str]) -> Vec<String> {
    let output = git_command(&repository.path).env("LC_ALL", "C.UTF-8").args(arguments).output().unwrap();
    String::from_utf8(output.stdout).unwrap().lines().map(|line| line.trim_start_matches("HEAD:").to_owned()).collect()
}

#[test]
fn listings_equal_ls_tree_at_any_page_size() {
    let repository = tangled();
    for (git_ref, max_bytes) in [("HEAD", 330), ("", 330), ("HEAD", 30_000), ("", 900)] {
        let list = |path, depth| {
            all(
                &repository.source(),
                LIST,
                json!({ "ref": git_ref, "path": path, "depth": depth, "max_bytes": max_bytes }),
            )
        };
        let everything = git_lines(&repository, &["ls-tree", "--name-only", "-r", "-t", "HEAD"]);
        assert_eq!(list("", -1), everything);
        assert_eq!(list("", 0), git_lines(&repository, &["ls-tree", "--name-only", "HEAD"]));
        let two_below: Vec<_> =
            everything.into_iter().filter(|path| path.starts_with("a/") && path.matches('/').count() <= 2).collect();
        assert_eq!(list("a", 2), two_below);
    }
}

#[test]
fn searches_equal_git_grep_at_any_page_size() {
    let repository = tangled();
    let patterns = [
        ("main(", "-F"),
        ("été été", "-F"),
        ("todo42", "-iF"),
        ("ÉTÉx", "-iF"),
        ("^fn.*42$", "-E"),
        ("\\bx_1\\b\\s+\\(", "-E"),
        ("[^a-z]TODO$", "-E"),
        ("^ +$", "-E"),
    ];
    for (index, (pattern, flags)) in patterns.into_iter().enumerate() {
        let expected = git_lines(&repository, &["grep", "-n", "-I", flags, pattern, "HEAD"]);
        assert!(!expected.is_empty(), "{pattern}");
        for (git_ref, max_bytes, max_results) in [("HEAD", 4000, 1000), ("", 30_000, 57)] {
            let request = json!({
                "pattern": pattern, "regex": flags == "-E", "ignore_case": flags == "-iF", "ref": git_ref,
                "max_bytes": max_bytes, "max_results": max_results, "context_lines": index % 3,
            });
            assert_eq!(all(&repository.source(), SEARCH, request), expected, "{pattern}");
        }
    }
}

#[test]
fn a_working_tree_shows_what_git_would() {
    let (repository, inner) = (Repository::init(&[]), Repository::init(&[]));
    inner.write("f", "x").commit();
    repository.git(&["submodule", "add", "--quiet", inner.path.to_str().unwrap(), "sub"]);
    repository.write("build/tracked", "x").write("tracked.log", "x").commit();
    repository
        .write(".gitignore", "*.log\nbuild/\n")
        .write("d/.gitignore", "!kept.log\n/own\n")
        .write(".git/info/exclude", "local\n");
    for path in ["build/out", "new.log", "d/kept.log", "d/own", "d/e/own", "local", "untracked", "only/ignored.log"] {
        repository.write(path, "x");
    }
    let mut expected = git_lines(&repository, &["ls-files", "--cached", "--others", "--exclude-standard"]);
    expected.extend(["build", "d", "d/e"].map(String::from));
    expected.sort();
    let source = repository.source();
    assert_eq!(all(&source, LIST, json!({ "depth": -1 })), expected);
    assert!(text(&source, LIST, &json!({})).contains(r#"{"path":"sub","type":"submodule"}"#));
    assert_eq!(all(&source, SEARCH, json!({ "pattern": "x", "path": "sub" })), ["sub/f:1:x"]);
    assert_eq!(all(&source, SEARCH, json!({ "pattern": "x", "path": "new.log" })), ["new.log:1:x"]);
}

#[test]
fn globs_are_gitignore_patterns() {
    let source = Arc::new(files(&[("a.py", b""), ("src/b.py", b""), ("src/c.js", b""), ("src/d/e.py", b"")]));
    let list = |path, glob| all(&source, LIST, json!({ "path": path, "glob": glob }));
    assert_eq!(list("", "*.py"), ["a.py", "src/b.py", "src/d/e.py"]);
    assert_eq!(list("", "src/*.{py,js}"), ["src/b.py", "src/c.js"]);
    assert_eq!(list("src", "d/*.py"), ["src/d/e.py"]);
    assert_eq!(list("", "!src/"), ["a.py"]);
    for glob in [json!("a.py, *.js"), json!(["./a.py", "*.js"])] {
        assert_eq!(all(&source, LIST, json!({ "glob": glob })), ["a.py", "src/c.js"]);
    }
}

#[test]
fn nothing_excluded_shows() {
    let source =
        files(&[(".aiignore", b"hid*/\n"), (".env", b"x"), ("hidden/f", b"x"), ("open", b"x"), ("z.pem", b"x")]);
    let source = source.with_symlink("link", ".env").with_symlink("way", "hidden");
    let without = files(&[(".aiignore", b"hid*/\n"), ("open", b"x")]);
    for (tool, request) in [
        (LIST, json!({ "depth": 9 })),
        (LIST, json!({ "max_bytes": 250 })),
        (SEARCH, json!({ "pattern": "x", "max_results": 1 })),
    ] {
        assert_eq!(ask(&source, tool, request.clone()), ask(&without, tool, request));
    }
    for path in ["hidden", "way", ".env", "link"] {
        assert_error(&ask(&source, LIST, json!({ "path": path })), "excluded", "");
        assert_error(&ask(&source, SEARCH, json!({ "path": path, "pattern": "x" })), "excluded", "");
    }
}

#[test]
fn search_reads_text_as_reading_does() {
    let utf16: Vec<u8> = "\u{FEFF}one\r\ncafé\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let source = Arc::new(files(&[("cr", "one\rcafé\r".as_bytes()), ("latin", b"one\ncaf\xE9"), ("wide", &utf16)]));
    assert_eq!(
        all(&source, SEARCH, json!({ "pattern": "^café$", "regex": true })),
        ["cr:2:café", "latin:2:café", "wide:2:café"]
    );
    let blanks = Arc::new(files(&[("f", b"\na\n\r\n")]));
    assert_eq!(
        all(&blanks, SEARCH, json!({ "pattern": "^$", "regex": true })),
        ["f:1:", "f:3:"],
        "no line follows the last LF"
    );
    assert_eq!(all(&source, SEARCH, json!({ "pattern": "é\\s", "regex": true })), [""; 0]);
}

#[test]
fn a_long_line_is_an_excerpt_with_the_column_to_read_from() {
    let source = files(&[("f", format!("{}needle{}\n", "é".repeat(100_000), "z".repeat(9000)).as_bytes())]);
    let found = ask(&source, SEARCH, json!({ "pattern": "needle" }))["files"][0]["matches"][0].take();
    let excerpt = found["text"].as_str().unwrap();
    assert!(excerpt.contains("éneedlez") && excerpt.len() < 310);
    let page = crate::rules::read(&source, json!({ "path": "f", "column_start": found["column"] }));
    assert!(page["content"].as_str().unwrap().starts_with(excerpt));
}

#[test]
fn what_could_not_be_searched_is_reported() {
    let pointer = format!("version https://git-lfs.github.com/spec/v1\noid sha256:{}\nsize 5\n", "ab".repeat(32));
    let overlong = format!("x\n{}\nx\n", "y".repeat(9 << 20));
    let source = Arc::new(files(&[("binary", b"x\0\x01"), ("lfs", pointer.as_bytes()), ("long", overlong.as_bytes())]));
    let mut results = all(&source, SEARCH, json!({ "pattern": "x" }));
    results.sort();
    assert_eq!(results, ["lfs!lfs_pointer", "long!too_large", "long:1:x", "long:3:x"]);
}

#[test]
fn a_bad_request_names_its_fault() {
    let cases = [
        (json!({}), "nothing to search for"),
        (json!({ "pattern": "a(", "regex": true }), "at character 2: unclosed group"),
        (json!({ "pattern": "(\\w{999}){999}", "regex": true }), "compiles to more than"),
        (json!({ "pattern": "x".repeat(1025) }), "1024"),
        (json!({ "pattern": "a", "context_lines": 21 }), "20"),
        (json!({ "pattern": "a", "cursor": "next" }), "is not from"),
        (json!({ "text": "a" }), "Did you mean pattern?"),
        (json!({ "query": "" }), "nothing to search for"),
        (json!({ "query": "how is it, and why?" }), "only common words"),
        (json!({ "query": "word ".repeat(7000) }), "32768"),
        (json!({ "query": "a.*b", "regex": true }), "as pattern"),
        (json!({ "query": "one", "pattern": "two" }), "only one"),
    ];
    for (request, cause) in cases {
        assert_error(&ask(&files(&[]), SEARCH, request), "invalid_request", cause);
    }
    assert_error(&ask(&files(&[("src/a", b"")]), LIST, json!({ "path": "scr" })), "not_found", "Near paths: src");
    assert_error(&ask(&files(&[("a", b"")]), LIST, json!({ "max_bytes": 50 })), "limit_exceeded", "Raise it to");
}

#[test]
fn xml_and_text() {
    let source = Arc::new(files(&[("a <b>", b"1\n<2>\n3\n"), ("d/e", b"")]));
    let search = |format| text(&source, SEARCH, &json!({ "pattern": "2", "context_lines": 1, "format": format }));
    assert_eq!(search("text"), "==> @ :worktree\n==> \"a <b>\"\n1-1\n2|<2>\n3-3\n");
    let (xml, listing) = (search("xml"), text(&source, LIST, &json!({ "format": "xml" })));
    let document = roxmltree::Document::parse(&xml).unwrap();
    let found = document.descendants().find(|node| node.has_tag_name("match")).unwrap();
    assert_eq!((found.text(), found.parent().unwrap().attribute("path")), (Some("<2>"), Some("a <b>")));
    assert_eq!(
        roxmltree::Document::parse(&listing).unwrap().descendants().filter(|node| node.has_tag_name("entry")).count(),
        2
    );
    assert_eq!(text(&source, LIST, &json!({ "format": "text" })), "==> @ :worktree\nfile \"a <b>\" 8\ndirectory d\n");
    assert_eq!(text(&source, SEARCH, &json!({ "pattern": "4", "format": "text" })), "==> @ :worktree\nNo results.\n");
}

#[test]
fn a_search_that_is_short_of_time_goes_on_from_where_it_stopped() {
    let source = files(&[("a", b"77\n"), ("b", numbered(30_000).as_bytes()), ("c", b"\n"), ("d", b"77\n")]);
    let host = repo_reader_core::Host { source: &source, running_short: &|| true };
    let request = json!({ "pattern": "77", "max_results": 9999, "context_lines": 1, "max_bytes": 1_000_000 });
    let mut pages = 0;
    let hurried = paged(request.clone(), |request| {
        pages += 1;
        repo_reader_core::call(host, SEARCH, request.to_string().as_bytes(), &[]).text
    });
    assert!(pages > 6, "{pages}");
    assert_eq!(hurried, all(&Arc::new(source), SEARCH, request));
}

#[test]
fn no_directory_is_silently_missed() {
    let repository = Repository::init(&[]);
    repository.write("tracked/x", "x").write("kept.log", "x").commit();
    repository
        .write(".gitignore", "build/\n*.log")
        .write("build/deep/x", "x")
        .write("odd/x", "x")
        .write("nested/x", "x");
    std::fs::create_dir(repository.path.join("odd/.git")).unwrap();
    ["tracked", "nested"].iter().for_each(|directory| drop(repository.git(&["init", "--quiet", directory])));
    let search =
        |path: &str| all(&repository.source(), SEARCH, json!({ "pattern": "^x", "regex": true, "path": path }));
    assert_eq!(search(""), ["kept.log:1:x", "odd/x:1:x", "tracked/x:1:x"]);
    assert_eq!(search("build"), ["build/deep/x:1:x"]);
    repository.write(".git/index", "damaged".repeat(20));
    assert!(search("").contains(&"kept.log:1:x".to_owned()));
    std::fs::remove_dir_all(repository.path.join(".git")).unwrap();
    assert!(search("").contains(&"nested/x:1:x".to_owned()), "a plain directory of repositories is searched");
}

#[cfg(target_os = "linux")]
#[test]
fn names_that_are_not_utf8_stay_distinct() {
    use std::os::unix::ffi::OsStrExt;

    let repository = Repository::init(&[]);
    for (name, text) in [(b"\x92\x86", "one"), (b"\x93\xFA", "two")] {
        std::fs::write(repository.path.join(std::ffi::OsStr::from_bytes(name)), text).unwrap();
    }
    repository.write("é", "secret").commit();
    for git_ref in ["HEAD", ""] {
        let found = all(&repository.source(), SEARCH, json!({ "pattern": "o", "ref": git_ref, "max_results": 1 }));
        assert_eq!(found, ["\u{FFFD}92\u{FFFD}86:1:one", "\u{FFFD}93\u{FFFD}FA:1:two"]);
        let respelled = json!({ "path": "\u{FFFD}C3\u{FFFD}A9", "ref": git_ref });
        let answer = text(&repository.source(), "read_repository_files", &json!({ "files": [respelled] }));
        assert_error(&serde_json::from_str::<Value>(&answer).unwrap()["repository_files"][0], "not_found", "");
    }
}

#[test]
fn an_assertion_after_a_line_end_sees_the_line_and_not_its_cr() {
    for ending in ["\n", "\r\n", "\r"] {
        let source = Arc::new(files(&[("f", ["a", "", "b ", ""].join(ending).as_bytes())]));
        let search = |pattern: &str| all(&source, SEARCH, json!({ "pattern": pattern, "regex": true }));
        assert_eq!(search("$^"), ["f:2:"]);
        assert_eq!(search("$(?-u:\\b)"), ["f:1:a"]);
    }
}

#[test]
fn a_literal_is_found_at_every_distance_from_the_last() {
    let text: String = (0..1100).map(|gap| format!("{}quiz\n", ".".repeat(gap))).collect();
    let source = Arc::new(files(&[("f", text.as_bytes())]));
    for pattern in ["quiz", "iz", "z"] {
        assert_eq!(all(&source, SEARCH, json!({ "pattern": pattern })).len(), 1100, "{pattern}");
    }
}

#[test]
fn a_literal_is_found_across_a_block_seam_and_however_the_file_was_saved() {
    let found = |bytes: &[u8], pattern: &str| {
        all(&Arc::new(files(&[("f", bytes)])), SEARCH, json!({ "pattern": pattern })).len()
    };
    for seam in [1 << 16, 3 << 16, 4 << 16] {
        for start in seam - 7..=seam {
            assert_eq!(found(("\n".repeat(start) + "needle").as_bytes(), "needle"), 1, "{start}");
        }
    }
    for (bytes, encoding, _) in crate::rules::text::as_saved("a résumé\nthe needle\n") {
        assert_eq!(["needle", "résumé", "absent"].map(|pattern| found(&bytes, pattern)), [1, 1, 0], "{encoding:?}");
    }
}

#[test]
fn a_regex_with_long_repeats_of_unicode_classes_runs() {
    let source = Arc::new(files(&[("f", "to zoë@example.org\n".as_bytes())]));
    for pattern in [r"\w{1,40}@\w{1,40}\.\w{2,6}", r"\b\w{1,55}@\w{1,55}\.\w{2,6}$"] {
        assert_eq!(all(&source, SEARCH, json!({ "pattern": pattern, "regex": true })).len(), 1, "{pattern}");
    }
}
