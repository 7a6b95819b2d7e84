//! Nothing excluded is served, named, or shown to exist.

use repo_reader_source::{Fault, FaultKind, Layout, MemorySource, RuleSyntax, Source};
use serde_json::{Value, json};

use super::sources::Wrapped;
use super::text::as_saved;
use super::{ask, ask_with, assert_error, files, read};

fn holding(paths: &[&str]) -> MemorySource {
    paths.iter().fold(MemorySource::default(), |source, path| source.with_file(path, "text"))
}

/// Which of `paths` are excluded. The others must be served.
fn excluded<'a>(
    source: &(impl Source + Clone + 'static),
    settings: &[(&str, &str)],
    paths: &[&'a str],
) -> Vec<&'a str> {
    let answer = ask_with(source, settings, json!({ "files": paths }));
    let is_excluded = |entry: &Value| {
        assert!(entry["content"].is_string() || entry["error"]["code"] == "excluded", "{entry}");
        entry["content"].is_null()
    };
    paths
        .iter()
        .zip(answer["repository_files"].as_array().unwrap())
        .filter(|(_, entry)| is_excluded(entry))
        .map(|(path, _)| *path)
        .collect()
}

#[test]
fn secrets_are_excluded_unless_the_operator_lifts_them() {
    let secrets = [
        ".env",
        "a/.ENV.local",
        "id_rsa",
        "ssh/id_ed25519",
        "x.key",
        "X.PEM",
        "x.p12",
        ".netrc",
        ".npmrc",
        ".pypirc",
        ".git-credentials",
    ];
    let ordinary =
        [".env.example", "a/.env.local.sample", ".env.template", "id_rsa.pub", "keys.rs", ".envrc", ".gitignore"];
    let git = [".git/config", "sub/.GIT"];
    let all = [&secrets[..], &ordinary, &git].concat();
    let source = holding(&all);
    assert_eq!(excluded(&source, &[], &all), [&secrets[..], &git].concat());
    assert_eq!(excluded(&source, &[("builtin-exclusions", "false"), ("exclude", "!.git")], &all), git);
    assert_eq!(excluded(&source, &[("exclude", "!*.key")], &["x.key", "x.p12"]), ["x.p12"]);
}

#[test]
fn rules_are_gitignore_lines_and_no_place_lifts_anothers() {
    let paths =
        ["a.log", "keep.log", "A.LOG", "top", "d/top", "d/x/y", "e/x", "a,b", "1,", "own", "duo", ".env", "cursor"];
    let source = holding(&paths)
        .with_file(".aiignore", "# comment\nown\n!a.log\n!.env\n!cursor\n")
        .with_file(".aiexclude", "x/\n!d/x/y\n")
        .with_file(".cursorignore", "cursor");
    let source = Wrapped { rules: Some(Ok(vec!["du*".into(), "!own".into()])), ..Wrapped::new(source) };
    let settings = [("exclude", "*.log, !keep.log\n/top"), ("exclude", "a\\,b,1[,;]")];
    assert_eq!(
        excluded(&source, &settings, &paths),
        ["a.log", "top", "d/x/y", "a,b", "1,", "own", "duo", ".env", "cursor"]
    );
}

#[test]
fn an_ignore_file_is_read_however_it_was_saved() {
    for ending in ["\n", "\r\n", "\r"] {
        for (bytes, ..) in as_saved(&["first", "résumé", "last"].join(ending)) {
            let paths = ["first", "résumé", "re\u{301}sume\u{301}", "last", "other"];
            assert_eq!(excluded(&holding(&paths).with_file(".aiignore", bytes), &[], &paths), paths[..4]);
        }
    }
}

#[test]
fn the_answer_is_the_same_whether_or_not_the_path_exists() {
    let rules = files(&[(".aiignore", b"private/\n")]);
    for path in [".env", "private", "private/a", "private\\a"] {
        let absent = read(&rules, json!(path));
        assert_error(&absent, "excluded", "");
        assert_eq!(read(&rules.clone().with_file(".env", "").with_file("private/a", ""), json!(path)), absent);
    }
}

