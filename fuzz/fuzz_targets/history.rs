//! Any mix of a log's filters, and `contains` of any commit: pages hold exactly what a plain model keeps.

#![no_main]

use std::sync::{Arc, LazyLock};

use libfuzzer_sys::arbitrary::{self, Arbitrary};
use libfuzzer_sys::fuzz_target;
use repo_reader_fixtures::history::{LOG, REFS, text};
use repo_reader_fixtures::repository::{Repository, git_command};
use repo_reader_fuzz::{SECRET, items};
use repo_reader_local::LocalRoots;
use serde_json::json;

const PATHS: [&str; 2] = ["a", "d/b"];

/// The message, the author, and the text of each of `PATHS` afterwards. Commit N is of day N + 1, and is tagged vN.
const COMMITS: [(&str, &str, [&str; 2]); 6] = [
    ("Add a", "Ann", ["ab\n", "b\n"]),
    ("Mend b\n\nA bad b.", "Bob", ["ab\n", "b a\nbb\n"]),
    ("Only the secret", "Ann", ["ab\n", "b a\nbb\n"]),
    ("Swap", "Abe", ["ab\n", "bb\nb a\n"]),
    ("Both", "Bob", ["aaa\nab\n", "bb\n"]),
    ("Drop ab", "Ann", ["aaa\n", "bb\n"]),
];

static FIXTURE: LazyLock<(Repository, Arc<LocalRoots>, Vec<String>)> = LazyLock::new(|| {
    let (repository, mut ids) = (Repository::init(&[]), Vec::new());
    for (number, (message, author, texts)) in COMMITS.into_iter().enumerate() {
        PATHS.iter().zip(texts).for_each(|(path, text)| _ = repository.write(path, text));
        repository.write(".env", format!("{SECRET} ab\n").repeat(number + 1)).git(&["add", "--all"]);
        let mut commit = git_command(&repository.path);
        commit.args(["commit", "--quiet", "--message", message, "--author", &format!("{author} <{author}>")]);
        assert!(
            commit.env("GIT_COMMITTER_DATE", format!("2026-01-0{}T12:00:00Z", number + 1)).status().unwrap().success()
        );
        repository.git(&["tag", &format!("v{number}")]);
        ids.push(repository.git(&["rev-parse", "HEAD"]).trim().to_owned());
    }
    let source = repository.source();
    (repository, source, ids)
});

#[derive(Arbitrary, Debug)]
struct Filters {
    message: Vec<u8>,
    author: Vec<u8>,
    pattern: Vec<u8>,
    since: Option<u8>,
    until: Option<u8>,
    path: Option<bool>,
    has_patch: bool,
    max_results: u8,
    spare_bytes: u8,
}

fuzz_target!(|filters: Filters| {
    let (_, source, ids) = &*FIXTURE;
    let spell = |bytes: &[u8]| String::from_iter(bytes.iter().map(|byte| char::from(b"abABno"[usize::from(byte % 6)])));
    let [message, author, pattern] = [&filters.message, &filters.author, &filters.pattern].map(|bytes| spell(bytes));
    let [since, until] = [filters.since, filters.until].map(|day| day.map(|day| usize::from(day % 8)));
    let [first_day, last_day] = [since, until].map(|day| day.map(|day| format!("2026-01-0{}", day + 1)));
    let path = filters.path.map(usize::from);
    let request = json!({
        "message": message, "author": author, "pattern": pattern, "since": first_day, "until": last_day,
        "path": path.map(|path| PATHS[path]), "output": if filters.has_patch { "patch" } else { "commits" },
        "max_results": filters.max_results % 4, "max_bytes": 1200 + usize::from(filters.spare_bytes),
    });

    let is_kept = |number: &usize| {
        let (own_message, own_author, after) = COMMITS[*number];
        let before = number.checked_sub(1).map_or(["", ""], |parent| COMMITS[parent].2);
        let holds = |text: &str, part: &str| text.to_lowercase().contains(&part.to_lowercase());
        let counts = |file: usize| match pattern.as_str() {
            "" => path.is_none() || before[file] != after[file],
            pattern => before[file].matches(pattern).count() != after[file].matches(pattern).count(),
        };
        holds(own_message, &message)
            && holds(own_author, &author)
            && (since.unwrap_or(0)..=until.unwrap_or(usize::MAX)).contains(number)
            && path.map_or(counts(0) || counts(1), counts)
    };
    let expected = Vec::from_iter((0..COMMITS.len()).rev().filter(is_kept).map(|number| ids[number].as_str()));
    let commits = items(&**source, LOG, &request, "commits").unwrap_or_default();
    let mut found = Vec::from_iter(commits.iter().map(|commit| text(&commit["commit"])));
    found.dedup();
    assert_eq!(found, expected, "{request}");

    let oldest = usize::from(filters.spare_bytes) % COMMITS.len();
    let request = json!({ "contains": ids[oldest], "kind": "tag", "max_results": filters.max_results % 4 });
    let tags = items(&**source, REFS, &request, "refs").unwrap();
    assert_eq!(Vec::from_iter(tags.iter().map(|tag| text(&tag["commit"]))), ids[oldest..]);
});