#[test]
fn a_rule_covers_every_symlink_on_the_way() {
    let source = holding(&[".env", "plain", "hidden/a", "real/named", "real/open"])
        .with_file(".aiignore", "hidden/\nmiddle\nalias/named\n")
        .with_symlink("to-secret", ".env")
        .with_symlink("to-directory", "hidden")
        .with_symlink("first", "middle")
        .with_symlink("middle", "plain")
        .with_symlink("alias", "real")
        .with_symlink("to-plain", "plain");
    let paths =
        ["to-secret", "to-directory", "to-directory/a", "first", "middle", "alias/named", "to-plain", "real/named"];
    assert_eq!(excluded(&source, &[], &paths), paths[..6]);

    let message = |path: &str| read(&source, json!(path))["error"]["message"].take();
    assert_eq!(
        message("."),
        "This is a directory. Ask for a file in it. It holds: .aiignore, alias, plain, real/, to-plain"
    );
    assert_eq!(message("alias"), "This is a directory. Ask for a file in it. It holds: open");
    for path in [".envv", "to-secrat", "hiden/a", "elsewhere/a"] {
        assert_error(&read(&source, json!(path)), "not_found", "Check path");
    }
}

#[test]
fn a_rule_covers_the_stored_name_where_case_is_ignored() {
    let paths = ["secret.txt", "private/a", "é", "b1", "public.md", "open"];
    let source = Wrapped { folds_case: true, ..Wrapped::new(holding(&paths)) };
    let asked = ["SECRET.txt", "Private/a", "É", "B1", "Public.md", "OPEN"];
    assert_eq!(
        excluded(&source, &[("exclude", "secret.txt,private/,é,*.md,!Public.md")], &asked),
        ["SECRET.txt", "Private/a", "É", "Public.md"]
    );
    assert_eq!(excluded(&source, &[("exclude", "[!B]1")], &asked), ["B1"]);
    assert_eq!(excluded(&holding(&["SECRET.txt"]), &[("exclude", "secret.txt")], &["SECRET.txt"]), [""; 0]);
}

#[test]
fn rules_that_cannot_be_read_stop_everything() {
    let broken = [
        (holding(&["f"]).with_file(".aiignore", b"\0\x01\x02"), "not text"),
        (holding(&["f"]).with_file(".aiignore", vec![b'#'; (1 << 20) + 1]), "1048576"),
        (holding(&["f"]).with_symlink(".aiignore", "../outside"), "out of the repository"),
        (holding(&["f"]).with_symlink(".aiignore", "nothing"), "leads to no file"),
    ];
    for (source, cause) in broken {
        assert_error(&read(&source, json!("f")), "unreadable", "exclusion rules in .aiignore");
        assert_error(&read(&source, json!("f")), "unreadable", cause);
    }
    let linked = holding(&["f"]).with_file("rules", "f").with_symlink(".aiignore", "rules");
    assert_error(&read(&linked, json!("f")), "excluded", "");
    let remote =
        Wrapped { rules: Some(Err(Fault::new(FaultKind::Unavailable, "503."))), ..Wrapped::new(holding(&["f"])) };
    assert_error(&ask(&remote, json!({ "files": "f" })), "unavailable", "Nothing is served");
}

#[test]
fn the_operators_rules_work_as_people_type_them() {
    let paths = ["keys/a.secret", "keys/b.token", "deep/keys/c"];
    for rule in ["*.{secret,token}", "./keys", "/srv/app/keys", "keys/*, !./deep"] {
        assert_eq!(excluded(&Wrapped::new(holding(&paths)), &[("exclude", rule)], &paths), paths[..2], "{rule}");
    }
    let answer = ask_with(&holding(&paths), &[("exclude", &"{a,b}".repeat(20))], json!({ "files": paths[0] }));
    assert_error(&answer["repository_files"][0], "invalid_request", "over 10000 rules");
}

#[test]
fn a_comma_after_brackets_or_braces_parts_patterns() {
    let paths = ["a1", "b", "c2", "d", "e"];
    assert_eq!(excluded(&holding(&paths), &[("exclude", "a[12],b,c{1,2},d")], &paths), paths[..4]);
}

#[test]
fn the_operator_may_give_10000_rules_and_no_more() {
    let code = |rules: usize| {
        let setting = (1..=rules).map(|rule| format!("f{rule}\n")).collect::<String>();
        let answer = ask_with(&holding(&["f1"]), &[("exclude", &setting)], json!({ "files": "f1" }));
        answer["repository_files"][0]["error"]["code"].clone()
    };
    assert_eq!([10_000, 10_001, 20_000].map(code), ["excluded", "invalid_request", "invalid_request"]);
}

#[test]
fn a_directory_is_listed_only_where_another_spelling_could_dodge_a_rule() {
    let listings = |path: &str| {
        let source = Wrapped::new(holding(&[path]).with_file(".aiignore", "secret\n!open\n"));
        assert_eq!(read(&source, json!(path))["content"], "text");
        source.count("children")
    };
    assert_eq!(["plain", "OPEN", "SECRET"].map(listings), [0, 0, 1]);
}

#[test]
fn a_file_below_the_top_is_anchored_there_and_lifts_nothing_from_above() {
    let paths = ["é/top", "é/d/top", "top", "é/a.log", "é/d/x", "alias/top", "e/x"];
    let source = holding(&paths[..5])
        .with_file("e/x", "")
        .with_file(".aiignore", "*.log")
        .with_file("é/.cursorignore", "/top\n!a.log\nd/x")
        .with_file(".aiexclude", "")
        .with_file("e/.aiignore", "")
        .with_symlink("alias", "é");
    assert_eq!(excluded(&source, &[], &paths), ["é/top", "é/a.log", "é/d/x", "alias/top"]);
}

#[test]
fn rules_that_cannot_be_read_stop_only_their_own_directory() {
    let many = "a\n".repeat(60_000);
    let source = holding(&["bad/d/f", "open/f", "many/f", "many/more/f"])
        .with_file("bad/.aiignore", b"\0\x01\x02")
        .with_file("many/.aiignore", &many)
        .with_file("many/more/.aiignore", &many);
    assert_error(&read(&source, json!("bad/d/f")), "unreadable", "rules in bad/.aiignore can be read. It is not text.");
    assert_error(&read(&source, json!("many/more/f")), "unreadable", "too many rules");
    assert_eq!(excluded(&source, &[], &["open/f", "many/f"]), [""; 0]);
}

#[test]
fn rules_hold_after_the_cache_has_dropped_them() {
    let rules = "a\n".repeat(20_000) + "secret";
    let directories = ["a", "b", "c", "d", "e", "f"];
    let paths: Vec<_> =
        directories.iter().flat_map(|name| [format!("{name}/d/secret"), format!("{name}/open")]).collect();
    let paths: Vec<_> = paths.iter().map(String::as_str).collect();
    let source =
        directories.iter().fold(holding(&paths), |source, name| source.with_file(&format!("{name}/.aiignore"), &rules));
    assert_eq!(excluded(&source, &[], &paths), paths.iter().copied().step_by(2).collect::<Vec<_>>());
}

#[test]
fn duo_rules_exclude_when_either_of_gitlabs_matchers_does() {
    let paths = ["config/db.yml", "config/prod/db.yml", "deep/secrets/a", "config/prod/open.yml", "config/a.txt"];
    // Only the full core asks for a project's layout.
    let excluded_by = |rule_syntax, rules: &[&str]| {
        let rules = Some(Ok(rules.iter().map(|&rule| rule.to_owned()).collect()));
        let source =
            Wrapped { rules, layout: Layout { rule_syntax, ..Layout::default() }, ..Wrapped::new(holding(&paths)) };
        let request = json!({ "files": paths }).to_string();
        let answer = crate::call(std::sync::Arc::new(source), "read_repository_files", request.as_bytes());
        let entries = serde_json::from_str::<Value>(&answer).unwrap()["repository_files"].take();
        Vec::from_iter((0..paths.len()).filter(|&at| entries[at]["error"]["code"] == "excluded").map(|at| paths[at]))
    };
    assert_eq!(excluded_by(RuleSyntax::Duo, &["config/*.yml", "secrets/", "!*open.yml"]), paths[..3]);
    assert_eq!(excluded_by(RuleSyntax::Gitignore, &["config/*.yml"]), paths[..1]);
}

#[test]
fn a_read_asks_for_each_exclusion_file_once_and_never_inside_an_excluded_directory() {
    let source = Wrapped::new(holding(&["a/b/f", "a/c/f", "keys/f"]));
    assert_eq!(excluded(&source, &[("exclude", "keys/")], &["a/b/f", "a/c/f", "keys/f"]), ["keys/f"]);
    assert_eq!(["open .aiignore", "open a/.aiignore", "open keys"].map(|event| source.count(event)), [1, 1, 0]);
}
